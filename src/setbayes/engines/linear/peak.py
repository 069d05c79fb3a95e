"""The greatest value that a gamble takes in any world.

This is what makes multipliers a proof: for y ≥ 0, no member's expectation of an objective
exceeds the peak of objective + Σ y · row.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from setbayes.compile.factors import Factor, Gamble
from setbayes.compile.plan import TooWideError, plan_for
from setbayes.compile.space import Space
from setbayes.compile.tree import Tree
from setbayes.solvers.highs import Columns, LinearProgram

_EXACT_CELLS = 2**20
_INTEGER_TOLERANCE = Fraction(1, 10**9)  # of the largest entry of any table


class Peak(NamedTuple):
    """No world exceeds `value` by more than `doubt`, and `world` takes it."""

    value: Fraction
    world: dict[int, int]
    doubt: Fraction = Fraction(0)


def peak(space: Space, gamble: Gamble, tree: Tree | None = None) -> Peak:
    """Exact through a junction tree; from an integer program where that is too wide."""
    try:
        tree = tree or Tree(plan_for(space, gamble.scopes, _EXACT_CELLS))
    except TooWideError:
        return _integer_peak(space, gamble)
    value, world = tree.highest(tree.spread(gamble.factors, object))
    return Peak(Fraction(value + gamble.constant, gamble.denominator), world)


def _integer_peak(space: Space, gamble: Gamble) -> Peak:
    """A 0/1 column per value of each variable, tied to a column per entry of each table."""
    variables = sorted(space.closure(v for scope in gamble.scopes for v in scope))
    sizes = [space.sizes[variable] for variable in variables]
    first = dict(zip(variables, np.cumsum([0, *sizes]).tolist(), strict=False))
    choices, scale = sum(sizes), gamble.magnitude
    rows, columns = [np.arange(len(sizes)).repeat(sizes)], [np.arange(choices)]
    signs, costs = [np.ones(choices)], [np.zeros(choices)]
    height, width = len(sizes), choices
    for positions, cost in _tables(space, gamble.factors, variables, scale):
        for variable, at in positions.items():
            values = np.arange(space.sizes[variable])
            rows += [height + at, height + values]
            columns += [width + np.arange(len(at)), first[variable] + values]
            signs += [np.ones(len(at)), -np.ones(len(values))]
            height += len(values)
        costs.append(cost)
        width += len(cost)
    right = (np.arange(height) < len(sizes)).astype(float)
    program = LinearProgram(right, right)
    matrix = Columns.of(np.concatenate(rows), np.concatenate(columns), np.concatenate(signs), width)
    program.add(matrix, upper=np.ones(width))
    limit, point = program.maximise_whole(np.concatenate(costs), np.arange(choices))
    world = {v: int(point[first[v] : first[v] + space.sizes[v]].argmax()) for v in variables}
    value = sum(factor.table[tuple(world[v] for v in factor.scope)] for factor in gamble.factors)
    doubt = max(Fraction(limit) * scale - value, 0) + _INTEGER_TOLERANCE * scale
    return Peak(
        Fraction(value + gamble.constant, gamble.denominator), world, doubt / gamble.denominator
    )


def _tables(
    space: Space, factors: Sequence[Factor], variables: Sequence[int], scale: int
) -> list[tuple[dict[int, np.ndarray], np.ndarray]]:
    """The entries of each factor and of each helper's definition, with their costs."""

    def entries(factor: Factor) -> dict[int, np.ndarray]:
        grid = np.indices(factor.table.shape).reshape(len(factor.scope), -1)
        return dict(zip(factor.scope, grid, strict=True))

    tables = [(entries(f), np.asarray(f.table.ravel() / scale, float)) for f in factors]
    for variable in variables:
        if helper := space.helpers.get(variable):
            positions = entries(helper) | {variable: helper.table.ravel()}
            tables.append((positions, np.zeros(helper.table.size)))
    return tables
