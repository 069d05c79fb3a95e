"""All members of greatest entropy, by branch and bound.

Among distributions with the same tables, the peeled one has the most entropy, which is then a
sum of conditional entropies. Each is concave, so tangent planes bound it from above.
"""

import heapq
import itertools
import math
from collections.abc import Sequence

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array, Factor
from setbayes.engines.curved.boxes import tightened
from setbayes.engines.curved.climbing import Climber
from setbayes.engines.curved.problem import Problem
from setbayes.engines.curved.redundant import strengthen
from setbayes.engines.curved.relaxation import Relaxation
from setbayes.engines.curved.summits import Entropy, summit
from setbayes.engines.distributions import NEVER
from setbayes.errors import LimitError
from setbayes.solvers.bilinear import ONE, Bilinear, Box, Draft

UNKNOWNS = 1_000  # Newton's method is dense
TIES = 64
TOO_TIGHT = (
    "maximum entropy needs more digits than floating point has where the statements "
    "leave almost no room; widen the tightest of them"
)
_TIE = 1e-12  # of the entropy
_MARGIN = 1e-8  # of the entropy: what linear programs can tell apart
_SMALL = 2e-3  # a box no wider than this in any probability is left to Newton's method
_TILTS = [sign * 0.002 * 2.6**power for power in range(9) for sign in (1, -1)]


class EntropySearch:
    """For a problem that was built with the prior's scopes."""

    def __init__(self, problem: Problem, prior: Sequence[Factor]) -> None:
        tables, space = problem.tables, problem.space
        steps = [step for step in problem.peeling.steps if step.variable not in space.helpers]
        self.families = [
            (
                tables.arranged(tuple(sorted((v, *parents))), (v,), parents),
                tables.arranged(parents, parents),
            )
            for v, parents, _ in steps
        ]
        weighted = [(tables.marginal(factor.scope), factor.table) for factor in prior]
        for cells, logs in weighted:
            problem.draft.require(cells[logs < NEVER / 2][:, None], 1, equal=True)
        core = problem.draft.done()
        if core.width > UNKNOWNS:
            raise LimitError(
                f"maximum entropy on a set that is not convex may have {UNKNOWNS} unknowns, and "
                f"this one has {core.width}; ask for bounds instead, or split the knowledge"
            )
        self.entropy = Entropy(np.zeros(core.width), np.zeros(core.width))
        for family, parents in self.families:
            np.add.at(self.entropy.counts, family.ravel(), 1)
            np.add.at(self.entropy.counts, parents, -1)
        self.entropy.counts[: ONE + 1] = 0
        for cells, logs in weighted:
            np.add.at(
                self.entropy.gains, cells.ravel(), np.where(logs < NEVER / 2, 0, logs).ravel()
            )
        self.cells = np.unique(np.concatenate([[ONE], *(f.ravel() for f, _ in self.families)]))
        self.climber = Climber(core, (tightened(core, core.box) or core.box).scales, self.cells[:0])
        self.unused = sum(map(math.log, space.sizes[: len(space.variables)])) - sum(
            math.log(space.sizes[step.variable]) for step in steps
        )
        self.peaks: list[tuple[float, Array]] = []  # local maxima, highest first
        self._outline(Draft(strengthen(tables, (), self.cells[:0], self.cells[:0])))

    def _outline(self, draft: Draft) -> None:
        """Add an unknown for each conditional entropy, and `total` for the objective."""
        self._draft = draft
        self._shares = [draft.unknowns(p.shape, 0, math.log(len(f))) for f, p in self.families]
        self.total = int(draft.unknowns((), -np.inf, np.inf))
        shares, weighted = (
            np.concatenate([[], *self._shares]).astype(int),
            self.entropy.gains.nonzero()[0],
        )
        weights = np.concatenate([np.ones(len(shares)), self.entropy.gains[weighted]])
        draft.equate(np.array(self.total), np.concatenate([shares, weighted]), weights)
        self._add_tangents(np.ones(draft.width), [0, 1.5, -1.5])

    def _add_tangents(
        self, point: Array, tilts: Sequence[float], only_violated: bool = False
    ) -> None:
        """Entropy is at most the cross-entropy to any kernel: the point's, with a value tilted."""
        for (family, _), shares in zip(self.families, self._shares, strict=True):
            masses, size = point[family].T + 1e-300, len(family)
            for value, tilt in itertools.product(range(size if size > 2 else 1), tilts):
                kernel = (masses / masses.sum(axis=1, keepdims=True)).clip(1e-9)
                kernel[:, value] *= math.exp(tilt)
                costs = -np.log(kernel / kernel.sum(axis=1, keepdims=True))
                kept = (
                    (costs * masses).sum(axis=1) < point[shares] - _MARGIN
                    if only_violated
                    else slice(None)
                )
                if tilt or not value:
                    columns = np.column_stack([family.T, shares])[kept]
                    self._draft.require(
                        columns, np.column_stack([costs, -np.ones(len(costs))])[kept]
                    )
        self._program: Bilinear = self._draft.done()

    @property
    def _floor(self) -> float:
        return self.peaks[0][0] - _MARGIN * (1 + abs(self.peaks[0][0])) if self.peaks else -math.inf

    @property
    def tied(self) -> list[Array]:
        best = self.peaks[0][0] if self.peaks else 0
        return [point for value, point in self.peaks if value >= best - _TIE * (1 + abs(best))]

    def run(self) -> list[Array]:
        """The points of greatest entropy; none if the prior's zeros exclude every member."""
        order = itertools.count()
        waiting = [(-math.inf, next(order), self._program.box)]
        while waiting and -waiting[0][0] >= self._floor:
            clock.progress(f"maximum entropy: {len(waiting)} regions left")
            for limit, box in self._explored(heapq.heappop(waiting)[2]):
                heapq.heappush(waiting, (-limit, next(order), box))
            if len(self.tied) > TIES:
                raise LimitError(
                    f"over {TIES} members tie for the greatest entropy; settle some ties"
                )
        return self.tied

    def _explored(self, wide: Box) -> list[tuple[float, Box]]:
        """The parts of a box that may hold another maximum, each with its limit."""
        box = tightened(self._program, wide.within(self.total, self._floor))
        if box is None:
            return []
        limit, point = Relaxation(self._program, box).maximise(self.total)
        if limit < self._floor:
            return []
        is_small = (box.high - box.low)[self.cells].max() <= _SMALL
        point = (box.low + box.high).clip(-1e9, 1e9) / 2 if point is None else point
        self._add_tangents(point, [0], only_violated=True)
        if not any(_is_near(peak, box, self.cells) for _, peak in self.peaks):
            self._climb(point, box, is_small)
        if is_small or (self.peaks and not len(self._program.result)):  # or convex: one maximum
            return []
        program = self._program
        unknowns = np.unique(np.concatenate([self.cells, program.left, program.right]))
        narrow = Relaxation(program, box.within(self.total, self._floor)).narrowed(unknowns)
        if narrow is None:
            return []
        before, after = ((b.high - b.low)[self.cells].sum() for b in (box, narrow))
        return [
            (limit, part)
            for part in ([narrow] if after < 0.8 * before else self._halves(narrow, point))
        ]

    def _climb(self, start: Array, box: Box, insist: bool) -> None:
        """Newton's method is tried from a promising point, and must succeed from a small box."""
        climber = self.climber
        point = climber.settled(climber.fitted(start[: climber.program.width]), start[:0])
        if point is None or not (insist or self.entropy.at(point) > self._floor - 1e-3):
            return
        if not insist and any(
            np.abs(peak - point)[self.cells].max() < 0.02 for _, peak in self.peaks
        ):
            return
        peak = summit(climber, self.entropy, point)
        if peak is None and insist and self.entropy.at(point) > self._floor - 1e-5:
            raise LimitError(TOO_TIGHT)
        if peak is not None and not any(
            _is_same(peak[self.cells], p[self.cells]) for _, p in self.peaks
        ):
            self.peaks = sorted([*self.peaks, (self.entropy.at(peak), peak)], key=lambda p: -p[0])
            self._add_tangents(np.append(peak, np.zeros(len(start) - len(peak))), [0, *_TILTS])

    def _halves(self, box: Box, point: Array) -> list[Box]:
        """Split the factor whose products the point misses most, or else the widest cell."""
        program, widths = self._program, (box.high - box.low).clip(0, 1e9)
        missed = program.misses(point)
        scores = sum(
            np.bincount(side, missed, len(point)) for side in (program.left, program.right)
        )
        scores = scores * widths / box.scales
        scores[self.cells] += 1e-3 * widths[self.cells] ** 3
        unknown = int(np.argmax(scores))
        middle = (box.low[unknown] + box.high[unknown]) / 2
        below, above = (0, 1) if unknown in program.switches else (middle, middle)
        return [box.within(unknown, high=below), box.within(unknown, low=above)]


def _is_near(peak: Array, box: Box, cells: Array) -> bool:
    return bool(
        max((box.high[cells] - peak[cells]).max(), (peak[cells] - box.low[cells]).max()) <= _SMALL
    )


def _is_same(one: Array, other: Array) -> bool:
    return bool((np.abs(one - other) <= 1e-5 * np.maximum(one, other) + 1e-15).all())
