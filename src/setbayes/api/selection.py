"""Picking a best guess."""

from collections.abc import Iterable
from typing import Any

from setbayes import clock
from setbayes.api.arguments import SetLike, as_set
from setbayes.questions.check import require_members
from setbayes.selection.rules import Rule, rule_named
from setbayes.sets.base import CredalSet

__all__ = ["select"]


def as_rules(
    rules: Iterable[str | Rule] | str | Rule, credal: CredalSet, **settings: Any
) -> dict[str, Rule]:
    """Rules by name, each with the settings that `select` takes."""
    listed = [rules] if isinstance(rules, str) or callable(rules) else rules
    return {
        r if isinstance(r, str) else r.__name__: rule_named(r) if isinstance(r, str) else r
        for r in listed
    }


def select(
    credal: SetLike,
    rule: str | Rule = "maxent",
    *,
    time_limit: float | None = clock.DEFAULT_SECONDS,
) -> CredalSet:
    """The members that the rule picks. They are a set again, so every question works on them.

    If it picks none, the result's `empty` holds the reason.
    """
    credal = as_set(credal)
    [pick] = as_rules(rule, credal).values()
    with clock.limit(time_limit):
        require_members(credal)
        return pick(credal)
