"""Decisions, audits, pools and hulls."""

import os
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from numbers import Number
from typing import Any

import numpy as np

from setbayes import clock
from setbayes.api.arguments import SetLike, Text, as_evidence, as_set, as_table
from setbayes.api.selection import as_rules
from setbayes.errors import InputError
from setbayes.formats.kb.reader import act_named_like_variable, read_quantity
from setbayes.formats.kb.tokens import Source
from setbayes.formats.odds import odds_in_file, odds_in_text, odds_on_worlds, odds_within
from setbayes.formats.payoffs import read_payoffs
from setbayes.model.expressions import Constant, Expr
from setbayes.model.knowledge import Act, Knowledge, Statement
from setbayes.model.numbers import exact, show_number
from setbayes.questions import audit as auditing
from setbayes.questions import pool as pooling
from setbayes.questions.deciding import decide as deciding
from setbayes.results.audit import Audit
from setbayes.results.decision import Decision
from setbayes.results.pooled import Breakage
from setbayes.selection.rules import Rule
from setbayes.sets import hull as hulls
from setbayes.sets.base import CredalSet
from setbayes.sets.polytope import Polytope

__all__ = ["Audit", "Breakage", "Decision", "audit", "broken", "decide", "hull", "pool"]

WeightsLike = Mapping[Any, Any] | Iterable[Any] | None


def decide(
    credal: SetLike,
    acts: Any = None,
    *,
    given: Text | None = None,
    select: Iterable[str | Rule] | str | Rule = (),
    pool: str | None = None,
    weights: WeightsLike = None,
    hurwicz: Any = 0.5,
    mixed: bool = False,
    explain: bool = False,
    time_limit: float | None = clock.DEFAULT_SECONDS,
    **settings: Any,
) -> Decision:
    """Each act's range and regret, and the acts that each criterion keeps.

    `acts` takes the place of the `act` lines: a payoff table as a path or a DataFrame; an array
    with a row per act and a column per world; or a mapping from names to utilities, each text, a
    symbol or an array. The experts are first pooled, then a rule selects, and then the evidence
    conditions. `hurwicz` is the weight on the lower expectation. `mixed` adds the best randomised
    acts. `settings` are those of `setbayes.select`. If time runs out, see `undecided`.
    """
    credal = as_set(credal)
    evidence, pessimism = as_evidence(given, credal.knowledge), exact(hurwicz)
    if not 0 <= pessimism <= 1:
        raise InputError(
            f"the Hurwicz weight lies between 0 and 1, unlike {show_number(pessimism)}; "
            "1 counts only the lower expectation, and 0 only the upper"
        )
    rules = as_rules(select or (), credal, **settings)
    if len(rules) > 1:
        raise InputError("a decision is made under one best guess; select by a single rule")
    if pool is None and weights is not None:
        raise InputError("weights are for a pool; add --pool linear or --pool log")
    shares = None if pool is None else as_weights(weights, credal, pool)

    def view(whole: CredalSet) -> CredalSet:
        seen = pooling.pool(whole, pool, shares) if pool and shares else whole
        return next((rule(seen) for rule in rules.values()), seen)

    with clock.limit(time_limit):
        listed = _as_acts(acts, credal.knowledge)
        return deciding.decide(credal, listed, view, evidence, pessimism, mixed, explain)


def _is_file(source: Any) -> bool:
    return isinstance(source, os.PathLike) or hasattr(source, "itertuples")


def _as_acts(acts: Any, knowledge: Knowledge) -> Sequence[Act]:
    if isinstance(acts, str) or _is_file(acts):
        return read_payoffs(acts, knowledge)
    found = list(knowledge.acts)
    if acts is not None:
        if not isinstance(acts, Iterable):
            raise InputError(f"expected acts, not {acts!r}; give a row of utilities for each")
        named = acts.items() if isinstance(acts, Mapping) else enumerate(acts)
        rows = not isinstance(acts, Mapping)
        found = [Act(str(n), _as_utility(u, f"act '{n}'", knowledge, rows)) for n, u in named]
    if not found:
        raise InputError(
            "there are no acts; add a line such as 'act umbrella: 5 - 2 * rain', "
            "or give a table with --payoffs"
        )
    if len({act.name for act in found}) < len(found):
        raise InputError("an act's name is repeated; give each act its own name")
    if clash := {act.name for act in found} & {v.name for v in knowledge.variables}:
        raise InputError(act_named_like_variable(min(clash)))
    return found


def _as_utility(utility: Any, name: str, knowledge: Knowledge, is_row: bool) -> Expr:
    if isinstance(utility, Text):
        return read_quantity(Source(str(utility), name), knowledge)
    if isinstance(utility, Number) and not is_row:
        return Constant(exact(utility))
    return as_table(utility, knowledge, name)


def audit(credal: SetLike, odds: Any, *, time_limit: float | None = clock.DEFAULT_SECONDS) -> Audit:
    """Whether a member gives the posted prices, or a mixture does, and the book against them.

    `odds` are statements such as `P(rain) = 0.3`: as text or symbols, in a file or a DataFrame,
    or already parsed. A mapping from events to prices, or a price for each world, also does.
    """
    credal = as_set(credal)
    with clock.limit(time_limit):
        return auditing.audit(credal, _as_odds(odds, credal.knowledge))


def _as_odds(odds: Any, knowledge: Knowledge) -> Sequence[Statement]:
    if _is_file(odds) or (isinstance(odds, str) and odds.lower().endswith((".kb", ".csv"))):
        return odds_in_file(odds, knowledge)
    if isinstance(odds, Polytope):
        return odds_within(odds.knowledge, knowledge)
    if isinstance(odds, Mapping):
        odds = [f"P({event}) = {show_number(exact(price))}" for event, price in odds.items()]
    if not isinstance(odds, Text | Iterable):
        raise InputError("expected odds; give each event one price, as in 'P(rain) = 0.3'")
    lines = [odds] if isinstance(odds, Text) else list(odds)
    if all(isinstance(line, Text) for line in lines):
        return odds_in_text("\n".join(map(str, lines)), knowledge)
    return odds_on_worlds(as_table(lines, knowledge, "the array of prices"))


def pool(
    credal: SetLike,
    how: str = "linear",
    weights: WeightsLike = None,
    *,
    time_limit: float | None = clock.DEFAULT_SECONDS,
) -> CredalSet:
    """The experts' "linear" or "log" pool, which is a set like any other.

    `weights` go by name or in order, are equal by default, and count by their ratios.
    """
    credal = as_set(credal)
    with clock.limit(time_limit):
        return pooling.pool(credal, how, as_weights(weights, credal, how))


def as_weights(weights: WeightsLike, credal: CredalSet, how: str) -> dict[str, Fraction]:
    """A weight for each expert, summing to 1."""
    if how not in ("linear", "log"):
        raise InputError(f"there is no pool '{how}'; choose linear or log")
    names = list(pooling.experts_of(credal))
    if weights is None:
        weights = [1] * len(names)
    if not hasattr(weights, "items"):
        listed = np.asarray(weights, object)
        if listed.shape != (len(names),):
            raise InputError(f"give {len(names)} weights, one for each of: {', '.join(names)}")
        weights = dict(zip(names, listed, strict=True))
    found = {str(name): exact(weight) for name, weight in weights.items()}
    for name, weight in found.items():
        if name not in names:
            raise InputError(f"no expert is named '{name}'; choose from: {', '.join(names)}")
        if weight < 0:
            raise InputError(f"the weight of '{name}' is negative; give a number, 0 or more")
    if missing := [name for name in names if name not in found]:
        raise InputError(f"expert '{missing[0]}' has no weight; give one, or 0 to leave them out")
    if not (total := sum(found.values())):
        raise InputError("all the weights are 0; give some expert a weight above 0")
    return {name: found[name] / total for name in names}


def broken(
    credal: SetLike, pooled: SetLike, *, time_limit: float | None = clock.DEFAULT_SECONDS
) -> Breakage:
    """The statements that every expert of the set holds, and that the pool does not."""
    with clock.limit(time_limit):
        return pooling.broken(as_set(credal), as_set(pooled))


def hull(credal: SetLike) -> CredalSet:
    """All mixtures of the set's members: the convex view of it, for comparison."""
    return hulls.hull(as_set(credal))
