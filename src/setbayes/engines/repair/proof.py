"""The search for a better solution anywhere, by SCIP's spatial branch and bound."""

import math
from typing import NamedTuple

import numpy as np
import pyscipopt

from setbayes.compile.factors import Array
from setbayes.engines.repair.system import System
from setbayes.solvers import scip

GAP = 4e-6  # a solution counts as better if it saves this share of the cost


class Challenge(NamedTuple):
    """A `better` point, or the proof that there is none, or neither."""

    better: Array | None
    proved: bool


def challenge(system: System, cost: float, change: float) -> Challenge:
    """Dials are shifted and scaled so that the `cost` to beat is the unit ball.

    SCIP's tolerances are absolute, so all else is magnified where the largest `change` is small.
    """
    zoom = 2 / change
    model = scip.new_model()
    model.setParam("limits/gap", GAP / 4)
    unknowns = [1.0]
    shifts = []
    for dial, stated, weight in zip(system.dials, system.stated, system.weights, strict=True):
        shifts.append(model.addVar(lb=-(dial.outward <= 0), ub=+(dial.outward >= 0)))
        unknowns.append(stated + math.sqrt(cost / weight) * shifts[-1])
    for lower, upper in list(zip(system.lower, system.upper, strict=True))[len(unknowns) :]:
        unknowns.append(
            model.addVar(lb=max(zoom * lower, -1e20), ub=min(zoom * upper, 1e20)) / zoom
        )
    for form, equal in zip(system.rows, system.equal, strict=True):
        row = zoom * pyscipopt.quicksum(c * unknowns[i] * unknowns[j] for (i, j), c in form.items())
        model.addCons(row == 0 if equal else row >= 0)
    squares = [model.addVar(ub=1, obj=1) for _ in shifts]
    for square, shift in zip(squares, shifts, strict=True):
        model.addCons(100 * square >= 100 * shift * shift)
        model.chgVarBranchPriority(shift, 1)
    model.setObjlimit(1 - GAP)
    try:
        scip.optimise(model)
    except FloatingPointError:
        return Challenge(None, False)
    if model.getNSols() and model.getSolObjVal(best := model.getBestSol()) < 1 - GAP:
        return Challenge(np.array([1.0, *(model.getSolVal(best, z) for z in unknowns[1:])]), False)
    return Challenge(None, model.getStatus() == "infeasible")
