"""The part of a network that one question needs, with the evidence folded into its tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from setbayes.compile.factors import Array, Factor, Scope, combined, joint_scope
from setbayes.compile.space import Space
from setbayes.engines.network.tables import Table, Tables, calibrated
from setbayes.model.expressions import Expr
from setbayes.model.linearity import conjuncts

# Nodes that a question adds have negative numbers.
PAYOFF = -1
_ONE_TABLE = 1024  # cells: up to here a sum is one table


class Query(NamedTuple):
    """The tables' product is P(world and evidence), and the question is a function of `scope`.

    An observed node keeps only the value seen, so its rows sum to less than 1, and has no
    children: they keep only its rows.
    """

    tables: Tables
    scope: Scope
    observed: dict[int, int]

    def payoffs(self, payoff: Factor) -> Array:
        """The payoff's values on the scope."""
        return np.asarray(payoff.table[_index(payoff.scope, self.observed)])


def payoff_of(space: Space, tables: Tables, quantity: Expr) -> tuple[Factor, dict[int, Table]]:
    """The quantity as one table in floating point, and any nodes that it takes to get there.

    A long sum becomes a chain of true/false nodes, each true with a probability that is the
    running total, scaled to lie between 0 and 1.
    """
    factors, constant, denominator = space.gamble(quantity)
    if len(factors) < 2 or space.cells(joint_scope(factors)) <= _ONE_TABLE:
        total = combined(np.add, [*factors, Factor((), np.array(constant, object))], object)
        return total.mapped(lambda table: table / denominator, float), {}
    rank = {node: index for index, node in enumerate(tables)}
    links: dict[int, Table] = {}
    low = high = constant
    for scope, table in sorted(factors, key=lambda f: max(rank.get(v, len(rank)) for v in f.scope)):
        before, low, high = high - low, low + table.min(), high + table.max()
        own = np.stack([table.max() - table, table - table.min()], -1)
        if high > low:
            entries = own[..., None, :] + np.eye(2, dtype=object) * before if links else own
            parents = (*scope, min(links)) if links else scope
            links[PAYOFF - 1 - len(links)] = Table.fixed(
                parents, (entries / (high - low)).astype(float)
            )
    ends = np.array([low / denominator, high / denominator])
    return Factor((min(links),), ends) if links else Factor((), np.array(ends[0])), links


def query_of(space: Space, tables: Tables, scope: Scope, given: Expr) -> Query | None:
    """None if no member allows the evidence."""
    tables = dict(tables)
    masks: dict[int, Array] = {}
    for factor in sorted(map(space.factor, conjuncts(given)), key=lambda factor: factor.scope):
        if len(factor.scope) == 1:
            masks[factor.scope[0]] = factor.table & masks.get(factor.scope[0], True)
        else:  # a node that is seen to be true
            node = min(PAYOFF, min(tables)) - 1
            tables[node] = Table.fixed(factor.scope, factor.table[..., None].astype(float))
            masks[node] = np.ones(1, bool)
    for node in space.closure(v for n in (*scope, *masks) for v in _inputs(n, tables)):
        if helper := space.helpers.get(node):
            tables[node] = Table.fixed(helper.scope, np.eye(space.sizes[node])[helper.table])
    needed = reached([*scope, *masks], lambda node: tables[node].parents)
    observed = {node: int(mask.argmax()) for node, mask in masks.items() if mask.sum() == 1}
    seen = {n: _seen(t, masks.get(n), observed) for n, t in tables.items() if n in needed}
    # Parts that the evidence cuts off only scale the answer, provided that they are possible.
    if not all(seen[n].corners.any((-1, -2)).all() for n in masks) and calibrated(seen) is None:
        return None
    scope = tuple(variable for variable in scope if variable not in observed)
    linked = reached(scope, neighbours(seen).__getitem__)
    return Query({node: table for node, table in seen.items() if node in linked}, scope, observed)


def _inputs(node: int, tables: Tables) -> Iterable[int]:
    """The variables and helpers that a node stands for."""
    if node >= 0:
        return [node]
    return (v for v in reached([node], lambda n: tables[n].parents if n < 0 else ()) if v >= 0)


def reached(start: Iterable[int], step: Callable[[int], Iterable[int]]) -> set[int]:
    found = set(start)
    waiting = list(found)
    while waiting:
        new = set(step(waiting.pop())) - found
        found |= new
        waiting += new
    return found


def neighbours(tables: Tables) -> dict[int, list[int]]:
    near: dict[int, list[int]] = defaultdict(list)
    for node, table in tables.items():
        for parent in table.parents:
            near[node].append(parent)
            near[parent].append(node)
    return near


def _index(scope: Iterable[int], observed: dict[int, int]) -> tuple[int | slice, ...]:
    return tuple(observed.get(variable, slice(None)) for variable in scope)


def _seen(table: Table, mask: Array | None, observed: dict[int, int]) -> Table:
    rows = _index(table.parents, observed)
    corners, ids = table.corners[rows], table.ids[rows]
    if mask is not None:
        corners = corners[..., mask] if mask.sum() == 1 else corners * mask
    if corners.shape[-1] == 1 and ids.shape[-1] > 2:  # a segment, of which the ends suffice
        ends = np.concatenate([corners.argmin(-2), corners.argmax(-2)], -1)
        corners = np.take_along_axis(corners, ends[..., None], -2)
        ids = np.take_along_axis(ids, ends, -1)
    return Table(tuple(parent for parent in table.parents if parent not in observed), corners, ids)
