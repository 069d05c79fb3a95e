"""The range of a signed sum of cells' values over a box, right to first order in its width.

The masses flow down through the centre of every row. That gives the sum's value at the centre,
and for each row the slope of the sum towards each corner, up to the spread of the values below.
"""

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.network.stages import Box
from setbayes.solvers.jit import jit

_STEPS = 2**25  # between two looks at the clock


class Perturbation:
    """The box in flat arrays. Each stage must be learnt before sums above it are asked for."""

    def __init__(self, box: Box) -> None:
        self._shapes = np.array([(*s.corners.shape, s.gather.shape[2]) for s in box])
        sizes = [(0, 0, 0), *((s.gather.size, s.corners.size, s.centre.size) for s in box)]
        self._starts = np.cumsum(sizes, 0)
        self._gather = np.concatenate([stage.gather.mT.ravel() for stage in box])
        self._centres = np.concatenate([stage.centre.ravel() for stage in box])
        self._changes = np.zeros(self._starts[-1, 1])
        self._spreads = np.zeros((len(self._gather), 2))
        self._masses = np.zeros((2, max(stage.gather.size for stage in box)))

    def learn(self, index: int, changes: Array, middle: Array, radius: Array) -> None:
        """Moving a row from its centre to a corner adds change · (middle ± radius) to a cell."""
        cells, corners, _ = (slice(*ends) for ends in self._starts[index : index + 2].T)
        self._changes[corners] = changes.ravel()
        self._spreads[cells] = np.stack([middle.mT.ravel(), radius.mT.ravel()], 1)

    def ends(self, index: int, cells: Array, masses: Array) -> Array:
        """[lowest or highest, sum], for sums of masses times the values before this stage."""
        found = np.zeros((len(cells), 2))
        room = max(1, _STEPS // (1 + self._starts[index, :2].sum()))
        flat = self._gather, self._centres, self._changes, self._spreads, self._masses
        for start in range(0, len(cells), room):
            clock.check()
            part = slice(start, start + room)
            sums = np.ascontiguousarray(cells[part]), np.ascontiguousarray(masses[part])
            _flow(self._shapes[:index], self._starts, *flat, *sums, found[part])
        return found.T


@jit
def _flow(
    shapes: Array,
    starts: Array,
    gather: Array,
    centres: Array,
    changes: Array,
    spreads: Array,
    scratch: Array,
    cells: Array,
    masses: Array,
    found: Array,
) -> None:
    slopes = np.empty((scratch.shape[1], 2))
    for column in range(len(cells)):
        here, below = scratch[0], scratch[1]
        for entry in range(cells.shape[1]):
            here[cells[column, entry]] += masses[column, entry]
        low = high = 0.0
        for stage in range(len(shapes) - 1, -1, -1):
            old, new, count, size, rest = shapes[stage]
            for row in range(old * new):
                first, centre = starts[stage, 0] + row // new * rest * size, starts[stage, 2]
                touched = False
                for z in range(rest):
                    mass = here[row * rest + z]
                    if mass == 0:  # as most are, for a sum within one cell of the rest
                        continue
                    here[row * rest + z] = 0
                    for x in range(size):
                        below[gather[first + z * size + x]] += (
                            mass * centres[centre + row * size + x]
                        )
                    if count > 1:
                        for x in range(size):
                            if not touched:
                                slopes[x, 0] = slopes[x, 1] = 0
                            slopes[x, 0] += mass * spreads[first + z * size + x, 0]
                            slopes[x, 1] += abs(mass) * spreads[first + z * size + x, 1]
                        touched = True
                least, most = 0.0, 0.0
                for corner in range(count if touched else 0):
                    middle = radius = 0.0
                    for x in range(size):
                        change = changes[starts[stage, 1] + (row * count + corner) * size + x]
                        middle += change * slopes[x, 0]
                        radius += abs(change) * slopes[x, 1]
                    least, most = min(least, middle - radius), max(most, middle + radius)
                low, high = low + least, high + most
            here, below = below, here
        found[column, 0], found[column, 1] = here[0] + low, here[0] + high
        here[0] = 0
