"""Weighted sums of mixtures under linear statements: whether there is one, and the best one.

Each is a `Mixture` with a part per set, and each part a `Mixture` of that set's members.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple, cast

from setbayes.compile.faces import ranges_of
from setbayes.engines.distributions import Distribution, Mixture, size_of
from setbayes.engines.outcomes import Optimum
from setbayes.errors import OutOfTimeError
from setbayes.model import expressions as ex
from setbayes.model.expressions import ZERO, Expr, Term
from setbayes.model.knowledge import Knowledge, Range, Statement
from setbayes.model.linearity import as_term
from setbayes.sets.base import CredalSet
from setbayes.sets.choose import set_of
from setbayes.sets.image import HAIR, Image, Weights, excess, within
from setbayes.sets.mixing import Blocks, Mix, admitting, best_mixture
from setbayes.sets.span import seen_through

Shares = Sequence[tuple[Fraction, CredalSet]]  # positive weights that sum to 1

_METHOD = "mixing members that were generated as columns"


class Side(NamedTuple):
    """One end of a statement, multiplied out: sign · E(quantity) is 0 or more, or above 0."""

    quantity: Expr
    sign: int
    strict: bool


def sides_of(statements: Sequence[Statement]) -> Iterator[Side]:
    for claim in (claim for statement in statements for claim in ranges_of(statement.claim)):
        term = as_term(claim.subject)
        assert term, "a set is restricted by linear statements"
        if claim.low is not None:
            yield Side(excess(term, claim.low), 1, claim.low_strict)
        if claim.high is not None:
            yield Side(excess(term, claim.high), -1, claim.high_strict)


def blend_of(shares: Shares, statements: Sequence[Statement]) -> Blend | None:
    """For sets with members. None if no sum of their mixtures satisfies the statements."""
    sides = list(sides_of(statements))
    index = {q: i for i, q in enumerate(dict.fromkeys(side.quantity for side in sides))}
    blocks = [(weight, Image(credal, list(index))) for weight, credal in shares]
    units = [min(image.unit(i) for _, image in blocks) for i in index.values()]
    rules: list[Weights] = [{index[q]: sign * units[index[q]]} for q, sign, _ in sides]
    admitted, mix = admitting(blocks, rules or [{}])
    if not admitted:
        return None
    floor = min(ZERO, Fraction(mix.reached))
    if strict := [rule for rule, side in zip(rules, sides, strict=True) if side.strict]:
        mix = best_mixture(blocks, strict, rules, floor)
        if mix.reached <= mix.play:
            return None
    assert mix.member
    return Blend(mix.member, statements, blocks, rules, floor)


@dataclass(frozen=True)
class Blend:
    """`core` is inside every strict side, and was mixed from the members met in the `blocks`."""

    core: Distribution
    statements: Sequence[Statement]
    blocks: Blocks
    rules: Sequence[Weights]
    floor: Fraction  # below 0 only as far as inexact sets need

    def _through(self, quantities: Sequence[Expr]) -> tuple[Blocks, range]:
        """Fresh images with these quantities added, and the indices that they got."""
        blocks, first = [], len(self.blocks[0][1].quantities)
        for weight, old in self.blocks:
            image = Image(old.credal, [*old.quantities, *quantities])
            for member in old.members:
                image.meet(member)
            blocks.append((weight, image))
        return blocks, range(first, first + len(quantities))

    def _reaching(self, known: Optimum, edge: Distribution, question: Expr) -> Optimum:
        """With this member, moved a hair towards the core if it breaks a strict side."""
        strict = (side for side in sides_of(self.statements) if side.strict)
        if any(sign * (edge.expectation(quantity) or 0) <= 0 for quantity, sign, _ in strict):
            least = min(edge.expectation(term.given) or 1 for term in ex.terms_of(question))
            edge = _between(edge, self.core, HAIR * Fraction(least))
        return known.joined(Optimum(known.limit, edge.value(question), edge))

    def by_levels(self, term: Term, ceiling: Fraction | float) -> Optimum | None:
        """Dinkelbach's method: a level is the maximum once no mixture gains by buying at it."""
        known = Optimum(ceiling, method=_METHOD)
        with suppress(OutOfTimeError):
            blocks, (gain, mass) = self._through([within(term.quantity, term.given), term.given])

            def best(goal: Weights) -> Mix:
                return best_mixture(blocks, [goal], self.rules, self.floor)

            member = self.core if self.core.expectation(term.given) else best({mass: 1}).member
            if not member or (level := member.value(term)) is None:
                return None
            while True:
                known = self._reaching(known, member, term)
                mix = best({gain: 1, mass: -Fraction(level)})
                value = mix.member.value(term) if mix.member and mix.reached > mix.play else None
                if not mix.member or value is None or value <= level:
                    break
                level, member = value, mix.member
            if mix.limit <= 0:
                return replace(known, limit=level, exact=mix.exact)
            least = 1 if term.given == ex.TRUE else -best({mass: -1}).limit
            if least > 0:
                return replace(known, limit=max(level, min(ceiling, level + mix.limit / least)))
        return known

    def by_cuts(self, question: Expr) -> Optimum | None:
        """Maximise over a polytope around the sums, and cut off each optimum that is not one."""
        quantities, known = seen_through(question), Optimum(math.inf)
        around = Knowledge(self.core.variables, statements=tuple(self.statements))
        with suppress(OutOfTimeError):
            blocks, (*indices, one) = self._through([*quantities, ex.TRUE])
            known = self._reaching(known, self.core, question)
            while outer := set_of(around).maximise(question):
                known = known.joined(Optimum(outer.limit, method=_METHOD))
                if outer.member is None or _is_tight(known, question):
                    return known
                target = [Fraction(outer.member.expectation(q) or 0) for q in quantities]
                gaps: list[Weights] = [
                    {index: sign, one: -sign * value}
                    for index, value in zip(indices, target, strict=True)
                    for sign in (1, -1)
                ]
                nearest = best_mixture(blocks, gaps, self.rules, self.floor, sign_only=True)
                if nearest.member and not nearest.is_negative:
                    return self._reaching(known, nearest.member, question)
                around = around.stating([*around.statements, _cut(blocks, nearest.direction)])
            return None
        return known


def _is_tight(known: Optimum, question: Expr) -> bool:
    values = map(known.member.value, ex.terms_of(question)) if known.member else ()
    return known.is_closed(size_of(*values))


def _cut(blocks: Blocks, direction: Weights) -> Statement:
    limit = sum(weight * Fraction(image.highest(direction).limit) for weight, image in blocks)
    return Statement(Range(ex.term(blocks[0][1].quantity(direction)), None, Fraction(limit)))


def parts_of(member: Distribution) -> list[Mixture]:
    """What each set gave to a weighted sum."""
    return [cast(Mixture, part) for _, part in cast(Mixture, member).parts]


def _between(edge: Distribution, core: Distribution, share: Fraction) -> Mixture:
    """(1 - share) · edge + share · core, again with a part per set."""
    parts = [
        Mixture([((1 - share) * s, m) for s, m in a.parts] + [(share * s, m) for s, m in b.parts])
        for a, b in zip(parts_of(edge), parts_of(core), strict=True)
    ]
    return Mixture(list(zip((w for w, _ in cast(Mixture, edge).parts), parts, strict=True)))
