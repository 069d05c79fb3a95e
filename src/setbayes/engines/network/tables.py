"""A node's table as the corners of its rows, and exact inference once each row is one point."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from setbayes import limits
from setbayes.compile.factors import Array, Factor
from setbayes.compile.plan import plan_for
from setbayes.compile.space import Space
from setbayes.compile.tree import Tree
from setbayes.engines.distributions import NEVER, Factored, log_of
from setbayes.errors import LimitError
from setbayes.model.expressions import Variable

NUMBERS = 4 * limits.TABLE_CELLS  # in the corners of one table


class Table(NamedTuple):
    """`corners` has an axis per parent, one for the corners of a row, and one for the values.

    A row with fewer corners than others repeats its first. `ids` tells corners apart, and
    traces them through any slicing: it numbers those of the original table from 0 on.
    """

    parents: tuple[int, ...]
    corners: Array
    ids: Array

    @staticmethod
    def of(parents: Sequence[int], shape: Sequence[int], rows: Sequence[Array]) -> Table:
        """From each row's corners, the last parent changing fastest."""
        counts = np.array([len(row) for row in rows])[:, None]
        slots = np.arange(most := counts.max())
        require_room(len(rows) * most * rows[0].shape[1])
        slots = slots * (slots < counts)
        corners = np.concatenate(rows)[counts.cumsum()[:, None] - counts + slots]
        ids = np.arange(len(rows))[:, None] * most + slots
        return Table(tuple(parents), corners.reshape(*shape, most, -1), ids.reshape(*shape, most))

    @staticmethod
    def fixed(parents: Sequence[int], entries: Array) -> Table:
        """With one point in each row."""
        ids = np.arange(math.prod(entries.shape[:-1])).reshape(*entries.shape[:-1], 1)
        return Table(tuple(parents), entries[..., None, :], ids)

    @staticmethod
    def vacuous(parents: Sequence[int], shape: Sequence[int], size: int) -> Table:
        require_room(math.prod(shape) * size * size)
        return Table.of(parents, shape, [np.eye(size)] * math.prod(shape))

    @property
    def size(self) -> int:
        return self.corners.shape[-1]

    @property
    def is_precise(self) -> bool:
        return self.ids.shape[-1] == 1

    @property
    def centre(self) -> Array:
        """A point inside each row, which allows every value that any member does."""
        return self.corners.mean(-2)

    def picking(self, ids: Array) -> Array:
        """The centre, but with these corners in their rows."""
        entries = self.centre
        chosen = self.corners.reshape(-1, self.size)[ids]
        entries.reshape(-1, self.size)[ids // self.ids.shape[-1]] = chosen
        return entries


Tables = Mapping[int, Table]  # by variable
Picks = Mapping[int, Array]  # by variable: the ids of a corner in each of some rows


def require_room(numbers: int) -> None:
    if numbers > NUMBERS:
        raise LimitError(f"a table's corners take over {NUMBERS} numbers; give it fewer parents")


def calibrated(tables: Tables, scope: Iterable[int] = ()) -> Array | None:
    """The distribution of the scope in the product of the tables' centres; None if that is 0.

    It is found in logarithms, so that no amount of evidence is too unlikely.
    """
    number = {node: index for index, node in enumerate(sorted(tables))}
    space = Space([Variable(str(node), tuple(range(tables[node].size))) for node in number])
    factors = [factor_of([number[v] for v in (*t.parents, n)], t.centre) for n, t in tables.items()]
    asked = tuple(number[variable] for variable in scope)
    tree = Tree(plan_for(space, filter(None, [asked, *(factor.scope for factor in factors)])))
    log_total, conditionals, marginals = tree.calibrate(tree.spread(factors))
    if log_total < NEVER / 2:
        return None
    return Factored.on(tree, conditionals, marginals).marginal(asked)


def factor_of(family: Sequence[int], entries: Array) -> Factor:
    """The logarithms of a precise table."""
    return Factor(tuple(sorted(family)), log_of(entries.transpose(np.argsort(family))))
