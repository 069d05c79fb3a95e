"""Saying the same knowledge in other words.

An embedding is a mapping from each coarse variable's name to its meaning in the fine words: a
formula, for a variable that is true or false, or a mapping from each of its values to a formula.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from setbayes import clock
from setbayes.api.arguments import SetLike, Text, as_evidence, as_set
from setbayes.api.reading import knowledge, parse
from setbayes.api.symbols import P, variable
from setbayes.errors import InputError
from setbayes.model import expressions as ex
from setbayes.model.embedding import Embedding
from setbayes.model.expressions import Expr, Variable
from setbayes.model.knowledge import Knowledge
from setbayes.model.wording import show, show_value
from setbayes.questions.check import require_members
from setbayes.selection.variants import variants
from setbayes.sets.base import CredalSet
from setbayes.sets.choose import set_of
from setbayes.sets.polytope import Polytope
from setbayes.sets.projection import Projected, translated

__all__ = ["are_variants", "project", "translate"]

Meanings = Mapping[str, Text | Mapping[Any, Text]]


def translate(credal: SetLike, meanings: Meanings, into: SetLike | str | None = None) -> CredalSet:
    """The knowledge with some variables replaced by formulas: its pull-back to a finer space.

    `into` declares the fine variables, as text or by a set that has them. Without it, the names
    in the formulas are true or false. Variables that are not replaced stay as they are.
    """
    coarse = as_set(credal)
    known = coarse.knowledge
    if type(set_of(known)) is not type(coarse):
        raise InputError(f"only statements can be translated, not {coarse.kind}; translate first")
    names = {variable.name: variable for variable in known.variables}
    if unknown := [name for name in meanings if name not in names]:
        raise InputError(f"'{unknown[0]}' is not in the knowledge; name one of: {', '.join(names)}")
    kept = [variable for variable in known.variables if variable.name not in meanings]
    fine = _vocabulary(meanings, into, kept)
    events = {}
    for found, formulas in _embedding(meanings, fine).events.items():
        by_value = dict(zip(map(show_value, found.values), formulas, strict=True))
        wanted = [show_value(value) for value in names[found.name].values]
        if by_value.keys() != set(wanted):
            raise InputError(f"give {found.name} a formula for each of: {', '.join(wanted)}")
        events[names[found.name]] = [by_value[value] for value in wanted]
    embedding = Embedding(events)
    return set_of(
        replace(
            fine,
            statements=tuple(translated(known.statements, embedding)),
            experts=known.experts,
            acts=tuple(act._replace(utility=embedding.expr(act.utility)) for act in known.acts),
            questions=tuple(q._replace(subject=embedding.expr(q.subject)) for q in known.questions),
        )
    )


def project(credal: SetLike, meanings: Meanings) -> CredalSet:
    """The set on the coarse variables alone: each member, summed over what they stand for.

    A meaning may also be the name of a fine variable, which is then kept under the new name.
    """
    fine = as_set(credal)
    return Projected(fine, _embedding(meanings, fine.knowledge))


def are_variants(
    one: SetLike,
    one_meanings: Meanings,
    other: SetLike,
    other_meanings: Meanings,
    *,
    time_limit: float | None = clock.DEFAULT_SECONDS,
) -> bool:
    """Whether two sets say the same about one coarse space, and nothing else.

    That is, their projections are equal, and each holds all that projects into them.
    """
    sets = as_set(one), as_set(other)
    f, g = (
        _embedding(one_meanings, sets[0].knowledge),
        _embedding(other_meanings, sets[1].knowledge),
    )
    if f.events.keys() != g.events.keys():
        raise InputError("give both embeddings the same variables, with values in the same order")
    with clock.limit(time_limit):
        for credal in sets:
            require_members(credal)
        return variants(sets[0], f, sets[1], g)


def _vocabulary(meanings: Meanings, into: SetLike | str | None, kept: list[Variable]) -> Knowledge:
    if into is None:
        cases = (m.values() if isinstance(m, Mapping) else [m] for m in meanings.values())
        declared = [variable(v.name, v.values) == v.values[0] for v in kept]
        into = knowledge(P(f) >= 0 for f in [*(f for case in cases for f in case), *declared])
    fine = (parse(into) if isinstance(into, str) else as_set(into)).knowledge
    variables = dict.fromkeys([*fine.variables, *kept])
    if len({variable.name for variable in variables}) < len(variables):
        raise InputError("a variable that stays has other values in `into`; make them agree")
    return Knowledge(tuple(variables), fine.definitions)


def _embedding(meanings: Meanings, fine: Knowledge) -> Embedding:
    if not isinstance(meanings, Mapping) or not meanings:
        raise InputError("give the coarse variables' meanings, such as {'life': 'plants or fish'}")
    names = {variable.name: variable for variable in fine.variables}
    events: dict[Variable, list[Expr]] = {}
    for name, meaning in meanings.items():
        if isinstance(meaning, Mapping):
            [coarse] = variable(name, meaning).variables
            events[coarse] = [as_evidence(formula, fine) for formula in meaning.values()]
            _require_partition(name, events[coarse], fine)
        elif same := names.get(str(meaning)):
            events[Variable(name, same.values)] = [same.at(at) for at in range(len(same.values))]
        else:
            formula = as_evidence(meaning, fine)
            events[Variable(name)] = [formula, ex.negation(formula)]
    return Embedding(events)


def _require_partition(name: str, formulas: list[Expr], fine: Knowledge) -> None:
    holding = ex.weighted_sum((1, formula) for formula in formulas)
    wrong = ex.term(ex.Compare((holding, ex.Constant(ex.ONE)), "!="))
    best = Polytope(fine.stating([])).maximise(wrong)
    if best and best.member and best.reached:
        world = max(best.member.support(ex.variables_of(holding)).items(), key=lambda w: w[1])[0]
        where = show(ex.world_formula(dict(zip(ex.variables_of(holding), world, strict=True))))
        raise InputError(
            f"{name} needs exactly one value in every world, but not so where {where}; "
            "make its formulas exclusive and exhaustive"
        )
