"""Claims about a distribution, the statements that make them, and knowledge as a whole."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from setbayes.errors import NOWHERE, Place
from setbayes.model.expressions import ONE, ZERO, Expr, Named, Variable


@dataclass(frozen=True, slots=True)
class Range:
    """low ≤ subject ≤ high, where the subject is a term or arithmetic on terms.

    A missing end is None. `rounding` is how far each end may be off if its digits were rounded.
    """

    subject: Expr
    low: Fraction | None = None
    high: Fraction | None = None
    low_strict: bool = False
    high_strict: bool = False
    rounding: tuple[Fraction, Fraction] = (ZERO, ZERO)


@dataclass(frozen=True, slots=True)
class AllOf:
    claims: tuple[Claim, ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    claims: tuple[Claim, ...]


Aspect = Variable | Expr


@dataclass(frozen=True, slots=True)
class Independence:
    """The `groups` are mutually independent, each taken jointly.

    In `given`, a variable stands for each of its values in turn, and a formula for the one
    event that it is true.
    """

    groups: tuple[tuple[Aspect, ...], ...]
    given: tuple[Aspect, ...] = ()


@dataclass(frozen=True, slots=True)
class Graph:
    """Each node is independent of its non-descendants given its parents.

    `families` holds every node with its parents, parents before children.
    """

    families: tuple[tuple[Variable, tuple[Variable, ...]], ...]


@dataclass(frozen=True, slots=True)
class InHull:
    """The distribution of `variables` (last one fastest) given an event mixes the corners."""

    variables: tuple[Variable, ...]
    given: Expr
    corners: tuple[tuple[Fraction, ...], ...]


@dataclass(frozen=True, slots=True)
class BeliefFunction:
    """The distribution spreads each mass somewhere inside its event."""

    masses: tuple[tuple[Expr, Fraction], ...]


Claim = Range | AllOf | AnyOf | Independence | Graph | InHull | BeliefFunction


def is_strict(claim: Claim) -> bool:
    """Whether a strict inequality is anywhere in the claim."""
    if isinstance(claim, AllOf | AnyOf):
        return any(map(is_strict, claim.claims))
    return isinstance(claim, Range) and (claim.low_strict or claim.high_strict)


class Line(NamedTuple):
    """A statement as the user wrote it. `span` is where its text stands in the source."""

    text: str
    place: Place = NOWHERE
    span: tuple[int, int] | None = None

    @property
    def order(self) -> tuple[str, int, int]:
        return self.place.source, self.place.line or 0, self.place.column or 0


@dataclass(frozen=True, slots=True, eq=False)
class Statement:
    """A claim and its origin. Only a graph or a belief function has several lines."""

    claim: Claim
    lines: tuple[Line, ...] = ()
    label: str | None = None
    weight: Fraction = ONE
    fixed: bool = False
    expert: str | None = None  # None: it holds for every expert

    @property
    def place(self) -> Place:
        return self.lines[0].place if self.lines else NOWHERE


class Act(NamedTuple):
    name: str
    utility: Expr
    place: Place = NOWHERE


class Question(NamedTuple):
    text: str
    subject: Expr


@dataclass(frozen=True, slots=True, eq=False)
class Knowledge:
    variables: tuple[Variable, ...] = ()
    definitions: tuple[Named, ...] = ()
    statements: tuple[Statement, ...] = ()
    experts: tuple[str, ...] = ()
    acts: tuple[Act, ...] = ()
    questions: tuple[Question, ...] = ()

    @property
    def worlds(self) -> int:
        return math.prod(len(variable.values) for variable in self.variables)

    def stating(self, statements: Iterable[Statement]) -> Knowledge:
        """The same vocabulary with other statements."""
        return replace(self, statements=tuple(statements))

    def of_expert(self, name: str) -> Knowledge:
        """What one expert holds: their own statements and the common ones."""
        held = (s for s in self.statements if s.expert in (None, name))
        return replace(self, statements=tuple(held), experts=())

    def rounded(self) -> Knowledge:
        """With every decimal constant widened by half its last digit."""
        return self.stating(replace(s, claim=_widened(s.claim)) for s in self.statements)


def _widened(claim: Claim) -> Claim:
    if isinstance(claim, AllOf | AnyOf):
        return replace(claim, claims=tuple(map(_widened, claim.claims)))
    if not isinstance(claim, Range):
        return claim
    low = None if claim.low is None else claim.low - claim.rounding[0]
    high = None if claim.high is None else claim.high + claim.rounding[1]
    return replace(claim, low=low, high=high, rounding=(ZERO, ZERO))
