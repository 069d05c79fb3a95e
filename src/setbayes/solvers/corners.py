"""Corners from faces and faces from corners, exactly, by the double description method."""

import math
from collections.abc import Sequence

from setbayes import clock
from setbayes.errors import LimitError

Ray = tuple[int, ...]


def _reduced(vector: Sequence[int]) -> Ray:
    divisor = math.gcd(*vector) or 1
    return tuple(entry // divisor for entry in vector)


def _dot(row: Sequence[int], ray: Ray) -> int:
    return sum(a * b for a, b in zip(row, ray, strict=True))


def _blend(weight: int, one: Ray, other_weight: int, other: Ray) -> Ray:
    return _reduced([weight * a + other_weight * b for a, b in zip(one, other, strict=True)])


def cone_generators(
    rows: Sequence[Sequence[int]], size: int, most: int = 20_000
) -> tuple[list[Ray], list[Ray]]:
    """The extreme rays and a basis of the lines of the cone {x : row · x ≥ 0 for every row}.

    With the rows of x ≥ 0 included, the rays are a set's corners up to scale. With corners as
    the rows, the rays are the faces of their hull and the lines its equalities.
    """
    lines = [tuple(int(i == j) for j in range(size)) for i in range(size)]
    rays: dict[Ray, int] = {}  # each with a bit for every row that it meets with equality
    for index, row in enumerate(rows):
        bit = 1 << index
        line = next((line for line in lines if _dot(row, line)), None)
        if line is None:
            rays = _cut(rays, row, bit, size - len(lines))
        else:  # the row halves a line, along which everything else slides onto its plane
            lines.remove(line)
            half = line if _dot(row, line) > 0 else tuple(-entry for entry in line)
            height = _dot(row, half)
            lines = [_blend(height, other, -_dot(row, other), half) for other in lines]
            rays = {_blend(height, r, -_dot(row, r), half): on | bit for r, on in rays.items()}
            rays[half] = bit - 1
        if len(rays) > most:
            raise LimitError(f"the set has over {most} corners or faces; describe a smaller one")
    return list(rays), lines


def _cut(rays: dict[Ray, int], row: Sequence[int], bit: int, dimension: int) -> dict[Ray, int]:
    """Keep the rays on the row's good side, and add one on each edge that crosses its plane."""
    heights = {ray: _dot(row, ray) for ray in rays}
    kept = {ray: on if heights[ray] else on | bit for ray, on in rays.items() if heights[ray] >= 0}
    above = [ray for ray in kept if heights[ray]]
    for low in rays.keys() - kept.keys():
        clock.check()
        near = [s for on in rays.values() if (s := on & rays[low]).bit_count() >= dimension - 2]
        for high in above:
            shared = rays[high] & rays[low]
            # Two rays span an edge if no third meets all the rows that both of them meet.
            if shared.bit_count() >= dimension - 2 and sum(s & shared == shared for s in near) == 2:
                kept[_blend(heights[high], low, -heights[low], high)] = shared | bit
    return kept
