"""Feasible points and local maxima, by sequential linear programming.

Each step is scaled by the point it starts from, so a row about probabilities of 1e-12 is met
to as many digits as any other.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from setbayes.compile.factors import Array
from setbayes.engines.curved.relaxation import merged_columns
from setbayes.solvers.bilinear import Bilinear, Box
from setbayes.solvers.highs import DUAL, LinearProgram

SETTLED = 1e-13  # of a row's own size
_ROUGH = 1e-7  # of a row's scale: larger errors are mended without regard for small numbers
_FAR = 1e5  # no step goes further, in the units of its linear program
_PENALTY = 300  # for leaving a product unmet; more for small errors, as where surfaces touch
_SHRINK = 1e-3  # what must stay positive keeps this share in a step, and its cube in a climb


class Tangent(NamedTuple):
    """The rows and then the products near a point, each over its own size."""

    rows: Array
    columns: Array
    values: Array  # per unit of each unknown
    excess: Array
    equal: Array
    units: Array
    sizes: Array

    @property
    def error(self) -> float:
        return float(np.where(self.equal, np.abs(self.excess), -self.excess).max(initial=0))


def tangent(program: Bilinear, point: Array, scales: Array, rough: bool = False) -> Tangent:
    """A `rough` one goes by the scales alone, and so takes no interest in what is nearly 0."""
    result, left, right = program.result, program.left, program.right
    own = np.arange(len(result)) + program.height
    rows = np.concatenate([program.rows, own, own, own])
    columns = np.concatenate([program.columns, result, left, right])
    values = np.concatenate([program.values, np.ones(len(own)), -point[right], -point[left]])
    shares = values * point[columns]
    shares[len(shares) - len(own) :] = 0  # each product counts once
    height = program.height + len(own)
    excess, sizes = (np.bincount(rows, part, height) for part in (shares, np.abs(shares)))
    # An unknown's unit is the least change in it that some row would feel in full.
    units, felt = np.maximum(scales, np.abs(point)), (sizes[rows] > 0) & (values != 0)
    if not rough:
        np.minimum.at(units, columns[felt], sizes[rows[felt]] / np.abs(values[felt]))
    values = values * units[columns]
    np.maximum.at(sizes, rows, np.abs(values))
    sizes[sizes == 0] = 1
    equal = np.concatenate([program.equal, np.ones(len(own), bool)])
    return Tangent(rows, columns, values / sizes[rows], excess / sizes, equal, units, sizes)


class Climber:
    """`scales` are the sizes that the unknowns can have, and `positive` ones must stay so."""

    def __init__(self, program: Bilinear, scales: Array, positive: Array) -> None:
        self.program, self.scales, self.positive = program, scales, positive
        self.is_left = np.zeros(program.width, bool)
        self.is_left[program.left] = True

    def fitted(self, point: Array) -> Array:
        """A point of the relaxation, with each left factor set to what its products imply."""
        program, width = self.program, self.program.width
        others = point[program.right]
        above = np.bincount(program.left, point[program.result] * np.sign(others), width)
        below = np.bincount(program.left, np.abs(others), width)
        return np.divide(above, below, out=point.copy(), where=below > 0).clip(*program.box)

    def settled(self, point: Array, floors: Array) -> Array | None:
        """A feasible point nearby, by Newton's method, with the positive unknowns above floors."""
        box = self.program.box.within(self.positive, floors)
        if (box.low > box.high).any():
            return None
        point, errors = point.clip(*box), ([np.inf] * 3, [np.inf] * 3)
        friction = np.where(self.is_left, 1.0, 0.05)
        while (near := tangent(self.program, point, self.scales)).error > SETTLED:
            rough = tangent(self.program, point, self.scales, rough=True)
            near = rough if rough.error > _ROUGH else near
            history = errors[near is rough]
            if near.error > 0.7 * history[-3] or len(history) > 40:
                return None
            history.append(near.error)
            step = self._step(near, point, box, 0 * friction, friction, max(near.error, 1e-5))
            if step is None:
                return None
            point = step[0]
        return point

    def climb(self, point: Array, objective: int, enough: float, steps: int) -> Iterator[Array]:
        """Ever higher feasible points, until a step promises to gain less than `enough`."""
        lowest = point[self.positive] * _SHRINK**3
        radius, near = 4.0, tangent(self.program, point, self.scales)
        for _ in range(steps):
            floors = np.maximum(point[self.positive] * _SHRINK, lowest)
            reach = np.where(self.is_left, radius * near.units, np.inf)
            box = self.program.box.within(slice(None), point - reach, point + reach)
            step = self._ascent(near, point, box.within(self.positive, floors), objective)
            if step is None or (promised := step[0][objective] - point[objective]) <= enough:
                return
            found = self.settled(step[0], floors)
            gained = -np.inf if found is None else found[objective] - point[objective]
            moved = (np.abs(step[0] - point) / near.units)[self.is_left].max(initial=0)
            if gained < 0.3 * promised:
                radius = min(radius, moved) / 4
            elif gained > 0.7 * promised:
                radius = min(3 * radius, 100.0)
            if found is not None and gained > 0:
                point, near = found, tangent(self.program, found, self.scales)
                yield point

    def noise(self, point: Array, objective: int) -> float:
        """How much of the objective's value at a local maximum may be owed to rounding."""
        near = tangent(self.program, point, self.scales, rough=True)
        step = self._ascent(near, point, self.program.box, objective)
        shares = np.abs(near.values * (point / near.units)[near.columns])
        pull = 1.0 if step is None else np.abs(step[1])[near.rows] @ shares
        return float(SETTLED * pull * near.units[objective])

    def _ascent(
        self, near: Tangent, point: Array, box: Box, objective: int
    ) -> tuple[Array, Array] | None:
        gain = np.zeros(len(point))
        gain[objective] = 1
        still = near._replace(excess=np.where(near.equal, 0, near.excess.clip(0)))
        return self._step(still, point, box, gain, np.full(len(point), 1e-8), None)

    def _step(
        self,
        near: Tangent,
        point: Array,
        box: Box,
        gain: Array,
        friction: Array,
        error: float | None,
    ) -> tuple[Array, Array] | None:
        """The best move along the tangent, and the rows' multipliers. Moving costs `friction`.

        A move that mends an `error` is magnified by it, and may leave products unmet.
        """
        width, units = len(point), near.units * (error or 1)
        lower = (-near.excess / (error or 1)).clip(-(_FAR**2))
        slack = np.arange(self.program.height, len(lower) if error else 0)
        rows = np.concatenate([near.rows, slack])
        columns = np.concatenate([near.columns, width + np.arange(len(slack))])
        values = np.concatenate([near.values, np.ones(len(slack))])
        matrix = merged_columns(rows, columns, values, width + len(slack))
        free, none = np.full(len(slack), np.inf), np.zeros(width + len(slack))
        lp = LinearProgram(lower, np.where(near.equal, lower, np.inf))
        with np.errstate(over="ignore"):
            lp.add(matrix, none, np.append(((box.high - point) / units).clip(0, _FAR), free))
            lp.add(matrix, np.append(((box.low - point) / units).clip(-_FAR, 0), -free), none)
        gain, friction = (
            np.append(gain, none[width:]),
            np.append(friction, none[width:] + _PENALTY / (near.error or 1) ** 0.4),
        )
        if not lp.maximise(np.concatenate([gain - friction, gain + friction]), DUAL):
            return None
        moves, multipliers = lp.solution()
        move = moves.reshape(2, -1).sum(axis=0)[:width] * units
        moved = point + move
        moved[np.abs(moved) < 1e-11 * np.maximum(np.abs(move), units * (move != 0))] = 0
        return moved.clip(*box), multipliers
