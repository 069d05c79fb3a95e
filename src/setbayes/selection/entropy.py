"""Maximum entropy on any set."""

from setbayes.selection.convex_entropy import Prior, polytope_summit
from setbayes.selection.curved_entropy import curved_summit
from setbayes.sets.base import CredalSet
from setbayes.sets.points import Empty, Points
from setbayes.sets.polytope import Polytope


def maxent(credal: CredalSet, prior: Prior | None = None) -> CredalSet:
    if isinstance(credal, Polytope):
        summit = polytope_summit(credal, prior)
    else:
        summit = curved_summit(credal, prior)
    if summit.lacking:
        return Empty(credal.knowledge, summit.lacking)
    return Points(credal.knowledge, summit.members, "the member of greatest entropy")
