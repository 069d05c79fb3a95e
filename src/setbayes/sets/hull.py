"""Convex hulls, and weighted sums of them. Their members are mixtures, found as columns."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, cast

from setbayes import clock
from setbayes.compile.faces import ranges_of
from setbayes.engines.distributions import Distribution, Mixture, size_of
from setbayes.engines.outcomes import Optimum, Verdict
from setbayes.errors import OutOfTimeError
from setbayes.model import expressions as ex
from setbayes.model.expressions import ONE, ZERO, Expr, Term
from setbayes.model.knowledge import Knowledge, Range, Statement
from setbayes.model.linearity import as_term
from setbayes.sets.base import CredalSet
from setbayes.sets.choose import set_of
from setbayes.sets.estimate import Estimate
from setbayes.sets.given import Given
from setbayes.sets.image import HAIR, Image, Weights, excess, within
from setbayes.sets.mixing import Blocks, Mix, admitting, best_mixture
from setbayes.sets.points import Points
from setbayes.sets.polytope import Polytope
from setbayes.sets.span import seen_through, survives_mixing

Shares = Sequence[tuple[Fraction, CredalSet]]  # positive weights that sum to 1

_METHOD = "mixing members that were generated as columns"


def is_convex(credal: CredalSet) -> bool:
    """Whether the set is convex by its very kind."""
    if isinstance(credal, Given):
        return is_convex(credal.before)
    if isinstance(credal, Points):
        return len(credal.members) <= 1
    return isinstance(credal, Polytope | Hull | Estimate)


def hull(credal: CredalSet) -> CredalSet:
    if is_convex(credal):
        return credal
    return Hull(credal.knowledge, [(ONE, credal)], f"the convex hull of {credal.kind}")


class Side(NamedTuple):
    """One end of a statement, multiplied out: sign · E(quantity) is 0 or more, or above 0."""

    quantity: int
    sign: int
    strict: bool


class _Core(NamedTuple):
    """A member that is inside every strict side, and the members that it was mixed from."""

    member: Distribution
    blocks: Blocks
    rules: list[Weights]
    floor: Fraction  # below 0 only as far as inexact sets need


class Hull(CredalSet):
    """Σ weight · (a mixture of that set's members), where the `statements` hold.

    A member is a `Mixture` with a part per set, and each part a `Mixture` of that set's members.
    """

    def __init__(
        self,
        knowledge: Knowledge,
        shares: Shares,
        kind: str,
        statements: Sequence[Statement] = (),
    ) -> None:
        self.knowledge, self.shares, self.kind = knowledge, tuple(shares), kind
        self.statements = tuple(statements)
        indices: dict[Expr, int] = {}
        self.sides = [
            Side(indices.setdefault(quantity, len(indices)), sign, strict)
            for statement in statements
            for claim in ranges_of(statement.claim)
            for quantity, sign, strict in _ends(claim)
        ]
        self.quantities = list(indices)

    def restrict(self, statements: Sequence[Statement]) -> Hull:
        return Hull(self.knowledge, self.shares, self.kind, [*self.statements, *statements])

    def verdict(self) -> Verdict:
        verdicts = [part.verdict() for _, part in self.shares]
        if failed := [verdict for verdict in verdicts if not verdict.consistent]:
            return failed[0]
        if self._core is None:
            return Verdict(None, suspects=self.statements)
        common = set.intersection(*(set(verdict.impossible) for verdict in verdicts))
        return Verdict(self._core.member, tuple(c for c in verdicts[0].impossible if c in common))

    @cached_property
    def _core(self) -> _Core | None:
        firsts = [part.verdict().member for _, part in self.shares]
        if not all(firsts):
            return None
        blocks = [(weight, Image(part, self.quantities)) for weight, part in self.shares]
        if not self.sides:
            parts = zip(blocks, filter(None, firsts), strict=True)
            return _Core(
                Mixture([(w, Mixture([(ONE, m)])) for (w, _), m in parts]), blocks, [], ZERO
            )
        units = [min(image.unit(i) for _, image in blocks) for i in range(len(self.quantities))]
        rules: list[Weights] = [{i: sign * units[i]} for i, sign, _ in self.sides]
        admitted, mix = admitting(blocks, rules)
        if not admitted:
            return None
        floor = min(ZERO, Fraction(mix.reached))
        if strict := [rule for rule, side in zip(rules, self.sides, strict=True) if side.strict]:
            mix = best_mixture(blocks, strict, rules, floor)
            if mix.reached <= mix.play:
                return None
        assert mix.member
        return _Core(mix.member, blocks, rules, floor)

    def _through(self, core: _Core, quantities: Sequence[Expr]) -> Blocks:
        """The core's images, with further quantities after those of the statements."""
        blocks = []
        for weight, old in core.blocks:
            image = Image(old.credal, [*self.quantities, *quantities])
            for member in old.members:
                image.meet(member)
            blocks.append((weight, image))
        return blocks

    def maximise(self, question: Expr) -> Optimum | None:
        term = as_term(question)
        if term is None:
            return self._on_members(question) or self._by_cuts(question)
        # A mixture's conditional expectation lies between those of its parts.
        with clock.limit(clock.remaining() / (1 if self._is_plain else 2)):
            optima = [found for _, part in self.shares if (found := part.maximise(term))]
        if not optima or self._is_plain:
            return next(iter(optima), None)
        return self._by_levels(term, Optimum(max(o.limit for o in optima), method=_METHOD))

    def _by_levels(self, term: Term, known: Optimum) -> Optimum | None:
        """Dinkelbach's method: a level is the maximum once no mixture gains by buying at it."""
        with suppress(OutOfTimeError):
            if not (core := self._core):
                return None
            blocks = self._through(core, [within(term.quantity, term.given), term.given])
            gain, mass = len(self.quantities), len(self.quantities) + 1

            def best(goal: Weights) -> Mix:
                return best_mixture(blocks, [goal], core.rules, core.floor)

            member = core.member if core.member.expectation(term.given) else best({mass: 1}).member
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
                return replace(known, limit=max(level, min(known.limit, level + mix.limit / least)))
        return known

    def _reaching(self, known: Optimum, edge: Distribution, question: Expr) -> Optimum:
        """With this member, moved a hair towards the core if it breaks a strict side."""
        gains = (
            s.sign * (edge.expectation(self.quantities[s.quantity]) or 0)
            for s in self.sides
            if s.strict
        )
        if self._core and any(gain <= 0 for gain in gains):
            least = min(edge.expectation(term.given) or 1 for term in ex.terms_of(question))
            edge = _between(edge, self._core.member, HAIR * Fraction(least))
        return known.joined(Optimum(known.limit, edge.value(question), edge))

    @property
    def _is_plain(self) -> bool:
        return len(self.shares) == 1 and not self.statements

    def _on_members(self, question: Expr) -> Optimum | None:
        """For the plain hull of a set: the set's own optimum, if no mixture can pass it."""
        if self._is_plain:
            [(_, credal)] = self.shares
            with suppress(OutOfTimeError), clock.limit(clock.remaining() / 3):
                best = credal.maximise(question)
                if best and size_of(best.limit) < math.inf:
                    return best if survives_mixing(credal, question, Fraction(best.limit)) else None
        return None

    def _by_cuts(self, question: Expr) -> Optimum | None:
        """Maximise over a polytope around the hull, and cut off each optimum that is no member."""
        quantities = [*seen_through(question), ex.TRUE]
        first, one = len(self.quantities), len(self.quantities) + len(quantities) - 1
        cuts, known = list(self.statements), Optimum(math.inf)
        with suppress(OutOfTimeError):
            if not (core := self._core):
                return None
            blocks = self._through(core, quantities)
            known = self._reaching(known, core.member, question)
            while True:
                outer = set_of(Knowledge(self.variables, statements=tuple(cuts))).maximise(question)
                if outer is None:
                    return None
                known = known.joined(Optimum(outer.limit, method=_METHOD))
                if outer.member is None:
                    break
                target = [Fraction(outer.member.expectation(q) or 0) for q in quantities[:-1]]
                goals: list[Weights] = [
                    {index: sign, one: -sign * value}
                    for index, value in enumerate(target, first)
                    for sign in (1, -1)
                ]
                nearest = best_mixture(blocks, goals, core.rules, core.floor, sign_only=True)
                if nearest.member and nearest.member.value(question) is not None:
                    known = self._reaching(known, nearest.member, question)
                    size = size_of(*map(nearest.member.value, ex.terms_of(question)))
                    if known.is_closed(size / 2):
                        break
                if not nearest.is_negative:
                    break
                cuts.append(_cut(blocks, nearest.direction))
        return known


def _ends(claim: Range) -> Iterator[tuple[Expr, int, bool]]:
    term = as_term(claim.subject)
    assert term, "a set is restricted by linear statements"
    for sign, end, strict in (1, claim.low, claim.low_strict), (-1, claim.high, claim.high_strict):
        if end is not None:
            yield excess(term, end), sign, strict


def _cut(blocks: Blocks, direction: Weights) -> Statement:
    limit = sum(weight * Fraction(image.highest(direction).limit) for weight, image in blocks)
    return Statement(Range(ex.term(blocks[0][1].quantity(direction)), None, Fraction(limit)))


def parts_of(member: Distribution) -> list[Mixture]:
    """What each set gave to a member of a `Hull`."""
    return [cast(Mixture, part) for _, part in cast(Mixture, member).parts]


def _between(edge: Distribution, core: Distribution, share: Fraction) -> Mixture:
    """(1 - share) · edge + share · core, again with a part per set."""
    parts = [
        Mixture([((1 - share) * s, m) for s, m in a.parts] + [(share * s, m) for s, m in b.parts])
        for a, b in zip(parts_of(edge), parts_of(core), strict=True)
    ]
    return Mixture(list(zip((w for w, _ in cast(Mixture, edge).parts), parts, strict=True)))
