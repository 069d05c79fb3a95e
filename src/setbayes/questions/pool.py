"""One opinion from several experts', and the statements that pooling them breaks."""

import math
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from setbayes import clock
from setbayes.compile.space import Space
from setbayes.engines.distributions import Distribution, Listed, Mixture, Number, World
from setbayes.engines.membership import satisfies
from setbayes.errors import InputError, LimitError
from setbayes.model.knowledge import Claim, Knowledge, Line, Statement
from setbayes.model.linearity import is_linear
from setbayes.model.wording import lines_of
from setbayes.questions.check import require_members
from setbayes.questions.entails import entails
from setbayes.results.pooled import Breakage
from setbayes.sets.base import CredalSet
from setbayes.sets.given import Given
from setbayes.sets.points import Points
from setbayes.sets.pool import linear_pool
from setbayes.sets.span import only_member
from setbayes.sets.union import Union

_LOG_WORLDS = 2**16  # a logarithmic pool lists the worlds
_LINEAR_WORLDS = 256  # up to here, a linear pool of single distributions is seen to be one


def experts_of(credal: CredalSet) -> dict[str, CredalSet]:
    """Each expert's own set."""
    known = credal.knowledge
    if not known.experts:
        raise InputError(
            "there are no experts to pool; put each one's statements in a block, "
            "such as: expert ann { P(rain) = 0.3 }"
        )
    if isinstance(credal, Given):
        return {n: Given(own, credal.evidence) for n, own in experts_of(credal.before).items()}
    if isinstance(credal, Union) and credal.unanimous:
        return dict(zip(known.experts, credal.sets, strict=True))
    if isinstance(credal, Points) and len(credal.members) == len(known.experts):
        members = dict(zip(known.experts, credal.members, strict=True))
        if all(s.expert and satisfies(members[s.expert], s.claim) for s in known.statements):
            return dict(zip(known.experts, credal.parts(), strict=True))
    raise InputError(f"{credal.kind} no longer tells the experts apart; pool them first")


def pool(credal: CredalSet, how: str, weights: Mapping[str, Fraction]) -> CredalSet:
    """For weights that sum to 1. An expert of weight 0 is left out."""
    experts = experts_of(credal)
    require_members(credal)
    chosen = {name: experts[name] for name, weight in weights.items() if weight}
    for name, own in chosen.items():
        if not own.verdict().consistent:
            raise InputError(f"expert '{name}' rules out the evidence; give them the weight 0")
    known, count = credal.knowledge, f"{len(chosen)} expert{'s' * (len(chosen) > 1)}"
    if how == "log":
        return Points(known, [_geometric(known, chosen, weights)], f"a logarithmic pool of {count}")
    members: list[tuple[Number, Distribution]] = []
    for name, own in chosen.items():
        if member := only_member(own, _LINEAR_WORLDS):
            members.append((weights[name], member))
        else:
            shares = [(weights[name], own) for name, own in chosen.items()]
            return linear_pool(known, shares, f"a linear pool of {count}")
    return Points(known, [Mixture(members)], f"a linear pool of {count}")


def _geometric(
    known: Knowledge, experts: Mapping[str, CredalSet], weights: Mapping[str, Fraction]
) -> Distribution:
    """Proportional to Π probability ^ weight."""
    if known.worlds > _LOG_WORLDS and not all(isinstance(own, Points) for own in experts.values()):
        raise LimitError(
            f"a logarithmic pool lists the worlds, and there are over {_LOG_WORLDS}; "
            "leave out some variables, or use the linear pool"
        )
    supports: dict[str, dict[World, Number]] = {}
    for name, own in experts.items():
        if (member := only_member(own, _LOG_WORLDS)) is None:
            raise InputError(
                f"a logarithmic pool needs one distribution from each expert, and '{name}' "
                "allows several; complete that expert's statements, or use the linear pool"
            )
        if len(experts) == 1:
            return member
        supports[name] = member.support(known.variables)
    shared = sorted(set.intersection(*map(set, supports.values())))
    if not shared:
        raise InputError(
            "the experts share no possible world, so their logarithmic pool is 0 everywhere; "
            "use the linear pool, or give an expert the weight 0"
        )
    logs = np.zeros(len(shared))
    for name, support in supports.items():
        logs += float(weights[name]) * np.array([_log(support[world]) for world in shared])
    masses = np.exp(logs - logs.max())
    positions = dict(enumerate(np.array(shared, np.intp).T))
    return Listed(Space(known.variables), positions, masses / masses.sum())


def _log(mass: Number) -> float:
    """Also of a fraction that is too small for a float."""
    above, below = mass.as_integer_ratio()
    return math.log(mass) if mass > 1e-300 else math.log(above) - math.log(below)


def broken(credal: CredalSet, pooled: CredalSet) -> Breakage:
    """The statements that every expert holds and the pool does not."""
    experts = experts_of(credal)
    alike: dict[Claim, list[Statement]] = {}
    for statement in credal.knowledge.statements:
        alike.setdefault(statement.claim, []).append(statement)

    mixes = not isinstance(pooled, Points) or isinstance(pooled.members[0], Mixture)

    def is_broken(claim: Claim) -> bool:
        if mixes and is_linear(claim):  # what is linear and true of each is true of a mixture
            return False
        stating = {statement.expert for statement in alike[claim]}
        shown = set(experts) if None in stating else stating
        rest = [own for n, own in experts.items() if n not in shown or isinstance(own, Given)]
        return all(entails(own, claim) for own in rest) and not entails(pooled, claim)

    found: list[Line] = []
    unsettled: list[Line] = []
    for turn, (claim, statements) in enumerate(alike.items()):
        clock.progress("testing which statements the pool keeps")
        try:
            with clock.limit(clock.remaining() / min(len(alike) - turn, 4)):
                found += lines_of(statements[0]) if is_broken(claim) else ()
        except LimitError:
            unsettled += lines_of(statements[0])
    return Breakage(tuple(found), tuple(unsettled))
