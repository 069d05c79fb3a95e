"""Members and suprema of sorted claims, each through the program of its question."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache

from setbayes import clock
from setbayes.compile.factors import Array, Scope
from setbayes.compile.rows import Row
from setbayes.engines.curved.claims import Claims
from setbayes.engines.curved.kernels import in_one_table
from setbayes.engines.curved.outer import OuterRanges
from setbayes.engines.curved.problem import Problem
from setbayes.engines.curved.search import Found, MemberSearch, Search
from setbayes.engines.curved.simpler import simpler_claims
from setbayes.engines.distributions import Distribution, size_of
from setbayes.engines.linear.program import statements_of
from setbayes.engines.outcomes import Optimum
from setbayes.errors import LimitError, OutOfTimeError
from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr
from setbayes.model.linearity import as_term

_KEPT_PROBLEMS = 16
_LARGE = 400  # unknowns: from here on, members are first sought in smaller programs


class Solver:
    """`outer` is some consistent linear relaxation of the claims."""

    def __init__(self, claims: Claims, outer: OuterRanges) -> None:
        self.claims, self.outer = claims, outer
        self._problem_for = lru_cache(_KEPT_PROBLEMS)(self.problem)

    @cached_property
    def _rows(self) -> list[Row]:
        linear = self.outer.linear
        if linear.statements != tuple(self.claims.linear):
            linear = linear.with_statements(self.claims.linear)
        return [row for row in map(in_one_table, linear.rows) if not row.vacuous]

    def problem(
        self,
        question: Expr | None = None,
        hopeful: Callable[[Expr], bool] | None = None,
        prior: Sequence[Scope] | None = None,
    ) -> Problem:
        space, known = self.outer.linear.space, self.outer.interval
        return Problem(space, self.claims, self._rows, known, question, hopeful, prior)

    def rechecked(self, problem: Problem, point: Array) -> Distribution | None:
        """The point's distribution, if it meets all that it does not meet by construction."""
        member = problem.member(point)
        return member if self.claims._replace(cuts=problem.peeling.cuts).hold_for(member) else None

    def member(self, question: Expr | None = None) -> Distribution | None:
        """One that defines the question. With no question, it is hoped to allow every condition."""
        if question is None:
            dead = self.outer.linear.verdict().impossible
            search = self._member_search(self.problem(hopeful=lambda c: c not in dead), None)
            if search.best:
                return search.best.member
        search = self._member_search(self._problem_for(question and _unsigned(question)), question)
        search.thoroughly()
        if not search.best and not search.is_refuted:
            clock.check()
            raise LimitError(
                "the statements are too nearly in conflict for a proof either way in floating "
                "point; widen the tightest of them"
            )
        return search.best.member if search.best else None

    def _member_search(self, problem: Problem, question: Expr | None) -> MemberSearch:
        asked = question or ex.Constant(ex.ZERO)
        search = MemberSearch(problem, lambda point: _valued(self.rechecked(problem, point), asked))
        search.quickly()
        return search

    def _search(self, question: Expr, known: Optimum) -> Search:
        problem = self._problem_for(_unsigned(question))
        search = Search(
            problem,
            problem.ends[not _is_negated(question)],
            lambda point: _valued(self.rechecked(problem, point), question),
        )
        search.cap(float(known.limit))
        return search

    def maximise(self, question: Expr, known: Optimum) -> Optimum:
        """Close the gap in what is `known`, whose member defines the question."""
        search, term = self._search(question, known), as_term(question)
        problem = search.problem
        search.offer(_valued(known.member, question))
        with suppress(OutOfTimeError):
            if problem.peeling.cuts and problem.program.width > _LARGE and term:
                search.cap(float(self.outer.limit(term)))
                with suppress(LimitError), clock.limit(clock.remaining() / 4):
                    self._try_simpler(search, question, term)
            search.quickly()
            if not search.is_closed and term:
                search.cap(float(self.outer.limit(term)))
            search.thoroughly()
        assert search.best
        limit, forcing = (
            float(max(search.limit, search.reached)),
            statements_of(problem.peeling.rows),
        )
        return Optimum(
            limit, search.reached, search.best.member, search.unbounded, forcing, search.method
        )

    def _try_simpler(self, search: Search, question: Expr, term: ex.Term) -> None:
        for claims in simpler_claims(self.claims, self.outer.linear, term):
            inner = Solver(claims, self.outer)._search(question, Optimum(search.limit))
            inner.quickly()
            search.offer(inner.best)
            if search.is_closed:
                return


def _is_negated(question: Expr) -> bool:
    return isinstance(question, ex.Sum) and question.weights[0] < 0


def _unsigned(question: Expr) -> Expr:
    """A question and its negation share one program."""
    subject = ex.negative(question) if _is_negated(question) else question
    return as_term(subject) or subject


def _valued(member: Distribution | None, question: Expr) -> Found | None:
    value = member.value(question) if member else None
    if member is None or value is None:
        return None
    terms = ex.terms_of(question)
    size = size_of(*([value] if terms == [question] else map(member.value, terms)))
    return Found(member, float(value), float(size))
