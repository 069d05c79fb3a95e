"""Bounds on every unknown, propagated through rows and products with outward rounding.

They give each unknown its scale, which is what keeps rare events accurate.
"""

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.solvers.bilinear import Bilinear, Box

_ROUNDING = 1e-15
_ROUNDS = 300
_WORTHWHILE = 0.9  # another round follows if some width shrank to less than this share


def tightened(program: Bilinear, box: Box, rounding: float = _ROUNDING) -> Box | None:
    """A smaller box with the same points; None if it has none."""
    both = program.equal[program.rows]
    rows = np.concatenate([program.rows, program.rows[both] + program.height])
    columns = np.concatenate([program.columns, program.columns[both]])
    values = np.concatenate([program.values, -program.values[both]])
    low, high = box.low.copy(), box.high.copy()
    with np.errstate(all="ignore"):
        for _ in range(_ROUNDS):
            widths = high - low
            _through_rows(rows, columns, values, Box(low, high), rounding)
            if len(program.result):
                _through_products(program, low, high)
            if (low > high).any():
                return None
            if not (
                (high - low < _WORTHWHILE * widths) & (widths > 1e-9 * high) & (high > 1e-290)
            ).any():
                break
            clock.check()
    return Box(low, high)


def cancelled(program: Bilinear, box: Box) -> Array:
    """The unknowns that a tightened box lets differ from 0 only by its allowance for rounding."""
    tiny = (box.low <= 0) & (box.high >= 0) & (box.scales < 1e-11)
    coarse = tightened(program, program.box, 4 * _ROUNDING) if tiny.any() else None
    return (tiny & ((coarse or box).scales > 2.5 * box.scales)).nonzero()[0]


def _through_rows(rows: Array, columns: Array, values: Array, box: Box, rounding: float) -> None:
    """In a sum that is at least 0, each entry makes up for the most that the others can add."""
    (low, high), rising = box, values > 0
    most = values * np.where(rising, high[columns], low[columns])
    endless = np.isinf(most)
    most[endless] = 0
    others = np.bincount(rows, most)[rows] - most
    others += np.bincount(rows, np.abs(most))[rows] * rounding * (1 + np.bincount(rows)[rows] / 10)
    others[np.bincount(rows, endless)[rows] > endless] = np.inf
    ends = -others / values
    np.fmax.at(low, columns[rising], ends[rising])
    np.fmin.at(high, columns[~rising], ends[~rising])


def _through_products(program: Bilinear, low: Array, high: Array) -> None:
    result, left, right = program.result, program.left, program.right
    _narrow(low, high, result, _times(low[left], high[left], low[right], high[right]))
    factor, other = np.concatenate([left, right]), np.concatenate([right, left])
    result = np.concatenate([result, result])
    # A factor that may be 0 tells nothing of the other, unless the result cannot be 0.
    apart = (low[other] > 0) | (high[other] < 0)
    apart |= (low[other] == 0) & ((low[result] > 0) | (high[result] < 0))
    factor, other, result = factor[apart], other[apart], result[apart]
    _narrow(
        low,
        high,
        factor,
        _times(low[result], high[result], 1 / high[other], 1 / (low[other] + 0.0)),
    )


def _times(low: Array, high: Array, other_low: Array, other_high: Array) -> Box:
    corners = np.array([low * other_low, low * other_high, high * other_low, high * other_high])
    corners[np.isnan(corners)] = 0  # 0 · ∞
    return Box(corners.min(axis=0), corners.max(axis=0))


def _narrow(low: Array, high: Array, unknowns: Array, to: Box) -> None:
    np.fmax.at(low, unknowns, to.low - _ROUNDING * np.abs(to.low))
    np.fmin.at(high, unknowns, to.high + _ROUNDING * np.abs(to.high))
