"""Posted odds against a set: is there a member behind them, and if not, a book against them?

Each price is a bet, and each member a point: the bets' expected gains under it. The odds
themselves are the origin. Stakes that gain under some member and lose under none exist exactly
when the origin is not in the relative interior of the points' hull.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.outcomes import Bet
from setbayes.errors import InputError, OutOfTimeError
from setbayes.model import expressions as ex
from setbayes.model.expressions import ONE, ZERO
from setbayes.model.knowledge import AllOf, Claim, Knowledge, Question, Range, Statement
from setbayes.model.linearity import as_term
from setbayes.model.wording import lines_of
from setbayes.questions.bounds import bounds
from setbayes.questions.check import check, require_members, winnings
from setbayes.results.audit import Audit
from setbayes.results.book import Book
from setbayes.sets.base import CredalSet
from setbayes.sets.given import Given
from setbayes.sets.hull import hull, is_convex
from setbayes.sets.image import Image, Weights, combination, excess
from setbayes.sets.mixing import best_mixture
from setbayes.sets.polytope import Polytope
from setbayes.sets.span import spanning

_STEP = Fraction(1, 100)  # by which the probe beyond the odds is shortened


def audit(credal: CredalSet, odds: Sequence[Statement]) -> Audit:
    offers = [bet for statement in odds for bet in _offers(statement.claim, statement)]
    if not offers:
        raise InputError("no price is posted; give the odds as statements such as P(rain) = 0.3")
    found = Audit()
    with suppress(OutOfTimeError):
        require_members(credal)
        posted = Polytope(Knowledge(credal.variables, statements=tuple(odds)))
        if not posted.verdict().consistent:
            found = Audit(False, False, coherent=False)
            sure = check(posted).book
            if sure is None:
                raise clock.expired()
            return _booked(replace(found, sure_gain=sure.gain), credal, sure.bets)
        found = Audit(coherent=True)
        prices = [*odds, *_standing(offers, credal, posted)]
        if credal.restrict(prices).verdict().consistent:
            return Audit(True, True, coherent=True, complete=True)
        found = replace(found, member=False)
        in_hull = not is_convex(credal) and hull(credal).restrict(prices).verdict().consistent
        found = replace(found, in_hull=in_hull)
        clock.progress("searching for a book")
        if bets := _winning(credal, offers):
            return _booked(found, credal, bets)
        # Unbeatable odds are a convex set's own, to its accuracy. So are those that a member
        # gives by making some bets void.
        member = is_convex(credal) or credal.restrict(odds).verdict().consistent
        return replace(found, member=member, in_hull=in_hull or member, complete=True)
    return found


def _offers(claim: Claim, statement: Statement) -> list[Bet]:
    if isinstance(claim, AllOf):
        return [bet for part in claim.claims for bet in _offers(part, statement)]
    if isinstance(claim, Range) and not statement.expert and (term := as_term(claim.subject)):
        price = claim.low
        if (
            price is not None
            and price == claim.high
            and not (claim.low_strict or claim.high_strict)
        ):
            return [Bet(term, price, ONE, statement)]
    raise InputError(
        f"'{lines_of(statement)[0].text}' is not a posted price; give each event one number, "
        "as in P(rain) = 0.3, outside any expert block",
        statement.place,
    )


def _standing(offers: Sequence[Bet], *sets: CredalSet) -> list[Statement]:
    """To give a conditional price a member must allow its condition, if the sets allow that."""

    def allows(credal: CredalSet, condition: ex.Expr) -> bool:
        return Given(credal, condition).verdict().consistent

    conditions = dict.fromkeys(bet.term.given for bet in offers if bet.term.given != ex.TRUE)
    possible = (c for c in conditions if all(allows(credal, c) for credal in sets))
    return [Statement(Range(ex.term(c), ZERO, low_strict=True)) for c in possible]


def _booked(found: Audit, credal: CredalSet, bets: Sequence[Bet]) -> Audit:
    [gain] = bounds(credal, [Question("the gain", ex.term(winnings(bets)))])
    book = Book(tuple(bets), (gain.lower, gain.upper))
    return replace(found, book=book, complete=gain.status != "open")


def _winning(credal: CredalSet, offers: Sequence[Bet]) -> list[Bet]:
    """The offers, with stakes that lose under no member and gain under some; none if none do."""
    image = Image(credal, [*(excess(bet.term, bet.price) for bet in offers), ex.TRUE])
    direction = _separating(image, np.zeros(len(offers), object)) or _supporting(image)
    largest = max((max(weight, -weight) for weight in direction.values()), default=1)
    stakes = sorted((index, -Fraction(weight, largest)) for index, weight in direction.items())
    return [offers[index]._replace(stake=stake) for index, stake in stakes]


def _separating(image: Image, target: Array) -> Weights:
    """A direction in which the target lies beyond every member; empty if it is in their hull."""
    one = len(target)
    gaps = [
        combination([(sign * unit, {index: 1, one: -target[index]})])
        for index, unit in enumerate(map(image.unit, range(one)))
        for sign in (1, -1)
    ]
    mix = best_mixture([(ONE, image)], gaps, sign_only=not target.any())
    return {i: weight for i, weight in mix.direction.items() if i != one and mix.is_negative}


def _supporting(image: Image) -> Weights:
    """For an origin in the closed hull: a direction in which no member lies beyond it, if any.

    Step from the hull's centre through the origin, and a little further. If that is still in the
    hull, the origin is interior. If not, a short enough step is cut off by a face at the origin.
    """
    corners = spanning(image)
    step = -corners.sum(axis=0)[:-1] / len(corners)  # their mean is in the relative interior
    while step.any():
        step = step * _STEP
        direction = _separating(image, step)
        if not direction:
            break
        peak = image.highest(direction)
        if peak.low <= (0 if peak.exact else peak.blur / 4):
            return direction
    return {}
