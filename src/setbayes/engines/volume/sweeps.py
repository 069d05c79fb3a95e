"""The inner loop of the walk: many chains side by side, one free variable moving at a time.

A variable of shape m at t = u / √m has the log density -(m - 1) · gap(t) - t. Slice sampling
turns each of those terms into limits on u, within which the move is uniform.
"""

import math

import numpy as np

from setbayes.compile.factors import Array
from setbayes.solvers.jit import jit

_REACH = 2.5  # units of spread: a wall further off than this leaves the probe as it is


@jit
def _gap(t: float) -> float:
    """t - log(1 + t), without cancellation."""
    if abs(t) < 1e-3:
        return t * t * (1 / 2 - t * (1 / 3 - t * (1 / 4 - t / 5)))
    return t - math.log1p(t)


@jit
def _end(t: float, level: float) -> float:
    """Where the gap comes down to the level, from a t beyond that point."""
    while t > 1e-12 - 1:
        step = (_gap(t) - level) * (1 + t) / t
        t -= step
        if not abs(step) > 1e-6 * min(abs(t), 1 + t):
            break
    return t


@jit
def _slice_basics(rng: np.random.Generator, u: Array, shapes: Array, room: Array) -> None:
    """How far each basic variable may fall, and in the second half of `room` how far rise."""
    for index, shape in enumerate(shapes):
        root = math.sqrt(shape)
        for chain in range(u.shape[1]):
            low, high = -1.0, np.inf
            if shape > 1:
                level = _gap(u[index, chain] / root) + rng.standard_exponential() / (shape - 1)
                low = _end(max(-math.sqrt(2 * level), math.expm1(-1 - level)), level)
                high = _end(math.sqrt(2 * level) + level, level)
            room[index, chain] = max(0.0, u[index, chain] - low * root)
            room[len(shapes) + index, chain] = max(0.0, high * root - u[index, chain])


@jit
def sweep(
    rng: np.random.Generator,
    u: Array,
    shapes: Array,
    pulls: Array,
    basics: Array,
    basic_shapes: Array,
    starts: Array,
    walls: Array,
    slopes: Array,
    sums: Array,
    mirrored: bool,
) -> None:
    """Move each free variable once in every chain, and add to its three `sums`.

    Moving variable i by 1 adds slopes[e] to the room at walls[e], for e from starts[i], and takes
    pulls[i] from the log density. The sums are of u, of a probe h that is 0 on the walls, and
    of h' + h · (log density)', whose mean is 0 by Stein's identity.
    """
    chains = u.shape[1]
    room = np.empty((2 * len(basic_shapes), chains))
    _slice_basics(rng, basics, basic_shapes, room)
    down, up, move = np.empty(chains), np.empty(chains), np.empty(chains)
    for i, shape in enumerate(shapes):
        root, pull, here = math.sqrt(shape), pulls[i], u[i]
        down[:], up[:] = np.inf, np.inf
        for entry in range(starts[i], starts[i + 1]):
            free, scale = room[walls[entry]], 1 / abs(slopes[entry])
            side = down if slopes[entry] > 0 else up
            for chain in range(chains):
                reach = free[chain] * scale
                side[chain] = reach if reach < side[chain] else side[chain]
        places, probes, steins = sums[0, i], sums[1, i], sums[2, i]
        for chain in range(chains):
            t = here[chain] / root
            near, far = max(0.0, 1 - down[chain] / _REACH), max(0.0, 1 - up[chain] / _REACH)
            below, above = 1 - near * near, 1 - far * far
            turn = (near * above - far * below) * 2 / _REACH
            drift = (1 - (shape - 1) * t) / root - (1 + t) * pull
            places[chain] += here[chain]
            probes[chain] += (1 + t) * below * above
            steins[chain] += (1 + t) * turn + below * above * drift
        linear, against = (up if pull > 0 else down), 1 / abs(pull)
        for chain in range(chains):
            move[chain] = rng.standard_exponential() * against
        for chain in range(chains):
            linear[chain] = min(linear[chain], move[chain])
        for chain in range(chains):
            low, high = max(-root - here[chain], -down[chain]), up[chain]
            level = np.inf
            if shape > 1:  # limits around the slice; a move that misses it is not made
                level = _gap(here[chain] / root) + rng.standard_exponential() / (shape - 1)
                width = math.sqrt(2 * level)
                low = max(low, -width * root - here[chain])
                high = min(high, (width + level) * root - here[chain])
            step = low + high if mirrored else low + (high - low) * rng.random()
            missed = shape > 1 and not _gap((here[chain] + step) / root) < level
            move[chain] = 0.0 if missed else step
            here[chain] += move[chain]
        for entry in range(starts[i], starts[i + 1]):
            free, slope = room[walls[entry]], slopes[entry]
            for chain in range(chains):
                free[chain] += slope * move[chain]
