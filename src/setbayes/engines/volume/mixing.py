"""The mixture of given points that maximises a weighted sum of logarithms."""

import math
from fractions import Fraction

import numpy as np

from setbayes.compile.factors import Array
from setbayes.engines.volume.cone import Cone
from setbayes.engines.volume.frame import frame_of

_HEAVY = 1e30  # the least weight of a coordinate, against 1 for keeping a share positive
_NOTHING = 1e-14  # a point that adds less than this to every coordinate is left out


def best_mixture(points: Array, weights: Array) -> Array:
    """The y = points @ shares with the greatest Σ weight · log y, in fractions.

    It is the analytic centre of the shares and of y, if y weighs vastly more. The result is
    exactly a mixture, and exactly the best one if its shares are simple fractions.
    """
    rows = [row * math.lcm(*(entry.denominator for entry in row)) for row in points]
    count = points.shape[1]
    cone = Cone.of([list(map(int, row)) for row in rows], [">="] * len(rows), count)
    heavy = (weights / weights.min()).astype(float) * _HEAVY
    shares = frame_of(cone, np.ones(count), heavy).centre[:count]
    parts = points.astype(float) * shares
    shares[(parts <= _NOTHING * parts.sum(axis=1, keepdims=True)).all(axis=0)] = 0
    simple = np.array([_simplest(share) for share in shares / shares.max()])
    return points @ simple / simple.sum()


def _simplest(number: float) -> Fraction:
    simple = Fraction(number).limit_denominator(10**6)
    return simple if abs(simple - number) <= 1e-13 * number else Fraction(number)
