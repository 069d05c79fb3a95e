"""Pictures of results and of sets."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, Literal

from setbayes import clock
from setbayes.api.arguments import QuestionLike, SetLike, Text, as_evidence, as_questions, as_set
from setbayes.api.asking import ask
from setbayes.batch.batch import Batch
from setbayes.errors import InputError, LimitError, UndefinedError
from setbayes.model import expressions as ex
from setbayes.model.knowledge import Question
from setbayes.model.linearity import as_term
from setbayes.plots.picture import Picture
from setbayes.plots.ranges import answers_picture, decision_picture
from setbayes.plots.region import region_picture
from setbayes.plots.sweep import Sweep
from setbayes.questions.ask import given as after
from setbayes.questions.bounds import bounds
from setbayes.questions.shadow import shadow
from setbayes.results.answers import Answer, Answers
from setbayes.results.decision import Decision
from setbayes.selection.rules import Rule
from setbayes.sets.base import CredalSet

__all__ = ["Picture", "plot"]

Draw = Literal["bounds", "set"] | None
_UNASKED = 10.0  # seconds, at most, for a drawing of the set that nobody insisted on


def plot(
    subject: Answer | Answers | Decision | Batch | SetLike,
    *questions: QuestionLike,
    select: Iterable[str | Rule] | str | Rule = (),
    given: Text | None = None,
    draw: Draw = None,
    time_limit: float | None = clock.DEFAULT_SECONDS,
    **settings: Any,
) -> Picture:
    """A picture of some answers, of a decision, of a batch, or of a set and some questions.

    For a set the arguments are those of `ask`. With two questions, or three that sum to 1, the
    set itself is drawn below their bounds; `draw` keeps only the "bounds" or only the "set".
    """
    if isinstance(subject, Answer | Answers):
        return answers_picture([subject] if isinstance(subject, Answer) else subject.answers)
    if isinstance(subject, Decision):
        return decision_picture(subject)
    if isinstance(subject, Batch):
        sweep = Sweep(subject.job)
        for chunk in subject.chunks(as_lines=True):
            sweep.add(*chunk)
        return sweep.picture()
    credal = as_set(subject)
    with clock.limit(time_limit):
        answers = ask(credal, *questions, select=select, given=given, time_limit=None, **settings)
        return picture_of(credal, questions, given, answers, draw)


def picture_of(
    credal: CredalSet,
    questions: Sequence[QuestionLike],
    given: Text | None,
    answers: Answers,
    draw: Draw,
) -> Picture:
    """Of the `answers` that these questions got."""
    if draw not in ("bounds", "set", None):
        raise InputError(f"cannot draw {draw!r}; choose 'bounds' or 'set'")
    asked = as_questions(questions, credal.knowledge)

    def region() -> Picture:
        seen = after(credal, as_evidence(given, credal.knowledge))
        if len(asked) != 2 and not _is_triangle(seen, asked):
            raise UndefinedError(
                "the set is drawn on two questions, or on three probabilities that sum to 1; "
                "ask just those"
            )
        found = shadow(seen, asked[0].subject, asked[1].subject)
        return region_picture(found, answers.answers, with_bars=not draw)

    if draw == "set":
        return region()
    if not draw:
        with suppress(LimitError, UndefinedError), clock.limit(_UNASKED):
            return region()
    return answers_picture(answers.answers)


def _is_triangle(credal: CredalSet, asked: Sequence[Question]) -> bool:
    terms = [as_term(question.subject) for question in asked]
    if len(asked) != 3 or not all(term and ex.is_formula(term.quantity) for term in terms):
        return False
    [total] = bounds(credal, [Question("", ex.weighted_sum((1, q.subject) for q in asked))])
    return 1 - 1e-6 <= total.lower <= total.upper <= 1 + 1e-6
