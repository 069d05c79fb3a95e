"""Coordinates in which any cone is about round: thin, flat or with vast classes.

Each inequality gets a slack variable, which leaves x ≥ 0 and equalities. The origin is the
analytic centre, which maximises Σ shape · log x - cost · x, and each variable's unit is its
spread there, x / √shape. The widest variables are basic: they make up for moves of the others.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.volume.cone import Cone, echelon
from setbayes.errors import LimitError
from setbayes.solvers.exact_lp import floats

_STEPS = 3000
_SOUND, _GOOD = 1e3, 1.5  # the largest entry of a basis: that keeps digits, and that mixes well


@dataclass(frozen=True)
class Frame:
    """The classes come first, then the slacks. x[basic] = table @ x[free], in true units."""

    classes: int
    shapes: Array
    centre: Array
    basic: Array
    free: Array
    table: Array

    @cached_property
    def spread(self) -> Array:
        return self.centre / np.sqrt(self.shapes)

    @cached_property
    def slopes(self) -> Array:
        """The table in units of spread."""
        return self.table * self.spread[self.free] / self.spread[self.basic, None]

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


def frame_of(cone: Cone, shapes: Array, slack_shapes: Array | float = 1.0) -> Frame:
    """For the cone of a body, by primal-dual Newton steps on x · rate = shape.

    The rates always differ from the costs, 1 for a class and 0 for a slack, by multiples of
    the rows. Floats cannot tell a narrow range's two rows apart, so each basis is solved exactly.
    """
    matrix = with_slacks(cone)
    count, slacks = cone.width, matrix.shape[1] - cone.width
    shapes = np.concatenate([shapes, np.broadcast_to(slack_shapes, slacks)])
    loose = matrix[~cone.equal]
    rates = -floats(loose, -loose[:, count:].sum(axis=1)[:, None]).sum(axis=0) / (2 * slacks or 1)
    rates[:count] += 1
    x = shapes / rates
    frame = _based(matrix, Frame(count, shapes, x, *[x] * 3), np.argsort(-x, kind="stable"))
    for _ in range(_STEPS):
        clock.check()
        clock.progress("looking for the middle of the set")
        spread = np.sqrt(x) / np.sqrt(rates)
        frame = _rebased(matrix, frame, spread, _SOUND)
        change, rate_change = _newton(frame, x, rates, spread)
        x, rates = _stepped(x, change), _stepped(rates, rate_change)
        if max(abs(change).max(), abs(rate_change).max()) < 1e-9:
            frame = _rebased(matrix, frame, x / np.sqrt(shapes), _GOOD)
            return Frame(count, shapes, x, frame.basic, frame.free, frame.table)
    raise LimitError(
        "the set is too thin for floating point to find its middle; widen the narrowest statements"
    )


def _newton(frame: Frame, x: Array, rates: Array, spread: Array) -> tuple[Array, Array]:
    """The relative changes of the variables and of their rates."""
    basic, free = frame.basic, frame.free
    slopes = frame.table * spread[free] / spread[basic, None]
    wanted = frame.shapes / (x * rates) - 1  # the sum of the two changes
    aim = x * (1 + wanted)
    gap = (aim[basic] - frame.table @ aim[free]) / spread[basic]
    multipliers = np.linalg.solve(np.eye(len(basic)) + slopes @ slopes.T, gap)
    rate_change = np.zeros_like(x)
    rate_change[basic], rate_change[free] = multipliers, -multipliers @ slopes
    rate_change *= spread / x
    return wanted - rate_change, rate_change


def _stepped(values: Array, change: Array) -> Array:
    """As much of the relative change as leaves every value above a tenth of what it was."""
    return values * (1 + change / max(1, -change.min() / 0.9))


def _rebased(matrix: Array, frame: Frame, spread: Array, most: float) -> Frame:
    """Exchange basic variables for wider ones, until no entry of the table exceeds `most`."""
    while True:
        slopes = frame.table * spread[frame.free] / spread[frame.basic, None]
        if abs(slopes).max(initial=0) <= most:
            return frame
        basic, free = frame.basic.copy(), frame.free.copy()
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
        frame = _based(matrix, frame, np.concatenate([basic, free]))


def _based(matrix: Array, frame: Frame, order: Array) -> Frame:
    """With the earliest variables of this order that can be basic."""
    rows, pivots = echelon(matrix[:, order])
    table = -floats(np.delete(rows, pivots, axis=1), rows[np.arange(len(rows)), pivots][:, None])
    basis = order[pivots], np.delete(order, pivots), table
    return Frame(frame.classes, frame.shapes, frame.centre, *basis)
