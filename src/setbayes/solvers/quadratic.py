"""Clarabel, for convex quadratic programs in floating point."""

from typing import Any, NamedTuple

import clarabel
import numpy as np
from scipy import sparse

from setbayes import clock
from setbayes.solvers.highs import Array

_TOLERANCE = 1e-10


class Minimum(NamedTuple):
    """A point with its multipliers, which are at least 0 on inequalities and on bounds."""

    point: Array
    multipliers: Array
    at_lower: Array
    at_upper: Array


def minimise(
    curvature: Array,
    slope: Array,
    rows: Any,
    offsets: Array,
    equal: Array,
    box: tuple[Array, Array],
) -> Minimum | None:
    """Minimise Σ curvature·x²/2 + slope·x in a box, with rows·x + offsets ≥ 0, or = 0 if `equal`.

    Where there are many minima, this is one well inside them. None if none is found.
    """
    clock.check()
    order = np.argsort(~equal, kind="stable")
    floored, capped = (np.flatnonzero(np.isfinite(side)) for side in box)
    identity = sparse.identity(len(slope), format="csr")
    matrix = sparse.vstack([-rows[order], -identity[floored], identity[capped]], format="csr")
    right = np.concatenate([offsets[order], -box[0][floored], box[1][capped]])
    equalities = int(equal.sum())
    cones = [clarabel.ZeroConeT(equalities), clarabel.NonnegativeConeT(len(right) - equalities)]
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads, settings.time_limit = False, 1, clock.remaining()
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = _TOLERANCE
    hessian = sparse.diags(curvature, format="csc")
    found = clarabel.DefaultSolver(hessian, slope, matrix.tocsc(), right, cones, settings).solve()
    if found.status == clarabel.SolverStatus.MaxTime:
        raise clock.expired()
    if found.status not in (clarabel.SolverStatus.Solved, clarabel.SolverStatus.AlmostSolved):
        return None
    prices = np.split(np.array(found.z), np.cumsum([len(order), len(floored)]))
    at_lower, at_upper = np.zeros((2, len(slope)))
    at_lower[floored], at_upper[capped] = prices[1:]
    return Minimum(np.array(found.x), prices[0][order.argsort()], at_lower, at_upper)
