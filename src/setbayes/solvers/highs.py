"""HiGHS, for linear and integer programs in floating point.

Every program here maximises cost·x subject to lower ≤ A x ≤ upper. Multipliers y are signed so
that a column's gain, cost + Aᵀy, is at most 0 at an optimum: y ≥ 0 on a row at its lower end.
"""

from typing import Any, NamedTuple

import highspy
import numpy as np
from numpy.typing import NDArray

from setbayes import clock

Array = NDArray[Any]
_Status = highspy.HighsModelStatus
_Basis = highspy.HighsBasisStatus
PRIMAL, DUAL = 4, 1


class Columns(NamedTuple):
    """Sparse columns: column j has `values[starts[j]:starts[j + 1]]` in those `rows`."""

    starts: Array
    rows: Array
    values: Array

    @property
    def width(self) -> int:
        return len(self.starts) - 1

    @staticmethod
    def of(rows: Array, columns: Array, values: Array, width: int) -> "Columns":
        order = columns.argsort(kind="stable")
        return Columns(
            columns[order].searchsorted(np.arange(width + 1)), rows[order], values[order]
        )


def _checked(status: Any) -> None:
    """HiGHS reports a misuse only by its return value."""
    if status == highspy.HighsStatus.kError:
        raise RuntimeError("HiGHS refused a call")


class LinearProgram:
    """A program that keeps its basis, so that the next solve starts warm."""

    def __init__(self, lower: Array, upper: Array) -> None:
        self._highs = highspy._core._Highs()
        self.width = 0
        self.set(output_flag=False, presolve="off", small_matrix_value=1e-12)
        self.set(primal_feasibility_tolerance=1e-9, dual_feasibility_tolerance=1e-9)
        none = np.zeros(0, np.int32)
        _checked(self._highs.addRows(len(lower), lower, upper, 0, none, none, np.zeros(0)))

    def set(self, **options: Any) -> None:
        for name, value in options.items():
            _checked(self._highs.setOptionValue(name, value))

    def add(self, columns: Columns, lower: Array | None = None, upper: Array | None = None) -> None:
        """Add columns, by default with 0 ≤ x."""
        width, zeros = columns.width, np.zeros(columns.width)
        bounds = zeros if lower is None else lower, zeros + np.inf if upper is None else upper
        matrix = len(columns.values), columns.starts[:-1], columns.rows, columns.values
        _checked(self._highs.addCols(width, zeros, *bounds, *matrix))
        self.width += width

    def remove(self, columns: Array) -> None:
        _checked(self._highs.deleteCols(len(columns), columns))
        self.width -= len(columns)

    def bound(self, columns: Array, lower: Array, upper: Array) -> None:
        _checked(self._highs.changeColsBounds(len(columns), columns, lower, upper))

    def maximise(self, cost: Array, method: int = PRIMAL) -> bool:
        """Whether an optimum was found. Only the time limit raises."""
        clock.check()
        highs = self._highs
        _checked(highs.changeColsCost(self.width, np.arange(self.width), -cost))
        # The limit counts all the runs of this object.
        self.set(time_limit=highs.getRunTime() + clock.remaining(), simplex_strategy=method)
        highs.run()
        status = highs.getModelStatus()
        if status == _Status.kTimeLimit:
            raise clock.expired()
        return status == _Status.kOptimal

    def maximise_from_inside(self, cost: Array) -> bool:
        """By an interior point method, which ends at a basis too, but gives no ray."""
        self.set(solver="ipm")
        try:
            return self.maximise(cost)
        finally:
            self.set(solver="simplex")

    def forget_basis(self) -> None:
        _checked(self._highs.clearSolver())

    def solution(self) -> tuple[Array, Array]:
        """The point x and the multipliers y."""
        solution = self._highs.getSolution()
        return np.array(solution.col_value), np.array(solution.row_dual)

    def ray(self) -> Array | None:
        """Multipliers that show the rows to have no solution, if the last run found some."""
        if self._highs.getModelStatus() != _Status.kInfeasible:
            return None
        _, found, ray = self._highs.getDualRay()
        return np.array(ray) if found else None

    def basis(self) -> Array | None:
        """The basic columns; the slack of row i is -1 - i."""
        if not self._highs.getNumNz():  # HiGHS solves such a program without making a basis
            return None
        status, basic = self._highs.getBasicVariables()
        return None if status == highspy.HighsStatus.kError else basic

    def start_from(self, basic: Array) -> None:
        status = np.full(self.width + len(basic), _Basis.kLower)
        status[basic] = _Basis.kBasic
        basis = highspy.HighsBasis()
        basis.col_status = status[: self.width].tolist()
        basis.row_status = status[self.width :][::-1].tolist()
        _checked(self._highs.setBasis(basis))

    def maximise_whole(self, cost: Array, whole: Array) -> tuple[float, Array]:
        """With the columns `whole` integer: a limit on the optimum, and the best point."""
        kinds = np.full(len(whole), highspy.HighsVarType.kInteger.value, np.uint8)
        _checked(self._highs.changeColsIntegrality(len(whole), whole, kinds))
        self.set(presolve="on", mip_rel_gap=0.0, mip_abs_gap=1e-10, mip_feasibility_tolerance=1e-9)
        if not self.maximise(cost, DUAL):
            raise RuntimeError("HiGHS failed on an integer program")
        return -self._highs.getInfo().mip_dual_bound, self.solution()[0]
