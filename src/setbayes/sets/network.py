"""Credal networks."""

from setbayes.model.knowledge import Knowledge
from setbayes.sets.base import CredalSet


def network_of(knowledge: Knowledge) -> CredalSet | None:
    """The knowledge as a network, if it is a graph with separate statements on each table row."""
    return None
