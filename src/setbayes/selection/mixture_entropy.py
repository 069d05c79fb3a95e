"""Maximum entropy on a convex set that is known only through `maximise`, such as a hull.

It finds the best mixture p of the members in hand. That is the maximum unless some member has a
greater expectation of -log p than p has, and then that member joins them.
"""

from fractions import Fraction

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.compile.space import Space
from setbayes.engines.distributions import NEVER, Distribution, Listed
from setbayes.engines.outcomes import Optimum
from setbayes.errors import LimitError
from setbayes.model.expressions import ZERO, Table, Term, term
from setbayes.model.knowledge import Range, Statement
from setbayes.selection.convex_entropy import EXCLUDED, Prior, Summit
from setbayes.sets.base import CredalSet

_MOST_WORLDS = 4096
_GAP = 1e-12


def mixture_summit(credal: CredalSet, prior: Prior | None) -> Summit:
    if credal.knowledge.worlds > _MOST_WORLDS:
        raise LimitError(
            f"maximum entropy on {credal.kind} handles {_MOST_WORLDS} worlds; "
            "select from the knowledge itself"
        )
    space = Space(credal.variables)
    logs = _log_weights(prior, space, np.indices(space.sizes).reshape(len(space.sizes), -1))
    if (excluded := logs < NEVER / 2).any():
        credal = credal.restrict([Statement(Range(_mean(credal, excluded), ZERO, ZERO))])
    first = credal.verdict().member
    if first is None:
        return EXCLUDED
    members = [first.array()]
    while (best := _highest(credal, np.sum(members, axis=0) == 0)).reached and best.member:
        members.append(best.member.array())
    live = np.sum(members, axis=0) > 0
    while True:
        clock.check()
        matrix = np.array(members)
        point = _best_shares(matrix[:, live], logs[live]) @ matrix
        surprise = np.where(live, logs - np.log(point + ~live), 0)
        best, entropy = _highest(credal, surprise), float(point @ surprise)
        if best.limit <= entropy + _GAP:
            return Summit(entropy, [Listed.from_array(space, point)])
        if best.member is None or (best.reached or 0) <= entropy + _GAP / 2:
            raise LimitError(
                f"the edge of {credal.kind} is not known precisely enough for maximum entropy; "
                "select from the knowledge itself"
            )
        members.append(best.member.array())


def point_summit(member: Distribution, prior: Prior | None) -> Summit:
    support = member.support(member.variables)
    masses, worlds = np.array(list(support.values()), float), np.array(list(support)).T
    logs = _log_weights(prior, member.space, worlds)
    if logs.min() < NEVER / 2:
        return EXCLUDED
    return Summit(float(masses @ (logs - np.log(masses))), [member])


def _log_weights(prior: Prior | None, space: Space, worlds: Array) -> Array:
    """Of worlds given as the columns of an array."""
    factors = prior(space) if prior else ()
    positions = space.completed(dict(enumerate(worlds)), [v for f in factors for v in f.scope])
    return sum((factor.at(positions) for factor in factors), np.zeros(worlds.shape[1]))


def _mean(credal: CredalSet, values: Array) -> Term:
    return term(Table(credal.variables, tuple(map(Fraction, values.tolist()))))


def _highest(credal: CredalSet, values: Array) -> Optimum:
    best = credal.maximise(_mean(credal, values))
    assert best  # the set has a member, and the term no condition
    return best


def _best_shares(members: Array, logs: Array) -> Array:
    """Newton's method on the entropy plus a shrinking barrier that keeps the shares positive."""
    count = len(members)
    shares = np.full(count, 1 / count)
    for barrier in 0.1 ** np.arange(1, 25).repeat(6):
        point, scaled = shares @ members, members * shares[:, None]
        surprise = logs - np.log(point)
        gradient = scaled @ (surprise - point @ surprise) + barrier
        system = np.zeros((count + 1, count + 1))
        system[:count, :count] = (scaled / point) @ scaled.T + np.diag(barrier + 1e-14 * shares**2)
        system[count, :count] = system[:count, count] = shares
        growth = np.linalg.solve(system, np.append(gradient, 0))[:count]
        shares = shares * (1 + growth * min(1, 0.99 / max(-growth.min(), 0.5)))
        shares /= shares.sum()
    return shares
