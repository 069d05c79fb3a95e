"""Users' sets, questions and formulas as the objects that the layers below take."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from setbayes.api.symbols import Symbol
from setbayes.compile.factors import Array
from setbayes.engines.distributions import Distribution
from setbayes.errors import InputError
from setbayes.formats.kb.reader import read_formula, read_question
from setbayes.formats.kb.tokens import Source
from setbayes.model.expressions import TRUE, Expr, Table, term
from setbayes.model.knowledge import Knowledge, Question
from setbayes.model.numbers import exact
from setbayes.sets.base import CredalSet
from setbayes.sets.points import Points

SetLike = CredalSet | Distribution
Text = str | Symbol
QuestionLike = Text | Sequence[Any] | Array


def as_set(value: SetLike) -> CredalSet:
    """A set, or a single distribution such as a witness."""
    if isinstance(value, Distribution):
        return Points(Knowledge(value.variables), [value], "a single distribution")
    if not isinstance(value, CredalSet):
        raise InputError(
            f"expected a set, not {type(value).__name__}; "
            "make one with setbayes.parse(text) or setbayes.read(path)"
        )
    return value


def as_table(values: Any, knowledge: Knowledge, name: str) -> Table:
    """A quantity, from its value in each world."""
    entries = np.asarray(values, object)
    if entries.shape != (knowledge.worlds,):
        raise InputError(
            f"{name} has shape {entries.shape}; give a number per world: {knowledge.worlds}"
        )
    return Table(knowledge.variables, tuple(map(exact, entries)))


def as_question(question: QuestionLike, knowledge: Knowledge) -> Question:
    """Text, a symbol, or the values in each world of a quantity whose expectation is asked."""
    if isinstance(question, str | Symbol):
        return read_question(Source(str(question), "the question"), knowledge)
    return Question("E(array)", term(as_table(question, knowledge, "the question's array")))


def as_questions(questions: Sequence[QuestionLike], knowledge: Knowledge) -> list[Question]:
    """Those given, or else the knowledge's own `ask` lines."""
    found = [as_question(question, knowledge) for question in questions] or list(
        knowledge.questions
    )
    if not found:
        raise InputError("nothing is asked; give a question such as 'P(a | b)', or add an ask line")
    return found


def as_evidence(evidence: Text | None, knowledge: Knowledge) -> Expr:
    if evidence is None:
        return TRUE
    return read_formula(Source(str(evidence), "the evidence"), knowledge)
