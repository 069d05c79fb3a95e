"""Maximum entropy where independences or polynomial statements bend the set."""

from setbayes.errors import InputError
from setbayes.selection.convex_entropy import Prior, Summit
from setbayes.sets.base import CredalSet


def curved_summit(credal: CredalSet, prior: Prior | None) -> Summit:
    """For a consistent curved set or network, which its knowledge's statements define."""
    raise InputError("maximum entropy needs linear knowledge")
