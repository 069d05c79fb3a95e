"""The inner loop of the walk: many chains side by side, one free variable moving at a time.

A variable of shape m at t = u / √m has the log density -(m - 1) · gap(t) - t. Slice sampling
turns each of those terms into limits on u, within which the move is uniform.
"""

import math

import numpy as np

from setbayes.compile.factors import Array
from setbayes.solvers.jit import jit

_FADE = 0.4  # a wall more than 1 / 0.4 spreads away leaves the probe as it is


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
    order: Array,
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
    """Move the free variables in this order in every chain, and add to their three `sums`.

    Moving variable i by 1 adds slopes[e] to the room at walls[e], for e from starts[i], and takes
    pulls[i] from the log density. The sums are of u, of a probe h that is 0 on the walls, and
    of h' + h · (log density)', whose mean is 0 by Stein's identity.
    """
    chains = u.shape[1]
    room = np.empty((2 * len(basic_shapes), chains))
    _slice_basics(rng, basics, basic_shapes, room)
    down, up, move = np.empty(chains), np.empty(chains), np.empty(chains)
    for i in order:
        shape, root, pull = shapes[i], math.sqrt(shapes[i]), pulls[i]
        for c in range(chains):
            down[c] = up[c] = np.inf
        for entry in range(starts[i], starts[i + 1]):
            wall, scale = walls[entry], 1 / slopes[entry]
            if scale > 0:
                for c in range(chains):
                    down[c] = min(down[c], room[wall, c] * scale)
            else:
                for c in range(chains):
                    up[c] = min(up[c], room[wall, c] * -scale)
        for c in range(chains):
            t = u[i, c] * (1 / root)
            near, far = max(0.0, 1 - down[c] * _FADE), max(0.0, 1 - up[c] * _FADE)
            below, above = 1 - near * near, 1 - far * far
            turn = (near * above - far * below) * 2 * _FADE
            drift = (1 - (shape - 1) * t) * (1 / root) - (1 + t) * pull
            sums[0, i, c] += u[i, c]
            sums[1, i, c] += (1 + t) * below * above
            sums[2, i, c] += (1 + t) * turn + below * above * drift
        for c in range(chains):
            low, high = max(-root - u[i, c], -down[c]), up[c]
            linear = rng.standard_exponential() / abs(pull)
            low, high = (low, min(high, linear)) if pull > 0 else (max(low, -linear), high)
            level = np.inf
            if shape > 1:  # limits around the slice; a move that misses it is not made
                level = _gap(u[i, c] / root) + rng.standard_exponential() / (shape - 1)
                width = math.sqrt(2 * level)
                low = max(low, -width * root - u[i, c])
                high = min(high, (width + level) * root - u[i, c])
            step = low + high if mirrored else low + (high - low) * rng.random()
            missed = shape > 1 and not _gap((u[i, c] + step) / root) < level
            move[c] = 0.0 if missed else step
            u[i, c] += move[c]
        for entry in range(starts[i], starts[i + 1]):
            wall, slope = walls[entry], slopes[entry]
            for c in range(chains):
                room[wall, c] += slope * move[c]
