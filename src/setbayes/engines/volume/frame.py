"""Coordinates in which any cone is about round: thin, flat or with vast classes.

Each inequality gets a slack variable, which leaves x ≥ 0 and equalities. The origin is the
analytic centre, which maximises Σ shape · log x - cost · x, and each variable's unit is its
spread there, x / √shape. The widest variables are basic: they make up for moves of the others.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.volume.cone import Cone, pivots, whole_matrix
from setbayes.errors import LimitError
from setbayes.solvers.exact_lp import floats

_STEPS = 3000
_CHUNK = 1024  # columns in exact arithmetic at a time
_SOUND, _GOOD = 1e3, 1.5  # the largest entry of a basis: that keeps digits, and that mixes well


class Basis(NamedTuple):
    """x[basic] = table @ x[free]"""

    basic: Array
    free: Array
    table: Array

    def slopes(self, units: Array) -> Array:
        return self.table * units[self.free] / units[self.basic, None]


@dataclass(frozen=True)
class Frame:
    """The classes come first, then the slacks. In units of spread, u[basic] = slopes @ u[free]."""

    classes: int
    shapes: Array
    centre: Array
    basic: Array
    free: Array
    slopes: Array

    @cached_property
    def spread(self) -> Array:
        return self.centre / np.sqrt(self.shapes)

    @cached_property
    def gram(self) -> Array:
        return np.eye(len(self.basic)) + self.slopes @ self.slopes.T

    @cached_property
    def normals(self) -> Array:
        """Orthonormal rows that span the equalities, in units of spread."""
        rows = np.zeros((len(self.basic), len(self.shapes)))
        rows[:, self.basic], rows[:, self.free] = np.eye(len(self.basic)), -self.slopes
        values, vectors = np.linalg.eigh(self.gram)
        return vectors / np.sqrt(values) @ vectors.T @ rows

    @cached_property
    def leverage(self) -> Array:
        """How much of each variable's freedom the equalities take, from 0 to 1."""
        return (self.normals**2).sum(axis=0)


def with_slacks(cone: Cone) -> Array:
    """Rows whose product with (x, slacks) is 0. A slack is in units of its row's largest entry."""
    scales = abs(cone.rows).max(axis=1, initial=0)
    return np.hstack([cone.rows, -np.diag(scales)[:, ~cone.equal]])


def frame_of(cone: Cone, shapes: Array) -> Frame:
    """For the cone of a body, by primal-dual Newton steps on x · rate = shape.

    The rates always differ from the costs, 1 for a class and 0 for a slack, by multiples of
    the rows. Floats cannot tell a narrow range's two rows apart, so each basis is solved exactly.
    """
    matrix = with_slacks(cone)
    count, slacks = cone.width, matrix.shape[1] - cone.width
    shapes = np.concatenate([shapes, np.ones(slacks)])
    loose = matrix[~cone.equal]
    rates = -floats(loose, -loose[:, count:].sum(axis=1)[:, None]).sum(axis=0) / (2 * slacks or 1)
    rates[:count] += 1
    x = shapes / rates
    basis = _basis(matrix, np.argsort(-x, kind="stable"))
    for _ in range(_STEPS):
        clock.check()
        clock.progress("looking for the middle of the set")
        spread = np.sqrt(x) / np.sqrt(rates)
        basis = _improved(matrix, basis, spread, _SOUND)
        change, rate_change = _newton(basis, x, shapes / (x * rates) - 1, spread)
        x, rates = _stepped(x, change), _stepped(rates, rate_change)
        if max(abs(change).max(), abs(rate_change).max()) < 1e-9:
            basis = _improved(matrix, basis, spread, _GOOD)
            slopes = basis.slopes(x / np.sqrt(shapes))
            return Frame(count, shapes, x, basis.basic, basis.free, slopes)
    raise LimitError(
        "the set is too thin for floating point to find its middle; widen the narrowest statements"
    )


def _newton(basis: Basis, x: Array, wanted: Array, spread: Array) -> tuple[Array, Array]:
    """The relative changes of the variables and of their rates, which add up to `wanted`."""
    basic, free, slopes = basis.basic, basis.free, basis.slopes(spread)
    aim = x * (1 + wanted)
    gap = (aim[basic] - basis.table @ aim[free]) / spread[basic]
    multipliers = np.linalg.solve(np.eye(len(basic)) + slopes @ slopes.T, gap)
    rate_change = np.zeros_like(x)
    rate_change[basic], rate_change[free] = multipliers, -multipliers @ slopes
    rate_change *= spread / x
    return wanted - rate_change, rate_change


def _stepped(values: Array, change: Array) -> Array:
    """As much of the relative change as leaves every value above a tenth of what it was."""
    return values * (1 + change / max(1, -change.min() / 0.9))


def _improved(matrix: Array, basis: Basis, spread: Array, most: float) -> Basis:
    """Exchange basic variables for wider ones, until no slope exceeds `most`."""
    while True:
        slopes = basis.slopes(spread)
        if abs(slopes).max(initial=0) <= most:
            return basis
        basic, free = basis.basic.copy(), basis.free.copy()
        enough = 1.0
        while True:
            clock.check()
            row, column = np.unravel_index(abs(slopes).argmax(), slopes.shape)
            pivot = slopes[row, column]
            if abs(pivot) <= max(1.1, enough):
                break
            enough = max(enough, abs(pivot) * 1e-10)  # smaller entries may now be rounding errors
            across, down = -slopes[row] / pivot, slopes[:, column].copy()
            across[column], slopes[:, column] = 1 / pivot, 0
            slopes += np.outer(down, across)
            slopes[row] = across
            basic[row], free[column] = free[column], basic[row]
        basis = _basis(matrix, np.concatenate([basic, free]))


def _basis(matrix: Array, order: Array) -> Basis:
    """With the earliest variables of this order that can be basic."""
    chosen = pivots(matrix[:, order])
    basic, free = order[chosen], np.delete(order, chosen)
    inverse, denominator = whole_matrix(matrix[:, basic]).inv().numer_denom()
    table, divisor = np.zeros((len(basic), len(free))), -int(denominator)
    for start in range(0, len(free), _CHUNK):
        clock.check()
        part = table[:, start : start + _CHUNK]
        entries = (inverse * whole_matrix(matrix[:, free[start : start + _CHUNK]])).entries()
        part[:] = np.reshape([int(entry) / divisor for entry in entries], part.shape)
    return Basis(basic, free, table)
