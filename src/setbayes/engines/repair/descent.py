"""Local descent: the system is linearised, again and again, within a trust region.

Each step is solved in units of the region's radius. As the region shrinks the errors are
magnified, so the result has full precision even where the numbers are 1e-12.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.repair.system import System
from setbayes.solvers.quadratic import minimise

_STEPS = 60
_PENALTY = 1e4  # for breaking a row, against a slope of at most 1 in the cost
_PRECISION = 1e-7  # of the largest change


class Descent(NamedTuple):
    """`converged` says that the point solves the system, and that no small step improves it."""

    point: Array
    multipliers: Array
    converged: bool
    broken: float = 1.0  # how far the worst row is from holding


class _Step(NamedTuple):
    change: Array
    multipliers: Array
    hemmed: bool  # whether a wider region would have given a better step
    broken: float


def descend(system: System, point: Array, radius: float = 1.0) -> Descent:
    found, last = Descent(point, np.zeros(len(system.rows)), False), np.zeros(len(point))
    watched = [*system.turned, *system.conditions]
    for turn in range(_STEPS):
        clock.progress(f"moving {len(system.dials)} numbers, step {turn + 1}")
        moved = max(abs(point[system.turned] - system.stated).max(), system.rarest * 1e-6)
        # An early step that makes a condition impossible could not be taken back.
        kept = 0.3 if turn < 3 and radius > 0.1 and not system.is_linear else 0.0
        step = _step(system, point, radius, kept)
        if step is None:
            radius /= 4
            continue
        point = system.completed(point + step.change)
        size = abs(step.change[system.turned]).max()
        settled = not step.hemmed and max(size, radius / 1e3) < _PRECISION * moved
        broken = _broken(system, point)
        found = Descent(point, step.multipliers, settled and broken < _PRECISION * moved, broken)
        if settled or radius < _PRECISION * moved / 100:
            break
        reversed_ = step.change[watched] @ last[watched] < 0
        if step.hemmed:
            radius = radius / 3 if reversed_ else min(1.0, 2 * radius)
        else:
            wanted = max(4 * max(size, broken), radius / 1e3)
            radius = min(wanted, radius / 2 if reversed_ else radius)
        last = step.change
    return found


def _broken(system: System, point: Array) -> float:
    values = system.values(point)
    return float(np.where(system.equal, abs(values), -values).max())


def _scales(system: System, point: Array) -> Array:
    """Masses inside an unlikely condition move in steps of its size."""
    scales = np.ones(len(point))
    floor = min(1e-2, system.rarest / 10)
    for unknown, inside in system.conditions.items():
        scales[inside] = np.minimum(scales[inside], max(10 * point[unknown], floor))
    return scales


def _step(system: System, point: Array, radius: float, kept: float) -> _Step | None:
    """Any row but a definition may be broken, at a price, so that a step always exists."""
    scales = radius * _scales(system, point)
    slopes = system.slopes(point)
    defined, definitions = list(system.defined), list(system.defined.values())
    scales[0] = scales[defined] = 0
    for _ in range(3):
        sizes = abs(slopes @ sparse.diags(scales)).max(axis=1).toarray().ravel()
        scales[defined] = sizes[definitions]
    sizes = np.where(sizes > 0, sizes, radius)
    scales[defined] = sizes[definitions]
    rows = sparse.diags(1 / sizes) @ slopes @ sparse.diags(scales)
    offsets, equal = system.values(point) / sizes, np.array(system.equal)
    offsets = np.where(equal, offsets, np.minimum(offsets, 1e4))

    turned, (curvature, slope) = system.turned, np.zeros((2, len(point)))
    slope[turned] = system.weights * (point[turned] - system.stated)
    curvature[turned] = system.weights * radius
    level = max(abs(slope).max(), curvature[turned].min())

    masses = np.concatenate([block.masses for block in system.blocks])
    lower, upper = np.full((2, len(point)), [[-np.inf], [np.inf]])
    floor = (kept - 1) * point[masses] / scales[masses]
    lower[masses], upper[masses] = np.maximum(floor, -1), 1

    soft = np.setdiff1d(np.arange(len(equal)), definitions)
    identity = sparse.identity(len(equal), format="csc")
    slack = sparse.hstack([identity[:, soft], -identity[:, soft[equal[soft]]]])
    zeros = np.zeros(slack.shape[1])
    found = minimise(
        np.concatenate([curvature[1:] / level, zeros]),
        np.concatenate([slope[1:] / level, zeros + _PENALTY]),
        sparse.hstack([rows[:, 1:], slack], format="csr"),
        offsets,
        equal,
        (np.concatenate([lower[1:], zeros]), np.concatenate([upper[1:], zeros + np.inf])),
    )
    if found is None:
        return None
    change = scales * np.concatenate([[0], found.point[: len(point) - 1]])
    change[masses] = np.maximum(change[masses], -point[masses])
    pressure = found.at_upper[masses - 1] + found.at_lower[masses - 1] * ((floor < -1) | (kept > 0))
    broken = found.point[len(point) - 1 :].max()
    return _Step(change, found.multipliers / sizes, pressure.max() > 1e-6, broken)
