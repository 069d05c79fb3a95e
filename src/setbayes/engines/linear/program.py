"""The linear program of some rows: is there a member, and how high can an objective go?"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from setbayes.compile.factors import Array, Gamble, Scope
from setbayes.compile.rows import Row, excess
from setbayes.compile.space import Space
from setbayes.engines.distributions import Distribution
from setbayes.engines.outcomes import Optimum
from setbayes.errors import OutOfTimeError
from setbayes.model.knowledge import Statement
from setbayes.solvers.exact_lp import ExactProgram, Vertex

Multipliers = dict[Row, Fraction]


class Objective(NamedTuple):
    """E(quantity) / P(condition), for a quantity that is 0 off the condition."""

    quantity: Gamble
    condition: Gamble | None = None

    @property
    def scopes(self) -> list[Scope]:
        return self.quantity.scopes + (self.condition.scopes if self.condition else [])

    def value(self, member: Distribution) -> Fraction | None:
        mass = member.mean(self.condition) if self.condition else 1
        return Fraction(member.mean(self.quantity) / mass) if mass else None


class Solution(NamedTuple):
    """A greatest expectation, and its proof.

    No world exceeds value + doubt in gamble + Σ multiplier · row. The doubt is 0 unless an
    integer program had to search the worlds, and None for a step on the way to the optimum.
    """

    value: Fraction
    member: Distribution
    multipliers: Multipliers
    doubt: Fraction | None = Fraction(0)


def statements_of(rows: Iterable[Row]) -> tuple[Statement, ...]:
    return tuple(dict.fromkeys(row.statement for row in rows if row.statement))


class Program(ABC):
    """The columns of `lp` that let rows fall short come first; a subclass adds the real ones."""

    method: str

    def __init__(self, space: Space, rows: Sequence[Row], other_sides: Sequence[int]) -> None:
        """After the statements' rows come equalities with `other_sides` on the right."""
        self.space, self.rows = space, rows
        self.lp = ExactProgram(
            [*(-row.gamble.constant for row in rows), *other_sides],
            [*(row.relation == "=" for row in rows), *[True] * len(other_sides)],
            [*(row.magnitude for row in rows), *[1] * len(other_sides)],
        )
        self._shortfalls = self.lp.relax(np.arange(len(rows)))
        self._start: Solution | None = None
        self._latest: Distribution | None = None

    @abstractmethod
    def covers(self, scopes: Sequence[Scope]) -> bool:
        """Whether the program can take an objective on these scopes."""

    @abstractmethod
    def _values(self, gamble: Gamble) -> Array:
        """What each real column adds to the sum of the gamble's factors."""

    @abstractmethod
    def _member(self, weights: Array, total: int) -> Distribution:
        """The distribution with these weights on the real columns."""

    def _approach(self, objective: Objective, ceiling: Fraction) -> Fraction | None:
        """Add columns that help, and perhaps guess a value just below the optimum."""
        return None

    def _doubt(self, gamble: Gamble, solution: Solution, vertex: Vertex) -> Fraction | None:
        """How much a missing column might gain; None after adding one that does."""
        return Fraction(0)

    def _costs(self, gamble: Gamble) -> Array:
        penalties = np.full(len(self._shortfalls), 0 if self._start else -1, object)
        return np.concatenate([penalties, self._values(gamble)])

    def start(self) -> Solution:
        """Minimise the rows' shortfall. The value is 0 if they have a member, else negative."""
        if self._start is None:
            self._start = self._optimum(Gamble(()), Fraction(0))
            if self._start.value == 0:
                self.lp.retire(self._shortfalls)
                self._latest = self._start.member
        return self._start

    def highest(self, gamble: Gamble) -> Solution:
        """The greatest expectation, for rows that have a member."""
        self.start()
        return self._optimum(gamble, gamble.extremes()[1])

    def _optimum(self, gamble: Gamble, ceiling: Fraction) -> Solution:
        while True:
            self._approach(Objective(gamble), ceiling)
            solution = self._step(gamble, ceiling)
            if solution.doubt is not None:
                return solution

    def _step(
        self, gamble: Gamble, ceiling: Fraction, content_above: int | None = None
    ) -> Solution:
        """The exact optimum over the columns so far, and whether others could beat it."""
        vertex = self.lp.maximise(
            self._costs(gamble), ceiling * gamble.denominator - gamble.constant
        )
        value = (vertex.value + gamble.constant) / gamble.denominator
        weights, total = vertex.point
        member = self._member(weights[len(self._shortfalls) :], total)
        if self._start:
            self._latest = member
        if value >= ceiling:
            return Solution(value, member, {})
        if content_above is not None and value > content_above:
            return Solution(value, member, {}, None)
        prices, denominator = vertex.multipliers
        multipliers = {
            row: Fraction(price * row.gamble.denominator, denominator * gamble.denominator)
            for row, price in zip(self.rows, prices, strict=False)
            if price
        }
        solution = Solution(value, member, multipliers)
        return solution._replace(doubt=self._doubt(gamble, solution, vertex))

    def maximise(self, objective: Objective, known: Optimum) -> Optimum | None:
        """Close the gap in what is `known`. None if no member allows the condition."""
        try:
            if self.start().value < 0:
                return None
            if objective.condition:
                return self._maximise_ratio(objective, known)
            ceiling = Fraction(known.limit)
            if self._latest and self._latest.mean(objective.quantity) >= ceiling:
                return self._proved(known, ceiling, self._latest, self.start())
            solution = self._optimum(objective.quantity, ceiling)
            return self._proved(known, solution.value, solution.member, solution)
        except OutOfTimeError:
            value = objective.value(self._latest) if self._latest else None
            if value is not None and (known.reached is None or value > known.reached):
                return replace(known, reached=value, member=self._latest)
            return known

    def _maximise_ratio(self, objective: Objective, known: Optimum) -> Optimum | None:
        """Dinkelbach's method: a level is the maximum once no member gains by buying at it."""
        assert self._latest
        floor, ceiling = objective.quantity.extremes()[0] - 1, Fraction(known.limit)
        member, reached = self._latest, objective.value(self._latest)
        level = self._approach(objective, ceiling)
        solution = Solution(ceiling, member, {})
        while reached is None or reached < ceiling:
            if level is None or (reached is not None and reached > level):
                level = floor if reached is None else reached
            gamble = excess(objective.quantity, level, objective.condition)
            solution = self._step(gamble, gamble.extremes()[1], content_above=0)
            value = objective.value(solution.member)
            if value is not None and (reached is None or value > reached):
                member, reached = solution.member, value
            self._latest = member
            if solution.doubt is None:
                level = None if solution.value > 0 else self._approach(objective, ceiling)
            elif level == (floor if reached is None else reached):
                break
            else:
                level = None
        return None if reached is None else self._proved(known, reached, member, solution)

    def _proved(
        self, known: Optimum, value: Fraction, member: Distribution, solution: Solution
    ) -> Optimum:
        if value >= known.limit:
            return Optimum(value, value, member, True, known.forcing, self.method)
        limit = min(value + (solution.doubt or 0), known.limit)
        forcing = statements_of(solution.multipliers)
        return Optimum(limit, value, member, not solution.doubt, forcing, self.method)
