"""Sets that independences or polynomial statements bend."""

from setbayes.errors import InputError
from setbayes.model.knowledge import Knowledge
from setbayes.sets.base import CredalSet


def curved_set(knowledge: Knowledge) -> CredalSet:
    """For knowledge without experts or alternatives, of which some statement is not linear."""
    raise InputError("knowledge that is not linear cannot be answered yet")
