"""The unknown masses of one distribution: a junction tree's cells, or a pool of whole worlds."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from setbayes.compile.factors import Array, Gamble, Scope, linear_combination
from setbayes.compile.plan import TooWideError, plan_for
from setbayes.compile.space import Space
from setbayes.compile.tree import Tree
from setbayes.engines.linear.peak import peak
from setbayes.engines.linear.search import Landscape
from setbayes.solvers.exact_lp import floats

_CELLS_PER_SCOPE = 40
_CELLS_ANYWAY = 1024
_COOLING = (0.3, 0.1, 0.03, 0.0, 0.0)


class Cells:
    """Every distribution is some masses on the cells that agree on the separators."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.size = tree, tree.size

    def values(self, gamble: Gamble) -> Array:
        """What each column adds to the gamble's expectation."""
        values = self.tree.spread(gamble.factors, object)
        values[self.tree.cliques[-1].cells] += gamble.constant
        return floats(values, gamble.denominator)

    def ties(self) -> list[tuple[Array, Array]]:
        """Pairs of lists of columns that have the same total."""
        cliques, pairs = self.tree.cliques, []
        for clique in cliques[:-1]:
            above = cliques[clique.parent]  # the last clique, for the root of another tree
            parent_state = clique.parent_state if clique.parent >= 0 else 0 * above.state
            pairs += [
                (
                    clique.cells.start + np.flatnonzero(clique.state == state),
                    above.cells.start + np.flatnonzero(parent_state == state),
                )
                for state in range(len(clique.starts))
            ]
        return pairs

    def masses(self, log_weights: Array) -> Array:
        return self.tree.calibrate(log_weights).marginals


class Pool:
    """Only distributions on these worlds. `extend` adds those that are missed."""

    def __init__(self, space: Space, scopes: Sequence[Scope]) -> None:
        self._space, self._landscape = space, Landscape(space, scopes)
        self._rng = np.random.default_rng(0)
        self._worlds = self._random(4 * len(scopes) + 50)

    @property
    def size(self) -> int:
        return self._worlds.shape[1]

    def _random(self, count: int) -> Array:
        sizes = np.array(self._space.sizes[: len(self._space.variables)])
        return self._rng.integers(0, sizes[:, None], (len(sizes), count))

    def _at(self, gamble: Gamble, worlds: Array) -> Array:
        needed = [variable for scope in gamble.scopes for variable in scope]
        positions = self._space.completed(dict(enumerate(worlds)), needed)
        total = np.full(worlds.shape[1], gamble.constant, object)
        return floats(sum((f.at(positions) for f in gamble.factors), total), gamble.denominator)

    def values(self, gamble: Gamble) -> Array:
        return self._at(gamble, self._worlds)

    def ties(self) -> list[tuple[Array, Array]]:
        return []

    def masses(self, log_weights: Array) -> Array:
        return np.exp(log_weights) / np.exp(log_weights).sum()

    def extend(self, prices: Sequence[tuple[float, Gamble]], masses: Array) -> bool:
        """Add worlds that gain at these prices. False if none does."""
        size = max((abs(price) for price, _ in prices), default=0) or 1
        gain = linear_combination((Fraction(round(p / size * 2**40), 2**40), g) for p, g in prices)
        level = self._at(gain, self._worlds).max() + 1e-7
        starts = self._worlds[:, self._rng.choice(self.size, 200, p=masses / masses.sum())]
        heights = self._landscape.flat(gain.factors, gain.denominator)
        found = np.unique(self._landscape.climb(heights, starts, _COOLING, self._rng), axis=1)
        found = found[:, self._at(gain, found) > level]
        if not found.size:
            best = peak(self._space, gain)
            if best.value <= level:
                return False
            found = starts[:, :1]
            for variable in range(len(found)):
                found[variable] = best.world.get(variable, 0)
        self._worlds = np.hstack([self._worlds, found])
        return True


Columns = Cells | Pool


def columns_for(space: Space, scopes: Sequence[Scope]) -> Columns:
    distinct = list(dict.fromkeys(scopes)) or [(0,)]
    try:
        most = _CELLS_ANYWAY + _CELLS_PER_SCOPE * len(distinct)
        return Cells(Tree(plan_for(space, distinct, most)))
    except TooWideError:
        return Pool(space, distinct)
