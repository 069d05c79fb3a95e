"""Many acts at once, on polytopes whose worlds can be listed.

The seam compiles an expression for every comparison, and many acts need thousands. Here the
utilities are one matrix. The answers are the same, and as exact.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from setbayes.compile.factors import Array
from setbayes.engines.distributions import Approach, Distribution, Listed, Number
from setbayes.engines.outcomes import Optimum
from setbayes.model.expressions import Expr
from setbayes.questions.deciding.prospects import Contest, Prospects
from setbayes.sets.alternatives import Alternatives
from setbayes.sets.base import CredalSet
from setbayes.sets.given import Given
from setbayes.sets.image import HAIR, Peak, Weights, before_evidence
from setbayes.sets.listing import LISTED_WORLDS, MANY, Listing
from setbayes.sets.polytope import Polytope
from setbayes.sets.union import Union
from setbayes.solvers.exact_lp import ExactProgram, Vertex, floats
from setbayes.solvers.rational import Vector
from setbayes.solvers.screening import ceilings

_MOST_PARTS = 32
_MOST_ROWS = 200  # of one polytope
_BATCH_CELLS = 2**22  # of the objectives that are screened together


def prospects_of(credal: CredalSet, utilities: Sequence[Expr]) -> Prospects:
    """The quickest way to compare these acts on this set, which must have members."""
    before, evidence = before_evidence(credal)
    if len(utilities) >= MANY and (polytopes := _small_polytopes(before)):
        return ListedProspects(credal, utilities, polytopes, evidence)
    return Prospects(credal, utilities)


def _small_polytopes(credal: CredalSet) -> list[Polytope]:
    """The set's parts, if they are a few small polytopes."""
    if credal.knowledge.worlds > LISTED_WORLDS:
        return []
    if not isinstance(credal, Polytope | Union | Alternatives):
        return []
    found = []
    for part in itertools.islice(credal.parts(), _MOST_PARTS + 1):
        if not isinstance(part, Polytope) or len(part.system.rows) > _MOST_ROWS:
            return []
        found.append(part)
    return found if len(found) <= _MOST_PARTS else []


class ListedProspects(Prospects):
    """A few polytopes on a few thousand worlds, perhaps after evidence."""

    def __init__(
        self,
        credal: CredalSet,
        utilities: Sequence[Expr],
        polytopes: Sequence[Polytope],
        evidence: Expr,
    ) -> None:
        super().__init__(credal, utilities)
        self.listing = self._listing = listing = Listing(credal.variables, utilities)
        allowed = listing.row(listing.space.gamble(evidence), listing.space).astype(bool)
        # Utilities count from the least of all, so that none is negative, and only on the evidence.
        self._least = listing.table.min()
        table = (listing.table - self._least) * allowed
        centres = ((polytope, Given(polytope, evidence).verdict().member) for polytope in polytopes)
        self._cones = [_Cone(p, centre, listing, allowed, table) for p, centre in centres if centre]

    def _meet(self, cone: _Cone, vertex: Vertex) -> int:
        """The vertex's member; or one a hair away, if the vertex breaks a strict inequality."""
        listing, (masses, total) = self._listing, vertex.point
        used = (masses[: listing.size] * cone.allowed).nonzero()[0]
        worlds = {variable: at[used] for variable, at in listing.worlds.items()}
        member = Listed(listing.space, worlds, masses[used], total)
        if not cone.holds(vertex):
            return self.meet(Approach(member, cone.centre, HAIR))
        point = Vector(listing.table[:, used] @ masses[used], total * listing.denominator)
        return self._place(point, member)

    def _highest(self, weights: Weights) -> Peak:
        common = math.lcm(*(weight.denominator for weight in weights.values()))
        shares = np.array([int(weight * common) for weight in weights.values()], object)
        cost = shares @ self._cones[0].table[list(weights)] + np.zeros(self._listing.size, object)
        bests = ((cone, cone.plain.maximise(cost)) for cone in self._cones)
        cone, best = max(bests, key=lambda pair: pair[1].value)
        limit = (best.value + self._least * sum(shares)) / (common * self._listing.denominator)
        point = self._meet(cone, best)
        return self._peak(Optimum(limit, self.value(point, weights), exact=True), point, weights)

    def favouring(self, act: int) -> Distribution | None:
        for cone in self._cones:
            best = cone.against_best(cone.table[act])
            if best.value == 0:
                return self._favoured(act, cone, best)
        return None

    def _favoured(self, act: int, cone: _Cone, best: Vertex) -> Distribution | None:
        point = self._meet(cone, best)
        return self.members[point] if cone.holds(best) else super().favouring(act)

    def contest(self, act: int) -> Contest:
        cone, *others = self._cones
        if others:
            return super().contest(act)
        best = cone.against_best(cone.table[act])
        if best.value < 0:
            return Contest(None, cone.stakes(best))
        member = self._favoured(act, cone, best)
        return Contest(member, {}) if member else super().contest(act)

    def safest_mix(self) -> Weights:
        cone, *others = self._cones
        return super().safest_mix() if others else cone.stakes(cone.against_best(0 * cone.table[0]))

    def ceilings(self, choice: Weights, level: Number) -> Array:
        first = self._cones[0]
        costs = first.rough - np.array(list(choice.values()), float) @ first.rough[list(choice)]
        unit = float(Fraction(first.scale, self._listing.denominator))
        return unit * np.max([cone.ceilings(costs, level / unit) for cone in self._cones], axis=0)


class _Cone:
    """A polytope's rows over the listed worlds, normalised on the evidence (Charnes and Cooper)."""

    def __init__(
        self,
        polytope: Polytope,
        centre: Distribution,
        listing: Listing,
        allowed: Array,
        table: Array,
    ) -> None:
        rows = [row for row in polytope.system.rows if not row.vacuous]
        self.rows = np.array(
            [listing.row(row.gamble, polytope.system.space) for row in rows], object
        ).reshape(len(rows), listing.size)
        self.equal = np.array([row.relation == "=" for row in rows], bool)
        self.centre, self._strict = centre, self.rows[[row.relation == ">" for row in rows]]
        self.scales = np.abs(self.rows).max(axis=1).clip(1)
        self.allowed, self.table, self.scale = allowed, table, table.max() or 1
        self.plain = self._program(self.rows[:0], self.allowed)

    def holds(self, vertex: Vertex) -> bool:
        """Whether the vertex is inside the strict inequalities, which the programs close."""
        return all(self._strict @ vertex.point.numerators[: len(self.allowed)])

    def _program(self, others: Array, normal: Array) -> ExactProgram:
        """The polytope, with `others` as its first rows. They may be wider by a column."""
        own = np.vstack([self.rows, normal.astype(int).astype(object)])
        dense = np.zeros((len(others) + len(own), others.shape[1]), object)
        dense[: len(others)], dense[len(others) :, : own.shape[1]] = others, own
        program = ExactProgram(
            [0] * (len(dense) - 1) + [1],
            [*[False] * len(others), *self.equal, True],
            [*[self.scale] * len(others), *self.scales, 1],
        )
        rows, columns = dense.nonzero()
        program.add(rows, columns, dense[rows, columns], dense.shape[1])
        return program

    @cached_property
    def _with_best(self) -> ExactProgram:
        """One more column stands above every act's expectation."""
        above = np.full((len(self.table), 1), self.scale, object)
        return self._program(np.hstack([-self.table, above]), self.allowed)

    def against_best(self, utility: Array) -> Vertex:
        """The greatest expectation of the utility less that of the best act."""
        return self._with_best.maximise(np.append(utility, np.array(-self.scale, object)))

    def stakes(self, vertex: Vertex) -> Weights:
        """The randomised act that proves the optimum of `against_best`."""
        stakes = vertex.multipliers.numerators[: len(self.table)]
        total = sum(stakes)
        return {act: Fraction(stake, total) for act, stake in enumerate(stakes) if stake} or {0: 1}

    @cached_property
    def rough(self) -> Array:
        return floats(self.table, self.scale)

    @cached_property
    def _outside(self) -> float:
        """The greatest odds against the evidence."""
        if self.allowed.all():
            return 0
        whole = self._program(self.rows[:0], np.ones_like(self.allowed))
        least = -whole.maximise(-self.allowed.astype(int).astype(object)).value
        return float(1 / least) if least > 1e-300 else math.inf

    @cached_property
    def _rough_rows(self) -> Array:
        return floats(self.rows, self.scales[:, None])

    def ceilings(self, costs: Array, level: float) -> Array:
        cells = costs.shape[1] + len(self.rows) ** 2
        batches = np.array_split(costs, math.ceil(len(costs) * cells / _BATCH_CELLS))
        rows, equal, outside = self._rough_rows, self.equal, self._outside
        return np.concatenate(
            [ceilings(b, rows, equal, self.allowed, level, outside) for b in batches]
        )
