"""A program whose columns are the cells of a junction tree, tied together on the separators."""

from collections.abc import Sequence

import numpy as np

from setbayes.compile.factors import Array, Gamble, Scope
from setbayes.compile.rows import Row
from setbayes.compile.tree import Tree
from setbayes.engines.distributions import Marginals
from setbayes.engines.linear.program import Program
from setbayes.solvers.interior import Interior, relative_interior


class CellProgram(Program):
    def __init__(self, tree: Tree, rows: Sequence[Row]) -> None:
        # A state's own cells hold what its parent's cells give it, and 1 in a root.
        masses = [int(c.parent < 0) for c in tree.cliques for _ in c.starts]
        super().__init__(tree.space, rows, masses or [0])
        self.tree = tree
        indices, cells, values = tree.entries([row.gamble.factors for row in rows])
        own, states, parent_cells = tree.ties
        self.lp.add(
            np.concatenate([indices, len(rows) + own, len(rows) + states]),
            np.concatenate([cells, np.arange(tree.size), parent_cells]),
            np.concatenate(
                [values, np.full(tree.size, 1, object), np.full(len(states), -1, object)]
            ),
            tree.size,
        )
        where = f"the {tree.size} cells of a junction tree with {len(tree.cliques)} cliques"
        if len(tree.cliques) <= 1:
            where = f"the {max(1, tree.size)} worlds of the variables involved"
        self.method = f"a linear program over {where}, checked in rational arithmetic"

    def covers(self, scopes: Sequence[Scope]) -> bool:
        return self.tree.plan.covers(scopes)

    def _values(self, gamble: Gamble) -> Array:
        return self.tree.spread(gamble.factors, object)

    def _member(self, weights: Array, total: int) -> Marginals:
        return Marginals(self.tree, weights, total)

    def interior(self) -> Interior:
        """The cells and rows that some member makes positive. This uses the program up."""
        first = len(self._shortfalls)
        live, tight, point = relative_interior(self.lp, first + self.tree.size)
        cells = point._replace(numerators=point.numerators[first:])
        return Interior(live[first:], tight[: len(self.rows)], cells)
