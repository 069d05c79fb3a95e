"""Bounds, evidence and consistency."""

from collections.abc import Iterable
from typing import Any

from setbayes import clock
from setbayes.api.arguments import QuestionLike, SetLike, Text, as_evidence, as_questions, as_set
from setbayes.api.selection import as_rules
from setbayes.engines.distributions import Distribution
from setbayes.errors import InputError, LimitError, OutOfTimeError, SetbayesError, UndefinedError
from setbayes.questions import ask as asking
from setbayes.questions import check as checking
from setbayes.results.answers import Answer, Answers
from setbayes.results.consistency import Consistency, InconsistentError
from setbayes.selection.rules import Rule
from setbayes.sets.base import CredalSet

__all__ = [
    "Answer",
    "Answers",
    "Consistency",
    "Distribution",
    "InconsistentError",
    "InputError",
    "LimitError",
    "OutOfTimeError",
    "SetbayesError",
    "UndefinedError",
    "ask",
    "bounds",
    "check",
    "given",
]


def bounds(
    credal: SetLike,
    question: QuestionLike,
    *,
    given: Text | None = None,
    explain: bool = False,
    time_limit: float | None = clock.DEFAULT_SECONDS,
) -> Answer:
    """The least and greatest value of the question over the set, with a member at each end.

    Raises InconsistentError if the set has no member, and UndefinedError if none gives the
    question's condition positive probability. If time runs out, the answer's status is "open".
    """
    return ask(credal, question, given=given, explain=explain, time_limit=time_limit)[0]


def ask(
    credal: SetLike,
    *questions: QuestionLike,
    select: Iterable[str | Rule] | str | Rule = (),
    given: Text | None = None,
    explain: bool = False,
    time_limit: float | None = clock.DEFAULT_SECONDS,
    **settings: Any,
) -> Answers:
    """Bounds on several questions, by default the `ask` lines, with each rule's guess beside them.

    `settings` are those of `setbayes.select`.
    """
    credal = as_set(credal)
    asked = as_questions(questions, credal.knowledge)
    evidence = as_evidence(given, credal.knowledge)
    with clock.limit(time_limit):
        return asking.ask(credal, asked, as_rules(select, credal, **settings), evidence, explain)


def given(
    credal: SetLike, evidence: Text, *, time_limit: float | None = clock.DEFAULT_SECONDS
) -> CredalSet:
    """The set after evidence: each member that allows the evidence, conditioned on it."""
    credal = as_set(credal)
    with clock.limit(time_limit):
        return asking.given(credal, as_evidence(evidence, credal.knowledge))


def check(credal: SetLike, *, time_limit: float | None = clock.DEFAULT_SECONDS) -> Consistency:
    """Whether the knowledge is consistent; if not, a minimal conflict and the bets against it."""
    with clock.limit(time_limit):
        return checking.check(as_set(credal))
