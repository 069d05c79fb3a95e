"""The range of a question over a set."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction

from setbayes import clock
from setbayes.engines.distributions import Distribution, Number, size_of
from setbayes.engines.outcomes import Optimum
from setbayes.errors import OutOfTimeError, UndefinedError
from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr, Variable
from setbayes.model.knowledge import Question, Range
from setbayes.model.wording import lines_of, show
from setbayes.results.answers import Answer, Reason, Status, Worlds
from setbayes.sets.base import CredalSet

_SHOWN_WORLDS = 4096  # a member is shown on as many variables as have this many worlds


def bounds(credal: CredalSet, questions: Sequence[Question], explain: bool = False) -> list[Answer]:
    """For a consistent set. All ends share the time, and open ones get what is left over."""
    goals = [goal for q in questions for goal in (ex.negative(q.subject), q.subject)]
    ends: dict[int, Optimum] = {}
    waiting = list(range(len(goals)))
    for _ in range(2):
        for turn, index in enumerate(waiting):
            clock.progress(
                f"the {['lower', 'upper'][index % 2]} bound of {questions[index // 2].text}"
            )
            with clock.limit(clock.remaining() / (len(waiting) - turn)):
                found = credal.maximise(goals[index])
            if found is None:
                raise _undefined(questions[index // 2])
            ends[index] = found.joined(ends[index]) if index in ends else found
        waiting = [i for i in waiting if not _is_closed(credal, goals[i], ends[i], ends[i ^ 1])]
        if clock.remaining() < 1:
            break
    unclosed = {index // 2 for index in waiting}
    return [
        _answer(credal, question, ends[2 * index], ends[2 * index + 1], index in unclosed, explain)
        for index, question in enumerate(questions)
    ]


def _undefined(question: Question) -> UndefinedError:
    conditions = [term.given for term in ex.terms_of(question.subject) if term.given != ex.TRUE]
    causes = [f"gives probability 0 to {' or to '.join(map(show, conditions))}"] * bool(conditions)
    if any(isinstance(node, ex.Quotient) for node in ex.nodes(question.subject, ex.is_term)):
        causes.append("makes a divisor 0")
    cause = " or ".join(causes) or "rules out the evidence"
    return UndefinedError(
        f"{question.text} is undefined: every member {cause}; "
        "ask given something possible, or loosen the statements that rule it out"
    )


def _is_closed(credal: CredalSet, goal: Expr, end: Optimum, other_end: Optimum) -> bool:
    """The gap is judged by the largest value that a term of the question is known to take."""
    if end.is_closed(0):
        return True
    terms = ex.terms_of(goal)
    members = [optimum.member for optimum in (end, other_end) if optimum.member]
    with suppress(OutOfTimeError), clock.grace(0.2):
        if end.is_closed(size_of(*(m.value(t) for m in members for t in terms))):
            return True
        for term in terms if terms[1:] and end.member else ():
            with clock.limit(clock.remaining() / 10):
                if (best := credal.maximise(term)) and end.is_closed(size_of(best.reached)):
                    return True
    return False


def _answer(
    credal: CredalSet, question: Question, low: Optimum, high: Optimum, is_open: bool, explain: bool
) -> Answer:
    """`low` is the supremum of the negated question."""
    errors = [end.error for end in (low, high) if end.error is not None]
    status: Status = "open" if is_open else "estimate" if errors else "tight"
    if low.exact and high.exact:
        status = "exact"
    with clock.grace():
        reasons = [_reason(credal, question.subject, end) for end in (low, high) if explain]
    return Answer(
        question.text,
        _float(-low.limit),
        _float(high.limit),
        (
            None if low.reached is None else _float(-low.reached),
            None if high.reached is None else _float(high.reached),
        ),
        status,
        (low.member, high.member),
        (-Fraction(low.limit), Fraction(high.limit))
        if status == "exact" and _finite(low, high)
        else None,
        _pieces(credal, question.subject),
        max(errors, default=None),
        (reasons[0], reasons[1]) if reasons else None,
    )


def _pieces(credal: CredalSet, subject: Expr) -> list[tuple[float, float]] | None:
    try:
        with clock.limit(clock.remaining() / 4):  # proving every gap can take far longer
            pieces = credal.pieces(subject)
    except OutOfTimeError:
        return None
    return [(_float(low), _float(high)) for low, high in pieces] if pieces else None


def _finite(*ends: Optimum) -> bool:
    return all(size_of(end.limit) != float("inf") for end in ends)


def _float(number: Number) -> float:
    if size_of(number) > 1e308:
        return float("inf") if number > 0 else float("-inf")
    return float(number) + 0.0  # not -0.0


def _reason(credal: CredalSet, subject: Expr, end: Optimum) -> Reason:
    lines = sorted((line for s in end.forcing for line in lines_of(s)), key=lambda line: line.order)
    near = [*ex.variables_of(subject)]
    for statement in end.forcing:
        near += (
            ex.variables_of(statement.claim.subject) if isinstance(statement.claim, Range) else ()
        )
    return Reason(tuple(lines), *shown_worlds(credal, end.member, near), end.method)


def shown_worlds(
    credal: CredalSet, member: Distribution | None, near: Iterable[Variable]
) -> tuple[Worlds, bool]:
    """A member's worlds, and whether they are on all variables or only on the first few `near`."""
    whole = credal.knowledge.worlds <= _SHOWN_WORLDS
    chosen = set(credal.variables if whole else _few(near))
    shown = [variable for variable in credal.variables if variable in chosen]
    return member.worlds(shown) if member else [], whole


def _few(variables: Iterable[Variable]) -> Iterable[Variable]:
    worlds = 1
    for variable in dict.fromkeys(variables):
        worlds *= len(variable.values)
        if worlds > _SHOWN_WORLDS // 16:
            return
        yield variable
