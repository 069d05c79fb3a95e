"""The dimension of large linear knowledge, in the usual case that no inequality is tight."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from flint import nmod_mat

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.compile.rows import Row
from setbayes.compile.space import Space
from setbayes.compile.tree import Tree
from setbayes.engines.linear.entropy import Centre, inner_member

_PRIME = 2**31 - 1
_MOST_NUMBERS = 2**24
_SPARE = 8  # random points beyond the number of rows, which leave no real chance of a low rank


def plain_dimension(space: Space, rows: Sequence[Row]) -> int | None:
    """The possible worlds, less 1 and the rank of the equalities on them. None if not known."""
    equalities = [row for row in rows if row.relation == "="]
    strict = [replace(r, relation=">") for r in rows if r.relation != "=" and not r.vacuous]
    centre = inner_member(space, [*equalities, *strict], [])
    if not isinstance(centre, Centre) or centre.touched:
        return None
    if centre.tree.size * (len(equalities) + _SPARE) > _MOST_NUMBERS:
        return None
    return _worlds(centre.tree) - 1 - _rank(centre.tree, equalities)


def _worlds(tree: Tree) -> int:
    counts = np.ones(tree.size, object)
    total = tree.space.cells(set(range(len(tree.space.variables))) - tree.plan.top.keys())
    for clique in tree.cliques:
        below = np.add.reduceat(counts[clique.cells], clique.starts)
        if clique.parent < 0:
            total *= below[0]
        else:
            counts[tree.cliques[clique.parent].cells] *= below[clique.parent_state]
    return total


def _rank(tree: Tree, rows: Sequence[Row]) -> int:
    """That of their expectations under random masses on the tree's worlds, modulo a prime."""
    if not rows:
        return 0
    masses = _random_masses(tree, len(rows) + _SPARE)
    means = np.zeros((len(rows), masses.shape[1]), np.int64)
    for mean, row in zip(means, rows, strict=True):
        clock.check()
        mean += row.gamble.constant % _PRIME
        for factor in row.gamble.factors:
            clique = tree.home(factor.scope)
            values = (factor.at(clique.positions) % _PRIME).astype(np.int64)
            mean += (values[:, None] * masses[clique.cells] % _PRIME).sum(axis=0)
    return nmod_mat(means.tolist(), _PRIME).rank()


def _random_masses(tree: Tree, count: int) -> Array:
    """[cell, point]: each state's first cell makes up what the parent gives that state."""
    masses = np.random.default_rng(0).integers(_PRIME, size=(tree.size, count))
    for clique in reversed(tree.cliques):
        own, wanted = masses[clique.cells], np.full((len(clique.starts), count), clique.parent < 0)
        missing = wanted - np.add.reduceat(own, clique.starts)
        if clique.parent >= 0:
            np.add.at(missing, clique.parent_state, masses[tree.cliques[clique.parent].cells])
        own[clique.starts] = (own[clique.starts] + missing) % _PRIME
    return masses
