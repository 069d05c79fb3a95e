"""Picking a best guess."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from setbayes import clock
from setbayes.api.arguments import SetLike, Text, as_question, as_set, as_table
from setbayes.compile.factors import Array
from setbayes.compile.space import Space
from setbayes.engines.distributions import Distribution, Listed
from setbayes.errors import NOWHERE, InputError, Place
from setbayes.model import expressions as ex
from setbayes.model.knowledge import Knowledge
from setbayes.model.numbers import exact
from setbayes.questions.check import require_members
from setbayes.selection.rules import ERROR, SEED, NamedRule, Rule
from setbayes.sets.base import CredalSet
from setbayes.sets.choose import set_of
from setbayes.sets.points import Empty, Points

if TYPE_CHECKING:
    from setbayes.selection.likelihood import Count
    from setbayes.selection.prior import Weights

__all__ = ["invariant", "likelihood", "sample", "select"]

Counts = Mapping[str, Any] | Iterable[tuple[Text, Any]]


def select(
    credal: SetLike,
    rule: str | Rule = "maxent",
    *,
    error: float = ERROR,
    seed: int = SEED,
    prior: Any = None,
    time_limit: float | None = clock.DEFAULT_SECONDS,
) -> CredalSet:
    """The members that the rule picks. They are a set again, so every question works on them.

    A rule is a name, or a function from a set to a set, a distribution, an array with a
    probability for each world, or None. If it picks nothing, the result's `empty` says why.

    A sampled centroid is sampled until each question's standard error is at most `error` times
    the width of its bounds. With a `prior`, maximum entropy becomes least cross-entropy. That is
    a file, a DataFrame, a set with one member, a distribution, or a weight for each world.
    """
    credal = as_set(credal)
    with clock.limit(time_limit):
        pick, *_ = as_rules([rule], credal, error=error, seed=seed, prior=prior).values()
        require_members(credal)
        return pick(credal)


def sample(
    credal: SetLike,
    count: int,
    *,
    seed: int = SEED,
    time_limit: float | None = clock.DEFAULT_SECONDS,
) -> Array:
    """Members drawn uniformly from the set: a row for each, and a column for each world."""
    from setbayes.selection.samples import uniform_samples

    credal = as_set(credal)
    with clock.limit(time_limit):
        require_members(credal)
        return uniform_samples(credal, whole(count, "the count", 1), whole(seed, "the seed"))


def invariant(rule: str | Rule, **settings: Any) -> Rule:
    """The variant of a rule that does not depend on the words in which knowledge is put.

    The rule is shown the set with one world for each block of its coarsest partition, and the
    variant keeps every distribution whose blocks have probabilities that the rule picks.
    """
    from setbayes.selection.partition import on_blocks

    [(name, inner)] = as_rules([rule], None, **settings).items()
    if name.startswith("likelihood"):
        raise InputError(f"{name} reads the wording, so it has no invariant variant; use it as is")
    return _Own(f"{name}-invariant", lambda credal: on_blocks(inner, credal))


def likelihood(model: Counts | Callable[[CredalSet], Counts]) -> Rule:
    """The rule that picks the members under which some counts were likeliest.

    The model is the counts, such as {"P(heads)": 7, "P(not heads)": 3}, or a function that reads
    them from a set. The log-likelihood is the sum of count · log probability.
    """
    from setbayes.selection.likelihood import likeliest

    def counts(credal: CredalSet) -> list[Count]:
        found = model(credal) if callable(model) else model
        pairs = found.items() if isinstance(found, Mapping) else found
        return [_count(text, count, credal.knowledge) for text, count in pairs]

    return _Own("likelihood", lambda credal: likeliest(counts, credal))


def _count(text: Text, count: Any, knowledge: Knowledge) -> Count:
    from setbayes.selection.likelihood import Count

    term = ex.unnamed(as_question(text, knowledge).subject)
    if not (isinstance(term, ex.Term) and ex.is_formula(term.quantity)) or exact(count) < 0:
        raise InputError(
            f"cannot count {text} {count} times; give a P(..) and a count of 0 or more"
        )
    return Count(term, exact(count))


class _Own:
    """A function of the user's as a rule."""

    def __init__(self, name: str, pick: Callable[[CredalSet], Any]) -> None:
        self.__name__, self.pick = name, pick

    def __call__(self, credal: CredalSet) -> CredalSet:
        picked = self.pick(credal)
        if picked is None:
            return Empty(credal.knowledge, f"{self.__name__} picks no member")
        if not isinstance(picked, CredalSet | Distribution):
            picked = _distribution(picked, credal.knowledge, f"the array from {self.__name__}")
        if picked.variables != credal.variables:
            raise InputError(
                f"{self.__name__} changed the variables; pick members of the given set"
            )
        if isinstance(picked, Distribution):
            return Points(credal.knowledge, [picked], f"the choice of {self.__name__}")
        return picked


def _distribution(weights: Any, knowledge: Knowledge, name: str) -> Distribution:
    entries = np.array(as_table(weights, knowledge, name).entries)
    if entries.min() < 0 or not entries.any():
        raise InputError(f"{name} is no distribution; give numbers of 0 or more, not all 0")
    rounded = np.asarray(weights).dtype.kind == "f"
    masses = (entries / entries.sum()).astype(float if rounded else object)
    return Listed.from_array(Space(knowledge.variables), masses)


def whole(number: Any, name: str, least: int = 0) -> int:
    if not isinstance(number, numbers.Integral) or int(number) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {number!r}")
    return int(number)


def as_rules(
    rules: Iterable[str | Rule] | str | Rule,
    credal: CredalSet | None,
    error: float = ERROR,
    seed: int = SEED,
    prior: Any = None,
) -> dict[str, Rule]:
    """Rules by name, each with the settings that `select` takes. A prior alone asks for maxent."""
    listed = [rules] if isinstance(rules, str) or callable(rules) else list(rules)
    if not (isinstance(error, numbers.Real) and 0 < error < math.inf):
        raise InputError(f"the error must be a number above 0, such as 0.001, not {error!r}")
    weights = None
    if prior is not None:
        listed = listed or ["maxent"]
        if not credal or not {"maxent", "maxent-invariant"} & set(map(str, listed)):
            raise InputError("only maxent uses a prior; select maxent, or leave the prior out")
        weights = _prior(prior, credal.knowledge)
    found: dict[str, Rule] = {}
    for rule in listed:
        if isinstance(rule, str):
            found[rule] = NamedRule(rule, float(error), whole(seed, "the seed"), weights)
        elif callable(rule):
            name = getattr(rule, "__name__", type(rule).__name__)
            name += f" {len(found) + 1}" * (name in found)
            found[name] = _Own(name, rule)
        else:
            raise InputError(f"a rule is a name or a function, not {rule!r}")
    return found


def _prior(prior: Any, knowledge: Knowledge) -> Weights:
    from setbayes.formats.load import Files, load
    from setbayes.formats.statements import is_table
    from setbayes.formats.weights import read_weights
    from setbayes.selection.prior import Weights, logs_of, weights_of

    place = Place(os.fspath(prior)) if isinstance(prior, str | os.PathLike) else NOWHERE
    if place.source or hasattr(prior, "itertuples"):
        if is_table(prior) and (table := read_weights(prior, knowledge.variables)):
            return Weights([logs_of(*table)])
        prior = set_of(load(Files([prior])))
    elif not isinstance(prior, CredalSet | Distribution):
        prior = _distribution(prior, knowledge, "the prior")
    return weights_of(as_set(prior), knowledge, place)
