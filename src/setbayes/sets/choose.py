"""The one place that decides which kind of set some knowledge is."""

from setbayes.model.knowledge import Knowledge
from setbayes.model.linearity import is_linear
from setbayes.sets.base import CredalSet
from setbayes.sets.polytope import Polytope


def set_of(knowledge: Knowledge) -> CredalSet:
    claims = [statement.claim for statement in knowledge.statements]
    if not knowledge.experts and all(map(is_linear, claims)):
        return Polytope(knowledge)

    # Imported here, so that linear knowledge never pays for loading the other engines.
    from setbayes.sets.alternatives import Alternatives
    from setbayes.sets.branching import has_alternatives
    from setbayes.sets.curved import curved_set
    from setbayes.sets.network import network_of
    from setbayes.sets.union import Union

    if knowledge.experts:
        sets = [set_of(knowledge.of_expert(name)) for name in knowledge.experts]
        return Union(knowledge, sets, unanimous=True)
    if any(map(has_alternatives, claims)):
        return Alternatives(knowledge, set_of)
    return network_of(knowledge) or curved_set(knowledge)
