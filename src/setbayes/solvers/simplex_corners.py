"""The corners of a set of distributions over a few values, from its faces."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction

from setbayes.solvers.corners import Ray, cone_generators


def corners_within(faces: Iterable[Sequence[Fraction | int]], size: int) -> list[Ray]:
    """The corners, up to scale, of the distributions p with face · p ≥ 0 for every face."""
    rows = [[int(i == j) for j in range(size)] for i in range(size)]
    for face in faces:
        scale = math.lcm(*(entry.denominator for entry in face))
        rows.append([entry.numerator * (scale // entry.denominator) for entry in face])
    return sorted(cone_generators(rows, size)[0])
