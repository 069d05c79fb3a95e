"""Newton systems for maximum entropy: (covariance of the rows + a diagonal) · step = right side."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.compile.tree import Calibrated, Tree
from setbayes.solvers.rational import eliminate

Solver = Callable[[Array, Array], Array]  # (diagonal, right side) to step

_DENSE_WORK = 2e8  # multiplications


class Entries(NamedTuple):
    """The nonzero entries of a matrix with `height` rows, and a column per cell."""

    rows: Array
    cells: Array
    values: Array
    height: int

    def times(self, vector: Array) -> Array:
        return _sums(self.rows, self.values * vector[self.cells], self.height)

    def transposed_times(self, vector: Array, width: int) -> Array:
        return _sums(self.cells, self.values * vector[self.rows], width)

    def only(self, wanted: Array) -> "Entries":
        kept = wanted[self.rows]
        rows = (wanted.cumsum() - 1)[self.rows[kept]]
        return Entries(rows, self.cells[kept], self.values[kept], int(wanted.sum()))


def _sums(groups: Array, values: Array, count: int) -> Array:
    total = np.zeros(count, values.dtype)
    np.add.at(total, groups, values)
    return total


def newton_solver(tree: Tree, matrix: Entries, state: Calibrated) -> Solver:
    """Dense where the rows are few or the tree is wide; sparse, in linear time, if it is long."""
    dense_work = tree.size * matrix.height**2
    sparse_work = 100 * sum(len(clique.state) * len(clique.starts) ** 2 for clique in tree.cliques)
    if matrix.values.dtype != object and dense_work > _DENSE_WORK + sparse_work:
        return _sparse_solver(tree, matrix, state.marginals)
    covariance = _covariance(tree, matrix, state)

    def solve(diagonal: Array, right: Array) -> Array:
        system = covariance + np.diag(diagonal)
        if system.dtype == object:
            return eliminate(system, right.copy())
        scale = 1 / np.sqrt(system.diagonal())
        return scale * np.linalg.solve(system * scale * scale[:, None], right * scale)

    return solve


def _covariance(tree: Tree, matrix: Entries, state: Calibrated) -> Array:
    """By the law of total covariance, a sum over cliques of what each adds given its state."""
    dtype = matrix.values.dtype
    covariance = np.zeros((matrix.height, matrix.height), dtype)
    order = matrix.cells.argsort(kind="stable")
    rows, cells, values = matrix.rows[order], matrix.cells[order], matrix.values[order]
    inherited: list[list[tuple[Array, Array, Array]]] = [[] for _ in tree.cliques]
    for clique, below in zip(tree.cliques, inherited, strict=True):
        clock.check()
        own = slice(*cells.searchsorted([clique.cells.start, clique.cells.stop]))
        used = np.unique(np.concatenate([rows[own], *(part[0] for part in below)]))
        # Each row's expectation over this clique's subtree, given the cell.
        expected = np.zeros((len(used), len(clique.state)), dtype)
        expected[used.searchsorted(rows[own]), cells[own] - clique.cells.start] = values[own]
        while below:
            their_rows, means, parent_state = below.pop()
            expected[used.searchsorted(their_rows)] += means[:, parent_state]
        means = np.add.reduceat(expected * state.conditionals[clique.cells], clique.starts, axis=1)
        expected -= means[:, clique.state]
        covariance[np.ix_(used, used)] += (expected * state.marginals[clique.cells]) @ expected.T
        if clique.parent >= 0:
            inherited[clique.parent].append((used, means, clique.parent_state))
    return covariance


def _sparse_solver(tree: Tree, matrix: Entries, marginals: Array) -> Solver:
    """The covariance is dense, but it is a Schur complement of a sparse system.

    That system has two more unknowns per state: the change in its message, which passes up the
    tree, and the relative change in its probability, which passes down.
    """
    from scipy import sparse
    from scipy.sparse.linalg import splu

    own, states, parent_cells = tree.ties
    count, cells = own[-1] + 1, np.arange(tree.size)
    rows = sparse.csr_array(
        (matrix.values, (matrix.rows, matrix.cells)), (matrix.height, tree.size)
    )
    within = sparse.csr_array((np.ones(tree.size), (own, cells)), (count, tree.size))
    above = sparse.csr_array((np.ones(len(states)), (states, parent_cells)), (count, tree.size))
    stacked = sparse.vstack([rows, above - within, within], format="csr")
    masses = np.maximum(marginals, 1e-290)
    moments = stacked @ sparse.diags_array(masses) @ stacked.T
    sizes = moments.diagonal()

    def solve(diagonal: Array, right: Array) -> Array:
        clock.check()
        added = np.concatenate([diagonal, np.zeros(count), -sizes[-count:]])
        scale = 1 / np.sqrt(sizes + np.maximum(added, 0))
        scaling = sparse.diags_array(scale)
        system = (scaling @ (moments + sparse.diags_array(added)) @ scaling).tocsc()
        step = splu(system).solve(scale * np.concatenate([right, np.zeros(2 * count)]))
        return (scale * step)[: matrix.height]

    return solve
