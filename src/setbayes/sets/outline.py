"""Statements for a set that has none of its own, found by asking it questions."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from setbayes.compile.faces import ranges_of
from setbayes.engines.distributions import Distribution, World
from setbayes.errors import InputError, LimitError
from setbayes.model import expressions as ex
from setbayes.model.knowledge import AllOf, AnyOf, Claim, InHull, Knowledge, Range, Statement
from setbayes.model.linearity import is_linear
from setbayes.model.wording import cite
from setbayes.sets.base import CredalSet
from setbayes.sets.polytope import Polytope

MOST_WORLDS = 16


def leaves(claim: Claim) -> Iterator[Claim]:
    """The claim's parts under all its `and` and `or`."""
    if isinstance(claim, AllOf | AnyOf):
        for part in claim.claims:
            yield from leaves(part)
    else:
        yield claim


def bending(knowledge: Knowledge) -> list[Statement]:
    """The statements that keep the set from being a union of polytopes."""
    return [s for s in knowledge.statements if not all(map(is_linear, leaves(s.claim)))]


def require_flat(knowledge: Knowledge) -> None:
    if curved := bending(knowledge):
        raise InputError(
            "the centroid, the partition and the corners need a polytope or a union of them, and "
            f"this set is curved by {cite(curved, 3)}; ask for bounds or maxent instead"
        )


def is_exact(member: Distribution) -> bool:
    anything = member.variables[0].at(0) if member.variables else ex.TRUE
    return isinstance(member.expectation(anything), Fraction)


def fractions_of(member: Distribution) -> dict[World, Fraction]:
    """The member's support, rescaled so that even floats sum to exactly 1."""
    support = {world: Fraction(mass) for world, mass in member.support(member.variables).items()}
    total = sum(support.values())
    return {world: mass / total for world, mass in support.items()}


def pinned(knowledge: Knowledge, member: Distribution) -> Polytope:
    """The polytope that is just this member."""
    statements = []
    for world, mass in fractions_of(member).items():
        event = ex.world_formula(dict(zip(member.variables, world, strict=True)))
        statements.append(Statement(Range(ex.term(event), mass, mass)))
    return Polytope(knowledge.stating(statements))


def outline(convex: CredalSet, origin: Knowledge) -> Polytope:
    """A convex set that was made from the `origin`, as the hull of its corners.

    Each face of the corners found so far is tested, and a member beyond it is one more corner.
    """
    require_flat(origin)
    knowledge = convex.knowledge
    ranges = [c for s in origin.statements for c in leaves(s.claim) if isinstance(c, Range)]
    if any(claim.low_strict or claim.high_strict for claim in ranges):
        raise InputError(f"the faces of {convex.kind} cannot be found under < or >; write <= or >=")
    if knowledge.worlds > MOST_WORLDS:
        raise LimitError(
            f"the faces of {convex.kind} are found for at most {MOST_WORLDS} worlds, and it has "
            f"{knowledge.worlds}; work on the set that it was made from"
        )
    corners = [_farthest(convex, ex.term(ex.TRUE))[1]]
    sound: set[Range] = set()
    while True:
        hull = InHull(knowledge.variables, ex.TRUE, tuple(corners))
        for face in [face for face in ranges_of(hull) if face not in sound]:
            if beyond := _beyond(convex, face):
                corners += beyond
            else:
                sound.add(face)
        if len(corners) == len(hull.corners):
            return Polytope(knowledge.stating([Statement(hull)]))


def _beyond(convex: CredalSet, face: Range) -> Sequence[tuple[Fraction, ...]]:
    sides = [(sign, end) for sign, end in [(-1, face.low), (1, face.high)] if end is not None]
    found = [(_farthest(convex, ex.weighted_sum([(s, face.subject)])), s * end) for s, end in sides]
    return [corner for (value, corner), end in found if value > end]


def _farthest(convex: CredalSet, question: ex.Expr) -> tuple[Fraction, tuple[Fraction, ...]]:
    best = convex.maximise(question)
    if not (best and best.exact and best.member):
        raise InputError(
            f"the faces of {convex.kind} are not known exactly; work on the set it was made from"
        )
    masses = fractions_of(best.member)
    worlds = np.ndindex(*(len(variable.values) for variable in convex.variables))
    return Fraction(best.limit), tuple(masses.get(world, ex.ZERO) for world in worlds)
