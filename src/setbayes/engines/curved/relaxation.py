"""McCormick's linear relaxation of a bilinear program on a box."""

import numpy as np

from setbayes.compile.factors import Array
from setbayes.solvers.bilinear import ONE, Bilinear, Box, Draft
from setbayes.solvers.highs import DUAL, PRIMAL, Columns, LinearProgram

LARGE = 1000  # unknowns: on so many the simplex method can stall, unless it starts warm


def _enveloped(program: Bilinear, box: Box) -> Bilinear:
    """With each product's four rows (a - its bound)(b - its bound) ≥ 0 or ≤ 0."""
    if not len(program.result):
        return program
    draft = Draft(program)
    result, left, right = program.result, program.left, program.right
    a = np.concatenate([box.low[left], box.high[left], box.low[left], box.high[left]])
    b = np.concatenate([box.low[right], box.high[right], box.high[right], box.low[right]])
    signs = np.repeat([1.0, 1.0, -1.0, -1.0], len(result))
    finite = np.isfinite(a) & np.isfinite(b)
    columns = np.tile(np.stack([result, right, left, np.full(len(result), ONE)], axis=1), (4, 1))
    a, b = a[finite], b[finite]
    values = np.stack([np.ones(len(a)), -a, -b, a * b], axis=1) * signs[finite, None]
    draft.require(columns[finite], values)
    return draft.done()


def merged_columns(rows: Array, columns: Array, values: Array, width: int) -> Columns:
    """HiGHS refuses two entries in one place."""
    height = rows.max(initial=0) + 1
    places, which = np.unique(columns * height + rows, return_inverse=True)
    starts = (places // height).searchsorted(np.arange(width + 1))
    return Columns(starts, places % height, np.bincount(which, values, len(places)))


class Relaxation:
    """Solved in floating point. Its limits come from the multipliers, so they hold regardless.

    Each unknown is measured from the box's corner in units of its width, so that a narrow box
    is seen as sharply as a wide one.
    """

    def __init__(self, program: Bilinear, box: Box) -> None:
        self.program = program
        program, scales = _enveloped(program, box), box.scales
        self.box, self.equal = box, program.equal
        self.origin = np.clip(0, *box)
        self.units = (box.high - box.low).clip(1e-5 * scales, scales)
        self.low, self.high = ((end - self.origin) / self.units for end in box)
        live = ((box.low != 0) | (box.high != 0))[program.columns]
        self.rows, self.columns = program.rows[live], program.columns[live]
        values, largest = program.values[live], np.full(program.height, 1e-300)
        np.maximum.at(largest, self.rows, np.abs(values) * self.units[self.columns])
        values = values / largest[self.rows]
        self.values = values * self.units[self.columns]
        self.sides = -np.bincount(self.rows, values * self.origin[self.columns], program.height)
        self.sizes = np.bincount(self.rows, np.abs(values) * scales[self.columns], program.height)
        self._lp = LinearProgram(self.sides, np.where(self.equal, self.sides, np.inf))
        matrix = merged_columns(self.rows, self.columns, self.values, program.width)
        self._lp.add(matrix, self.low, self.high)
        self._method = DUAL

    def maximise(self, unknown: int, sign: float = 1.0) -> tuple[float, Array | None]:
        """A limit on sign · unknown, and a point that reaches it, if HiGHS finds one."""
        cost = np.zeros(len(self.units))
        cost[unknown] = sign
        point = self.optimum(cost)
        if point is not None:
            limit = self._limit(cost, self._lp.solution()[1]) * self.units[unknown]
            return limit + sign * self.origin[unknown], point
        ray = self._lp.ray()
        return -np.inf if ray is not None and self._limit(0 * cost, ray) < 0 else np.inf, None

    def _limit(self, cost: Array, multipliers: Array) -> float:
        """The most that cost + Σ multiplier · row can be in the box, rounded up."""
        multipliers = np.where(self.equal, multipliers, multipliers.clip(0))
        gains = cost + np.bincount(self.columns, self.values * multipliers[self.rows], len(cost))
        ends = np.where(gains > 0, self.high, np.where(gains < 0, self.low, 0))
        rounding = 1e-15 * (np.abs(multipliers) @ self.sizes + np.abs(gains * ends).sum())
        return float(gains @ ends - multipliers @ self.sides + rounding)

    def optimum(self, cost: Array) -> Array | None:
        """For costs per unit of each unknown's width."""
        method, self._method = self._method, PRIMAL
        is_hard = method == DUAL and len(cost) > LARGE
        is_solved = is_hard and self._lp.maximise_from_inside(cost)
        if not is_solved and not self._lp.maximise(cost, method):
            self._method = DUAL
            return None
        return (self.origin + self._lp.solution()[0] * self.units).clip(*self.box)

    def culprits(self, point: Array, count: int, by_cost: bool) -> Array:
        """The factors of the products that the latest optimum misses most.

        A miss is measured in its own scale, or `by_cost`: by what it adds to the limit.
        """
        program, scales = self.program, self.box.scales
        result, left, right = program.result, program.left, program.right
        misses = program.misses(point)
        if by_cost:
            pulls = np.abs(self.values * self._lp.solution()[1][self.rows])
            pulls = np.bincount(self.columns, pulls * (self.rows >= program.height), len(point))
            misses *= (pulls / self.units)[result]
        else:
            misses /= np.maximum(scales[left] * scales[right], 1e-300)
        worst = misses.argsort()[-count:]
        return np.unique([left[worst], right[worst]])

    def narrowed(self, unknowns: Array) -> Box | None:
        """The box with these unknowns' ranges over the relaxation; None if that is empty."""
        box = self.box.within(unknowns)
        near = 1e-3 * np.minimum(box.high - box.low, self.units)
        # An end that some earlier optimum comes close to is not worth a program of its own.
        seen = Box(box.high.copy(), box.low.copy())
        for sign, ends, reached in (1, box.high, seen.high), (-1, box.low, seen.low):
            for unknown in unknowns.tolist():
                if sign * (ends[unknown] - reached[unknown]) <= near[unknown]:
                    continue
                limit, point = self.maximise(unknown, sign)
                ends[unknown] = sign * min(limit, sign * ends[unknown])
                if box.low[unknown] > box.high[unknown]:
                    return None
                if point is not None:
                    np.minimum(seen.low, point, out=seen.low)
                    np.maximum(seen.high, point, out=seen.high)
        return box
