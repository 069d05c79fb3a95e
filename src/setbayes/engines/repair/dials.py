"""Statements taken apart into clauses, and the numbers in them that a repair may turn."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from setbayes.compile.faces import ranges_of
from setbayes.compile.space import Space
from setbayes.model import expressions as ex
from setbayes.model.algebra import Interval, interval_of
from setbayes.model.expressions import TRUE, Expr, Variable
from setbayes.model.knowledge import AllOf, AnyOf, Claim, Graph, Independence, Range, Statement
from setbayes.model.linearity import as_term, is_linear
from setbayes.model.links import variables_of_claim

Window = tuple[Fraction, Fraction]


@dataclass(frozen=True, eq=False)
class Dial:
    """A number that may move: a point value, or the end of a range, which only moves `outward`."""

    stated: Fraction
    weight: Fraction
    outward: int  # -1 for a lower end, 1 for an upper end, 0 for a point
    reach: Interval  # of its subject, over all distributions

    def allowed(self, value: Fraction) -> Fraction:
        """The nearest value to which it makes sense to turn the dial."""
        value = min(max(value, self.reach[0]), self.reach[1])
        return self.stated if self.outward * (value - self.stated) < 0 else value

    def cost(self, window: Window) -> Fraction:
        used = window[self.outward > 0 :][: 2 - abs(self.outward)]
        return self.weight * max((end - self.stated) ** 2 for end in used)


Setting = Mapping[Dial, Window]  # a dial stands anywhere in its window; if absent, as stated


@dataclass(frozen=True, eq=False)
class Clause:
    """A claim without `and` or `or`. A point value has one dial for both its ends."""

    statement: Statement
    claim: Claim
    low: Dial | None = None
    high: Dial | None = None

    @property
    def dials(self) -> list[Dial]:
        return [dial for dial in dict.fromkeys([self.low, self.high]) if dial]

    @cached_property
    def is_linear(self) -> bool:
        return is_linear(self.claim)

    @cached_property
    def ranges(self) -> list[Range]:
        if isinstance(self.claim, Independence | Graph):
            return []
        return list(ranges_of(self.claim))

    @cached_property
    def is_conditional(self) -> bool:
        """Whether it is linear, and says nothing where its condition is impossible."""
        terms = (as_term(claim.subject) for claim in self.ranges)
        return self.is_linear and all(term and term.given != TRUE for term in terms)

    @cached_property
    def variables(self) -> frozenset[Variable]:
        return frozenset(variables_of_claim(self.claim))

    def at(self, setting: Setting) -> Claim:
        claim = self.claim
        if isinstance(claim, Range):
            if self.low and self.low in setting:
                claim = replace(claim, low=setting[self.low][0])
            if self.high and self.high in setting:
                claim = replace(claim, high=setting[self.high][1])
        return claim


class Compound(NamedTuple):
    """Parts that all hold, or else alternatives."""

    statement: Statement
    kind: type[AllOf] | type[AnyOf]
    parts: tuple[Part, ...]

    def at(self, setting: Setting) -> Claim:
        return self.kind(tuple(part.at(setting) for part in self.parts))


Part = Clause | Compound


def clauses_in(part: Part) -> Iterator[Clause]:
    if isinstance(part, Clause):
        yield part
    else:
        for inner in part.parts:
            yield from clauses_in(inner)


def taken_apart(statement: Statement, space: Space, claim: Claim | None = None) -> Part:
    claim = claim or statement.claim
    if isinstance(claim, AllOf | AnyOf):
        parts = tuple(taken_apart(statement, space, inner) for inner in claim.claims)
        return Compound(statement, type(claim), parts)
    if statement.fixed or not isinstance(claim, Range):
        return Clause(statement, claim)
    claim = _with_number_apart(claim)
    if _only_compares(claim):
        return Clause(statement, claim)

    def extremes(node: Expr) -> Interval | None:
        if not isinstance(node, ex.Term):
            return None
        return space.gamble(node.quantity).extremes()

    reach = interval_of(claim.subject, extremes)

    def dial(end: Fraction | None, outward: int) -> Dial | None:
        return None if end is None else Dial(end, statement.weight, outward, reach)

    if claim.low == claim.high and not (claim.low_strict or claim.high_strict):
        return Clause(statement, claim, *[dial(claim.low, 0)] * 2)
    return Clause(statement, claim, dial(claim.low, -1), dial(claim.high, 1))


def _with_number_apart(claim: Range) -> Range:
    """`P(a) >= P(b) + 0.1` as `P(a) - P(b) >= 0.1`."""
    subject = claim.subject
    if claim.low or claim.high or not isinstance(subject, ex.Sum):
        return claim
    if not isinstance(last := subject.operands[-1], ex.Constant):
        return claim
    low, high = (None if end is None else -last.value for end in (claim.low, claim.high))
    return replace(claim, subject=ex.difference(subject, last), low=low, high=high)


def _only_compares(claim: Range) -> bool:
    """`P(a) >= 2 * P(b)` states no value."""
    weights = claim.subject.weights if isinstance(claim.subject, ex.Sum) else [0]
    return not claim.low and not claim.high and min(weights) < 0 < max(weights)
