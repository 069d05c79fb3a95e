"""A program whose columns are whole worlds, generated on demand.

Local search finds worlds that gain under the current multipliers. Once it finds none, the
exact peak over all worlds either adds one more or proves the optimum.
"""

import time
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array, Gamble, Scope, linear_combination
from setbayes.compile.rows import Row
from setbayes.compile.space import Space
from setbayes.engines.distributions import Listed
from setbayes.engines.linear.peak import peak
from setbayes.engines.linear.program import Objective, Program, Solution
from setbayes.engines.linear.search import Landscape
from setbayes.solvers.exact_lp import Vertex, floats

_GAIN = 1e-8  # the least that counts, on costs of size 1
_SLICE = 8.0  # seconds between exact solves, which keep the progress made in case time runs out
_QUICK = (0.0, 0.0)
_THOROUGH = (1.0, 0.7, 0.5, 0.35, 0.25, 0.15, 0.1, 0.05, 0.0, 0.0)


class WorldProgram(Program):
    method = "a linear program over worlds generated on demand, checked in rational arithmetic"

    def __init__(self, space: Space, rows: Sequence[Row]) -> None:
        super().__init__(space, rows, [1])
        self._rng = np.random.default_rng(0)
        self._worlds = np.zeros((len(space.variables), 0), np.int32)
        self._needed = np.zeros(0, bool)  # by the last exact member
        self._factors = [(i, f) for i, row in enumerate(rows) for f in row.gamble.factors]
        self._landscape = Landscape(space, [factor.scope for _, factor in self._factors])

        # All the rows' tables end to end, and where each entry lies in the landscape.
        sizes = [factor.table.size for _, factor in self._factors]
        self._row_of = np.array([index for index, _ in self._factors], np.intp)
        self._table_of = np.array([self._landscape.index[f.scope] for _, f in self._factors], int)
        self._shifts = np.cumsum([0, *sizes])[:-1] - self._landscape.offsets[self._table_of]
        self._exact = np.concatenate(
            [[], *(f.table.ravel() for _, f in self._factors)], dtype=object
        )
        self._entry_rows = self._row_of.repeat(sizes)
        self._entry_places = np.arange(len(self._exact)) - self._shifts.repeat(sizes)
        self._scaled = floats(self._exact, self.lp.scales[self._entry_rows])
        self._add(self._random_worlds(len(rows) + 1))

    def covers(self, scopes: Sequence[Scope]) -> bool:
        return True

    def _random_worlds(self, count: int) -> Array:
        sizes = np.array(self.space.sizes[: len(self.space.variables)])
        return self._rng.integers(0, sizes[:, None], (len(sizes), count))

    def _add(self, worlds: Array) -> None:
        count = worlds.shape[1]
        places = self._landscape.entries(worlds)[self._table_of] + self._shifts[:, None]
        matrix = np.zeros((self.lp.height, count), object)
        if len(set(self._row_of)) == len(self._row_of):
            matrix[self._row_of] = self._exact[places]
        else:
            np.add.at(matrix, self._row_of, self._exact[places])
        matrix[-1] = 1
        columns, rows = matrix.T.nonzero()
        self.lp.add(rows, columns, matrix[rows, columns], count)
        self._worlds = np.hstack([self._worlds, worlds])
        self._needed = np.concatenate([self._needed, np.zeros(count, bool)])

    def _values(self, gamble: Gamble) -> Array:
        needed = [variable for scope in gamble.scopes for variable in scope]
        positions = self.space.completed(dict(enumerate(self._worlds)), needed)
        total = np.zeros(self._worlds.shape[1], object)
        for factor in gamble.factors:
            total += factor.at(positions)
        return total

    def _member(self, weights: Array, total: int) -> Listed:
        used = self._needed = weights.astype(bool)
        return Listed(self.space, dict(enumerate(self._worlds[:, used])), weights[used], total)

    def _include(self, scopes: Sequence[Scope]) -> None:
        """The rows' tables keep their places when the landscape grows."""
        if any(scope not in self._landscape.index for scope in scopes):
            own = [factor.scope for _, factor in self._factors]
            self._landscape = Landscape(self.space, [*own, *scopes])

    def _approach(self, objective: Objective, ceiling: Fraction) -> Fraction | None:
        """Generate columns in floating point. A ratio's level rises along the way."""
        self._include(objective.scopes)
        quantity, condition = objective.quantity, objective.condition or Gamble((), 1)
        scale, first = quantity.magnitude, len(self._shortfalls)
        above = self._landscape.flat(quantity.factors, scale)
        below = self._landscape.flat(condition.factors, 1)
        top, offset = float(ceiling * quantity.denominator / scale), quantity.constant / scale
        level = float(quantity.extremes()[0] * quantity.denominator / scale)
        penalties = np.full(first, 0.0 if self._start else -1.0)
        stop = time.monotonic() + min(_SLICE, clock.remaining() / 2)
        while True:
            values = floats(self._values(quantity), scale) + offset
            masses = floats(self._values(condition), 1) + condition.constant
            point = self.lp.estimate(np.concatenate([penalties, values - level * masses]))
            if point is None:
                return None
            weights = point[first:]
            reached = (values @ weights + penalties @ point[:first]) / max(masses @ weights, 1e-6)
            if objective.condition and masses @ weights > 1e-6 and reached > level + _GAIN:
                level = reached
                continue
            clock.progress(f"generating worlds: {self.lp.width - first} columns")
            if (masses @ weights > 1e-6 and reached >= top - 1e-12) or time.monotonic() > stop:
                break
            base = offset - level * condition.constant + self.lp.multipliers[-1]
            if not self._extend(above - level * below, base, self.lp.multipliers, weights):
                break
        return Fraction(round((level - 1e-7) * 10**8) * scale, 10**8 * quantity.denominator)

    def _extend(self, costs: Array, base: float, multipliers: Array, weights: Array) -> bool:
        """Add worlds that gain, searching from those in use. False if none were found."""
        priced = self._scaled * multipliers[self._entry_rows]
        heights = costs + np.bincount(self._entry_places, priced, len(costs))
        used = np.abs(multipliers[:-1])[multipliers[:-1] != 0]
        typical = float(used.mean()) if len(used) else 1.0
        count = max(48, len(self.rows) // 4)
        support = (weights > 0).nonzero()[0]
        for schedule in _QUICK, _THOROUGH:
            starts = self._worlds[:, self._rng.choice(support, count)]
            starts[:, : count // 4] = self._random_worlds(count // 4)
            found = self._landscape.climb(
                heights, starts, [t * typical for t in schedule], self._rng
            )
            gains = heights[self._landscape.entries(found)].sum(axis=0) + base
            distinct = {found[:, i].tobytes(): i for i in (gains > _GAIN).nonzero()[0]}
            if distinct:
                self._forget(heights, base, weights)
                self._add(found[:, list(distinct.values())])
                return True
        return False

    def _forget(self, heights: Array, base: float, weights: Array) -> None:
        """Drop the columns that lose most, once there are many."""
        room = 2 * self.lp.height + 200
        if len(weights) > 1.5 * room:
            gains = heights[self._landscape.entries(self._worlds)].sum(axis=0) + base
            idle = (gains < min(np.sort(gains)[-room], -1e-6)) & ~self._needed
            self.lp.remove(len(self._shortfalls) + idle.nonzero()[0])
            self._worlds, self._needed = self._worlds[:, ~idle], self._needed[~idle]

    def _doubt(self, gamble: Gamble, solution: Solution, vertex: Vertex) -> Fraction | None:
        # Differences too small for HiGHS are gone from the exact multipliers, so search again.
        self._include(gamble.scopes)
        prices = vertex.multipliers.numerators * self.lp.scales
        scale = max(gamble.magnitude * vertex.multipliers.denominator, *map(abs, prices))
        costs = self._landscape.flat(gamble.factors, gamble.magnitude)
        costs *= gamble.magnitude * vertex.multipliers.denominator / scale
        if self._extend(costs, prices[-1] / scale, floats(prices, scale), self._needed):
            return None
        priced = ((price, row.gamble) for row, price in solution.multipliers.items())
        found = peak(self.space, linear_combination([(1, gamble), *priced]))
        if found.value <= solution.value:
            return found.doubt
        worlds = self._worlds[:, self._needed][:, :8].copy()
        for variable, position in found.world.items():
            if variable < len(worlds):
                worlds[variable] = position
        self._add(worlds)
        return None
