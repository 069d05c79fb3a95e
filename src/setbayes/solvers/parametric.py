"""A small linear program whose entries are polynomials, solved exactly for many points at once.

The simplex method runs on the polynomials themselves, steered by one point. Its last tableau
holds wherever some polynomials have the right signs, which is usually at most other points.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from setbayes.solvers.highs import Array

Polynomial = Any  # FLINT's fmpq_mpoly
_DOUBT = 1e-12  # of the size of a polynomial's terms: far more than rounding can explain


class Formula:
    """A polynomial, ready to be evaluated."""

    def __init__(self, polynomial: Polynomial) -> None:
        self.polynomial = polynomial

    @cached_property
    def terms(self) -> list[tuple[Fraction, list[int]]]:
        """Each coefficient with the unknowns that it multiplies."""
        return [
            (Fraction(int(c.p), int(c.q)), [i for i, n in enumerate(powers) for _ in range(n)])
            for powers, c in self.polynomial.terms()
        ]

    @cached_property
    def key(self) -> str:
        return str(self.polynomial)


class Points:
    """Point k gives unknown i the value numerators[i][k] / denominators[k], in whole numbers."""

    def __init__(self, numerators: Sequence[Array], denominators: Array) -> None:
        self.numerators, self.denominators = numerators, denominators
        self._floats = [np.asarray(above / denominators, float) for above in numerators]
        self._signs: dict[str, Array] = {}

    def at(self, index: int) -> list[Any]:
        return [fmpq(above[index], self.denominators[index]) for above in self.numerators]

    def scaled(self, formulas: Sequence[Formula], indices: Array) -> list[Array]:
        """Whole numbers that stand in the same ratios as the formulas' values, with their signs."""
        terms = [term for formula in formulas for term in formula.terms]
        degree = max((len(unknowns) for _, unknowns in terms), default=0)
        common = math.lcm(*(coefficient.denominator for coefficient, _ in terms))
        factors = [values[indices] for values in (*self.numerators, self.denominators)]

        def value(coefficient: Fraction, unknowns: list[int]) -> Any:
            padded = unknowns + [-1] * (degree - len(unknowns))
            return reduce(operator.mul, (factors[i] for i in padded), int(coefficient * common))

        zeros = np.zeros(len(indices), object)
        return [sum((value(*term) for term in formula.terms), zeros) for formula in formulas]

    def signs(self, formula: Formula) -> Array:
        """At every point: in floating point where that leaves no doubt, and else exactly."""
        if formula.key not in self._signs:
            total, size = np.zeros((2, len(self.denominators)))
            largest = max((abs(coefficient) for coefficient, _ in formula.terms), default=1)
            with np.errstate(all="ignore"):
                for coefficient, unknowns in formula.terms:
                    part = np.prod([self._floats[i] for i in unknowns], axis=0)
                    total += float(coefficient / largest) * part
                    size += abs(part)
                doubtful = np.flatnonzero(~(abs(total) > _DOUBT * size + 1e-150))
            total[doubtful] = np.sign(self.scaled([formula], doubtful)[0])
            self._signs[formula.key] = np.sign(total).astype(np.int8)
        return self._signs[formula.key]


class Basis(NamedTuple):
    """An optimum and its multipliers, each over `divisor`.

    It holds where the divisor is positive and, in each of the `conditions`, the first formula
    that is not 0 is positive.
    """

    conditions: list[list[Formula]]
    divisor: Formula
    value: Formula
    multipliers: list[Formula]

    def holds(self, points: Points, indices: Array) -> Array:
        holds = points.signs(self.divisor)[indices] > 0
        for condition in self.conditions:
            tied = holds.copy()
            for formula in condition:
                if not tied.any():
                    break
                signs = points.signs(formula)[indices]
                holds &= ~tied | (signs >= 0)
                tied &= signs == 0
        return holds


class Budget:
    """Operations on polynomials that may still be spent on finding bases."""

    def __init__(self, left: int) -> None:
        self.left = left


class ParametricProgram:
    """Maximise gains·x over x ≥ 0, with rows·x ≥ 0 and weights·x ≤ 1. It must be bounded.

    Ties are broken as if all rows were loosened by ε, and then each by a higher power of it. So
    the multipliers are the smallest in sum, and do not depend on what was solved before.
    """

    def __init__(
        self,
        rows: Sequence[Sequence[Polynomial]],
        weights: Sequence[Polynomial],
        gains: Sequence[Polynomial],
        budget: Budget,
    ) -> None:
        self._one, self._budget = weights[0] ** 0, budget
        body = [*([-entry for entry in row] for row in rows), weights, [-gain for gain in gains]]
        # To the right stand the slacks, and then the right side and its first perturbation.
        slacks = np.eye(len(body), len(body) - 1, dtype=int)
        right = np.column_stack([slacks, slacks[:, -1], slacks[:, :-1].sum(axis=1)]).tolist()
        self._tableau = [
            [*row, *(self._one * entry for entry in added)]
            for row, added in zip(body, right, strict=True)
        ]
        self._width, self._bases = len(gains), list[Basis]()

    def solve(self, points: Points, indices: Array) -> Iterator[tuple[Basis, Array]]:
        """Bases with the points that each serves. Points are left out once the budget is spent."""
        turn = 0
        while len(indices):
            if turn == len(self._bases):
                if not (basis := self._basis_at(points.at(indices[0]))):
                    return
                self._bases.append(basis)
            served = self._bases[turn].holds(points, indices)
            if served.any():
                yield self._bases[turn], indices[served]
            indices, turn = indices[~served], turn + 1

    def _order(self, row: list[Polynomial]) -> list[Polynomial]:
        """The row's right side, and what each perturbation in turn adds to it."""
        return row[-2:] + row[self._width : -2]

    def _basis_at(self, point: list[Any]) -> Basis | None:
        """Pivots without fractions: each division is exact, as in Bareiss's elimination."""
        tableau, divisor = self._tableau, self._one
        while self._budget.left > 0:
            *rows, costs = tableau
            least, column = min((cost(*point), j) for j, cost in enumerate(costs[:-2]))
            if least >= 0:
                conditions = [*map(self._order, rows), *([cost] for cost in costs[:-2])]
                multipliers = map(Formula, costs[self._width : -3])
                return Basis(
                    _open(conditions), Formula(divisor), Formula(costs[-2]), [*multipliers]
                )
            rates = [(row[column](*point), row) for row in rows]
            chosen = min(
                (pair for pair in rates if pair[0] > 0),
                key=lambda pair: [entry(*point) / pair[0] for entry in self._order(pair[1])],
            )[1]
            pivot = chosen[column]
            self._budget.left -= sum(1 + len(entry) for row in tableau for entry in row)
            tableau = [
                row
                if row is chosen
                else [
                    (a * pivot - row[column] * b) / divisor
                    for a, b in zip(row, chosen, strict=True)
                ]
                for row in tableau
            ]
            divisor = pivot
        return None


def _open(conditions: list[list[Polynomial]]) -> list[list[Formula]]:
    """Without the conditions, and the parts of them, that are settled at every point."""
    found = {}
    for condition in conditions:
        kept = [polynomial for polynomial in condition if not polynomial.is_zero()]
        if kept and not kept[0].is_constant():
            found[str(kept)] = list(map(Formula, kept))
    return list(found.values())
