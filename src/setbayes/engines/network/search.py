"""Branch and bound for the greatest excess at one level.

Each box is climbed to a good member, and every corner's gain over that member is bounded. The
gains limit the box, rule corners out, and say which row to split.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from setbayes.compile.factors import Array
from setbayes.engines.network.passes import Choice, Enclosure, climbed, enclosed, weights
from setbayes.engines.network.stages import Box

_NUMBERS = 2**25  # in the boxes that wait best first; past it the search dives, to save memory
_WORTH_ANOTHER_LOOK = 0.15  # of the corners ruled out: the box is bounded again, not split


class Gains(Protocol):
    swaps: slice
    blame: float

    def gains(self, box: Box, choice: Choice, enclosure: Enclosure) -> list[Array]: ...


class _Branch(NamedTuple):
    shortfall: float  # minus its limit, so that the heap has the highest limit first
    turn: int
    box: Box
    points: Sequence[Array]  # to climb from
    pinned: tuple[int, int, int] | None = None  # a stage, one of its rows, and that row's corner


class Search:
    """An excess up to `slack` above the best is ignored. Better members go to `report`."""

    def __init__(
        self,
        box: Box,
        points: Sequence[Array],
        slack: float,
        bound: Gains,
        report: Callable[[Box, Choice], None],
    ) -> None:
        self.bound, self.seconds = bound, 0.0
        self._slack, self._report = slack, report
        self._best = self._ignored = 0.0
        self._turns = itertools.count()
        self._waiting = [_Branch(-np.inf, next(self._turns), box, points)]
        self._diving: list[_Branch] = []
        self._most = _NUMBERS // sum(stage.corners.size + 100 for stage in box)

    @property
    def is_over(self) -> bool:
        return not self._waiting and not self._diving

    @property
    def limit(self) -> float:
        """On the excess of every member."""
        waiting = (-branch.shortfall for branch in self._waiting[:1] + self._diving[:1])
        return max([self._best, self._ignored, *waiting])

    def step(self) -> None:
        """Nothing is lost if time runs out in the middle."""
        children = self._expanded(self._diving[-1] if self._diving else self._waiting[0])
        if self._diving:
            self._diving[-1:] = children
        elif len(self._waiting) > self._most:
            heapq.heappop(self._waiting)
            self._diving = children
        else:
            heapq.heappop(self._waiting)
            for child in children:
                heapq.heappush(self._waiting, child)

    def _is_beaten(self, limit: float) -> bool:
        if beaten := limit <= self._best + self._slack:
            self._ignored = max(self._ignored, limit)
        return beaten

    def _expanded(self, branch: _Branch) -> list[_Branch]:
        if self._is_beaten(-branch.shortfall):
            return []
        box = _pinned(branch.box, *branch.pinned) if branch.pinned else branch.box
        enclosure = enclosed(box)
        if self._is_beaten(enclosure.limit):
            return []
        choice = climbed(box, branch.points, enclosure.noise)
        if choice.excess > self._best:
            self._best = choice.excess
            self._report(box, choice)
        if self._is_beaten(enclosure.limit) or all(stage.is_settled for stage in box):
            return []
        gains = self.bound.gains(box, choice, enclosure)
        gains = [np.where(s.distinct, g, -np.inf) for s, g in zip(box, gains, strict=True)]
        tops = [gain.max(1) for gain in gains]
        total = choice.excess + enclosure.noise + sum(top.sum() for top in tops)
        if self._is_beaten(limit := min(-branch.shortfall, enclosure.limit, total)):
            return []
        smaller = self._narrowed(box, gains, total, enclosure.noise)
        if _choices(smaller) <= (1 - _WORTH_ANOTHER_LOOK) * _choices(box):
            return [_Branch(-limit, next(self._turns), smaller, choice.points)]
        index, row = _to_split(smaller, choice, tops, self.bound.blame)
        return [
            _Branch(-limit, next(self._turns), smaller, choice.points, (index, row, slot))
            for slot in smaller[index].distinct[row].nonzero()[0]
        ]

    def _narrowed(self, box: Box, gains: list[Array], total: float, noise: float) -> Box:
        """Without the corners that the box's best member cannot have, or has only if beaten.

        That member gains nothing by taking the choice's corner in one row and its tables in all
        later swaps. So a corner is out if it loses more than those swaps can gain.
        """
        narrowed, later = list(box), noise
        for index in range(len(box))[self.bound.swaps][::-1]:
            stage, gain = box[index], gains[index]
            if stage.is_settled:
                continue
            top = gain.max(1, keepdims=True)
            limits = total + (gain - top)
            kept, beaten = gain + later >= 0, limits <= self._best + self._slack
            self._ignored = limits[kept & beaten].max(initial=self._ignored)
            kept &= ~beaten
            if kept.sum() < stage.distinct.sum():
                narrowed[index] = stage.keeping(kept)
            later += top.sum()
        return narrowed


def _choices(box: Box) -> int:
    return sum(int(s.distinct.sum()) - len(s.ids) for s in box if not s.is_settled)


def _pinned(box: Box, index: int, row: int, slot: int) -> Box:
    kept = box[index].distinct.copy()
    kept[row] = np.arange(kept.shape[1]) == slot
    return [*box[:index], box[index].keeping(kept), *box[index + 1 :]]


def _to_split(box: Box, choice: Choice, tops: list[Array], blame: float) -> tuple[int, int]:
    """The row that most keeps the gap open: by its own gain, or as its range feeds the others'."""
    ranges = {}
    for index, counted in enumerate(weights(box, [abs(point) for point in choice.points])):
        if not (stage := box[index]).is_settled:
            old, new, count, size = stage.corners.shape
            results = stage.corners.reshape(old, -1, size) @ choice.values[index]
            results = results.reshape(old, new, count, -1)
            ranges[index] = ((results.max(2) - results.min(2)) * counted).sum(2).ravel()
    share = blame * sum(top.sum() for top in tops) / (sum(r.sum() for r in ranges.values()) or 1)
    scores = {
        index: np.where(box[index].distinct[:, 1], tops[index] + share * width, -np.inf)
        for index, width in ranges.items()
    }
    index = max(scores, key=lambda index: scores[index].max())
    return index, int(scores[index].argmax())
