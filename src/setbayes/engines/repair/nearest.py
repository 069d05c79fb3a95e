"""The nearest numbers under which some groups of clauses hold."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.repair.columns import Pool
from setbayes.engines.repair.descent import Descent, descend
from setbayes.engines.repair.dials import Dial
from setbayes.engines.repair.groups import Group
from setbayes.engines.repair.system import System
from setbayes.errors import OutOfTimeError

_PROVABLE = 30  # dials: with more, branch and bound is not even tried
_SEARCH_SECONDS = 5.0
_VISIBLE = 1e-5  # a smaller change is lost in the tolerances of branch and bound
_RESTARTS = 6


class Nearest:
    """The best solution found so far. `proved` says that there is no better one."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self.groups, self.system = groups, System(groups)
        self._rng = np.random.default_rng(0)
        self._best = self._descended(self._start(0))
        self.proved = self._best.converged and self.system.is_linear
        self._searched = self.system.is_linear

    @property
    def cost(self) -> float:
        return self.system.cost(self._best.point)

    @property
    def values(self) -> dict[Dial, float]:
        numbers = self._best.point[self.system.turned] * self.system.units
        return dict(zip(self.system.dials, numbers.tolist(), strict=True))

    @property
    def largest_change(self) -> float:
        """In the dials' units."""
        return float(abs(self._best.point[self.system.turned] - self.system.stated).max())

    def _start(self, spread: float) -> Array:
        """The stated numbers, with distributions that are uniform or else drawn at random."""
        columns = [block.columns for block in self.system.blocks]
        masses = [c.masses(spread * self._rng.standard_normal(c.size)) for c in columns]
        return self.system.point(self.system.stated, masses)

    def _descended(self, point: Array, radius: float = 1.0) -> Descent:
        """Descend, and go on for as long as a pool of worlds misses one that would help."""
        while True:
            system = self.system
            found = descend(system, point, radius)
            grown = [
                columns.extend(
                    [(found.multipliers[system.defined[u]] / size, g) for u, g, size in means],
                    found.point[masses],
                )
                for columns, masses, means in system.blocks
                if isinstance(columns, Pool)
            ]
            if not any(grown):
                return found
            self.system = System(self.groups)
            masses = [found.point[block.masses] for block in system.blocks]
            point = self.system.point(found.point[system.turned], masses)

    def _adopts(self, other: Descent) -> bool:
        def rank(found: Descent, margin: float = 1.0) -> tuple[bool, float]:
            return found.broken > 1e-7, margin * self.system.cost(found.point)

        better = rank(other) < rank(self._best, 1 - 1e-6)
        self._best = other if better else self._best
        return better

    def improve(self) -> bool:
        """Search everywhere, once, where the system is not convex. Whether that gained."""
        pooled = any(isinstance(block.columns, Pool) for block in self.system.blocks)
        if self._searched or pooled:
            return False
        self._searched, before = True, self._best
        with suppress(OutOfTimeError), clock.limit(min(_SEARCH_SECONDS, clock.remaining() / 3)):
            size = len(self.system.dials)
            for _ in range(min(size - 3, _RESTARTS)):
                self._adopts(self._descended(self._start(3.0)))
            if size <= _PROVABLE:
                self._prove()
        return self._best is not before

    def _prove(self) -> None:
        from setbayes.engines.repair.proof import challenge

        while self.largest_change > _VISIBLE and self._best.broken < 1e-7:
            clock.progress("proving that no repair is nearer")
            with clock.limit(clock.remaining() * 0.8):
                better, self.proved = challenge(self.system, self.cost, self.largest_change)
            if better is None or not self._adopts(self._descended(better, 1e-2)):
                return
