"""Bounds with best guesses beside them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from setbayes import clock
from setbayes.errors import LimitError, OutOfTimeError, UndefinedError
from setbayes.model.expressions import TRUE, Expr, term
from setbayes.model.knowledge import Question
from setbayes.model.wording import show
from setbayes.questions.bounds import bounds
from setbayes.questions.check import require_members
from setbayes.results.answers import Answer, Answers
from setbayes.sets.base import CredalSet
from setbayes.sets.given import Given


def given(credal: CredalSet, evidence: Expr) -> CredalSet:
    """The set after evidence, which some member must allow."""
    if evidence == TRUE:
        return credal
    require_members(credal)
    after = Given(credal, evidence)
    if not after.verdict().consistent:
        raise UndefinedError(
            f"every member gives {show(term(evidence))} = 0, so nothing follows given it; "
            "give evidence that is possible, or loosen the statements that rule it out"
        )
    return after


def ask(
    credal: CredalSet,
    questions: Sequence[Question],
    rules: Mapping[str, Callable[[CredalSet], CredalSet]],
    evidence: Expr = TRUE,
    explain: bool = False,
) -> Answers:
    """Rules pick from the whole set, and the evidence conditions what they picked."""
    try:
        impossible = tuple(map(show, require_members(credal).impossible))
        after = given(credal, evidence)
    except OutOfTimeError:
        return Answers(tuple(bounds(Given(credal, evidence), questions)), consistent=None)
    guesses: dict[str, list[Answer | str]] = {}
    refusal = None
    for turn, (name, rule) in enumerate(rules.items()):
        clock.progress(f"selecting by {name}")
        try:
            with clock.limit(clock.remaining() * 2 / (2 * (len(rules) - turn) + 1)):
                guesses[name] = _guesses(rule(credal), questions, evidence)
        except LimitError as error:
            refusal = LimitError(f"{name} gives no guess: {error.message}", error.place)
    answers = [
        replace(answer, selected={name: found[index] for name, found in guesses.items()})
        for index, answer in enumerate(bounds(after, questions, explain))
    ]
    return Answers(tuple(answers), impossible, True, after.kind if explain else None, refusal)


def _guesses(
    picked: CredalSet, questions: Sequence[Question], evidence: Expr
) -> list[Answer | str]:
    if picked.empty:
        return [picked.empty] * len(questions)
    after = picked if evidence == TRUE else Given(picked, evidence)
    found: list[Answer | str] = []
    for turn, question in enumerate(questions):
        try:
            with clock.limit(clock.remaining() / (len(questions) - turn)):
                found += bounds(after, [question])
        except UndefinedError:
            found.append("the selection gives its condition, or a divisor, probability 0")
    return found
