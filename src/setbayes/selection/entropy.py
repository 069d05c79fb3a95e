"""Maximum entropy on any set. Where the set is not convex, all tied maxima are kept."""

import itertools
import math
from collections.abc import Iterable, Iterator

from setbayes.engines.distributions import Number, size_of
from setbayes.errors import InputError, LimitError
from setbayes.model.knowledge import is_strict
from setbayes.selection.convex_entropy import Prior, Summit, polytope_summit
from setbayes.sets.alternatives import Alternatives
from setbayes.sets.base import CredalSet
from setbayes.sets.branching import Appraisal, Branch, Search
from setbayes.sets.given import Given
from setbayes.sets.points import Empty, Points
from setbayes.sets.polytope import Polytope
from setbayes.sets.union import Union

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
        return _highest(_joined_summits(credal, prior))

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


def _joined_summits(credal: Alternatives, prior: Prior | None) -> Iterator[Summit]:
    """Groups of statements that share no variable come out independent, each at its own best."""
    groups = [credal] if prior else [group for group, _ in credal.apart()]
    choices = [_best_leaves(group, prior) for group in groups]
    if not choices[1:]:
        yield from (summit for summit, _ in choices[0])
        return
    _require_few(math.prod(map(len, choices)))
    for chosen in itertools.product(*choices):
        settled = (statement for _, leaf in chosen for statement in leaf.settled)
        yield _summit(credal.build(credal.knowledge.stating(settled)), prior)


def _best_leaves(credal: Alternatives, prior: Prior | None) -> list[tuple[Summit, Branch]]:
    """Ignoring an either/or statement can only raise the entropy, so branches can be cut off."""
    found: list[tuple[Summit, Branch]] = []
    best = -math.inf

    def appraise(relaxed: CredalSet) -> Appraisal[Summit]:
        summit = _summit(relaxed, prior)
        reasons = relaxed.knowledge.statements
        return Appraisal(summit.entropy, summit.members, reasons, summit, not summit.lacking)

    def beaten(entropy: Number) -> bool:
        return bool(found) and (entropy == -math.inf or not _ties(entropy, best))

    for leaf, appraisal in Search(appraise, beaten, tolerance=_TIE).leaves(credal.root):
        best = max(best, appraisal.details.entropy)
        found = [f for f in [*found, (appraisal.details, leaf)] if _ties(f[0].entropy, best)]
        _require_few(len(found))
    return found


def _ties(entropy: Number, best: float) -> bool:
    return entropy >= best - _TIE * max(1, size_of(best))


def _require_few(ties: int) -> None:
    if ties > _MOST_TIES:
        raise LimitError(
            f"over {_MOST_TIES} members tie for the greatest entropy; settle some ties"
        )


def _highest(summits: Iterable[Summit]) -> Summit:
    ranked = sorted(summits, key=lambda summit: -summit.entropy)
    tied = [summit for summit in ranked if _ties(summit.entropy, ranked[0].entropy)]
    _require_few(len(tied))
    members = [member for summit in tied if not summit.lacking for member in summit.members]
    return Summit(tied[0].entropy, members) if members else tied[0]
