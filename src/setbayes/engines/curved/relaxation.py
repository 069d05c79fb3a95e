"""McCormick's linear relaxation of a bilinear program on a box."""

import numpy as np

from setbayes.compile.factors import Array
from setbayes.solvers.bilinear import ONE, Bilinear, Box, Draft
from setbayes.solvers.highs import DUAL, PRIMAL, Columns, LinearProgram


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
    """Solved in floating point. Its limits come from the multipliers, so they hold regardless."""

    def __init__(self, program: Bilinear, box: Box) -> None:
        program = _enveloped(program, box)
        self.scales = scales = box.scales
        self.low, self.high = box.low / scales, box.high / scales
        live = ((box.low != 0) | (box.high != 0))[program.columns]
        self.rows, self.columns = program.rows[live], program.columns[live]
        values = program.values[live] * scales[self.columns]
        largest = np.zeros(program.height)
        np.maximum.at(largest, self.rows, np.abs(values))
        self.values, self.equal = values / largest[self.rows], program.equal
        self._lp = LinearProgram(np.zeros(program.height), np.where(self.equal, 0, np.inf))
        matrix = merged_columns(self.rows, self.columns, self.values, program.width)
        self._lp.add(matrix, self.low, self.high)
        self._method = DUAL

    def maximise(self, unknown: int, sign: float = 1.0) -> tuple[float, Array | None]:
        """A limit on sign · unknown, and a point that reaches it, if HiGHS finds one."""
        cost = np.zeros(len(self.scales))
        cost[unknown] = sign
        point = self.optimum(cost)
        if point is None:
            return np.inf, None
        multipliers = self._lp.solution()[1]
        priced = self.values * np.where(self.equal, multipliers, multipliers.clip(0))[self.rows]
        gains = cost + np.bincount(self.columns, priced, len(cost))
        ends = np.where(gains > 0, self.high, np.where(gains < 0, self.low, 0))
        sizes = np.maximum(1, np.abs(point / self.scales))
        rounding = 1e-15 * (np.abs(priced) @ sizes[self.columns] + np.abs(gains * ends).sum())
        return float((gains @ ends + rounding) * self.scales[unknown]), point

    def optimum(self, cost: Array) -> Array | None:
        """For costs per unit of each unknown's scale."""
        method, self._method = self._method, PRIMAL
        if not self._lp.maximise(cost, method):
            return None
        return self._lp.solution()[0].clip(self.low, self.high) * self.scales
