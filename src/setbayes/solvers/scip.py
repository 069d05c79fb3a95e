"""SCIP, for the global maximum of one unknown of a bilinear program.

Its tolerances are absolute, so every unknown and row is first brought to the same size.
"""

import math
import threading
from typing import Any, NamedTuple

import numpy as np
import pyscipopt

from setbayes import clock
from setbayes.solvers.bilinear import Bilinear, Box
from setbayes.solvers.highs import Array

_SIZE = 100.0  # with the tolerance below, 1e-9 of each unknown's range
_CREDIBLE = 1e8  # a limit beyond this, on an unknown without bounds, may be owed to tolerance
_ALWAYS = {
    # Its LP solver prints warnings if asked for under 1e-10, and SCIP may ask for 1e-3 of these.
    "numerics/feastol": 1e-7,
    "propagating/obbt/dualfeastol": 1e-7,
    "constraints/nonlinear/tightenlpfeastol": False,
    "nlp/disable": True,  # the library behind it crashes once 64 threads have ever used it
    "misc/catchctrlc": False,
    "limits/memory": 700.0,
}
_BILINEAR = {
    "propagating/obbt/freq": 4,  # narrow bounds on the cells matter more than anything else
    "heuristics/trysol/freq": 1,
    "misc/usesymmetry": 0,
}


class Outcome(NamedTuple):
    """No point exceeds `limit`. The `point`, if any, is feasible to SCIP's tolerance only."""

    limit: float
    point: Array | None
    finished: bool


class GlobalSolver:
    """Seeks points above `floor`. Each `run` goes on from where the last one stopped."""

    def __init__(self, program: Bilinear, box: Box, objective: int, floor: float) -> None:
        self._model = model = new_model()
        model.setHeuristics(pyscipopt.SCIP_PARAMSETTING.OFF)  # ours are quicker at this
        model.setParams(_BILINEAR)
        self._units = box.scales / _SIZE
        self._units[program.switches] = 1
        self._unknowns = self._declared(program, box)
        self._add_rows(program)
        self._add_products(program)
        self._unit, self._floor = float(self._units[objective]), floor
        model.setObjective(self._unknowns[objective] + 0.0, "maximize")
        if floor > -math.inf:
            model.setObjlimit(floor / self._unit)

    def _declared(self, program: Bilinear, box: Box) -> list[Any]:
        switches = set(program.switches.tolist())
        ends = zip((box.low / self._units).tolist(), (box.high / self._units).tolist(), strict=True)
        return [
            self._model.addVar(
                vtype="I" if index in switches else "C",
                lb=low if low > -math.inf else None,
                ub=high if high < math.inf else None,
            )
            for index, (low, high) in enumerate(ends)
        ]

    def _add_rows(self, program: Bilinear) -> None:
        values = program.values * self._units[program.columns]
        largest = np.full(program.height, 1e-305)
        np.maximum.at(largest, program.rows, np.abs(values))
        sums: list[list[Any]] = [[] for _ in largest]
        scaled = (values / largest[program.rows]).tolist()
        for row, column, value in zip(
            program.rows.tolist(), program.columns.tolist(), scaled, strict=True
        ):
            sums[row].append(value * self._unknowns[column])
        for parts, equal in zip(sums, program.equal, strict=True):
            if parts:
                total = pyscipopt.quicksum(parts)
                self._model.addCons(total == 0 if equal else total >= 0)

    def _add_products(self, program: Bilinear) -> None:
        x, units = self._unknowns, self._units.tolist()
        for result, left, right in zip(program.result, program.left, program.right, strict=True):
            clock.check()
            both = units[left] * units[right]
            size = max(units[result] if result else 0, both * _SIZE, 1e-305)
            product = both / size * x[left] * x[right]
            self._model.addCons(product - (units[result] / size * x[result] if result else 0) == 0)

    def run(self, gap: float, nodes: int = -1) -> Outcome:
        """Until the limit is within `gap` of the floor or of a point, or the nodes are used up."""
        model = self._model
        model.setParam("limits/absgap", min(gap / self._unit, 1e20))
        model.setParam("limits/totalnodes", nodes)
        optimise(model)
        status, bound = model.getStatus(), model.getDualbound()
        if status in ("unbounded", "inforunbd") or bound > _CREDIBLE:
            bound = math.inf
        elif status == "infeasible":
            bound = -math.inf
        point = None
        if model.getNSols():
            best = model.getBestSol()
            point = np.array([best[unknown] for unknown in self._unknowns]) * self._units
        return Outcome(max(bound * self._unit, self._floor), point, status != "totalnodelimit")


def new_model() -> Any:
    """A silent model."""
    model = pyscipopt.Model()
    model.hideOutput()
    model.setParams(_ALWAYS)
    return model


def optimise(model: Any) -> None:
    """Until the time limit at most. Raises FloatingPointError if SCIP gives up.

    Python sees Ctrl-C only outside native code, so SCIP works in a thread of its own.
    """
    clock.check()
    model.setParam("limits/time", min(model.getSolvingTime() + clock.remaining(), 1e20))
    failures: list[Exception] = []

    def solve() -> None:
        try:
            model.optimizeNogil()
        except Exception as failure:  # PySCIPOpt raises no narrower class
            failures.append(failure)

    worker = threading.Thread(target=solve, daemon=True)
    worker.start()
    try:
        worker.join()
    except KeyboardInterrupt:
        model.interruptSolve()
        raise
    if failures:
        raise FloatingPointError from failures[0]
