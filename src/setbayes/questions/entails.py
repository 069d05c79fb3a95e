"""Whether every member of a set satisfies a claim."""

import itertools
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from setbayes import clock
from setbayes.compile.faces import ranges_of
from setbayes.engines.distributions import size_of
from setbayes.engines.membership import satisfies
from setbayes.engines.outcomes import TIGHT
from setbayes.errors import LimitError, OutOfTimeError
from setbayes.model import expressions as ex
from setbayes.model.algebra import cleared
from setbayes.model.expressions import ZERO, Expr, Variable
from setbayes.model.independence import Separation, separations
from setbayes.model.knowledge import (
    AllOf,
    AnyOf,
    Aspect,
    Claim,
    Graph,
    Independence,
    Range,
    Statement,
)
from setbayes.model.linearity import is_linear
from setbayes.sets.base import CredalSet
from setbayes.sets.image import within
from setbayes.sets.points import Points

_PROBES = 16
_CLEARLY = 1e-3  # a member that misses a claim by this much is no rounding error


def entails(credal: CredalSet, claim: Claim) -> bool:
    """Raises LimitError if that cannot be settled."""
    if type(credal) is Points:
        return all(satisfies(member, claim) for member in credal.members)
    return not _breaks_all(credal, [claim])


def _breaks_all(credal: CredalSet, claims: Sequence[Claim]) -> bool:
    """Whether one member breaks each of the claims."""
    clock.check()
    member = credal.verdict().member
    if member is None or not any(satisfies(member, claim, TIGHT) for claim in claims):
        return member is not None
    claim, *others = sorted(claims, key=lambda claim: not is_linear(claim))
    if isinstance(claim, AnyOf):
        return _breaks_all(credal, [*claim.claims, *others])
    if isinstance(claim, AllOf):
        return any(_breaks_all(credal, [part, *others]) for part in claim.claims)
    if not others:
        if not is_linear(claim) and _is_broken_at_an_extreme(credal, claim):
            return True
        return any(_can_hold(credal, breach) for breach in _breaches(claim))
    if not is_linear(claim):
        raise LimitError("two alternatives that are not linear cannot be ruled out together")
    restricted = (credal.restrict([Statement(breach)]) for breach in _breaches(claim))
    return any(_breaks_all(part, others) for part in restricted)


def _is_broken_at_an_extreme(credal: CredalSet, claim: Claim) -> bool:
    """A few members that are extreme in random directions cost far less than the worst breach."""
    rng, first = random.Random(0), itertools.islice(_breaches(claim), 2)
    terms = dict.fromkeys(term for breach in first for term in ex.terms_of(breach.subject))
    quantities = [within(term.quantity, term.given) for term in terms]
    with suppress(OutOfTimeError), clock.limit(clock.remaining() / 3):
        for _ in range(_PROBES if quantities else 0):
            direction = ex.weighted_sum((Fraction(rng.randint(-9, 9)), q) for q in quantities)
            best = credal.maximise(ex.term(direction))
            if best and best.member and not satisfies(best.member, claim, _CLEARLY):
                return True
    return False


def _breaches(claim: Claim) -> Iterator[Range]:
    """Lower bounds, one of which holds wherever the claim does not."""
    if isinstance(claim, Independence | Graph):
        ranges = (r for part in separations(claim) for r in _products(part))
    else:
        ranges = (part for whole in ranges_of(claim) for part in cleared(whole))
    for r in ranges:
        if r.low is not None:
            yield Range(ex.negative(r.subject), -r.low, low_strict=not r.low_strict)
        if r.high is not None:
            yield Range(r.subject, r.high, low_strict=not r.high_strict)


def _can_hold(credal: CredalSet, breach: Range) -> bool:
    best = credal.maximise(breach.subject)
    assert breach.low is not None
    if best is None or best.limit < breach.low:
        return False
    if best.exact and best.limit > breach.low:
        return True
    if best.exact and is_linear(breach):
        return not breach.low_strict and credal.restrict([Statement(breach)]).verdict().consistent
    if best.member and best.reached is not None:
        size = size_of(*map(best.member.value, ex.terms_of(breach.subject)))
        if (beyond := best.reached - breach.low > TIGHT * size) or best.is_closed(size):
            return beyond
    raise clock.expired()


def _products(separation: Separation) -> Iterator[Range]:
    """P(a, b | c) = P(a | c) P(b | c), for all values of the sides and of the condition."""
    one, other, given = separation
    for a, b, c in itertools.product(_events(one)[1:], _events(other)[1:], _events(given, True)):
        product = ex.Product((ex.term(a, c), ex.term(b, c)))
        yield Range(ex.difference(ex.term(ex.conjunction([a, b]), c), product), ZERO, ZERO)


def _events(aspects: Sequence[Aspect], as_condition: bool = False) -> list[Expr]:
    def values(aspect: Aspect) -> list[Expr]:
        if isinstance(aspect, Variable):
            return [aspect.at(position) for position in range(len(aspect.values))]
        return [aspect] if as_condition else [aspect, ex.negation(aspect)]

    return list(map(ex.conjunction, itertools.product(*map(values, aspects))))
