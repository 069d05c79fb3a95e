"""The greatest value of a question, as far as time allows, and resumable.

The value is a ratio. It is at most some level just if no member has a positive excess there, so
the level is raised to the best value found until a search proves that (Dinkelbach's method).
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.network.downstream import Downstream
from setbayes.engines.network.passes import NOISE, Choice, enclosed, highest, swept, weights
from setbayes.engines.network.query import PAYOFF
from setbayes.engines.network.search import Search
from setbayes.engines.network.stages import Box, Stage
from setbayes.engines.network.tables import Picks
from setbayes.engines.network.upstream import Upstream

_TOLERANCE = 2e-7  # of the value
_STEADY = 1e-4  # the least probability of the evidence, over that under the best member
_FIRST, _COMPILED = 0.01, 0.4  # seconds before a second search joins, and before it loads numba
_COMPILING = 2.5  # seconds that must be left for that
_STEPS = 1e9  # a second, of the compiled loop


class Ascent:
    """`limit` is safe at all times, and the member of the `picks` gives `reached`."""

    def __init__(self, stages: Box, payoffs: Array) -> None:
        self._index = next(i for i, stage in enumerate(stages) if stage.node == PAYOFF)
        self._stages, self._payoffs = stages, payoffs.ravel()[stages[self._index].corners]
        self.limit, self.reached = float(payoffs.max()), -math.inf
        self.picks: Picks = {}
        self._points: list[Array] = []
        self._size = self._mass = self._least_mass = self._level = self._slack = 0.0
        self._searches: list[Search] = []
        self._seconds, self._next_effort = 0.0, _FIRST

    @property
    def is_closed(self) -> bool:
        return self.limit - self.reached <= 2 * self._allowed

    @property
    def _allowed(self) -> float:
        return max(_TOLERANCE * abs(self.reached) if self._points else 0, 10 * NOISE * self._size)

    def _at(self, level: float, box: Box | None = None) -> Box:
        box = list(box or self._stages)
        box[self._index] = replace(box[self._index], corners=self._payoffs - level)
        return box

    def run(self) -> None:
        """Until the gap is closed, or time runs out."""
        if not self._searches:
            self._climb(self._stages)
        while not self.is_closed:
            if not self._searches or any(search.is_over for search in self._searches):
                self._raise_level()
            elif self._seconds > self._next_effort:
                self._add_effort()
            # The search that is ahead gets most of the time.
            ahead = min(self._searches, key=lambda search: search.limit)
            search = min(self._searches, key=lambda s: s.seconds / (3 if s is ahead else 1))
            started = time.perf_counter()
            search.step()
            search.seconds += (seconds := time.perf_counter() - started)
            self._seconds += seconds
            self._limit_by(search.limit)

    def _limit_by(self, excess: float) -> None:
        if excess <= 0 or self._least_mass:
            limit = self._level + (excess / self._least_mass if excess > 0 else 0)
            self.limit = max(self.reached, min(self.limit, limit))
        if self.limit - self.reached <= 10 * NOISE * self._size:
            self.limit = self.reached

    def relax(self, value: Callable[[Picks], float | None]) -> None:
        """For stages that forget variables: their enclosure is safe, but their members only
        suggest corners, whose true `value` must be found by other means."""
        self._climb([_averaged(s) if s.node is None else s for s in self._stages])
        self.reached, self.picks, picks = -math.inf, {}, self.picks
        self._bisect(float(self._payoffs.min()))
        if (found := value(picks)) is not None:
            self.reached, self.picks, self.limit = found, picks, max(found, self.limit)

    def _climb(self, box: Box) -> None:
        if not self._points:
            self._offer(box, swept(self._at(0, box)))
        if not self._points:
            raise FloatingPointError("the evidence is too unlikely for floating point")
        while True:
            before, points = self.reached, list(self._points)
            raised = self._at(self.reached, box)
            points[self._index] = raised[self._index].corners[:, :, 0]
            self._offer(raised, swept(raised, points))
            if self.reached <= before + NOISE * self._size:
                return

    def _offer(self, box: Box, choice: Choice) -> None:
        """Keep the member if it allows the evidence and is the best so far."""
        index = self._index
        masses = (weights(box[index:], choice.points[index:])[0] * choice.values[index]).sum(2)
        payoffs, mass = self._payoffs[:, :, 0, 0], masses.sum()
        if mass > 0 and (value := float((masses * payoffs).sum() / mass)) >= self.reached:
            self.reached, self._points, self._mass = value, choice.points, mass
            self.limit, self._size = max(self.limit, value), (masses * abs(payoffs)).sum() / mass
            self.picks = {
                stage.node: stage.ids[np.arange(len(stage.ids)), 0 if slots is None else slots]
                for stage, slots in zip(box, choice.slots, strict=True)
                if stage.node is not None and (slots is not None or stage.is_settled)
            }

    def _raise_level(self) -> None:
        """An excess e allows a value e / P(evidence) above the level. Where P(evidence) can come
        near 0 no excess is harmless, so the level itself is raised a hair."""
        if not self._searches:
            self._least_mass = self._lowest_mass()
        steady = self._least_mass > _STEADY * self._mass
        self._level = self.reached + (0 if steady else self._allowed / 20)
        self._slack = self._allowed * self._least_mass if steady else 0
        self._searches = [self._search(Upstream())]
        self._seconds, self._next_effort = 0, _FIRST

    def _lowest_mass(self) -> float:
        column = -np.ones((1, 1))
        for stage in self._stages:
            plain = stage.node != PAYOFF
            column = highest(
                stage if plain else replace(stage, corners=stage.corners * 0 + 1), column
            )
        return -float(column[0, 0])

    def _search(self, bound: Upstream | Downstream) -> Search:
        return Search(self._at(self._level), self._points, self._slack, bound, self._offer)

    def _add_effort(self) -> None:
        """Start the second search, or start it over with tighter spreads."""
        if self._next_effort == _FIRST:
            self._bisect(self.reached)
            work, self._next_effort = 0.0, _COMPILED
        elif clock.remaining() > _COMPILING:
            work = _STEPS * min(self._seconds, clock.remaining() / 2)
            self._next_effort = 3 * self._seconds
        else:
            self._next_effort = 2 * self._seconds
            return
        bound = Downstream(self._stages, work)
        if bound.is_thorough:
            self._next_effort = math.inf
        self._searches[1:] = [self._search(bound)]
        self._searches[0].seconds = 0

    def _bisect(self, low: float) -> None:
        """Lower the limit to where the enclosure of the excess reaches 0."""
        for _ in range(12):
            if enclosed(self._at(level := (low + self.limit) / 2)).limit <= 0:
                self.limit = level
            else:
                low = level


def _averaged(stage: Stage) -> Stage:
    return replace(stage, corners=stage.centre[:, :, None], ids=stage.ids[:, :1])
