"""The global maximum of one unknown: relaxations from above, rechecked members from below."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.curved.boxes import tightened
from setbayes.engines.curved.climbing import Climber
from setbayes.engines.curved.problem import Problem
from setbayes.engines.curved.relaxation import LARGE, Relaxation
from setbayes.engines.distributions import Distribution
from setbayes.solvers.bilinear import Bilinear, Box

AIM = 3e-7  # of the question's size: the gap at which a search ends
_FINE = 2e-9  # of an unknown's scale: what SCIP can tell apart
_STEPS = 60  # of one climb
_STARTS = 3  # at random, before each turn of SCIP
_ZOOMS = 5  # searches, each on the scale that the last one left
_NARROWED = 24  # products whose factors are bounded afresh in one round
_ENDLESS = 1e25  # a value that grows by this factor, with no limit known, is unbounded


class Found(NamedTuple):
    """A member, the question's value there, and the largest value that one of its terms has."""

    member: Distribution
    value: float
    size: float


class Search:
    """`appraise` turns a point into a member, or rejects it. The clock may end any method."""

    def __init__(
        self, problem: Problem, objective: int, appraise: Callable[[Array], Found | None]
    ) -> None:
        self.problem, self.objective, self.appraise = problem, objective, appraise
        self.limit = problem.box.high[objective] if problem.box else -math.inf
        self.best: Found | None = None
        self.size, self.unbounded, self.method = 0.0, False, "a linear relaxation and local search"
        self._top: Array | None = None  # the highest point so far, member or not
        self._rng = np.random.default_rng(0)
        scales = (problem.box or problem.program.box).scales
        self.climber = Climber(problem.program, scales, problem.positive)

    @property
    def reached(self) -> float:
        return self.best.value if self.best else -math.inf

    @property
    def is_closed(self) -> bool:
        return self.unbounded or self.limit <= self.reached + AIM * self.size

    @property
    def is_refuted(self) -> bool:
        """Whether there is no member at all."""
        return not self.best and self.limit <= 2 * self._floor()

    def offer(self, found: Found | None) -> None:
        if found:
            self.size = max(self.size, found.size)
            if found.value > self.reached:
                self.best = found

    def cap(self, limit: float) -> None:
        self.limit = min(self.limit, limit)

    def quickly(self) -> None:
        """One relaxation, and one climb from its optimum."""
        if not self.is_closed:
            limit, point = self.problem.relaxation.maximise(self.objective)
            self.cap(limit)
            self._improve(self._random_start() if point is None else point)

    def thoroughly(self) -> None:
        """Narrow the box to what could beat the best member, and give SCIP what remains."""
        for _ in range(_ZOOMS):
            before = self.limit - self.reached
            if self.is_closed or not (box := self._contracted()):
                break
            self._restart()
            if not self.is_closed:
                with suppress(FloatingPointError):
                    self._branch(self.problem.strengthened[0], box)
            if not self.limit - self.reached < before / 10:
                break
        self._forgive_rounding()
        if not self.is_closed and not self.is_refuted:
            with suppress(FloatingPointError):
                self._persist()

    def _floor(self) -> float:
        return self.reached - 1e-10 * self.size

    def _contracted(self) -> Box | None:
        """Bound the factors of the products that the relaxation misses most, while that pays."""
        program, wide = self.problem.strengthened
        box: Box | None = wide
        gap, first, stalls = math.inf, True, 0
        patience = 3 if program.width > LARGE else 0  # SCIP gets nowhere on large programs
        while box := box and tightened(
            program, box.within(self.objective, self._floor(), self.limit)
        ):
            relaxation = Relaxation(program, box)
            limit, point = relaxation.maximise(self.objective)
            self.cap(max(min(limit, box.high[self.objective]), self._floor()))
            if first or not self.best:
                self._improve(point)
            before, gap, first = gap, self.limit - self.reached, False
            stalls += not gap < 0.75 * before
            if self.is_closed or point is None or stalls > patience:
                return None if self.is_closed or limit == -math.inf else box
            box = relaxation.narrowed(relaxation.culprits(point, _NARROWED, stalls % 2 == 1))
        self.cap(self._floor())
        return None

    def _branch(self, program: Bilinear, box: Box) -> None:
        """In turns of more and more nodes. Only the first aims for more digits than are needed."""
        from setbayes.solvers.scip import GlobalSolver

        self.method = "local search, and spatial branch and bound by SCIP"
        solver = GlobalSolver(program, box, self.objective, self._floor())
        finest = _FINE * box.scales[self.objective]
        outcome, nodes, seen = solver.run(finest, 20), 20, None
        while True:
            self.cap(outcome.limit)
            if outcome.point is not None and outcome.point[self.objective] != seen:
                seen = outcome.point[self.objective]
                self._improve(outcome.point)
            if self.is_closed or outcome.finished:
                return
            clock.progress(f"closing a gap of {self.limit - self.reached:.2g}")
            if nodes > 100:
                self._restart()
            nodes *= 4
            outcome = solver.run(max(finest, 0.9 * AIM * self.size), nodes)

    def _persist(self) -> None:
        """SCIP's best point lay where a condition vanishes. Seek a better member elsewhere."""
        from setbayes.solvers.scip import GlobalSolver

        program, wide = self.problem.strengthened
        positive = self.problem.positive
        for share in (1e-2, 1e-4) if len(positive) else ():
            box = tightened(program, wide.within(positive, share * wide.high[positive].clip(0, 1)))
            if box and not self.is_closed:
                solver = GlobalSolver(program, box, self.objective, -math.inf)
                self._improve(solver.run(1e-3 * self.size, 200).point)
        for _ in range(8):
            self._restart()

    def _forgive_rounding(self) -> None:
        """A question that is 0 by cancellation has no size of its own to measure the gap by."""
        if self.best and self._top is not None and not self.is_closed:
            noise = self.climber.noise(self._top, self.objective)
            if self.size <= noise and self.limit <= 1e5 * noise:
                self.limit = self.reached

    def _restart(self) -> None:
        for _ in range(_STARTS):
            if not self.is_closed:
                self._improve(self._random_start())

    def _random_start(self) -> Array | None:
        """A mixture of random corners of the relaxation."""
        costs = self._rng.normal(size=(3, self.problem.program.width))
        costs[:, np.isinf(self.problem.relaxation.high - self.problem.relaxation.low)] = 0
        corners = [c for c in map(self.problem.relaxation.optimum, costs) if c is not None]
        return self._rng.dirichlet([0.3] * len(corners)) @ corners if corners else None

    def _settled(self, start: Array) -> Array | None:
        scales = self.climber.scales[self.climber.positive]
        for share in [1e-3, 1e-8][: 1 + bool(len(scales))]:
            if (point := self.climber.settled(start, share * scales)) is not None:
                return point
        return None

    def _improve(self, start: Array | None) -> None:
        if start is None or self.is_closed:
            return
        point = self._settled(self.climber.fitted(start[: self.problem.program.width]))
        if point is None:
            return
        path = [point]
        try:
            self._climb(path)
        finally:
            with clock.grace(0.3):
                better = (p for p in reversed(path) if p[self.objective] > self.reached)
                self.offer(next(filter(None, map(self.appraise, better)), None))
        if self._top is None or path[-1][self.objective] > self._top[self.objective]:
            self._top = path[-1]
        if self.limit == math.inf:
            self.unbounded = self._grows_without_end(path[-1])

    def _climb(self, path: list[Array]) -> None:
        value = path[-1][self.objective]
        enough = 1e-11 * max(self.size, abs(value))
        steps = self.climber.climb(path[-1], self.objective, enough, _STEPS)
        while not self._suffices(path[-1], enough) and (point := next(steps, None)) is not None:
            path.append(point)

    def _suffices(self, point: Array, enough: float) -> bool:
        return bool(point[self.objective] >= self.limit - 10 * enough)

    def _grows_without_end(self, point: Array) -> bool:
        goal = _ENDLESS * max(self.size, abs(point[self.objective]))
        for _ in range(6):
            before = point[self.objective]
            *_, point = point, *self.climber.climb(point, self.objective, 0, _STEPS)
            if point[self.objective] > goal or point[self.objective] < 2 * abs(before):
                break
        return bool(point[self.objective] > goal)


class MemberSearch(Search):
    """Any member that keeps the problem's positive unknowns above 0, or a proof that none does."""

    _LEAST = 1e-7  # the room that SCIP can tell from none

    def __init__(self, problem: Problem, appraise: Callable[[Array], Found | None]) -> None:
        def credible(point: Array) -> Found | None:
            smallest = point[problem.positive].min(initial=1)
            if smallest < 1e-9 and point[problem.room] <= self.climber.noise(point, problem.room):
                return None
            return appraise(point) if smallest > 0 else None

        super().__init__(problem, problem.room, credible)
        self.climber.positive = problem.positive[:0]  # the objective sees to them

    @property
    def is_closed(self) -> bool:
        return bool(self.best) or self.limit == -math.inf

    def _floor(self) -> float:
        return self._LEAST if len(self.problem.positive) else -math.inf

    def _suffices(self, point: Array, enough: float) -> bool:
        return bool(
            point[self.objective] >= min(1e-3, self.limit / 2) > 0 or not len(self.problem.positive)
        )
