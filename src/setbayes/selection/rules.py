"""The rules by name."""

from collections.abc import Callable

from setbayes.errors import InputError
from setbayes.selection.entropy import maxent
from setbayes.sets.base import CredalSet

Rule = Callable[[CredalSet], CredalSet]


def rule_named(name: str) -> Rule:
    if name != "maxent":
        raise InputError(f"there is no rule '{name}'; choose from: maxent")
    return maxent
