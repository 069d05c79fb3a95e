"""Safe limits on many objectives over one cone, from a dual simplex run on all of them at once.

Every step of the dual simplex method lowers a limit, so an objective is dropped as soon as it
falls below the level of interest: mostly after a few steps. The steps are rough, in single
precision. Only their multipliers are kept, and any multipliers at all give a safe limit.
"""

import numpy as np

from setbayes import clock
from setbayes.solvers.highs import Array

_TINY = 1e-5  # of numbers of size 1, in single precision
_ROUNDING = 1e-12  # covers the errors of one product of matrices in double precision
_MARGIN = 1e-4  # below the level, so that the safe limit is below it too


def ceilings(
    costs: Array, rows: Array, equal: Array, normal: Array, level: float, outside: float
) -> Array:
    """A limit on each cost·x over x ≥ 0 with rows·x ≥ 0, or = 0 where `equal`, and normal·x = 1.

    All entries are within ±1. `normal` is true or false, the costs are 0 where it is false, and
    x sums to at most `outside` there. Limits below `level` are left as they are.
    """
    with np.errstate(all="ignore"):  # a step that breaks down only leaves a loose limit
        prices = _multipliers(costs, rows, equal, normal, level - _MARGIN).astype(float)
    prices[(np.abs(prices) < _TINY) | ((prices < 0) & ~equal)] = 0
    gains = costs + prices @ rows + _ROUNDING * (np.abs(prices) @ np.abs(rows))
    spill = gains[:, ~normal].max(axis=1, initial=0)
    spill[spill > 0] *= outside
    return gains[:, normal].max(axis=1) + spill + _ROUNDING


def _multipliers(costs: Array, rows: Array, equal: Array, normal: Array, level: float) -> Array:
    """The columns are the worlds and then the rows' slacks; the last row is the normal."""
    count, (height, width) = len(costs), rows.shape
    matrix = np.block([[-rows, np.eye(height)], [normal, np.zeros(height)]]).astype(np.float32)
    pinned = np.concatenate([np.zeros(width, bool), equal])
    # Start from the slacks and the best world, where no column gains.
    first = np.where(normal, costs, -np.inf).argmax(axis=1)
    limits = costs[np.arange(count), first].astype(np.float32)
    losses = limits[:, None] * matrix[-1]
    losses[:, :width] -= costs
    inverse = np.tile(np.eye(height + 1, dtype=np.float32), (count, 1, 1))
    inverse[:, :height, -1] = -matrix[:height, first].T
    two_sided = np.tile(np.append(equal, False), (count, 1))
    found, live = np.zeros((count, height), np.float32), np.arange(count)
    for _ in range(4 * height):
        clock.check()
        values = inverse[:, :, -1]
        errors = np.where(two_sided, np.abs(values), -values)
        going = (limits > level) & (errors.max(axis=1) > _TINY)
        if not going.all():
            state = live, limits, losses, inverse, two_sided, errors
            live, limits, losses, inverse, two_sided, errors = (a[going] for a in state)
        if not len(live):
            break
        each = np.arange(len(live))
        # The steepest edge: the greatest error, for the length of its row.
        lengths = np.einsum("pij,pij->pi", inverse, inverse)
        leaving = (errors * np.abs(errors) / lengths).argmax(axis=1)
        row = inverse[each, leaving]
        sign = np.sign(row[:, -1:])
        rates = (sign * row) @ matrix
        ratios = np.where((rates > _TINY) & ~pinned, losses + _TINY**2, np.inf)
        ratios /= np.maximum(rates, _TINY)
        entering = ratios.argmin(axis=1)
        step = ratios[each, entering]
        losses -= step[:, None] * rates
        limits -= step * np.abs(row[:, -1])
        sound = np.abs(losses[:, width:]).max(axis=1) < 1 / _TINY
        found[live[sound]], limits[~sound] = losses[sound, width:], -np.inf
        column = np.matmul(inverse, matrix.T[entering][:, :, None])[:, :, 0]
        row /= column[each, leaving][:, None]
        inverse -= column[:, :, None] * row[:, None, :]
        inverse[each, leaving], two_sided[each, leaving] = row, False
    return found
