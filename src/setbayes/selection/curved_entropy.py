"""Maximum entropy where independences or polynomial statements bend the set."""

from contextlib import suppress

from setbayes.compile.plan import TooWideError
from setbayes.engines.curved.entropy import TOO_TIGHT, EntropySearch
from setbayes.engines.membership import satisfies
from setbayes.errors import LimitError
from setbayes.model.linearity import is_linear
from setbayes.selection.convex_entropy import EXCLUDED, Prior, Summit, polytope_summit
from setbayes.sets.base import CredalSet
from setbayes.sets.curved import Curved, curved_set
from setbayes.sets.polytope import Polytope

_APPROACHED = (
    "no member has the greatest entropy: it is only approached, on an edge that a strict "
    "inequality leaves out; write <= or >= to include the edge"
)


def curved_summit(credal: CredalSet, prior: Prior | None) -> Summit:
    """For a consistent curved set or network, which its knowledge's statements define."""
    curved = credal if isinstance(credal, Curved) else curved_set(credal.knowledge)
    return _relaxed_summit(curved, prior) or _searched_summit(curved, prior)


def _relaxed_summit(curved: Curved, prior: Prior | None) -> Summit | None:
    """That of the linear statements alone, if it happens to meet the others."""
    system = curved.system
    bending = [s.claim for s in system.statements if not is_linear(s.claim)]
    with suppress(TooWideError):
        relaxed = Polytope(curved.knowledge.stating(system.linear.statements), system.linear)
        summit = polytope_summit(relaxed, prior)
        if all(satisfies(member, claim) for member in summit.members for claim in bending):
            return summit
    return None


def _searched_summit(curved: Curved, prior: Prior | None) -> Summit:
    system = curved.system
    factors = prior(system.space) if prior else ()
    problem = system.solver.problem(prior=[factor.scope for factor in factors])
    search = EntropySearch(problem, factors)
    points = search.run()
    if not points and prior:
        return EXCLUDED
    scales = search.climber.scales[problem.positive]
    inside = [point for point in points if (point[problem.positive] > 1e-10 * scales).all()]
    members = [member for point in inside if (member := system.solver.rechecked(problem, point))]
    if not points or len(members) < len(inside):
        raise LimitError(TOO_TIGHT)
    entropy = search.entropy.at(points[0]) + search.unused
    return Summit(
        entropy, members or [*map(problem.member, points)], None if members else _APPROACHED
    )
