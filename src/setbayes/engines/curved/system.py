"""Any statements without alternatives: whether they have a member, and the bounds that follow."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from setbayes.compile.faces import ranges_of
from setbayes.compile.plan import TooWideError, plan_for
from setbayes.engines.curved.claims import Claims, atoms, sorted_claims, together
from setbayes.engines.curved.outer import OuterRanges
from setbayes.engines.curved.solver import Solver
from setbayes.engines.distributions import Distribution
from setbayes.engines.linear.layout import scopes_of
from setbayes.engines.linear.system import LinearSystem
from setbayes.engines.outcomes import Optimum, Verdict
from setbayes.errors import OutOfTimeError
from setbayes.model import expressions as ex
from setbayes.model.algebra import interval_of
from setbayes.model.expressions import TRUE, Expr, Variable
from setbayes.model.independence import separations, variables_in
from setbayes.model.knowledge import Claim, Graph, Independence, Range, Statement
from setbayes.model.linearity import as_term, is_linear

if TYPE_CHECKING:
    from setbayes.engines.curved.projection import ProjectedSolver

_FEW = 64  # worlds: on so few, a projection beats the tables of wide linear knowledge
_WIDE = 1024  # cells of that knowledge's junction tree


class CurvedSystem:
    """`lender` is any system on the same variables. It lends its space and its compiled rows."""

    def __init__(
        self,
        lender: LinearSystem,
        statements: Iterable[Statement],
        parts: Mapping[Statement, Claims] | None = None,
    ) -> None:
        self.space, self.statements, self._lender = lender.space, tuple(statements), lender
        self._parts = {s: parts[s] for s in self.statements if parts and s in parts}
        self._lock = threading.RLock()
        self._verdict: Verdict | None = None
        self._with_zeros: CurvedSystem | None = None  # states the zeros that no relaxation sees
        self._projections: dict[frozenset[Variable], ProjectedSolver] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return CurvedSystem, (LinearSystem(self.space, ()), self.statements)

    def with_statements(self, statements: Iterable[Statement]) -> CurvedSystem:
        return CurvedSystem(self.linear, statements, self._parts)

    @cached_property
    def claims(self) -> Claims:
        for statement in self.statements:
            if statement not in self._parts:
                self._parts[statement] = sorted_claims(statement, self.space)
        return together([self._parts[statement] for statement in self.statements])

    @cached_property
    def linear(self) -> LinearSystem:
        """The relaxation that keeps only the linear statements."""
        same = self._lender.statements == tuple(self.claims.linear)
        return self._lender if same else self._lender.with_statements(self.claims.linear)

    @cached_property
    def solver(self) -> Solver:
        return Solver(self.claims, OuterRanges(self.linear))

    def _solver_for(self, question: Expr) -> Solver | ProjectedSolver:
        bent = frozenset([*self.claims.bent(self.space), *ex.variables_of(question)])
        numbers = sorted(self.space.number[variable] for variable in bent)
        if self.space.cells(numbers) > _FEW or not self._is_wide:
            return self.solver
        if bent not in self._projections:
            from setbayes.engines.curved.projection import ProjectedSolver

            variables = [self.space.variables[number] for number in numbers]
            self._projections[bent] = ProjectedSolver(self.claims, self.solver.outer, variables)
        return self._projections[bent]

    @cached_property
    def _is_wide(self) -> bool:
        try:
            return plan_for(self.space, scopes_of(self.linear.rows), _WIDE).cells > _WIDE
        except TooWideError:
            return True

    def _wholes(self, linear: Iterable[Statement], bending: bool) -> tuple[Statement, ...]:
        """The statements that have these linear parts, and if wanted those that are not linear."""
        chosen = set(linear)
        parts = ((statement, self._parts[statement]) for statement in self.statements)
        return tuple(
            s for s, own in parts if chosen.intersection(own.linear) or (bending and own.bend)
        )

    def verdict(self) -> Verdict:
        with self._lock:
            if self._verdict is None:
                self._verdict = self._judged()
            return self._verdict

    def _judged(self) -> Verdict:
        relaxed = self.linear.verdict()
        if relaxed.member is None or not self.claims.bend:
            return replace(relaxed, suspects=self._wholes(relaxed.suspects, bending=False))
        member = self._solver_for(TRUE).member()
        if member is None:
            return Verdict(None, suspects=self.statements)
        dead = self._impossible(member)
        if conflict := self._beneath(dead):
            return conflict
        if hidden := [condition for condition in dead if condition not in relaxed.impossible]:
            zeros = [Statement(Range(ex.term(c), ex.ZERO, ex.ZERO)) for c in hidden]
            self._with_zeros = CurvedSystem(self.linear, [*self.statements, *zeros], self._parts)
            self._with_zeros._verdict = Verdict(member, dead)
        return Verdict(member, dead)

    def _impossible(self, member: Distribution) -> tuple[Expr, ...]:
        """The statements' conditions to which no member gives any probability."""
        members, dead, known = [member], [], self.linear.verdict().impossible
        for condition in dict.fromkeys(c for r in self.claims.ranges for c in _conditions(r)):
            if any((member.expectation(condition) or 0) > 1e-12 for member in members):
                continue
            asked = ex.term(TRUE, condition)
            if condition not in known and (found := self._solver_for(asked).member(asked)):
                members.append(found)
            else:
                dead.append(condition)
        return tuple(dead)

    def _beneath(self, dead: Sequence[Expr]) -> Verdict | None:
        """A conflict among the statements on impossible conditions, given that one of those holds.

        Such statements say nothing elsewhere, so they conflict if by themselves they still make
        all those conditions impossible. The linear ones have passed this test already.
        """
        pieces = {
            replace(statement, claim=claim): statement
            for statement in (self.statements if dead else ())
            for part in atoms(statement.claim)
            for claim in _given_one_of(dead, part)
        }
        if all(is_linear(piece.claim) for piece in pieces):
            return None
        below = CurvedSystem(self.linear, pieces)
        member = below._solver_for(TRUE).member()
        still = [c for c in below._impossible(member) if c in dead] if member else dead
        if len(still) < len(dead):
            return self._beneath(still)
        return Verdict(None, suspects=tuple(dict.fromkeys(pieces.values())))

    def maximise(self, question: Expr) -> Optimum | None:
        """The supremum over consistent statements; None if no member defines the question."""
        subject, outer = as_term(question) or question, self.solver.outer
        known = Optimum(interval_of(subject, outer.face)[1])
        with self._lock, suppress(OutOfTimeError):
            member = self.verdict().member
            if member is None or not outer.may_define(subject):
                return None
            if self._with_zeros:
                best = self._with_zeros.maximise(question)
                return best and replace(best, forcing=self.statements)
            known = replace(
                known,
                reached=(value := member.value(question)),
                member=None if value is None else member,
            )
            if not isinstance(subject, ex.Term) or subject.given != TRUE:
                known = replace(known, limit=interval_of(subject, outer.interval)[1])
            solver = self._solver_for(question)
            if not known.member:
                if not (member := solver.member(question)):
                    return None
                known = replace(known, reached=member.value(question), member=member)
            with suppress(TooWideError):  # what is known is safe, and is reported as open
                best = solver.maximise(question, known)
                return replace(best, forcing=self._wholes(best.forcing, bending=True))
            if isinstance(subject, ex.Term):
                known = replace(known, limit=outer.limit(subject))
        return known


def _conditions(claim: Range) -> list[Expr]:
    return [term.given for term in ex.terms_of(claim.subject) if term.given != TRUE]


def _given_one_of(conditions: Sequence[Expr], claim: Claim) -> Iterable[Claim]:
    """The parts of a claim that are given one of the conditions, or given their variables."""
    if not isinstance(claim, Independence | Graph):
        return [part for part in ranges_of(claim) if set(conditions) & set(_conditions(part))]
    variables = set(variables_in(conditions))
    parts = (s for s in separations(claim) if s.given and variables >= set(variables_in(s.given)))
    return [Independence((one, other), given) for one, other, given in parts]
