"""The corners of a set of distributions over a few values, from its faces."""

import itertools
import math
from collections.abc import Iterable, Sequence
from fractions import Fraction

from setbayes import clock
from setbayes.errors import LimitError
from setbayes.solvers.corners import Ray, cone_generators


def corners_within(
    faces: Iterable[Sequence[Fraction | int]], size: int, most: int = 20_000
) -> list[Ray]:
    """The corners, up to scale, of the distributions p with face · p ≥ 0 for every face."""
    rows = [[int(i == j) for j in range(size)] for i in range(size)]
    for face in faces:
        scale = math.lcm(*(entry.denominator for entry in face))
        rows.append([entry.numerator * (scale // entry.denominator) for entry in face])
    return sorted(cone_generators(rows, size, most)[0])


def corners_between(lower: Sequence[Fraction], upper: Sequence[Fraction], most: int) -> list[Ray]:
    """The same for bounds on each value, many times faster.

    A corner has every value but one at a bound, so it is a choice of the values to fill up.
    """
    scale = math.lcm(*(end.denominator for end in (*lower, *upper)))
    floor, top = ([e.numerator * (scale // e.denominator) for e in ends] for ends in (lower, upper))
    room, spare = [high - low for low, high in zip(floor, top, strict=True)], scale - sum(floor)
    if spare < 0 or min(room) < 0 or sum(room) < spare:
        return []
    free = sorted((x for x, size in enumerate(room) if size), key=room.__getitem__, reverse=True)
    after = [*itertools.accumulate((room[x] for x in reversed(free)), initial=0)][::-1]
    corners: dict[Ray, None] = {}
    waiting: list[tuple[int, int, tuple[int, ...], int | None]] = [(0, spare, (), None)]
    while waiting:  # the next value to settle, the mass left, the full values, the partial one
        clock.check()
        index, left, full, partial = waiting.pop()
        taken = 0 if partial is None else room[partial]
        if left < 0 or left > after[index] + taken:
            continue
        if left and index < len(free):
            waiting.append((index + 1, left, full, partial))
            waiting.append((index + 1, left - room[free[index]], (*full, free[index]), partial))
            if partial is None:
                waiting.append((index + 1, left, full, free[index]))
            continue
        corner = list(floor)
        for x in full:
            corner[x] = top[x]
        corner[partial or 0] += left
        corners[tuple(corner)] = None
        if len(corners) > most:
            raise LimitError(f"the intervals have over {most} corners; group the values coarser")
    return list(corners)
