"""Linear claims as ranges. Corners and masses become the faces of the sets they describe.

Faces speak of the user's variables alone, so entropy, volume and the partition need no special
case for them.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from setbayes import clock, limits
from setbayes.compile.space import Space
from setbayes.errors import LimitError
from setbayes.model import expressions as ex
from setbayes.model.knowledge import AllOf, BeliefFunction, Claim, InHull, Range
from setbayes.solvers.corners import cone_generators


def ranges_of(claim: Claim) -> Iterator[Range]:
    match claim:
        case Range():
            yield claim
        case AllOf(claims):
            yield from itertools.chain.from_iterable(map(ranges_of, claims))
        case InHull():
            yield from _hull_faces(claim)
        case BeliefFunction():
            yield from _belief_faces(claim)
        case _:
            raise TypeError(f"{claim} is not linear")


def _hull_faces(claim: InHull) -> Iterator[Range]:
    variables, corners = claim.variables, dict.fromkeys(claim.corners)
    worlds = itertools.product(*(range(len(variable.values)) for variable in variables))
    varying = []
    for index, world in enumerate(worlds):
        masses = {corner[index] for corner in corners}
        if len(masses) > 1:
            varying.append(index)
        else:
            event, mass = ex.world_formula(dict(zip(variables, world, strict=True))), masses.pop()
            yield Range(ex.term(event, claim.given), mass, mass)
    # The rest has the same total in every corner, so its faces are those of a cone.
    common = math.lcm(*(corner[index].denominator for corner in corners for index in varying))
    points = [[int(corner[index] * common) for index in varying] for corner in corners]
    faces, equalities = cone_generators(points, len(varying), limits.FACES)
    for normal in [*faces, *equalities]:
        weights = dict(zip(varying, normal, strict=True))
        table = ex.Table(variables, tuple(weights.get(i, 0) for i in range(len(claim.corners[0]))))
        yield Range(ex.term(table, claim.given), ex.ZERO, ex.ZERO if normal in equalities else None)


def _belief_faces(claim: BeliefFunction) -> Iterator[Range]:
    """An event has at least the masses inside it; unions of overlapping focal events suffice."""
    masses = [(event, mass) for event, mass in claim.masses if mass]
    everything, *extents = _extents([ex.TRUE, *(event for event, _ in masses)])
    found: dict[int, tuple[ex.Expr, ...]] = {
        extent: (event,) for extent, (event, _) in zip(extents, masses, strict=True)
    }
    focal, unions = dict(found), list(found)
    for union in unions:
        clock.check()
        if union == everything:
            continue
        inside = [
            mass for part, (_, mass) in zip(extents, masses, strict=True) if not part & ~union
        ]
        yield Range(ex.term(ex.disjunction(found[union])), sum(inside, Fraction(0)))
        for extent, events in focal.items():
            if extent & union and extent | union not in found:
                found[extent | union] = found[union] + events
                unions.append(extent | union)
        if len(unions) > limits.FACES:
            raise LimitError(
                f"the masses' events overlap in over {limits.FACES} ways; merge some of them"
            )


def _extents(events: list[ex.Expr]) -> list[int]:
    """Each event as a number with a bit for each world in it."""
    space = Space(ex.variables_of(ex.Or(tuple(events))))
    shape = list(space.sizes)
    if math.prod(shape) > limits.TABLE_CELLS // 4:
        raise LimitError(
            f"the masses' variables have over {limits.TABLE_CELLS // 4} worlds; "
            "state the masses on fewer variables"
        )
    grid = dict(enumerate(np.indices(shape, sparse=True)))
    factors = [space.factor(event) for event in events]
    truths = (np.broadcast_to(f.at(space.completed(grid, f.scope)), shape) for f in factors)
    return [int.from_bytes(np.packbits(truth).tobytes()) for truth in truths]


def closed_ranges_of(claim: Claim) -> Iterator[Range]:
    """With the edges that strict inequalities leave out."""
    return (replace(part, low_strict=False, high_strict=False) for part in ranges_of(claim))
