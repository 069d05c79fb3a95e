"""Volume and centre by a Fourier integral with a dimension for each row, however many classes.

With the Gamma variables tilted to have their means at the frame's centre, the density of the
rows at 0 is the integral of their characteristic function, which is then close to a bell curve.
It is summed over a lattice, once for each of several random shifts.
"""

import math

import numpy as np
from flint import fmpz

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.volume.cone import Cone, whole_matrix
from setbayes.engines.volume.frame import Frame, with_slacks

SHIFTS = 64
_SMOOTH = 0.2  # the most leverage per world at which the integral beats the walk
_WIDTH = 0.6  # of the logistic curve that is nearest to the standard normal one
_BATCH = 2**18  # numbers at a time


def is_smooth(frame: Frame) -> bool:
    """Whether every row rests on so many worlds that the integrand has no heavy tails."""
    return (frame.leverage / frame.shapes).max() < _SMOOTH


class Integral:
    def __init__(self, frame: Frame, rng: np.random.Generator) -> None:
        self.frame = frame
        rows = len(frame.basic)
        primes = [n for n in range(2, 20 * rows + 2) if fmpz(n).is_prime()]
        self._stride = np.sqrt(primes[:rows]) % 1
        self._shifts = rng.random((SHIFTS, rows))
        self._tails = -np.clip(1.5 * (frame.leverage / frame.shapes)[frame.basic], 1e-3, 1)
        self._sums = np.zeros((SHIFTS, frame.classes))
        self._done, self._goal = 0, SHIFTS * max(2, min(256, 2**17 // len(frame.shapes)))

    def replicates(self) -> Array:
        """For each shift, the integral of each class's variable over the tilted density."""
        while self._done < self._goal:
            clock.check()
            count = min(self._goal - self._done, _BATCH // len(self.frame.shapes) + 1)
            turn, shift = np.divmod(self._done + np.arange(count), SHIFTS)
            terms = self._terms((self._shifts[shift] + turn[:, None] * self._stride) % 1)
            for index in set(shift.tolist()):
                self._sums[index] += terms[shift == index].sum(axis=0)
            self._done += count
        self._goal *= 2
        return self._sums * self.frame.centre[: self.frame.classes] * SHIFTS / self._done

    def _terms(self, uniform: Array) -> Array:
        """The points follow Tukey's lambda distribution, with tails as heavy as a row needs."""
        frame, power = self.frame, self._tails
        low = uniform.clip(1e-15, 1 - 1e-15)
        points = _WIDTH * (low**power - (1 - low) ** power) / power
        stretch = _WIDTH / (2 * math.pi) * (low ** (power - 1) + (1 - low) ** (power - 1))
        a = points @ frame.normals / np.sqrt(frame.shapes)
        square = a * a
        size = np.exp(np.log(stretch).sum(axis=1) - np.log1p(square) @ frame.shapes / 2)
        lag = np.where(square < 1e-8, -a * square / 3, np.arctan(a) - a)
        weight = (size * np.exp(1j * (lag @ frame.shapes)))[:, None]
        return ((weight.real - weight.imag * a) / (1 + square))[:, : frame.classes]

    def log_scale(self, cone: Cone) -> float:
        """What turns the tilted density into the volume of the cone that the frame was made for."""
        frame, matrix = self.frame, with_slacks(cone)
        units = [-unit for unit in matrix[:, frame.classes :].sum(axis=0)]
        determinant = abs(int(whole_matrix(matrix[:, frame.basic]).det()))
        return (
            frame.shapes @ np.log(frame.centre / frame.shapes)
            + math.log(math.prod(units))
            - math.log(determinant)
            - np.log(frame.spread[frame.basic]).sum()
            - np.linalg.slogdet(frame.gram)[1] / 2
        )
