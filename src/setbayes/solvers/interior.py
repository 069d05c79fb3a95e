"""The relative interior of a polytope, found exactly by facial reduction."""

from typing import NamedTuple

import numpy as np

from setbayes.solvers.exact_lp import ExactProgram
from setbayes.solvers.highs import Array
from setbayes.solvers.rational import Vector


class Interior(NamedTuple):
    live: Array  # the columns that some point makes positive
    tight: Array  # the rows that every point meets with equality
    point: Vector  # positive on every live column, and slack on every other row


def relative_interior(program: ExactProgram, columns: int) -> Interior:
    """For a feasible program whose own columns are its first `columns`.

    One more column raises all live columns and all slacks at once. If it can be positive we are
    done; if not, its multipliers prove some of them to be zero everywhere, and we try without.
    """
    live = ~program.fixed[program.height :][:columns]
    tight = program.fixed[: program.height].copy()
    while True:
        total = np.where(tight, 0, -program.scales)
        counted = program.columns < columns
        counted[counted] = live[program.columns[counted]]
        np.add.at(total, program.rows[counted], program.values[counted])
        rows = total.nonzero()[0]
        raising = program.add(rows, np.zeros(len(rows), np.intp), total[rows], 1)
        cost = np.zeros(program.width, object)
        cost[raising] = 1
        vertex = program.maximise(cost)
        program.retire(raising)
        if vertex.value > 0:
            values = vertex.point.numerators
            raised = values[:columns] + live.astype(object) * values[raising[0]]
            return Interior(live, tight, Vector(raised, vertex.point.denominator))
        dead = live & (vertex.gains[:columns] < 0)
        live = live & ~dead
        tight |= vertex.multipliers.numerators > 0
        program.retire(dead.nonzero()[0])
