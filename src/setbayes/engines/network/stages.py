"""A query as stages that sum out one node each, children before parents.

Between two stages stands a function of the *frontier*, the variables still to be summed out
that it depends on, as a flat array with a number per cell.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.network.query import PAYOFF, Query
from setbayes.engines.network.tables import NUMBERS, Table, Tables

_BEAM = 200  # partial orders kept at each step


@dataclass(frozen=True, eq=False)
class Stage:
    """The node's rows are split as (old, new), by its parents that were and were not in the
    frontier. `gather` arranges the cells before as [old, value, rest], `corners` is
    [old, new, corner, value], and the cells after are [old, new, rest].

    A stage without a node forgets a variable, whose value may then be any.
    """

    node: int | None
    gather: Array
    corners: Array
    ids: Array  # [row, corner]

    @cached_property
    def distinct(self) -> Array:
        """[row, corner]: false where a corner only repeats the first."""
        distinct = self.ids != self.ids[:, :1]
        distinct[:, 0] = True
        return distinct

    @cached_property
    def centre(self) -> Array:
        shares = (self.distinct / self.distinct.sum(1, keepdims=True))[:, None, :]
        return (shares @ self.by_row).reshape(*self.corners.shape[:2], -1)

    @cached_property
    def by_row(self) -> Array:
        return self.corners.reshape(*self.ids.shape, -1)

    @property
    def is_settled(self) -> bool:
        return self.ids.shape[1] == 1

    def keeping(self, kept: Array) -> Stage:
        """With only the corners marked in [row, corner], of which each row has some."""
        counts = kept.sum(1, keepdims=True)
        slots = np.argsort(~kept, 1, kind="stable")[:, : counts.max()]
        slots = np.where(np.arange(slots.shape[1]) < counts, slots, slots[:, :1])
        rows = np.arange(len(kept))[:, None]
        corners = self.by_row[rows, slots].reshape(*self.corners.shape[:2], slots.shape[1], -1)
        return replace(self, corners=corners, ids=self.ids[rows, slots])


Box = Sequence[Stage]  # some corners in each row: all members, or those of a branch of the search


def stages_of(query: Query) -> list[Stage]:
    """The payoff is a node with one value. Its rows hold the positions of the scope's cells."""
    shape = [query.tables[variable].size for variable in query.scope]
    positions = np.arange(math.prod(shape)).reshape(*shape, 1)
    tables = {**query.tables, PAYOFF: Table.fixed(query.scope, positions)}
    cost, order = _order(tables, 1)
    if (width := min(_BEAM, cost // (20 * len(tables)), 10**7 // len(tables) ** 2)) > 1:
        cost, order = min((cost, order), _order(tables, width))
    return list(_stages(tables, order, math.inf if cost <= NUMBERS else NUMBERS / len(order)))


def _work(table: Table) -> int:
    """Numbers that a stage handles for each cell that it leaves."""
    return max(table.corners.shape[-2:])


def _order(tables: Tables, width: int) -> tuple[int, list[int]]:
    """An order with few cells, and their number, by beam search over the sets summed out."""
    parents = {node: frozenset(table.parents) for node, table in tables.items()}
    bits = {node: 1 << index for index, node in enumerate(tables)}
    children = dict.fromkeys(tables, 0)
    for node, above in parents.items():
        for parent in above:
            children[parent] |= bits[node]

    def cells(frontier: frozenset[int]) -> int:
        return math.prod([tables[variable].size for variable in frontier])

    leaves = tuple(node for node in reversed(list(tables)) if not children[node])
    beam = [(0, 0, frozenset[int](), leaves, tuple[int, ...]())]
    for _ in tables:
        clock.check()
        steps: dict[int, tuple[int, int, int, Any]] = {}
        for state in beam:
            cost, done, frontier, ready, _ = state
            harmless = next(([node] for node in ready if parents[node] <= frontier), None)
            for node in harmless or ready:
                left = cells((frontier | parents[node]) - {node})
                total = cost + left * _work(tables[node])
                step = (total + 8 * left, total, node, state)
                if step[0] < steps.setdefault(done | bits[node], step)[0]:
                    steps[done | bits[node]] = step
        beam = []
        for done in sorted(steps, key=lambda done: steps[done][0])[:width]:
            _, total, node, (_, _, frontier, ready, order) = steps[done]
            freed = (parent for parent in tables[node].parents if not children[parent] & ~done)
            ready = (*freed, *(other for other in ready if other != node))
            beam.append((total, done, (frontier | parents[node]) - {node}, ready, (*order, node)))
    return beam[0][0], list(beam[0][4])


def _stages(tables: Tables, order: Sequence[int], most: float) -> Iterator[Stage]:
    """Variables are forgotten, those needed last first, to keep each stage within `most`."""
    sizes = {node: table.size for node, table in tables.items()}
    turn = {node: index for index, node in enumerate(order)}
    frontier: list[int] = []
    for node in order:
        clock.check()
        table = tables[node]
        while others := set(frontier) - {node, *table.parents}:
            if math.prod(sizes[v] for v in (*others, *table.parents)) * _work(table) <= most:
                break
            last = max(others, key=turn.__getitem__)
            stage, frontier = _stage(last, Table.vacuous((), (), sizes[last]), frontier, sizes)
            yield replace(stage, node=None)
        stage, frontier = _stage(node, table, frontier, sizes)
        yield stage


def _stage(
    node: int, table: Table, frontier: list[int], sizes: dict[int, int]
) -> tuple[Stage, list[int]]:
    def cells(variables: list[int]) -> int:
        return math.prod([sizes[variable] for variable in variables])

    old = [variable for variable in frontier if variable in table.parents]
    new = [parent for parent in table.parents if parent not in frontier]
    rest = [variable for variable in frontier if variable != node and variable not in old]
    gather = np.arange(cells(frontier)).reshape([sizes[variable] for variable in frontier])
    if node not in frontier:
        frontier, gather = [*frontier, node], gather[..., None].repeat(table.size, -1)
    gather = gather.transpose([frontier.index(variable) for variable in (*old, node, *rest)])
    axes = [*map(table.parents.index, old + new), len(table.parents)]
    corners = table.corners.transpose([*axes, -1])
    return Stage(
        node,
        gather.reshape(cells(old), table.size, -1),
        corners.reshape(cells(old), cells(new), -1, table.size),
        table.ids.transpose(axes).reshape(cells(old + new), -1),
    ), old + new + rest
