"""What linear rows say of one variable's distribution given each value of its parents."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from setbayes.compile.factors import Array, Factor, Gamble, Scope, combined, joint_scope
from setbayes.compile.rows import Row
from setbayes.compile.space import Space
from setbayes.engines.linear.layout import program_for


class Kernel(NamedTuple):
    """Limits on P(variable | parents): a line per value, a column per joint value of those."""

    low: Array
    high: Array
    inner: Array  # one kernel within them, as far from 0 as is easy
    faces: list[tuple[int, Array, bool]]  # further rows: column, coefficients, whether equal
    fits: bool  # whether the rows leave some distribution in every column


def in_one_table(row: Row) -> Row:
    """The same row as a single table, if one of its tables has all the variables."""
    factors = row.gamble.factors
    if len(factors) < 2 or joint_scope(factors) not in row.gamble.scopes:
        return row
    table = combined(operator.add, factors, object)
    return replace(row, gamble=row.gamble._replace(factors=(table,)))


def by_parents(space: Space, factor: Factor, variable: int, parents: Scope) -> Array:
    scope = tuple(sorted((variable, *parents)))
    table = np.broadcast_to(factor.over(scope), [space.sizes[v] for v in scope])
    return np.moveaxis(table, scope.index(variable), 0).reshape(space.sizes[variable], -1)


def kernel_for(
    space: Space, variable: int, parents: Scope, rows: Sequence[Row], everywhere: bool = False
) -> Kernel:
    """From the rows that speak of one joint value of the parents, which the kernel must obey.

    With `everywhere`, the other rows are imposed on each joint value, which is more than they say.
    """
    size, count = space.sizes[variable], space.cells(parents)
    demands: dict[int, list[tuple[list[int], bool]]] = {}
    for row in rows:
        table = by_parents(space, row.gamble.factors[0], variable, parents) + row.gamble.constant
        said = [(column, line) for column, line in enumerate(table.T.tolist()) if any(line)]
        for column, line in said if everywhere or len(said) == 1 else []:
            demands.setdefault(column, []).append((line, row.relation == "="))
    shape = size, count
    kernel = Kernel(np.zeros(shape), np.ones(shape), np.full(shape, 1 / size), [], True)
    fitting = [_fill(kernel, column, lines, space, variable) for column, lines in demands.items()]
    return kernel._replace(fits=all(fitting))


def _fill(
    kernel: Kernel, column: int, lines: list[tuple[list[int], bool]], space: Space, variable: int
) -> bool:
    """Write one column. If no distribution fits, its parents are impossible and it stays free."""
    size = len(kernel.low)
    low, high = [Fraction(0)] * size, [Fraction(1)] * size
    faces = [(line, equal) for line, equal in lines if not _as_bounds(line, equal, low, high)]
    least, most = sum(low, Fraction(0)), sum(high, Fraction(0))
    if least > 1 or most < 1 or any(a > b for a, b in zip(low, high, strict=True)):
        return False
    share = (1 - least) / (most - least) if most > least else Fraction(0)
    inner = [a + share * (b - a) for a, b in zip(low, high, strict=True)]
    if faces and not (inner := _solved(space, variable, lines)):
        return False
    kernel.low[:, column], kernel.high[:, column], kernel.inner[:, column] = low, high, inner
    for line, equal in faces:
        kernel.faces.append((column, np.array(line, object) / max(map(abs, line)), equal))
    return True


def _as_bounds(line: list[int], equal: bool, low: list[Fraction], high: list[Fraction]) -> bool:
    """Take in a row that sets one value against all the others. False if it is no such row."""
    distinct = set(line)
    if len(distinct) != 2 or all(line.count(entry) > 1 for entry in distinct):
        return False
    for own in distinct:
        if line.count(own) == 1:
            value, [other] = line.index(own), distinct - {own}
            end = Fraction(other, other - own)
            if equal or own > other:
                low[value] = max(low[value], end)
            if equal or own < other:
                high[value] = min(high[value], end)
    return True


def _solved(space: Space, variable: int, lines: list[tuple[list[int], bool]]) -> list[Fraction]:
    def gamble(line: Sequence[int]) -> Gamble:
        return Gamble((Factor((variable,), np.array(line, object)),))

    rows = [Row(gamble(line), "=" if equal else ">=") for line, equal in lines]
    found = program_for(space, rows, [(variable,)]).start()
    units = np.eye(space.sizes[variable], dtype=int).tolist()
    return [] if found.value else [Fraction(found.member.mean(gamble(unit))) for unit in units]
