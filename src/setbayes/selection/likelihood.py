"""Likelihood of evidence: the members most likely to have produced the statements.

A model reads the statements as counts of events, so that the log-likelihood is
Σ count · log P(event | condition). All members with the best such probabilities are picked.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from setbayes import clock
from setbayes.compile.faces import closed_ranges_of
from setbayes.compile.factors import Array
from setbayes.errors import InputError, LimitError
from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr, Term
from setbayes.model.knowledge import AllOf, Range, Statement
from setbayes.model.linearity import conjuncts
from setbayes.model.wording import cite, show
from setbayes.sets.base import CredalSet
from setbayes.sets.derived import Approximate
from setbayes.sets.points import Empty
from setbayes.sets.polytope import Polytope
from setbayes.solvers.log_mixture import likeliest_mixture, matters, rough_shares

_GAP = 1e-20  # of the total count: a member that gains no more than this is not tried
_SAME = 1e-9


class Count(NamedTuple):
    """How often an event was seen. Its `frequency`, if known, is the value that is likeliest."""

    term: Term
    times: Fraction
    frequency: Fraction | None = None


Model = Callable[[CredalSet], Sequence[Count]]


def _probabilities(credal: CredalSet, refusal: str) -> list[tuple[Statement, Term, Range]]:
    """Each statement must be about one probability."""
    found = []
    for statement in credal.knowledge.statements:
        for claim in (
            statement.claim.claims if isinstance(statement.claim, AllOf) else [statement.claim]
        ):
            term = ex.unnamed(claim.subject) if isinstance(claim, Range) else None
            if statement.expert or not (isinstance(term, Term) and ex.is_formula(term.quantity)):
                raise _no_story(statement, refusal)
            assert isinstance(claim, Range)
            found.append((statement, term, claim))
    return found


def _no_story(statement: Statement, refusal: str) -> InputError:
    return InputError(
        f"{refusal}, and has no story for {cite([statement])}; reword it, or choose another rule",
        statement.place,
    )


def intervals(credal: CredalSet) -> list[Count]:
    """[l, u] surrounds a frequency m = (l + u)/2 in a sample of m(1 - m)/(u - l)²."""
    refusal = "likelihood-interval reads a statement P(..) in [l, u] as a sample's frequency"
    counts = []
    for statement, term, claim in _probabilities(credal, refusal):
        if claim.low is None or claim.high is None:
            raise _no_story(statement, refusal)
        middle = (claim.low + claim.high) / 2
        if claim.low != claim.high:  # a single value is certain, and holds in every member
            if not 0 < middle < 1:
                raise _no_story(statement, refusal)
            sample = middle * (1 - middle) / (claim.high - claim.low) ** 2
            counts.append(Count(term, sample * middle, middle))
            others = ex.term(ex.negation(term.quantity), term.given)
            counts.append(Count(others, sample * (1 - middle), 1 - middle))
    return counts


def shares(credal: CredalSet) -> list[Count]:
    """Lower bounds on exclusive events are the shares of a count that is still going on."""
    refusal = "likelihood-count reads lower bounds P(..) >= l on exclusive events as shares counted"
    ignorance = Polytope(credal.knowledge.stating([]))
    seen: list[tuple[Term, Fraction]] = []
    for statement, term, claim in _probabilities(credal, refusal):
        earlier = ex.disjunction(other.quantity for other, _ in seen)
        bounded = claim.high is not None and claim.high < 1
        if claim.low is None or bounded or term.given != ex.TRUE:
            raise _no_story(statement, refusal)
        if _is_possible(ignorance, ex.conjunction([term.quantity, earlier])):
            raise _no_story(statement, refusal)
        seen.append((term, claim.low))
    total = sum(low for _, low in seen if low > 0)
    return [Count(term, low, low / total) for term, low in seen if low > 0]


def _is_possible(credal: CredalSet, event: Expr) -> bool:
    best = credal.maximise(ex.term(event))
    clock.check()
    return bool(best and best.limit > 0)


def likeliest(model: Model, credal: CredalSet) -> CredalSet:
    counts = [count for count in model(credal) if count.times]
    if not isinstance(credal, Polytope):
        raise InputError(f"a likelihood rule needs linear statements, not {credal.kind}")
    groups: dict[frozenset[Expr], list[Count]] = defaultdict(list)
    for count in counts:
        groups[conjuncts(count.term.given)].append(count)
    # What was counted under a condition says nothing where that is impossible.
    possible = [group for group in groups.values() if _is_possible(credal, group[0].term.given)]
    counts = [count for group in possible for count in group]
    conditions = [ex.term(group[0].term.given) for group in possible]
    credal = credal.restrict([Statement(Range(c, ex.ZERO, low_strict=True)) for c in conditions])
    frequencies = [count.frequency for count in counts if count.frequency is not None]
    if len(frequencies) == len(counts):
        picked = credal.restrict(_pins(counts, frequencies))
        if picked.verdict().consistent:
            return picked
    for count in counts:
        if not _is_possible(credal, ex.conjunction(count.term.operands)):
            return Empty(credal.knowledge, f"{show(count.term)} is 0, yet that event was counted")
    return _compromise(credal, possible)


def _pins(counts: Sequence[Count], values: Sequence[Fraction] | Array) -> list[Statement]:
    return [Statement(Range(c.term, v, v)) for c, v in zip(counts, values, strict=True)]


def _compromise(credal: Polytope, groups: Sequence[Sequence[Count]]) -> CredalSet:
    """Under one condition the log-likelihood is concave. If the best values under each of them
    can be had together, no member does better."""
    closed = credal.stating([_closed(statement) for statement in credal.knowledge.statements])
    pins: list[Statement] = []
    picked, exact = closed, True
    for group in groups:
        values, proved = alone = _best_values(closed, group)
        if pins:
            values, proved = _best_values(picked, group)
        if values is None or alone[0] is None or (abs(values - alone[0]) > _SAME * values).any():
            raise LimitError(
                "the frequencies under different conditions pull against each other, and the "
                "likelihood may then have several peaks; state them under one condition, or "
                "widen an interval until the midpoints fit"
            )
        pins += _pins(group, values)
        picked, exact = closed.restrict(pins), exact and proved
    picked = credal.restrict(pins)
    if not picked.verdict().consistent:
        reason = "the greatest likelihood is only approached, on an edge that the set leaves out"
        return Empty(credal.knowledge, reason)
    return picked if exact else Approximate(picked)


def _closed(statement: Statement) -> Statement:
    ranges = closed_ranges_of(statement.claim)
    return replace(statement, claim=AllOf(tuple(ranges)))


def _best_values(credal: Polytope, group: Sequence[Count]) -> tuple[Array | None, bool]:
    """The likeliest probabilities, exactly those of some member, and whether they are proved best.

    Mix the members in hand as well as they can be, and add the one that the gradient favours
    (simplicial decomposition). None if some event has become impossible.
    """
    terms = [count.term for count in group]
    weights = np.array([count.times for count in group]) / sum(count.times for count in group)

    def favoured(slopes: Array) -> Array | None:
        best = credal.maximise(ex.weighted_sum(zip(slopes, terms, strict=True)))
        clock.check()
        member = best and best.member
        return np.array([Fraction(member.value(t) or 0) for t in terms]) if member else None

    corners = [favoured(slopes) for slopes in np.eye(len(terms), dtype=object)]
    if any(corner is None or not corner[index] for index, corner in enumerate(corners)):
        return None, False
    found = dict.fromkeys(tuple(corner) for corner in corners if corner is not None)
    while True:  # in floating point first
        clock.progress(f"raising the likelihood, with {len(found)} members in hand")
        points = np.array(list(found), float).T
        shares = rough_shares(points, weights)
        slopes = weights / (points @ shares)
        corner = favoured(np.array([Fraction(f"{slope:.10e}") for slope in slopes]))
        assert corner is not None
        if slopes @ corner - 1 <= _SAME or tuple(corner) in found:
            found = dict.fromkeys(itertools.compress(found, matters(points, shares, _SAME)))
            break
        found[tuple(corner)] = None
    while True:
        values = likeliest_mixture(np.array(list(found)).T, weights)
        corner = favoured(weights / values)
        assert corner is not None
        gain = (weights / values) @ corner - 1
        if gain <= _GAP or tuple(corner) in found:
            return values, gain == 0
        found[tuple(corner)] = None
