"""Any statements without alternatives: whether they have a member, and the bounds that follow."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

from setbayes import clock
from setbayes.compile.faces import ranges_of
from setbayes.compile.factors import Array, Scope
from setbayes.compile.rows import Row
from setbayes.engines.curved.claims import Claims, atoms, sorted_claims, together
from setbayes.engines.curved.kernels import in_one_table
from setbayes.engines.curved.outer import OuterRanges
from setbayes.engines.curved.peeling import scope_of
from setbayes.engines.curved.problem import Problem
from setbayes.engines.curved.search import Found, MemberSearch, Search
from setbayes.engines.distributions import Distribution, size_of
from setbayes.engines.linear.program import statements_of
from setbayes.engines.linear.system import LinearSystem
from setbayes.engines.membership import satisfies, separated
from setbayes.engines.outcomes import Optimum, Verdict
from setbayes.errors import LimitError, OutOfTimeError
from setbayes.model import expressions as ex
from setbayes.model.algebra import interval_of
from setbayes.model.expressions import TRUE, Expr
from setbayes.model.independence import Separation, separations, variables_in
from setbayes.model.knowledge import Graph, Independence, Range, Statement
from setbayes.model.linearity import as_term, is_linear

_KEPT_PROBLEMS = 16


class CurvedSystem:
    """`linear` is any system on the same variables. It lends its space and its compiled rows."""

    def __init__(
        self,
        linear: LinearSystem,
        statements: Iterable[Statement],
        sorted_: dict[Statement, Claims] | None = None,
    ) -> None:
        self.space, self.statements, self._lender = linear.space, tuple(statements), linear
        self._sorted = {s: sorted_[s] for s in self.statements if sorted_ and s in sorted_}
        self._lock = threading.RLock()
        self._verdict: Verdict | None = None
        self._problem_for = lru_cache(_KEPT_PROBLEMS)(self.problem)

    def __reduce__(self) -> tuple[Any, ...]:
        return CurvedSystem, (LinearSystem(self.space, ()), self.statements)

    def with_statements(self, statements: Iterable[Statement]) -> CurvedSystem:
        return CurvedSystem(self.linear, statements, self._sorted)

    @cached_property
    def claims(self) -> Claims:
        for statement in self.statements:
            if statement not in self._sorted:
                self._sorted[statement] = sorted_claims(statement, self.space)
        return together([self._sorted[statement] for statement in self.statements])

    @cached_property
    def linear(self) -> LinearSystem:
        """The relaxation that keeps only the linear statements."""
        same = self._lender.statements == tuple(self.claims.linear)
        return self._lender if same else self._lender.with_statements(self.claims.linear)

    @cached_property
    def outer(self) -> OuterRanges:
        return OuterRanges(self.linear)

    @cached_property
    def _ranges(self) -> list[Range]:
        return [r for s in self.claims.linear for r in ranges_of(s.claim)] + self.claims.polynomial

    @cached_property
    def _rows(self) -> list[Row]:
        return [row for row in map(in_one_table, self.linear.rows) if not row.vacuous]

    def problem(
        self,
        question: Expr | None = None,
        hopeful: Callable[[Expr], bool] | None = None,
        prior: Sequence[Scope] | None = None,
    ) -> Problem:
        known = self.outer.interval
        return Problem(self.space, self.claims, self._rows, known, question, hopeful, prior)

    def rechecked(self, problem: Problem, point: Array) -> Distribution | None:
        """The point's distribution, if it meets all that it does not meet by construction."""
        member = problem.member(point)
        cuts = [
            Separation(*(tuple(self.space.variables[v] for v in scope_of(side)) for side in cut))
            for cut in problem.peeling.cuts
        ]
        holds = all(satisfies(member, claim) for claim in self._ranges)
        return (
            member
            if holds and all(separated(member, s) for s in cuts + self.claims.events)
            else None
        )

    def _originals(self, parts: Iterable[Statement]) -> tuple[Statement, ...]:
        chosen = set(parts)
        return tuple(s for s in self.statements if chosen.intersection(self._sorted[s].linear))

    def _used_by(self, problem: Problem) -> tuple[Statement, ...]:
        used = set(self._originals(statements_of(problem.peeling.rows)))
        return tuple(s for s in self.statements if s in used or any(self._sorted[s][1:]))

    def verdict(self) -> Verdict:
        with self._lock:
            if self._verdict is None:
                self._verdict = self._judged()
            return self._verdict

    def _judged(self) -> Verdict:
        relaxed = self.linear.verdict()
        if relaxed.member is None:
            return replace(relaxed, suspects=self._originals(relaxed.suspects))
        if not any(self.claims[1:]):
            return relaxed
        problem = self.problem(hopeful=lambda condition: condition not in relaxed.impossible)
        member = self._member(problem, thorough=False) or self._member(self._problem_for(None))
        if member is None:
            return Verdict(None, suspects=self._used_by(problem))
        dead = self._impossible(member, relaxed.impossible)
        return self._beneath(dead) or Verdict(member, dead)

    def _member(
        self, problem: Problem, thorough: bool = True, question: Expr | None = None
    ) -> Distribution | None:
        def appraise(point: Array) -> Found | None:
            member = self.rechecked(problem, point)
            defined = member and (question is None or member.value(question) is not None)
            return Found(member, 0.0, 0.0) if member and defined else None

        search = MemberSearch(problem, appraise)
        search.quickly()
        if thorough:
            search.thoroughly()
            if not search.best and not search.is_refuted:
                clock.check()
                raise LimitError(
                    "the statements are too nearly in conflict for a proof either way in floating "
                    "point; widen the tightest of them"
                )
        return search.best.member if search.best else None

    def _impossible(self, member: Distribution, known: Sequence[Expr]) -> tuple[Expr, ...]:
        """The statements' conditions to which no member gives any probability."""
        members, dead = [member], []
        for condition in dict.fromkeys(c for claim in self._ranges for c in _conditions(claim)):
            if condition in known:
                dead.append(condition)
            elif not any((m.expectation(condition) or 0) > 1e-12 for m in members):
                asked = ex.term(TRUE, condition)
                if found := self._member(self.problem(asked), question=asked):
                    members.append(found)
                else:
                    dead.append(condition)
        return tuple(dead)

    def _beneath(self, dead: Sequence[Expr]) -> Verdict | None:
        """A conflict among the statements on impossible conditions, given that one of those holds.

        Such statements say nothing elsewhere, so they conflict if by themselves they still make
        all those conditions impossible. The linear ones have passed this test already.
        """
        variables = set(variables_in(dead))
        pieces = {
            replace(statement, claim=claim): statement
            for statement in (self.statements if dead else ())
            for part in atoms(statement.claim)
            for claim in _conditional_on(part, set(dead), variables)
        }
        if all(is_linear(piece.claim) for piece in pieces):
            return None
        below = CurvedSystem(self.linear, pieces)
        member = below._member(below.problem())
        still = [c for c in below._impossible(member, ()) if c in dead] if member else dead
        if len(still) < len(dead):
            return self._beneath(still)
        return Verdict(None, suspects=tuple(dict.fromkeys(pieces.values())))

    def maximise(self, question: Expr) -> Optimum | None:
        """The supremum over consistent statements; None if no member defines the question."""
        term = as_term(question)
        search, known = None, Optimum(interval_of(term or question, self.outer.face)[1])
        with self._lock, suppress(OutOfTimeError):
            member = self.verdict().member
            if member is None or not self.outer.may_define(term or question):
                return None
            if term is None or term.given != TRUE:
                known = Optimum(interval_of(term or question, self.outer.interval)[1])
            negated = isinstance(question, ex.Sum) and question.weights[0] < 0
            subject = ex.negative(question) if negated else question
            problem = self._problem_for(as_term(subject) or subject)
            if member.value(question) is None:
                member = self._member(problem, question=question)
                if member is None:
                    return None
            search = Search(
                problem,
                problem.ends[not negated],
                lambda point: _valued(self.rechecked(problem, point), question),
            )
            search.offer(_valued(member, question))
            search.cap(float(known.limit))
            search.quickly()
            if term and not search.is_closed:
                search.cap(float(self.outer.limit(term)))
            search.thoroughly()
        if search is None or search.best is None:
            return known
        limit = max(float(search.limit), search.reached)
        forcing = self._used_by(search.problem)
        return Optimum(
            limit, search.reached, search.best.member, search.unbounded, forcing, search.method
        )


def _valued(member: Distribution | None, question: Expr) -> Found | None:
    value = member.value(question) if member else None
    if member is None or value is None:
        return None
    terms = ex.terms_of(question)
    size = size_of(*([value] if terms == [question] else map(member.value, terms)))
    return Found(member, float(value), float(size))


def _conditions(claim: Range) -> list[Expr]:
    return [term.given for term in ex.terms_of(claim.subject) if term.given != TRUE]


def _conditional_on(
    claim: Any, conditions: set[Expr], variables: set[ex.Variable]
) -> Iterable[Any]:
    """The parts of a claim that are given one of the conditions, or given their variables."""
    if isinstance(claim, Independence | Graph):
        parts = (
            s for s in separations(claim) if s.given and variables >= set(variables_in(s.given))
        )
        return [Independence((one, other), given) for one, other, given in parts]
    return [part for part in ranges_of(claim) if conditions.intersection(_conditions(part))]
