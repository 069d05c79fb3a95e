"""Square linear systems beyond floating point: in whole numbers with FLINT, and in Decimals."""

import heapq
import math
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from setbayes import clock
from setbayes.solvers.highs import Array

_DENSE_SIZE = 48  # unknowns: below this, FLINT's dense solver beats any sparsity
_DENSE_ROW = 24  # entries: once every equation has this many, elimination hands over to it


class Vector(NamedTuple):
    """Fractions over one positive denominator."""

    numerators: Array
    denominator: int


def solve(rows: Array, columns: Array, values: Array, right: Array) -> Vector | None:
    """Solve the system with these nonzero entries; None if it is singular."""
    size = len(right)
    try:
        if size > _DENSE_SIZE and len(values) < _DENSE_ROW * size:
            return _solve_sparse(rows, columns, values, right)
        dense = np.zeros((size, size), object)
        dense[rows, columns] = values
        matrix = fmpz_mat(size, size, dense.ravel().tolist())
        above, below = matrix.solve(fmpz_mat(size, 1, right.tolist())).numer_denom()
    except ZeroDivisionError:
        return None
    return Vector(np.array([int(entry) for entry in above.entries()], object), int(below))


def _solve_sparse(rows: Array, columns: Array, values: Array, right: Array) -> Vector:
    """Gaussian elimination on the shortest equation each time, and its rarest unknown."""
    size = len(right)
    equations: dict[int, dict[int, Any]] = {row: {} for row in range(size)}
    users: list[set[int]] = [set() for _ in range(size)]
    for row, column, value in zip(rows.tolist(), columns.tolist(), values.tolist(), strict=True):
        equations[row][column] = fmpq(value)
        users[column].add(row)
    sides = [fmpq(value) for value in right.tolist()]

    def priority(row: int) -> int:
        """An equation that alone holds some unknown costs nothing to eliminate."""
        return (
            0 if any(len(users[column]) == 1 for column in equations[row]) else len(equations[row])
        )

    queue = sorted((priority(row), row) for row in equations)
    pivots = []
    while queue:
        length, row = heapq.heappop(queue)
        if row not in equations or length not in (0, len(equations[row])):
            continue
        if length >= _DENSE_ROW:
            break
        clock.check()
        equation = equations.pop(row)
        if not equation:
            raise ZeroDivisionError
        for column in equation:
            users[column].discard(row)
        unknown = min(equation, key=lambda column: len(users[column]))
        pivot = equation.pop(unknown)
        pivots.append((unknown, pivot, equation, sides[row]))
        for other in users[unknown]:
            target = equations[other]
            ratio = target.pop(unknown) / pivot
            sides[other] -= ratio * sides[row]
            for column, value in equation.items():
                target[column] = target.get(column, 0) - ratio * value
                users[column].add(other)
                if not target[column]:
                    del target[column]
                    users[column].discard(other)
            heapq.heappush(queue, (len(target), other))
        for column in equation:
            if len(users[column]) == 1:
                heapq.heappush(queue, (0, next(iter(users[column]))))

    left = sorted(set(range(size)) - {pivot[0] for pivot in pivots})
    entries = [equation.get(column, 0) for equation in equations.values() for column in left]
    rest = fmpq_mat(len(left), 1, [sides[row] for row in equations])
    found = dict(
        zip(left, fmpq_mat(len(left), len(left), entries).solve(rest).entries(), strict=True)
    )
    for unknown, pivot, equation, side in reversed(pivots):
        found[unknown] = (side - sum(v * found[column] for column, v in equation.items())) / pivot
    below = math.lcm(*{int(value.q) for value in found.values()})
    above = [int(found[column].p) * (below // int(found[column].q)) for column in range(size)]
    return Vector(np.array(above, object), below)


def eliminate(system: Array, right: Array) -> Array:
    """Gaussian elimination on a positive definite system of Decimals, which it uses up."""
    for index in range(len(right)):
        clock.check()
        ratios = system[:, index] / system[index, index]
        ratios[index] = 0
        right -= ratios * right[index]
        system[:, index:] -= np.outer(ratios, system[index, index:])
    return right / system.diagonal()
