"""The centre of mass of a union of cones: exactly where a method allows, else by replicates."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from setbayes import clock
from setbayes.compile.classes import firsts, totals
from setbayes.compile.factors import Array
from setbayes.engines.spread import quotients
from setbayes.engines.volume.blocks import needed
from setbayes.engines.volume.cone import Body, Cone, whole_matrix
from setbayes.engines.volume.faces import by_faces
from setbayes.engines.volume.fourier import Integral, is_smooth
from setbayes.engines.volume.frame import Frame, frame_of
from setbayes.engines.volume.solid import Solid, shapes_of
from setbayes.engines.volume.spline import by_spline
from setbayes.errors import LimitError

if TYPE_CHECKING:
    from setbayes.engines.volume.walk import Walk

FEW = 7  # dimensions: up to here a polytope is triangulated
MOST_CELLS = 2048


def cells_of(cones: Sequence[Cone], sizes: Array) -> list[Body]:
    """Bodies that overlap only on their rims, and make up the union's highest dimension."""
    closed = [(cone.closure(), cone.body.dimension(sizes)) for cone in cones if cone.body]
    if not closed[1:]:
        return [cone.body for cone in cones if cone.body]
    top = max(dimension for _, dimension in closed)
    done: list[Cone] = []
    cells: list[Body] = []
    for cone in (cone for cone, dimension in closed if dimension == top):
        clock.progress(f"cutting the overlaps out of part {len(done) + 1}")
        shared = [o for o in done if (body := (cone & o).body) and body.dimension(sizes) == top]
        for part in cone.without(shared):
            cells += [part.body] if part.body and part.body.dimension(sizes) == top else []
            if len(cells) > MOST_CELLS:
                raise LimitError(
                    f"the alternatives overlap in over {MOST_CELLS} pieces, which is the limit; "
                    "keep fewer of them"
                )
        done.append(cone)
    return cells


def _groups(cone: Cone) -> Iterator[tuple[Array, Array]]:
    """Rows and columns that no other row touches. Their Gamma variables are independent."""
    touched = cone.rows.astype(bool)
    left = touched.any(axis=1)
    while left.any():
        rows = np.arange(len(touched)) == left.argmax()
        while ((more := touched[:, touched[rows].any(axis=0)].any(axis=1)) != rows).any():
            rows = more
        yield rows, touched[rows].any(axis=0)
        left &= ~rows


def _exactly(cone: Cone, sizes: Array) -> Solid | None:
    if sum(sizes) - int(cone.equal.sum()) - 1 <= FEW:
        return by_faces(cone, sizes)
    return by_spline(cone, sizes)


def _centred(replicates: Array) -> Array:
    """Rows that sum to 1, whose mean and spread are those of the ratio of the columns' sums."""
    scales = replicates.sum(axis=1, keepdims=True)
    mean = replicates.sum(axis=0) / scales.sum()
    return mean + (replicates - scales * mean) / scales.mean()


def _walk(frame: Frame, rng: np.random.Generator) -> Walk:
    from setbayes.engines.volume.walk import Walk  # loads numba

    return Walk(frame, rng)


class _Cell:
    """One body, measured group by group. Groups without an exact method are sampled together."""

    def __init__(self, body: Body, sizes: Array, rng: np.random.Generator, alone: bool) -> None:
        self.body, self.worlds = body, sizes[body.live]
        self.labels, kept = needed(body.cone)
        cone = body.cone.only(kept).on(firsts(self.labels))
        self.sizes = totals(self.labels, self.worlds)
        self.factor, self.log = Fraction(1), 0.0
        freedom = body.dimension(sizes) + 1  # each group's share of it is its share of the mass
        self.known = self.sizes * Fraction(1, freedom)
        rough, self.sampled = np.zeros(len(cone.rows), bool), np.zeros(cone.width, bool)
        for rows, columns in _groups(cone):
            group = cone.only(rows).on(columns)
            if solid := _exactly(group, self.sizes[columns]):
                share = Fraction(sum(self.sizes[columns]) - int(group.equal.sum()), freedom)
                self.known[columns] = solid.centre * share
                self.factor, self.log = self.factor * solid.factor, self.log + solid.log
            else:
                rough, self.sampled = rough | rows, self.sampled | columns
        self.sampler: Integral | Walk | None = None
        if rough.any():
            self._sample(cone.only(rough).on(self.sampled), freedom, rng, alone)

    def _sample(self, cone: Cone, freedom: int, rng: np.random.Generator, alone: bool) -> None:
        sizes = self.sizes[self.sampled]
        own = sum(sizes) - int(cone.equal.sum())
        self.share = own / freedom
        frame = frame_of(cone, shapes_of(sizes))
        if alone and not is_smooth(frame):
            self.sampler = _walk(frame, rng)
        else:  # only the integral gives the volume too
            self.sampler = Integral(frame, rng)
            self.log += 0 if alone else self.sampler.log_scale(cone) - math.log(own)

    def slant(self) -> int:
        """The square of what turns a density on the equalities into a Euclidean volume."""
        cone = self.body.cone
        rows = np.vstack([cone.rows[cone.equal], np.ones(cone.width, object)])
        return int(whole_matrix(rows * self.worlds @ rows.T).det())

    def on_classes(self, masses: Array) -> Array:
        shares = quotients(self.worlds, self.sizes[self.labels], masses.dtype)
        found = np.zeros((*masses.shape[:-1], len(self.body.live)), masses.dtype)
        found[..., self.body.live] = masses[..., self.labels] * shares
        return found

    def replicates(self, alone: bool) -> Array:
        """Estimates of the centre, each times the rest of the volume unless the cell is alone."""
        if not self.sampler:
            return self.on_classes(self.known.astype(float))
        found = self.sampler.replicates()
        centres = np.tile(self.known.astype(float), (len(found), 1))
        centres[:, self.sampled] = _centred(found) * self.share
        if not alone:
            volumes = found.sum(axis=1, keepdims=True)
            centres = centres * volumes.mean() + centres.mean(axis=0) * (volumes - volumes.mean())
        return self.on_classes(centres)

    def volume(self) -> float:
        """What sampling adds to the volume, to a thousandth."""
        while True:
            volumes = np.atleast_2d(self.replicates(alone=False)).sum(axis=1)
            if volumes.std() <= 1e-3 * volumes.mean() * math.sqrt(len(volumes)):
                return volumes.mean()

    def draws(self, count: int, rng: np.random.Generator) -> Array:
        walk = _walk(frame_of(self.body.cone, shapes_of(self.worlds)), rng)
        masses = np.vstack([walk.draws() for _ in range(0, count, walk.chains)])[:count]
        found = np.zeros((count, len(self.body.live)))
        found[:, self.body.live] = masses / masses.sum(axis=1, keepdims=True)
        return found


class Centre:
    """The mass of each class: `exact` if no cell needs sampling, and else from `replicates`."""

    def __init__(self, cones: Sequence[Cone], sizes: Array, seed: int) -> None:
        bodies = cells_of(cones, sizes)
        self._rng = np.random.default_rng(seed)
        self._cells = [_Cell(body, sizes, self._rng, alone=not bodies[1:]) for body in bodies]
        self._weights = self._weighed(sum(sizes)) if bodies[1:] else [Fraction(1)]
        self._latest: list[Array] = []
        self.exact: Array | None = None
        if not any(cell.sampler for cell in self._cells):
            parts = zip(self._weights, self._cells, strict=True)
            masses = np.sum(
                [cell.on_classes(cell.known) * weight for weight, cell in parts], axis=0
            )
            rounded = any(isinstance(mass, float) for mass in masses)
            self.exact = (masses / masses.sum()).astype(float if rounded else object)

    def _weighed(self, worlds: int) -> list[Fraction | float]:
        """Each cell's volume over the largest: a fraction if that is known exactly."""
        squares = [cell.factor**2 * cell.slant() for cell in self._cells]
        logs = np.array([math.log(s.numerator) - math.log(s.denominator) for s in squares]) / 2
        logs += [cell.log for cell in self._cells]
        if not any(cell.log for cell in self._cells):
            ratios = [square / squares[logs.argmax()] for square in squares]
            roots = [Fraction(*map(math.isqrt, ratio.as_integer_ratio())) for ratio in ratios]
            if [root**2 for root in roots] == ratios:
                return [*roots]
        second, first = np.sort(logs)[-2:]
        if worlds > 2**44 and first - second < 50 + abs(first) * 1e-12:
            raise LimitError(
                "on so many worlds floating point cannot weigh the alternatives against each "
                "other; declare fewer variables, or use centroid-invariant"
            )
        return np.exp(logs - first).tolist()

    def replicates(self) -> Array:
        """Independent estimates, a row each, that are sharper with every call."""
        for cell in self._cells[len(self._latest) :]:  # the time limit may come in between
            self._latest.append(cell.replicates(alone=not self._cells[1:]))
        found, self._latest = self._latest, []
        return _centred(
            np.tensordot(np.array(self._weights, float), np.broadcast_arrays(*found), 1)
        )

    def draws(self, count: int) -> Array:
        """Uniform members, a row each."""
        volumes = np.array(self._weights, float)
        if self._cells[1:]:
            volumes *= [cell.volume() for cell in self._cells]
        counts = self._rng.multinomial(count, volumes / volumes.sum())
        found = [cell.draws(n, self._rng) for cell, n in zip(self._cells, counts, strict=True) if n]
        return self._rng.permutation(np.vstack(found))
