"""Volume and centre of a polytope of few dimensions, as pyramids over its faces.

A face is the union of the pyramids that one of its corners forms with the facets opposite. That
triangulates the polytope, but each face is measured once, however many simplices it lies in.
"""

from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import fmpz_mat

from setbayes import clock
from setbayes.compile.classes import totals
from setbayes.compile.factors import Array
from setbayes.engines.volume.cone import Cone, pivots, whole_matrix
from setbayes.engines.volume.solid import Solid

_IN_FRACTIONS = 48  # corners: with more, the common denominator gets thousands of digits


class _Face(NamedTuple):
    simplex: list[int]  # corners that span it
    volume: Any  # in units of the determinant of those corners
    corners: Array  # the mean over its simplices, by volume, of the sum of their corners


def by_faces(cone: Cone, sizes: Array) -> Solid:
    """For the cone of a body. Every world gets a column of its own."""
    labels = np.arange(cone.width).repeat(sizes.astype(int))
    worlds = cone.on(labels)
    corners = np.array(worlds.corners(), object)
    exact = len(corners) <= _IN_FRACTIONS
    with localcontext(Context(prec=30)):
        volume, centre = _Pyramids(worlds, corners, Fraction if exact else Decimal).whole()
        centre = totals(labels, centre)
    return Solid(centre if exact else centre.astype(float), Fraction(volume))


class _Pyramids:
    """A face is a set of corners, kept as the bits of a number."""

    def __init__(self, cone: Cone, corners: Array, number: Callable[[int], Any]) -> None:
        self.number, self.totals = number, corners.sum(axis=1)
        self.points = np.frompyfunc(number, 1, 1)(corners) / self.totals[:, None]
        touching = np.vstack([corners.T, cone.rows[~cone.equal] @ corners.T]) == 0
        self.walls = [sum(1 << int(corner) for corner in wall.nonzero()[0]) for wall in touching]
        equalities = cone.rows[cone.equal]
        bound = pivots(equalities)
        self.free = np.delete(corners, bound, axis=1).tolist()
        self.unit = abs(int(whole_matrix(equalities[:, bound]).det()))
        self.known: dict[int, _Face] = {}

    def whole(self) -> tuple[Any, Array]:
        face = self._measured((1 << len(self.free)) - 1, self.walls, [])
        volume = face.volume * self._determinant(face.simplex) / self.unit
        return volume, face.corners / len(face.simplex)

    def _determinant(self, corners: list[int]) -> int:
        return abs(int(fmpz_mat([self.free[corner] for corner in corners]).det()))

    def _measured(self, face: int, walls: list[int], above: list[int]) -> _Face:
        """The corners `above` complete the face's own to a basis."""
        if face in self.known:
            return self.known[face]
        clock.check()
        apex = face.bit_length() - 1
        unit = self.number(1) / self.totals[apex]
        if face == 1 << apex:
            return self.known.setdefault(face, _Face([apex], unit, self.points[apex]))
        facets: list[int] = []
        for cut in sorted({face & wall for wall in walls} - {face}, key=int.bit_count)[::-1]:
            if all(cut & facet != cut for facet in facets):
                facets.append(cut)
        above = [apex, *above]
        bases = [self._measured(facet, facets, above) for facet in facets if not facet >> apex]
        heights = [self._determinant(b.simplex + above) for b in bases] if bases[1:] else [1]
        volumes = [base.volume * height for base, height in zip(bases, heights, strict=True)]
        total = sum(volumes)
        corners = sum(base.corners * (v / total) for base, v in zip(bases, volumes, strict=True))
        simplex, volume = [*bases[0].simplex, apex], unit * total / heights[0]
        return self.known.setdefault(face, _Face(simplex, volume, corners + self.points[apex]))
