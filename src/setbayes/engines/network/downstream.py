"""What each corner can gain over a member, whatever the rows below it do.

Swap the member's tables for another's one at a time, children first. Each swap then happens with
the member's own tables above it, so the cells of a row have exact weights, in which the payoff's
two signs have cancelled as far as they truly do. This is strong for a cause given distant
evidence, where they nearly all do.

The cells' values are unknown. But a change of corner moves mass between a node's values, so only
their *spread* matters: how far each lies from their mean. Spreads come from the enclosure or,
many times tighter, from `perturbation`, which bounds them as it bounds the gains.
"""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

import numpy as np

from setbayes.compile.factors import Array
from setbayes.engines.network.passes import Choice, Enclosure, weights
from setbayes.engines.network.stages import Box, Stage

if TYPE_CHECKING:
    from setbayes.engines.network.perturbation import Perturbation

Ends = tuple[Array, Array]  # the lowest and the highest


class Downstream:
    """`work` is the number of steps to spend on the spreads of the first box, which hold in all
    later ones. With none, no compiled loop is needed."""

    swaps = slice(None)
    blame = 1.0

    def __init__(self, box: Box, work: float) -> None:
        cells = [stage.gather.size for stage in box]
        below = [0, *itertools.accumulate(cells)]
        costs = [
            0 if stage.is_settled else stage.gather.size * below[index]
            for index, stage in enumerate(box)
        ]
        gains = sum(stage.ids.size * below[index] for index, stage in enumerate(box))
        self.is_compiled, self.is_thorough = work > gains, work > gains + sum(costs)
        self._first, self._later = _cheapest(costs, work), _cheapest(costs, min(work, 4 * gains))
        # An observed node's rows do not sum to 1, so there the values themselves matter.
        self._centred = [np.ptp(stage.corners.sum(3), 2).max() < 1e-15 for stage in box]
        self._spreads: list[Ends] = []

    def gains(self, box: Box, choice: Choice, enclosure: Enclosure) -> list[Array]:
        """[row, corner] per stage: the excess of any member is at most the choice's plus these."""
        perturbation = None
        if self.is_compiled:
            from setbayes.engines.network.perturbation import Perturbation

            perturbation = Perturbation(box)
        gains, spreads = [], []
        for index, (stage, counted) in enumerate(
            zip(box, weights(box, choice.points), strict=True)
        ):
            low, high = enclosure.lows[index], enclosure.highs[index]
            if stage.is_settled:
                gains.append(np.zeros(stage.ids.shape))
                spreads.append((low, high))
                continue
            centred = self._centred[index]
            if centred:
                low, high = self._spread(index, stage, (low, high), perturbation)
            spreads.append((low, high))
            middle, radius = (high + low) / 2, (high - low) / 2
            change = stage.corners - choice.points[index][:, :, None]
            slim = _slimmed(change) if centred else change
            gain = slim @ (counted @ middle.mT)[..., None]
            gain += abs(slim) @ (abs(counted) @ radius.mT)[..., None]
            gains.append(gain.reshape(stage.ids.shape))
            if perturbation:
                _tighten(gains[-1], index, stage, change, counted, perturbation)
                change = stage.corners - stage.centre[:, :, None]
                perturbation.learn(index, _slimmed(change) if centred else change, middle, radius)
        self._spreads = self._spreads or spreads
        return gains

    def _spread(
        self, index: int, stage: Stage, values: Ends, perturbation: Perturbation | None
    ) -> Ends:
        (low, high), size = values, stage.gather.shape[1]
        own = (high - low) / size
        found = [(low - high.mean(1)[:, None] + own, high - low.mean(1)[:, None] - own)]
        found += self._spreads[index : index + 1]
        if perturbation and index in (self._later if self._spreads else self._first):
            fibres = stage.gather.mT.reshape(-1, size).repeat(size, 0)
            contrasts = np.tile(np.eye(size) - 1 / size, (len(fibres) // size, 1))
            ends = perturbation.ends(index, fibres, contrasts).reshape(2, len(low), -1, size).mT
            found.append((ends[0], ends[1]))
        return np.max([low for low, _ in found], 0), np.min([high for _, high in found], 0)


def _cheapest(costs: list[int], work: float) -> set[int]:
    order = np.argsort(costs)
    return set(order[np.array(costs, float)[order].cumsum() <= work].tolist())


def _slimmed(change: Array) -> Array:
    """Spreads sum to 0, so a constant may be taken off a change; its median leaves least."""
    size = change.shape[-1]
    return change - np.sort(change)[..., size // 2, None] if size > 2 else change


def _tighten(
    gains: Array, index: int, stage: Stage, change: Array, counted: Array, by: Perturbation
) -> None:
    """Bound each gain as a whole, so that what its cells have in common cancels."""
    old, new, slots = (stage.distinct & (gains != 0)).reshape(change.shape[:3]).nonzero()
    room = max(1, 2**20 // stage.gather[0].size)
    for start in range(0, len(old), room):
        a, n, k = (axis[start : start + room] for axis in (old, new, slots))
        masses = change[a, n, k][:, :, None] * counted[a, n][:, None, :]
        cells = stage.gather[a].reshape(len(a), -1)
        rows = a * change.shape[1] + n
        gains[rows, k] = np.minimum(
            gains[rows, k], by.ends(index, cells, masses.reshape(cells.shape))[1]
        )
