"""The centre of mass, and uniform samples."""

from collections.abc import Sequence
from fractions import Fraction

from setbayes.compile.factors import Array
from setbayes.engines.distributions import Mixture
from setbayes.engines.membership import TOLERANCE
from setbayes.engines.spread import Spread
from setbayes.engines.volume.centre import Centre
from setbayes.engines.volume.cone import Cone
from setbayes.selection.shape import shape_of
from setbayes.sets.base import CredalSet
from setbayes.sets.derived import Approximate
from setbayes.sets.estimate import Estimate, Stages, standard_errors
from setbayes.sets.outline import fractions_of, is_exact
from setbayes.sets.points import Empty, Points
from setbayes.solvers.exact_lp import floats

_KIND = "the centre of mass"
_OUTSIDE = "the centre of mass lies outside the set, between its alternatives"
_SURE = 4  # standard errors


def centroid(credal: CredalSet, error: float, seed: int) -> CredalSet:
    if isinstance(credal, Points):
        return _middle_point(credal)
    shape = shape_of(credal)
    centre = Centre(shape.cones, shape.classes.sizes, seed)
    if centre.exact is None:
        stages = Stages(centre.replicates)
        if shape.cones[1:] and not _holds_estimate(shape.cones, stages, error):
            return Empty(credal.knowledge, _OUTSIDE)
        return Estimate(credal, shape.classes, stages, error, f"a sampled estimate of {_KIND}")
    if shape.cones[1:] and not any(_holds(cone, centre.exact) for cone in shape.cones):
        return Empty(credal.knowledge, _OUTSIDE)
    point = Points(credal.knowledge, [Spread(shape.classes, centre.exact)], _KIND)
    return point if shape.exact else Approximate(point)


def _middle_point(points: Points) -> Points:
    """Isolated points count equally, and one that is listed twice counts once."""
    if not points.members[1:]:
        return points
    distinct = {frozenset(fractions_of(member).items()): member for member in points.members}
    middle = fractions_of(Mixture.evenly(list(distinct.values())))
    for masses, member in distinct.items():
        play = Fraction(0 if is_exact(member) else TOLERANCE)
        if all(abs(middle[world] - mass) <= play * mass for world, mass in masses):
            return Points(points.knowledge, [member], _KIND)
    return Empty(points.knowledge, _OUTSIDE)


def _meets(cone: Cone, values: Array, play: Array | int) -> bool:
    """Whether rows with these values hold. Within the play, a value counts as 0."""
    above, below = values > play, values < -play
    return not (below | cone.equal & above | cone.strict & ~above).any()


def _scaled_rows(cone: Cone) -> Array:
    return floats(cone.rows, abs(cone.rows).max(axis=1, initial=1)[:, None])


def _holds(cone: Cone, masses: Array) -> bool:
    if masses.dtype == object:
        return _meets(cone, cone.rows @ masses, 0)
    rows = _scaled_rows(cone)
    return _meets(cone, rows @ masses, TOLERANCE / 100 * abs(rows) @ masses)


def _holds_estimate(cones: Sequence[Cone], stages: Stages, error: float) -> bool:
    """Sample until the centre is surely outside every part, or else known to the error."""
    for stage in stages:
        errors, masses = standard_errors(stage), stage.mean(axis=0)
        near = False
        for cone in cones:
            rows = _scaled_rows(cone)
            play = _SURE * standard_errors(stage @ rows.T) + TOLERANCE * abs(rows) @ abs(masses)
            near |= _meets(cone.closure(), rows @ masses, play)
        if not near or errors.sum() <= error:
            break
    return near
