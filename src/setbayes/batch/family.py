"""Small linear knowledge with unknown numbers: verdicts, conflicts and bounds for many rows.

Every method sorts some rows into groups that share one argument, and leaves out the rows that
the budget did not reach. All is exact.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq

from setbayes.compile.factors import Array
from setbayes.model.expressions import TRUE, Expr, Term
from setbayes.solvers.parametric import (
    Basis,
    Budget,
    Formula,
    ParametricProgram,
    Points,
    Polynomial,
)

Subset = tuple[int, ...]  # of the statements
Quotients = tuple[Array, Array]  # whole numerators over positive denominators
Values = dict[Expr, Sequence[Fraction]]  # of a quantity or a formula, in each class of worlds


class Side(NamedTuple):
    """sign · (term - price) ≥ 0, in the statement of this number."""

    statement: int
    term: Term
    sign: int
    price: Polynomial


class Stakes(NamedTuple):
    """A sure loss: the sides that are bet on, the price and the stake of each, and the gain."""

    sides: list[Side]
    numbers: list[Quotients]


class Family:
    def __init__(self, sides: Sequence[Side], values: Values, budget: Budget) -> None:
        self.sides, self.budget = sides, budget
        self.terms = {side.statement: side.term for side in sides}
        self._one = one = sides[0].price ** 0
        self._values = {
            expr: [one * fmpq(x.numerator, x.denominator) for x in column]
            for expr, column in values.items()
        }
        self._sizes = {expr: math.ceil(max(map(abs, column))) for expr, column in values.items()}
        self._programs: dict[tuple[object, ...], ParametricProgram] = {}

    def _row(self, side: Side) -> list[Polynomial]:
        pairs = zip(*(self._values[part] for part in side.term.operands), strict=True)
        return [side.sign * (value - side.price) * holds for value, holds in pairs]

    def _weights(self, conditions: Sequence[Expr]) -> list[Polynomial]:
        return [sum(column) for column in zip(*(self._values[c] for c in conditions), strict=True)]

    def _sides(self, subset: Subset) -> list[Side]:
        return [side for side in self.sides if side.statement in subset]

    def _program(
        self, subset: Subset, conditions: Sequence[Expr], quantity: Expr = TRUE, sign: int = 1
    ) -> ParametricProgram:
        """Its value is 0 if the conditions are impossible. Else it is the greatest expectation
        of sign · quantity given them, lifted by `_lift` so as to be positive."""
        key = subset, *conditions, quantity, sign
        if key not in self._programs:
            weights, lift = self._weights(conditions), self._lift(quantity)
            pairs = zip(self._values[quantity], weights, strict=True)
            gains = [(sign * value + lift) * weight for value, weight in pairs]
            rows = list(map(self._row, self._sides(subset)))
            self._programs[key] = ParametricProgram(rows, weights, gains, self.budget)
        return self._programs[key]

    def _lift(self, quantity: Expr) -> int:
        return self._sizes[quantity] + 1

    def _conditions(self, subset: Subset) -> list[Expr]:
        return list(dict.fromkeys(self.terms[statement].given for statement in subset))

    def impossible(self, subset: Subset, points: Points, rows: Array) -> dict[Subset, Array]:
        """Rows by the statements whose conditions the subset forces to probability zero."""
        conditions = self._conditions(subset)
        dead = np.zeros((len(conditions), len(points.denominators)), bool)
        for column, condition in zip(dead, conditions, strict=True):
            found = list(self._program(subset, [condition]).solve(points, rows))
            for basis, served in found:
                column[served] = points.signs(basis.value)[served] == 0
            rows = _joined(served for _, served in found)
        return {
            tuple(s for s in subset if zero[conditions.index(self.terms[s].given)]): group
            for zero, group in grouped(dead[:, rows], rows)
        }

    def verdicts(
        self, subset: Subset, points: Points, rows: Array
    ) -> Iterator[tuple[bool, Subset, Array]]:
        """If consistent, the statements on impossible conditions. If not, some that conflict.

        Those on impossible conditions must fit each other, and so on down.
        """
        if not subset:
            yield True, (), rows
            return
        for dead, group in self.impossible(subset, points, rows).items():
            if dead == subset:
                yield False, subset, group
            else:
                for fits, below, part in self.verdicts(dead, points, group):
                    yield fits, dead if fits else below, part

    def _refutations(
        self, subset: Subset, points: Points, rows: Array
    ) -> Iterator[tuple[Basis, list[int], Array]]:
        """For a subset that makes all its conditions impossible: which multipliers prove it."""
        conditions = self._conditions(subset)
        program = self._program(subset, [TRUE] if TRUE in conditions else conditions)
        for basis, served in program.solve(points, rows):
            used = np.array([points.signs(y)[served] > 0 for y in basis.multipliers])
            for pattern, group in grouped(used, served):
                yield basis, np.flatnonzero(pattern).tolist(), group

    def conflicts(
        self, subset: Subset, points: Points, rows: Array
    ) -> Iterator[tuple[Subset, Array]]:
        """Minimal conflicts, within a subset that makes all its conditions impossible."""
        suspected: dict[Subset, list[Array]] = {}
        sides = self._sides(subset)
        for _, used, group in self._refutations(subset, points, rows):
            suspects = tuple(dict.fromkeys(sides[index].statement for index in used))
            if suspects:  # else a condition is false in every world, and there is no book
                suspected.setdefault(suspects, []).append(group)
        for suspects, groups in suspected.items():
            rows = _joined(groups)
            for statement in suspects:
                found = list(self.verdicts(without(suspects, statement), points, rows))
                for fits, smaller, group in found:
                    if not fits:
                        yield from self.conflicts(smaller, points, group)
                rows = _joined(group for fits, _, group in found if fits)
            if len(rows):
                yield suspects, rows

    def books(
        self, conflict: Subset, points: Points, rows: Array
    ) -> Iterator[tuple[Stakes, Array]]:
        for basis, used, group in self._refutations(conflict, points, rows):
            sides = [self._sides(conflict)[index] for index in used]
            stakes = [basis.multipliers[index].polynomial for index in used]
            stands = self._weights([side.term.given for side in sides])
            worlds = zip(stands, *map(self._row, sides), strict=True)
            gains = [
                -sum(map(operator.mul, stakes, world)) for stand, *world in worlds if stand != 0
            ]
            distinct = {str(gain): gain for gain in gains}.values()
            scaled = points.scaled([*map(Formula, [*stakes, *distinct])], group)
            amounts, outcomes = scaled[: len(used)], np.array(scaled[len(used) :])
            largest, numbers = np.max(amounts, axis=0), []
            for side, amount in zip(sides, amounts, strict=True):
                price, unit = points.scaled([Formula(side.price), Formula(self._one)], group)
                numbers += [(price, unit), (-side.sign * amount, largest)]
            numbers += [(outcomes.min(axis=0), largest), (outcomes.max(axis=0), largest)]
            yield Stakes(sides, numbers), group

    def bounds(self, subset: Subset, term: Term, points: Points, rows: Array) -> list[Quotients]:
        """Both ends, for every point. A denominator is 0 if the term is undefined there, and
        negative if the row was not asked about or not reached."""
        ends = []
        for sign in -1, 1:
            above, below = np.full((2, len(points.denominators)), -1, object)
            program = self._program(subset, [term.given], term.quantity, sign)
            for basis, served in program.solve(points, rows):
                value, divisor = points.scaled([basis.value, basis.divisor], served)
                above[served] = sign * (value - self._lift(term.quantity) * divisor)
                below[served] = np.where(value != 0, divisor, 0)
            ends.append((above, below))
        return ends


def without(subset: Subset, statement: int) -> Subset:
    return tuple(other for other in subset if other != statement)


def grouped(truths: Array, rows: Array) -> Iterator[tuple[Array, Array]]:
    """The rows by their column of `truths`."""
    codes = 2 ** np.arange(len(truths)) @ truths
    for code, first in zip(*np.unique(codes, return_index=True), strict=True):
        yield truths[:, first], rows[codes == code]


def _joined(groups: Iterable[Array]) -> Array:
    return np.concatenate([np.zeros(0, np.intp), *groups])
