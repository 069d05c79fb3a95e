"""What the methods of this package share.

The uniform measure on the worlds' distributions gives classes of m worlds a Dirichlet(m)
distribution: that of independent Gamma(m) variables x, scaled to sum to 1. A cone's volume is
the probability that x lies in it, or with equalities the density of their rows at 0.
"""

from fractions import Fraction
from typing import NamedTuple

from setbayes.compile.factors import Array
from setbayes.errors import LimitError

_PLENTY, _MOST = 200, 700  # bits


class Solid(NamedTuple):
    """The centre of mass, in fractions if it is exact, and the volume factor · exp(log)."""

    centre: Array
    factor: Fraction = Fraction(1)
    log: float = 0.0


def shapes_of(sizes: Array) -> Array:
    """The sizes in floating point. If all are vast, only their ratios matter."""
    spare = max(0, min(sizes).bit_length() - _PLENTY)
    if max(sizes).bit_length() - spare > _MOST:
        raise LimitError(
            f"one class has over 2^{_MOST - _PLENTY} times the worlds of another, which is past "
            "the range of floating point; use centroid-invariant, or shorter formulas"
        )
    return (sizes >> spare).astype(float)
