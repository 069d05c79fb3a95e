"""Maximum entropy by Newton's method on the dual, in floats or in Decimals.

The distribution is prior · exp(Σ multiplier · row), normalised. The multipliers minimise the log
of its total, and are at least 0 on inequalities. Every test is relative to a row's own size, so
that a rare event gets as many digits as a common one.
"""

from collections.abc import Sequence
from decimal import Decimal, getcontext
from typing import Any, NamedTuple

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array, Factor
from setbayes.compile.rows import Row
from setbayes.compile.tree import Calibrated, Tree
from setbayes.engines.linear.curvature import Entries, Solver, newton_solver

_GROWTH = 1000  # the most that one step may multiply a cell's probability by
_MANY_ROWS = 300
_UNSEEN = 1e-8  # an error that sends small knowledge on to Decimals


class Fit(NamedTuple):
    multipliers: Array
    state: Calibrated
    slacks: Array  # each row's expectation, over its own size
    error: float  # the relative error that any cell may have; infinite without convergence
    residual: float = 0.0  # the most by which a row is off, over its own size


class _Point(NamedTuple):
    multipliers: Array
    state: Calibrated
    dual: Any


class Dual:
    """With a `margin`, inequalities must hold by that share of their own size."""

    def __init__(
        self,
        tree: Tree,
        rows: Sequence[Row],
        prior: Sequence[Factor] = (),
        margin: Array | None = None,
        precise: bool = False,
    ) -> None:
        self.tree = tree
        self.equal = np.array([row.relation == "=" for row in rows], bool)
        indices, cells, values = tree.entries([row.gamble.factors for row in rows])
        scales = np.array([row.magnitude for row in rows], object)
        constants = np.array([row.gamble.constant for row in rows], object)
        self.prior = tree.spread(prior)
        self.number: Any = Decimal if precise else float
        if precise:
            decimals: Any = np.frompyfunc(Decimal, 1, 1)
            scales, self.prior = decimals(scales), decimals(self.prior)
        self.epsilon = Decimal(10) ** -getcontext().prec if precise else 1e-16
        self.tiny = Decimal("1e-330") if precise else 1e-290
        values = np.asarray(values / scales[indices], self.prior.dtype)
        self.constants = np.asarray(constants / scales, self.prior.dtype)
        if margin is not None:
            values -= margin[indices] * abs(values)
            self.constants -= margin * abs(self.constants)
        self.matrix = Entries(indices, cells, values, len(rows))
        self._sizes = self.matrix._replace(values=abs(values))
        self._squares = self.matrix._replace(values=values * values)

    def _at(self, multipliers: Array) -> _Point:
        weights = self.prior + self.matrix.transposed_times(multipliers, self.tree.size)
        state = self.tree.calibrate(weights)
        return _Point(multipliers, state, state.log_total + multipliers @ self.constants)

    def minimise(self, steps: int, start: Array | None = None) -> Fit:
        zeros = np.zeros(len(self.equal))
        point = self._at(np.array(list(map(self.number, zeros if start is None else start))))
        caution, best, stalled = self.number(1) / 8, None, 0
        for _ in range(steps):
            clock.check()
            masses = point.state.marginals
            means = self.matrix.times(masses) + self.constants
            sizes = self._sizes.times(masses) + abs(self.constants) + self.tiny
            free = self.equal | (point.multipliers > 0) | (means < self.epsilon * 100 * sizes)
            # A row on cells too rare for floating point can be neither judged nor needed.
            unseen = sizes < 1000 * self.tiny
            free &= ~unseen
            doubt = _UNSEEN * (self.number is float and (unseen & (point.multipliers != 0)).any())
            if not free.any():
                return Fit(point.multipliers, point.state, means / sizes, doubt)
            worst = max(abs(means / sizes)[free])
            clock.progress(f"maximum entropy: rows hold to {worst:.0e}")
            solve = newton_solver(self.tree, self.matrix.only(free), point.state)
            moments = self._squares.times(masses)[free] + self.tiny
            ridge = moments * self.epsilon * 1000

            # Stop at the rounding error, or once steps near it no longer gain.
            rounding = self.epsilon * (1000 + max(abs(point.multipliers)))
            near = best is not None and best / 2 < worst < min(100 * rounding, 1e-3)
            stalled, best = stalled + 1 if near else 0, min(worst, best or worst)
            if worst < self.epsilon * 200 or stalled > 2:
                noise = sizes[free] * max(worst, self.epsilon)
                error = self._sensitivity(point, free, solve, ridge, noise)
                return Fit(
                    point.multipliers, point.state, means / sizes, max(error, doubt), float(worst)
                )

            # Damping in proportion to the error keeps far steps short and near ones quadratic.
            damping = np.maximum(abs(means[free]), moments * worst / 16)
            for _ in range(30):
                step = self._step(point, free, solve, ridge + caution * damping, means, moments)
                trial = self._at(point.multipliers + step)
                if self._improves(point, trial, means @ step):
                    point, caution = trial, max(caution / 4, self.epsilon)
                    break
                caution = max(caution * 8, self.number(1) / 10**6)
            else:
                break
            if point.dual < min(self.prior, default=0) * len(self.tree.cliques) - 1:
                break  # below the entropy of any distribution, so the rows have none
        return Fit(point.multipliers, point.state, means / sizes, np.inf)

    def _step(
        self,
        point: _Point,
        free: Array,
        solve: Solver,
        damping: Array,
        means: Array,
        moments: Array,
    ) -> Array:
        """Newton's step. A multiplier that would turn negative is tied to 0 by a stiff spring."""
        current, bounded = point.multipliers[free], ~self.equal[free]
        springs = np.zeros_like(moments)
        for _ in range(4):
            step = solve(damping + springs, -means[free] - springs * current)
            negative = bounded & (current + step < 0) & (springs == 0)
            if not negative.any():
                break
            springs[negative] = (moments + damping)[negative] / self.epsilon
        whole = np.zeros_like(means)
        whole[free] = np.where(negative | (springs != 0), -current, step)
        return whole

    def _improves(self, point: _Point, trial: _Point, slope: Any) -> bool:
        """Armijo's rule. Rare events hardly show in the dual, so their growth is limited too."""
        noise = (
            100
            * self.epsilon
            * (1 + abs(point.dual) + abs(point.multipliers) @ abs(self.constants))
        )
        if not trial.dual <= point.dual + min(slope, 0) / 100 + noise:
            return False
        return bool(np.all(trial.state.marginals <= _GROWTH * point.state.marginals + self.tiny))

    def _sensitivity(
        self, point: _Point, free: Array, solve: Solver, ridge: Array, noise: Array
    ) -> float:
        """How much any cell moves, relative to its size, if the rows are off by their noise."""
        before, worst = point.state.marginals, 0.0
        probes = 4 if len(noise) < _MANY_ROWS else 1
        for weights in np.random.default_rng(0).normal(0, 2, (probes, len(noise))):
            multipliers = point.multipliers.copy()
            multipliers[free] += solve(ridge, noise * np.array(list(map(self.number, weights))))
            after = self._at(multipliers).state.marginals
            worst = max(worst, float(max(abs(after - before) / (before + self.tiny), default=0)))
        return worst
