"""Maximum entropy on any set. Where the set is not convex, all tied maxima are kept."""

import itertools
import math
from collections.abc import Iterable, Sequence

from setbayes.engines.distributions import Number, size_of
from setbayes.errors import InputError, LimitError
from setbayes.model.knowledge import is_strict
from setbayes.selection.convex_entropy import Prior, Summit, polytope_summit
from setbayes.sets.base import CredalSet
from setbayes.sets.branching import Appraisal, Search
from setbayes.sets.given import Given
from setbayes.sets.points import Empty, Points
from setbayes.sets.polytope import Polytope
from setbayes.sets.union import Alternatives, Union

_TIE = 1e-13  # of the entropy: closer than this, two sets' maxima are tied
_MOST_TIES = 4096


def maxent(credal: CredalSet, prior: Prior | None = None) -> CredalSet:
    if credal.is_single and not prior:
        return credal
    summit = _summit(credal, prior)
    if summit.lacking:
        return Empty(credal.knowledge, summit.lacking)
    count = "the member" if len(summit.members) == 1 else f"the {len(summit.members)} members"
    best = "least cross-entropy" if prior else "greatest entropy"
    return Points(credal.knowledge, summit.members, f"{count} of {best}")


def _summit(credal: CredalSet, prior: Prior | None) -> Summit:
    if isinstance(credal, Polytope):
        return polytope_summit(credal, prior)
    if isinstance(credal, Union):
        return _highest(_summit(part, prior) for part in credal.sets if part.verdict().consistent)
    if isinstance(credal, Alternatives):
        return _highest(_leaf_summits(credal, prior))

    # Imported here, so that linear knowledge never pays for loading the other engines.
    from setbayes.selection.curved_entropy import curved_summit
    from setbayes.selection.mixture_entropy import mixture_summit, point_summit
    from setbayes.sets.curved import Curved
    from setbayes.sets.hull import is_convex
    from setbayes.sets.network import Network

    if isinstance(credal, Points):
        return _highest(point_summit(member, prior) for member in credal.members)
    if isinstance(credal, Curved | Network):
        return curved_summit(credal, prior)
    parts = list(itertools.islice(credal.parts(), _MOST_TIES + 1))
    if all(isinstance(part, Given) and isinstance(part.before, Points) for part in parts):
        members = (part.verdict().member for part in parts)
        return _highest(point_summit(member, prior) for member in members if member)
    closed = not any(is_strict(statement.claim) for statement in credal.knowledge.statements)
    if closed and len(parts) <= _MOST_TIES and all(map(is_convex, parts)):
        return _highest(mixture_summit(part, prior) for part in parts)
    raise InputError(
        f"maximum entropy cannot pick from {credal.kind}, which is curved, open or in too many "
        "parts; select from the knowledge itself, and then condition"
    )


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
