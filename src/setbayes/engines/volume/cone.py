"""Linear knowledge as a cone in whole numbers, with a coordinate for each class of worlds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import fmpz_mat

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.solvers.corners import Ray, cone_generators
from setbayes.solvers.exact_lp import ExactProgram
from setbayes.solvers.interior import relative_interior

_SAMPLE = 1024  # columns: of a cone with many more, so many are tried before all of them


def whole_matrix(matrix: Array) -> Any:
    return fmpz_mat(*matrix.shape, matrix.ravel().tolist())


def pivots(matrix: Array) -> Array:
    """The earliest columns that span all. They are sought a stretch at a time."""
    height, width = matrix.shape
    found = np.zeros(0, np.intp)
    start, stretch = 0, 2 * height
    while start < width and len(found) < height:
        clock.check()
        tried = np.concatenate([found, np.arange(start, min(width, start + stretch))])
        reduced, _, rank = whole_matrix(matrix[:, tried]).rref()
        columns = iter(range(len(tried)))
        found = tried[[next(c for c in columns if reduced[row, c]) for row in range(rank)]]
        start, stretch = start + stretch, min(2 * stretch, _SAMPLE)
    return found


def independent(rows: Array) -> Array:
    """Some of the rows, which span them all. Mixed up, a few columns are likely to show which."""
    mixed = rows[:, np.random.default_rng(0).permutation(rows.shape[1])]
    return rows[pivots(mixed[:, pivots(mixed)].T)]


@dataclass(frozen=True, eq=False)
class Cone:
    """The x ≥ 0 with row · x = 0 on the `equal` rows, > 0 on the `strict` ones, and else ≥ 0.

    Its members, scaled to sum to 1, are the probabilities that the classes can have.
    """

    rows: Array
    equal: Array
    strict: Array

    @staticmethod
    def of(
        rows: Sequence[Array | Sequence[int]] | Array, relations: Sequence[str], width: int
    ) -> Cone:
        kinds = np.array(relations, str)
        return Cone(np.array(rows, object).reshape(len(kinds), width), kinds == "=", kinds == ">")

    @property
    def width(self) -> int:
        return self.rows.shape[1]

    def on(self, columns: Array) -> Cone:
        return Cone(self.rows[:, columns], self.equal, self.strict)

    def only(self, rows: Array) -> Cone:
        return Cone(self.rows[rows], self.equal[rows], self.strict[rows])

    def __and__(self, other: Cone) -> Cone:
        pairs = (self.rows, other.rows), (self.equal, other.equal), (self.strict, other.strict)
        return Cone(*map(np.concatenate, pairs))

    def closure(self) -> Cone:
        return Cone(self.rows, self.equal, np.zeros_like(self.strict))

    def program(self) -> ExactProgram:
        """Over the members that sum to at most 1, so always feasible and bounded."""
        matrix = np.vstack([self.rows, np.full(self.width, -1, object)])
        scales = [max(row.max(), -row.min()) or 1 for row in matrix]
        program = ExactProgram([0] * len(self.rows) + [-1], [*self.equal, False], scales)
        rows, columns = matrix.nonzero()
        program.add(rows, columns, matrix[rows, columns], self.width)
        return program

    def sample(self) -> Cone | None:
        """The face on some of very many columns. What is possible there is possible here."""
        if self.width <= 2 * _SAMPLE:
            return None
        return self.on(np.random.default_rng(0).choice(self.width, _SAMPLE, replace=False))

    @cached_property
    def body(self) -> Body | None:
        """The same set with its zeros and hidden equalities found; None if it is empty."""
        live = self._plainly_live()
        if not live.any():
            return None
        inner = self.on(live)
        tight = self.equal | ~inner.rows.astype(bool).any(axis=1)
        if not inner._is_plain(tight):
            found = relative_interior(inner.program(), inner.width)
            live[live], tight = found.live, found.tight[:-1]
        if not live.any() or (tight & self.strict).any():
            return None
        equalities = independent(self.rows[tight][:, live])
        flat = Cone.of(equalities, ["="] * len(equalities), live.sum())
        return Body(live, flat & self.only(~tight).on(live))

    def _plainly_live(self) -> Array:
        """All but the columns that one row rules out by itself, as `P(a | b) = 1` does."""
        above, below = self.rows > 0, self.rows < 0
        live = np.ones(self.width, bool)
        while True:
            one_sided = ~above[:, live].any(axis=1) | self.equal & ~below[:, live].any(axis=1)
            left = live & ~(above | below)[one_sided].any(axis=0)
            if (left == live).all():
                return live
            live = left

    def _is_plain(self, tight: Array) -> bool:
        """Whether a sample of the columns shows that none is zero and no other row is tight."""
        face = self.sample()
        body = face and face.closure().body
        if not body or (~body.cone.equal).sum() < (~tight).sum():
            return False
        return body.rank == len(independent(self.rows[tight]))

    def outside(self, other: Cone) -> Iterator[Cone]:
        """Disjoint cones, none of them empty, that hold the members which the other lacks."""
        if not (self & other).body:
            yield self
            return
        inside = self
        for index, row in enumerate(other.rows):
            relation = ">=" if other.strict[index] else ">"
            for beyond in [-row, row] if other.equal[index] else [-row]:
                if (part := inside & Cone.of([beyond], [relation], self.width)).body:
                    yield part
            inside &= other.only(np.array([index]))

    def without(self, others: Sequence[Cone]) -> Iterator[Cone]:
        """Disjoint cones, none of them empty, that hold the members which all others lack."""
        waiting = [(iter([self] if self.body else []), 0)]
        while waiting:
            parts, done = waiting[-1]
            if (part := next(parts, None)) is None:
                waiting.pop()
            elif done == len(others):
                yield part
            else:
                waiting.append((part.outside(others[done]), done + 1))

    def within(self, others: Sequence[Cone]) -> bool:
        return next(self.without(others), None) is None

    def corners(self) -> list[Ray]:
        """Of the closure, up to scale."""
        flat = self.rows[self.equal]
        rows = np.vstack([flat, -flat, np.eye(self.width, dtype=object), self.rows[~self.equal]])
        return cone_generators(rows.tolist(), self.width)[0]


class Body(NamedTuple):
    """A cone on its `live` columns alone, where its equalities are independent and some member
    is positive in every column and every inequality."""

    live: Array
    cone: Cone

    @property
    def rank(self) -> int:
        return int(self.cone.equal.sum())

    def dimension(self, sizes: Array) -> int:
        """Among the distributions on worlds, given the number of worlds in each class."""
        return sum(sizes[self.live]) - self.rank - 1
