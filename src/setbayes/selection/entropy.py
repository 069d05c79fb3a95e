"""Maximum entropy on any set. Where the set is not convex, all tied maxima are kept."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from setbayes.compile.factors import Factor
from setbayes.engines.distributions import NEVER, Distribution, Number, size_of
from setbayes.errors import InputError, LimitError
from setbayes.selection.convex_entropy import Prior, Summit, polytope_summit
from setbayes.sets.base import CredalSet
from setbayes.sets.branching import Appraisal, Search
from setbayes.sets.choose import set_of
from setbayes.sets.points import Empty, Points
from setbayes.sets.polytope import Polytope
from setbayes.sets.union import Alternatives, Union

_TIE = 1e-13  # of the entropy: closer than this, two sets' maxima are tied
_MOST_TIES = 4096


def maxent(credal: CredalSet, prior: Prior | None = None) -> CredalSet:
    summit = _summit(credal, prior)
    if summit.lacking:
        return Empty(credal.knowledge, summit.lacking)
    count = "the member" if len(summit.members) == 1 else f"the {len(summit.members)} members"
    best = "least cross-entropy" if prior else "greatest entropy"
    return Points(credal.knowledge, summit.members, f"{count} of {best}")


def _summit(credal: CredalSet, prior: Prior | None) -> Summit:
    if isinstance(credal, Polytope):
        return polytope_summit(credal, prior)
    if isinstance(credal, Points):
        return _highest(_point_summit(member, prior) for member in credal.members)
    if isinstance(credal, Union):
        return _highest(_summit(part, prior) for part in credal.sets if part.verdict().consistent)
    if isinstance(credal, Alternatives):
        return _highest(_leaf_summits(credal, prior))
    if type(set_of(credal.knowledge)) is not type(credal):
        raise InputError(
            f"maximum entropy picks from a set that statements define, not from {credal.kind}; "
            "select first, and then condition or pool"
        )
    from setbayes.selection.curved_entropy import curved_summit

    return curved_summit(credal, prior)


def _leaf_summits(credal: Alternatives, prior: Prior | None) -> list[Summit]:
    """Ignoring an either/or statement can only raise the entropy, so branches can be cut off."""
    found: list[Summit] = []

    def appraise(relaxed: CredalSet) -> Appraisal[Summit]:
        summit = _summit(relaxed, prior)
        reasons = relaxed.knowledge.statements
        return Appraisal(summit.entropy, summit.members, reasons, summit, not summit.lacking)

    def beaten(entropy: Number) -> bool:
        return bool(found) and (entropy == -math.inf or not _ties(entropy, found[0].entropy))

    for _, leaf in Search(appraise, beaten, tolerance=_TIE).leaves(credal.root):
        found = _tied([*found, leaf.details])
    return found


def _ties(entropy: Number, best: float) -> bool:
    return entropy >= best - _TIE * max(1, size_of(best))


def _tied(summits: Sequence[Summit]) -> list[Summit]:
    best = max(summit.entropy for summit in summits)
    tied = [summit for summit in summits if _ties(summit.entropy, best)]
    if len(tied) > _MOST_TIES:
        raise LimitError(
            f"over {_MOST_TIES} members tie for the greatest entropy; settle some ties"
        )
    return sorted(tied, key=lambda summit: -summit.entropy)


def _highest(summits: Iterable[Summit]) -> Summit:
    tied = _tied(list(summits))
    members = [member for summit in tied if not summit.lacking for member in summit.members]
    return Summit(tied[0].entropy, members) if members else tied[0]


def _point_summit(member: Distribution, prior: Prior | None) -> Summit:
    support, space = member.support(member.variables), member.space
    masses = np.array(list(support.values()), float)
    factors: Sequence[Factor] = prior(space) if prior else ()
    worlds = dict(enumerate(np.array(list(support)).T))
    worlds = space.completed(worlds, [variable for factor in factors for variable in factor.scope])
    logs = sum((factor.at(worlds) for factor in factors), np.zeros(len(masses)))
    if logs.min() < NEVER / 2:
        return Summit(-math.inf, [], "the prior's zeros exclude every member")
    return Summit(float(masses @ (logs - np.log(masses))), [member])
