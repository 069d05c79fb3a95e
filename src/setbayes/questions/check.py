"""Consistency, and a minimal conflict where it fails."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from setbayes import clock
from setbayes.engines.outcomes import Bet, Verdict
from setbayes.errors import OutOfTimeError, UndefinedError
from setbayes.model import expressions as ex
from setbayes.model.knowledge import Knowledge, Question, Range, Statement
from setbayes.model.wording import lines_of, show
from setbayes.questions.bounds import bounds
from setbayes.results.book import Book
from setbayes.results.consistency import Consistency, Culprit, InconsistentError
from setbayes.sets.base import CredalSet
from setbayes.sets.choose import set_of


def require_members(credal: CredalSet) -> Verdict:
    """Every question starts here, for none is answered from inconsistent knowledge."""
    if credal.empty:
        raise UndefinedError(f"the selection is empty, since {credal.empty}")
    verdict = credal.verdict()
    if not verdict.consistent:
        raise InconsistentError(check(credal))
    return verdict


def check(credal: CredalSet) -> Consistency:
    if credal.empty:
        credal = set_of(credal.knowledge)
    try:
        verdict = credal.verdict()
    except OutOfTimeError:
        return Consistency(None)
    if verdict.consistent:
        return Consistency(True, tuple(map(show, verdict.impossible)))
    verdict, minimal = minimal_conflict(credal, verdict)
    found = Consistency(False, minimal=minimal)
    ranges: dict[Statement, tuple[float, float] | None] = {}
    with suppress(OutOfTimeError):
        with clock.grace():
            found = replace(found, book=sure_loss(credal.knowledge, verdict.bets))
        for statement in verdict.suspects:
            ranges[statement] = _could_be(credal, statement, verdict.suspects)
        found = replace(found, fits_if_rounded=_fits_if_rounded(credal, verdict.suspects))
    culprits = [Culprit(line, ranges.get(s)) for s in verdict.suspects for line in lines_of(s)]
    return replace(found, conflict=tuple(sorted(culprits, key=lambda c: c.origin.order)))


def _subset(credal: CredalSet, statements: Sequence[Statement]) -> CredalSet:
    return credal.stating(statements) or set_of(credal.knowledge.stating(statements))


def minimal_conflict(credal: CredalSet, verdict: Verdict) -> tuple[Verdict, bool]:
    """Drop suspects while the rest still conflict, and say whether there was time to finish.

    They are dropped in runs that grow on success, so that a few culprits among many suspects
    take few tests. Each failed test names its own suspects, which clears more.
    """
    needed: list[Statement] = []
    untested, run = list(verdict.suspects), 1
    while untested:
        clock.progress(f"narrowing a conflict among {len(needed) + len(untested)} statements")
        try:
            trial = _subset(credal, needed + untested[run:]).verdict()
        except OutOfTimeError:
            return verdict, False
        if not trial.consistent:
            verdict, suspects = trial, set(trial.suspects)
            untested, run = [s for s in untested[run:] if s in suspects], 2 * run
        elif run > 1:
            run = min(run, len(untested)) // 2 or 1
        else:
            needed.append(untested.pop(0))
    return verdict, True


def _could_be(
    credal: CredalSet, statement: Statement, conflict: Sequence[Statement]
) -> tuple[float, float] | None:
    if not isinstance(statement.claim, Range):
        return None
    others = _subset(credal, [other for other in conflict if other is not statement])
    if expert := statement.expert:
        others = set_of(others.knowledge.of_expert(expert))
    with suppress(UndefinedError):
        if others.verdict().consistent:
            [answer] = bounds(others, [Question("", statement.claim.subject)])
            return None if answer.status == "open" else (answer.lower, answer.upper)
    return None


def _fits_if_rounded(credal: CredalSet, conflict: Sequence[Statement]) -> bool:
    """The conflict alone is tried first, since it is small and usually settles the matter."""
    parts = credal.knowledge.stating(conflict), credal.knowledge
    return all(set_of(part.rounded()).verdict().consistent for part in parts)


def winnings(bets: Sequence[Bet]) -> ex.Expr:
    """What the opponent gets in each world."""

    def payoff(bet: Bet) -> ex.Expr:
        return ex.Product(
            (ex.difference(bet.term.quantity, ex.Constant(bet.price)), bet.term.given)
        )

    return ex.weighted_sum((bet.stake, payoff(bet)) for bet in bets)


def sure_loss(knowledge: Knowledge, bets: Sequence[Bet]) -> Book | None:
    """The bets with their gain over the worlds in which any of them stands."""
    if not bets:
        return None
    conditions = dict.fromkeys(bet.term.given for bet in bets)
    standing = ex.TRUE if ex.TRUE in conditions else ex.disjunction(conditions)
    ignorance = set_of(Knowledge(knowledge.variables))
    [gain] = bounds(ignorance, [Question("the gain", ex.term(winnings(bets), standing))])
    ordered = sorted(bets, key=lambda bet: (bet.statement and bet.statement.place.line) or 0)
    return Book(tuple(ordered), (gain.lower, gain.upper))
