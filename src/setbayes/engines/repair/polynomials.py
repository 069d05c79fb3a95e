"""Equations and inequalities of the second degree. Unknown 0 is the constant 1."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from setbayes.compile.factors import Array
from setbayes.model import expressions as ex


class Form(dict[tuple[int, int], float]):
    """Σ coefficient · z[i] · z[j], by (i, j) with i ≤ j."""

    @staticmethod
    def linear(unknowns: Iterable[int], coefficients: Iterable[float]) -> Form:
        return Form({(0, int(j)): float(c) for j, c in zip(unknowns, coefficients, strict=True)})

    def __add__(self, other: Form) -> Form:
        return Form(self | {key: self.get(key, 0) + value for key, value in other.items()})

    def __sub__(self, other: Form) -> Form:
        return self + other * -1

    def __mul__(self, times: float) -> Form:
        return Form({key: value * times for key, value in self.items()})


ONE = Form({(0, 0): 1.0})


class Ratio(NamedTuple):
    """A quotient whose divisor is never negative."""

    above: Form
    below: Form = ONE


class Equations:
    """Rows that must be at least, or exactly, 0, in unknowns between `lower` and `upper`."""

    def __init__(self) -> None:
        self.lower, self.upper = [1.0], [1.0]
        self.rows: list[Form] = []
        self.equal: list[bool] = []
        self.defined: dict[int, int] = {}  # the row that says what an unknown stands for

    def unknowns(self, count: int, lower: float, upper: float) -> Array:
        self.lower += [lower] * count
        self.upper += [upper] * count
        return np.arange(len(self.lower) - count, len(self.lower))

    def require(self, form: Form, equal: bool) -> None:
        self.rows.append(form)
        self.equal.append(equal)

    def define(self, form: Form, lower: float = -math.inf, upper: float = math.inf) -> int:
        """A new unknown that stands for the form. Its limits must follow from the others'."""
        unknown = int(self.unknowns(1, lower, upper)[0])
        self.defined[unknown] = len(self.rows)
        self.require(form - Form.linear([unknown], [1]), equal=True)
        return unknown

    def product(self, one: Form, other: Form) -> Form:
        for constant, rest in (one, other), (other, one):
            if constant.keys() == ONE.keys():
                return rest * constant[0, 0]
        one, other = (
            Form.linear([self.define(form)], [1]) if any(i for i, _ in form) else form
            for form in (one, other)
        )
        pairs = (((i, j), a * b) for (_, i), a in one.items() for (_, j), b in other.items())
        return sum((Form({(min(key), max(key)): value}) for key, value in pairs), Form())

    def ratio(self, subject: ex.Expr, of_term: Callable[[ex.Term], Ratio]) -> Ratio:
        """Arithmetic on terms, over a common divisor."""
        times = self.product

        def plus(a: Ratio, b: Ratio) -> Ratio:
            if a.below == b.below:
                return Ratio(a.above + b.above, a.below)
            return Ratio(times(a.above, b.below) + times(b.above, a.below), times(a.below, b.below))

        def visit(node: ex.Expr, parts: list[Ratio]) -> Ratio:
            match node:
                case ex.Term():
                    return of_term(node)
                case ex.Constant(value):
                    return Ratio(ONE * float(value))
                case ex.Sum(_, weights):
                    weighted = zip(parts, map(float, weights), strict=True)
                    return reduce(plus, (Ratio(p.above * w, p.below) for p, w in weighted))
                case ex.Quotient((_, divisor)):
                    above, below = parts[1]
                    positive = isinstance(divisor, ex.Term) and ex.is_formula(divisor.quantity)
                    sign = ONE if positive else above
                    parts = [parts[0], Ratio(times(below, sign), times(above, sign))]
            return reduce(lambda a, b: Ratio(*map(times, a, b)), parts)

        return ex.fold(subject, visit, ex.is_term)

    @cached_property
    def _entries(self) -> tuple[Array, Array, Array, Array]:
        rows = np.arange(len(self.rows)).repeat(list(map(len, self.rows)))
        first, second = np.array([key for form in self.rows for key in form]).T
        return rows, first, second, np.array([c for form in self.rows for c in form.values()])

    @property
    def is_linear(self) -> bool:
        return not self._entries[1].any()

    def values(self, point: Array) -> Array:
        """The value of each row; 0 where it is no more than the rounding in its sum."""
        rows, first, second, coefficients = self._entries
        parts = coefficients * point[first] * point[second]
        total, size = (np.bincount(rows, p, len(self.rows)) for p in (parts, abs(parts)))
        return np.where(abs(total) > 4e-16 * size, total, 0)

    def slopes(self, point: Array) -> Any:
        """The Jacobian, as a sparse matrix."""
        rows, first, second, coefficients = self._entries
        slopes = np.concatenate([coefficients * point[second], coefficients * point[first]])
        places = np.tile(rows, 2), np.concatenate([first, second])
        return sparse.csr_matrix((slopes, places), (len(self.rows), len(point)))

    def completed(self, point: Array) -> Array:
        """With each defined unknown set to what it stands for."""
        point, unknowns, rows = point.copy(), list(self.defined), list(self.defined.values())
        for _ in range(len(rows)):
            errors = self.values(point)[rows]
            if not errors.any():
                break
            point[unknowns] += errors
        return point
