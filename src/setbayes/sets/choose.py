"""The one place that decides which kind of set some knowledge is."""

from setbayes.model.knowledge import Knowledge
from setbayes.model.linearity import is_linear
from setbayes.sets.base import CredalSet
from setbayes.sets.polytope import Polytope


def set_of(knowledge: Knowledge) -> CredalSet:
    if not knowledge.experts and all(is_linear(s.claim) for s in knowledge.statements):
        return Polytope(knowledge)
    # Imported here, so that linear knowledge never pays for loading the other engines.
    from setbayes.sets.curved import curved_set
    from setbayes.sets.network import network_of

    return network_of(knowledge) or curved_set(knowledge)
