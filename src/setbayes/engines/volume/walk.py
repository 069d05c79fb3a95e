"""Uniform sampling of a cone by independent Gibbs chains."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.volume.frame import Frame
from setbayes.engines.volume.sweeps import sweep

_STUCK = 0.12  # the share of a variable's variance that may lie between the chains' own means
_FIRST = 16  # sweeps, which are always discarded
_BETWEEN = 8  # other moves, for each move of a variable that is visited again and again


def _visiting_order(frame: Frame) -> Array:
    """Every free variable in turn, and in between the slacks and others that the rows hem in.

    These can take only short steps, and among many classes one step a sweep gets them nowhere.
    """
    weight = frame.leverage[frame.free] + (frame.free >= frame.classes)
    hemmed = np.argsort(-weight, kind="stable")[: len(frame.basic)]
    count, length = len(frame.free), _BETWEEN * len(frame.basic) + 1
    runs = np.split(np.arange(count), range(length, count, length))
    return np.concatenate([part for run in runs for part in (run, hemmed)][:-1])


class Walk:
    """All progress is kept in the object, so the time limit may come between two sweeps."""

    def __init__(self, frame: Frame, rng: np.random.Generator) -> None:
        order = rng.permutation(len(frame.free))  # like neighbours would only trade mass
        frame = replace(frame, free=frame.free[order], slopes=frame.slopes[:, order])
        self.frame, self.rng = frame, rng
        self.chains = 64 if len(frame.free) <= 8192 else 32
        shapes = frame.shapes[frame.basic]
        walls = np.vstack([frame.slopes, -frame.slopes * (shapes > 1)[:, None]]).T
        moving, self._walls = walls.nonzero()
        self._slopes = walls[moving, self._walls]
        self._starts = moving.searchsorted(np.arange(len(walls) + 1))
        self._pulls = frame.shapes[frame.free] ** -0.5 + shapes**-0.5 @ frame.slopes
        self._order = _visiting_order(frame)
        self._free = self._scattered()
        self._sums = np.zeros((3, *self._free.shape))
        self._done, self._goal = 0, _FIRST
        self.memory = 0  # sweeps after which a chain has forgotten where it was; 0 until known

    def _scattered(self) -> Array:
        """Independent Gamma draws, each scaled a little to meet the rows, or else drawn in."""
        frame = self.frame
        shapes, normals = frame.shapes[:, None], frame.normals
        draws = self.rng.standard_gamma(shapes, (len(shapes), self.chains)) / shapes
        draws[frame.leverage > 0.5] = 1
        u = (draws - 1) * np.sqrt(shapes)
        for chain, weights in zip(u.T, draws.T, strict=True):
            clock.check()
            scaled = normals * weights
            chain -= np.linalg.lstsq(scaled @ normals.T, normals @ chain)[0] @ scaled
        u = self._whole(u[frame.free])
        depth = (-u / np.sqrt(shapes)).max(axis=0)
        return np.ascontiguousarray(u[frame.free] / np.where(depth < 1, 1, 1.5 * depth))

    def _whole(self, free: Array) -> Array:
        whole = np.empty((len(self.frame.shapes), free.shape[1]))
        whole[self.frame.free], whole[self.frame.basic] = free, self.frame.slopes @ free
        return whole

    def _advance(self, goal: int) -> None:
        frame = self.frame
        free = self._free, frame.shapes[frame.free], self._pulls
        walls = frame.shapes[frame.basic], self._starts, self._walls, self._slopes
        while self._done < goal:
            clock.check()
            basics = frame.slopes @ self._free
            sweep(self.rng, self._order, *free, basics, *walls, self._sums, self._done % 2 == 1)
            self._done += 1

    def _means(self) -> Array:
        return self._sums / (self._done * np.bincount(self._order)[:, None])

    def _settle(self) -> None:
        """Run ever longer, discarding the run before, until the chains cover the same ground.

        A variable that the rows hardly touch starts out nearly right, so it counts for less.
        """
        while not self.memory:
            clock.progress(f"letting the sampler settle for {self._goal} sweeps")
            self._advance(self._goal)
            between, within = map(self._variances, (self._means()[0], self._free))
            stuck = np.minimum(between / (within + 1e-20), 1)
            if self._goal > _FIRST and (stuck * np.sqrt(self.frame.leverage)).max() < _STUCK:
                self.memory = self._goal
            else:
                self._sums[:], self._done, self._goal = 0, 0, 2 * self._goal

    def _variances(self, free: Array) -> Array:
        """Between the chains, leaving out the total of the masses, which no answer depends on."""
        frame, u = self.frame, self._whole(free)
        growth = frame.spread[: frame.classes] @ u[: frame.classes]
        growth /= frame.centre[: frame.classes].sum()
        return (u - np.sqrt(frame.shapes)[:, None] * growth).var(axis=1)

    def _masses(self, free: Array) -> Array:
        """A row per chain with each class's Gamma variable."""
        frame = self.frame
        return (frame.centre + frame.spread * self._whole(free).T)[:, : frame.classes]

    def replicates(self) -> Array:
        """Each chain's estimate of the centre, up to a common scale, after a longer run.

        A chain's Stein sums show where it has strayed. Divided by the mean probe they estimate
        the pull of the density, and under a normal approximation the projection of that pull on
        the rows' plane is the way back. It has mean 0, so any multiple of it may be added.
        """
        self._settle()
        self._advance(self._goal)
        self._goal += self._goal // 2
        places, probes, steins = self._means()
        pull = steins / probes.mean(axis=1, keepdims=True)
        slopes = self.frame.slopes
        back = pull - slopes.T @ np.linalg.solve(self.frame.gram, slopes @ pull)
        strayed, undone = (a - a.mean(axis=1, keepdims=True) for a in (places, back))
        best = -np.vdot(strayed, undone) / (np.vdot(undone, undone) + 1e-300)
        return self._masses(places + best * back)

    def draws(self) -> Array:
        """A member from each chain, up to scale, practically independent of those before."""
        self._settle()
        self._advance(self._done + self.memory)
        return self._masses(self._free)
