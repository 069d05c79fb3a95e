"""Pearl's messages on a network without loops, each a set of vectors instead of one.

A posterior is linear in each message and ignores its scale, so a set needs only the edges of
its cone. Vectors are kept as logarithms, so that no amount of evidence is too unlikely.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.network.hulls import FEW, RARE, outer_points, outer_rays
from setbayes.engines.network.query import Query, neighbours
from setbayes.engines.network.tables import Picks, Table

_FLOOR = -600.0  # a logarithm: what is positive stays so when a message meets a table
_MANY_CHOICES = 2**13


class TooManyError(Exception):
    """A set of messages grew past its allowance."""


class Messages(NamedTuple):
    """Vectors over one variable's values, and how each came about.

    A vector's position among all that were tried is a mixed number: a position in each of the
    `sources`, then one among the `picks`, each of which is a corner for every row of `node`.
    """

    logs: Array  # [vector, value]
    origins: Array
    sources: Sequence[Messages] = ()
    node: int | None = None
    picks: Array | None = None  # ids, [pick, row], or [vector, row] if `own`
    own: bool = False

    def traced(self, position: int) -> Picks:
        """The corners that give one of the vectors."""
        found, waiting = {}, [(self, position)]
        while waiting:
            messages, position = waiting.pop()
            origin = int(messages.origins[position])
            if messages.node is not None and messages.picks is not None:
                if not messages.own:
                    origin, position = divmod(origin, len(messages.picks))
                found[messages.node] = messages.picks[position]
            for source in reversed(messages.sources):
                origin, position = divmod(origin, len(source.logs))
                waiting.append((source, position))
        return found

    def highest(self, payoffs: Array) -> tuple[float, Picks]:
        vectors = np.exp(self.logs)
        values = vectors @ payoffs / vectors.sum(1)
        return float(values.max()), self.traced(int(values.argmax()))


def is_polytree(query: Query) -> bool:
    arcs = sum(len(table.parents) for table in query.tables.values())
    return len(query.scope) == 1 and arcs == len(query.tables) - 1


def posteriors(query: Query, most: int) -> Messages:
    """Up to scale. Raises TooManyError if a step would take over `most` numbers."""
    tables, near = query.tables, neighbours(query.tables)
    towards: dict[int, int | None] = {query.scope[0]: None}
    order = [query.scope[0]]
    for node in order:
        further = [other for other in near[node] if other != towards[node]]
        towards |= dict.fromkeys(further, node)
        order += further
    sent: dict[int, Messages] = {}
    for node in reversed(order):
        clock.check()
        table, receiver = tables[node], towards[node]
        above = _fewer([sent[parent] for parent in table.parents if parent != receiver])
        below = [sent[n] for n in near[node] if n != receiver and n not in table.parents]
        if receiver in table.parents:
            likelihood = _product(below, table.size, most)
            sent[node] = _to_parent(node, table, receiver, above, likelihood, most)
        else:
            sent[node] = _product([_to_child(node, table, above, most), *below], table.size, most)
    return sent[query.scope[0]]


def _allow(numbers: int, most: int) -> None:
    clock.check()
    if numbers > most:
        raise TooManyError


def _thinned(logs: Array, few: int = FEW) -> tuple[Array, Array]:
    kept = outer_rays(logs, few)
    logs = logs[kept]
    return logs - logs.max(1, keepdims=True), kept


def _logs(vectors: Array) -> Array:
    return np.log(vectors, out=np.full(vectors.shape, -np.inf), where=vectors > 0)


def _vectors(logs: Array, floor: float = _FLOOR) -> Array:
    return np.exp(np.maximum(logs, floor)) * (logs > -np.inf)


def _product(factors: Sequence[Messages], size: int, most: int) -> Messages:
    if not factors:
        return Messages(np.zeros((1, size)), np.zeros(1, int))
    product = factors[0]
    for factor in factors[1:]:
        _allow(product.logs.size * len(factor.logs), most)
        logs = (product.logs[:, None] + factor.logs).reshape(-1, size)
        product = Messages(*_thinned(logs), (product, factor))
    return product


def _count(sources: Sequence[Messages]) -> int:
    return math.prod(len(source.logs) for source in sources)


def _fewer(sources: Sequence[Messages]) -> Sequence[Messages]:
    """Small sets are thinned too, where their choices multiply to many."""
    if _count(sources) <= _MANY_CHOICES:
        return sources
    return [Messages(*_thinned(source.logs, 0), (source,)) for source in sources]


def _weighed(sources: Sequence[Messages], entries: Array, most: int) -> Array:
    """[column, choice of a vector from each source], from entries [joint value, column]."""
    extreme = sum(source.logs[source.logs > -np.inf].min(initial=0) < -20 for source in sources)
    columns = entries.shape[1]
    for source in sources:
        vectors = _vectors(source.logs, _FLOOR / max(1, extreme))
        _allow(entries.size // vectors.shape[1] * len(vectors), most)
        entries = entries.reshape(vectors.shape[1], -1).T @ vectors.T
    return entries.reshape(columns, -1)


def _to_child(node: int, table: Table, above: Sequence[Messages], most: int) -> Messages:
    """Σ weight · row, a Minkowski sum, takes its corners from the same picks for all weights."""
    corners = table.corners.reshape(-1, *table.corners.shape[-2:])
    rows, slots = np.arange(len(corners)), _summit_slots(corners, most // _count(above), most)
    entries = corners[rows, slots].transpose(1, 2, 0).reshape(len(rows), -1)
    vectors = _weighed(above, entries, most).reshape(table.size, len(slots), -1).mT
    picks = table.ids.reshape(len(rows), -1)[rows, slots]
    return Messages(*_thinned(_logs(vectors).reshape(table.size, -1).T), above, node, picks)


def _summit_slots(corners: Array, picks: int, most: int) -> Array:
    """[pick, row]: the corners, one of each row, that sum to the corners of the rows' sum."""
    if corners.shape[2] == 2 and np.ptp(corners.sum(2), 1).max() < 1e-15:  # parallel segments
        logs = np.log(np.maximum(corners, np.finfo(float).tiny))
        odds = logs[..., 0] - logs[..., 1]
        return np.stack([odds.argmin(1), odds.argmax(1)])
    sums, slots = np.zeros((1, corners.shape[2])), np.zeros((1, 0), int)
    is_rare = ((corners > 0) & (corners < RARE)).any()
    for row in corners:
        _allow(len(sums) * len(row) * (row.shape[1] + slots.shape[1]), most)
        sums = (sums[:, None] + row).reshape(-1, row.shape[1])
        kept = np.arange(len(sums)) if is_rare else outer_points(sums)
        _allow(len(kept) * row.shape[1], picks)
        sums, slots = sums[kept], np.column_stack([slots[kept // len(row)], kept % len(row)])
    return slots


def _to_parent(
    node: int, table: Table, parent: int, above: Sequence[Messages], likelihood: Messages, most: int
) -> Messages:
    """Each value of the parent has rows of its own, so the set is a box: each end of it takes
    the least or the most likely corner in all of those rows."""
    axis = table.parents.index(parent)
    size, count = table.ids.shape[axis], _count(above)
    ids = np.moveaxis(table.ids, axis, 0).reshape(size, -1, table.ids.shape[-1])
    corners = np.moveaxis(table.corners, axis, 0).reshape(*ids.shape, -1)
    # The corners that are all low or all high lie within the cone of the others.
    first, sides = (0, 1) if table.is_precise else (1, max(1, 2**size - 2))
    _allow(len(likelihood.logs) * max(count * sides * size, ids.size), most)
    results = corners @ _vectors(likelihood.logs).T  # [value, other parents, corner, likelihood]
    entries = np.stack([results.min(2), results.max(2)]).transpose(2, 0, 1, 3)
    ends = _weighed(above, entries.reshape(len(entries), -1), most).reshape(2, size, -1, count)
    values = np.arange(size)
    upper = np.arange(first, first + sides)[:, None] >> np.minimum(values, 62) & 1  # [side, value]
    logs, kept = _thinned(_logs(ends)[upper, values].transpose(1, 3, 2, 0).reshape(size, -1).T)
    _allow(len(kept) * ids[..., 0].size, most)
    origins, side = np.divmod(kept, sides)
    slots = np.stack([results.argmin(2), results.argmax(2)])
    slots = slots[upper[side], values, :, (origins % len(likelihood.logs))[:, None]]
    picks = ids[values[:, None], np.arange(ids.shape[1]), slots].reshape(len(kept), -1)
    return Messages(logs, origins, (*above, likelihood), node, picks, own=True)


def with_payoff(query: Query, payoffs: Array) -> Query | None:
    """If the target has no children, the query in which it is the event of winning a bet that has
    these payoffs. That has far fewer messages, but serves just this payoff."""
    [target], low, high = query.scope, payoffs.min(), payoffs.max()
    if low == high or any(target in table.parents for table in query.tables.values()):
        return None
    table, chances = query.tables[target], np.stack([payoffs - low, high - payoffs], 1)
    bet = table._replace(corners=table.corners @ (chances / (high - low)))
    return query._replace(tables={**query.tables, target: bet})
