"""Linear statements as a whole: whether they have a member, and the bounds that follow."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from setbayes import clock
from setbayes.compile.factors import Gamble, Scope, linear_combination
from setbayes.compile.plan import TooWideError, plan_for
from setbayes.compile.rows import Row, rows_of
from setbayes.compile.space import Space
from setbayes.engines.distributions import Approach, Distribution, Mixture, size_of
from setbayes.engines.linear.entropy import Centre, inner_member
from setbayes.engines.linear.layout import program_for, scopes_of
from setbayes.engines.linear.local import Windows
from setbayes.engines.linear.program import Multipliers, Objective, Program, statements_of
from setbayes.engines.linear.worlds import WorldProgram
from setbayes.engines.outcomes import Bet, Optimum, Verdict
from setbayes.errors import LimitError, OutOfTimeError
from setbayes.model.expressions import Term
from setbayes.model.knowledge import Statement

# Past all three of these, no program spans the whole tree unless it has to.
_LONG_STATEMENTS, _LONG_CLIQUES, _LONG_CELLS = 100, 40, 4000
_WIDE = 100  # rows: from here on a limit is first sought from the statements near the question
_NEARLY = Fraction(1, 10**12)


class LinearSystem:
    """Keeps its rows and its latest program, so that a second question is cheap."""

    def __init__(self, space: Space, statements: Iterable[Statement]) -> None:
        self.space, self.statements = space, tuple(statements)
        self._compiled: dict[Statement, list[Row]] = {}
        self._lock = threading.RLock()
        self._program: Program | None = None
        self._windows: Windows | None = None
        self._verdict: Verdict | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return LinearSystem, (self.space, self.statements)

    def with_statements(self, statements: Iterable[Statement]) -> LinearSystem:
        """Another system on the same variables, which reuses the rows compiled so far."""
        other = LinearSystem(self.space, statements)
        other._compiled = {s: self._compiled[s] for s in other.statements if s in self._compiled}
        return other

    @cached_property
    def rows(self) -> list[Row]:
        for statement in self.statements:
            if statement not in self._compiled:
                clock.check()
                self._compiled[statement] = rows_of(statement, self.space)
        return [row for statement in self.statements for row in self._compiled[statement]]

    def _covering(self, scopes: Sequence[Scope]) -> Program:
        if self._program is None or not self._program.covers(scopes):
            self._program = program_for(self.space, self.rows, scopes)
        return self._program

    def verdict(self) -> Verdict:
        with self._lock:
            if self._verdict is None:
                clock.progress("checking consistency")
                self._verdict = self._long_verdict() or self._exact_verdict()
            return self._verdict

    @cached_property
    def _wanted(self) -> dict[Row, Gamble]:
        """What ought to be positive in some member: strict rows, and the others' conditions."""
        gambles = {row: row.gamble if row.relation == ">" else row.condition for row in self.rows}
        return {row: gamble for row, gamble in gambles.items() if gamble}

    def _exact_verdict(self) -> Verdict:
        conditions = [scope for row in self.rows if row.condition for scope in row.condition.scopes]
        program = self._covering(conditions)
        solution = program.start()
        if solution.value < 0:
            _require(solution.value + (solution.doubt or 0) < 0)
            return _refuted(solution.multipliers)
        members, stuck = [solution.member], self._wanted
        while stuck := _still_zero(stuck, members[-1]):
            solution = program.highest(
                linear_combination((1, g) for g in _distinct(stuck.values()))
            )
            if solution.value == 0:
                _require(not solution.doubt)
                break
            members.append(solution.member)
        return self._beneath(Mixture.evenly(members), list(stuck), solution.multipliers)

    def _beneath(self, member: Distribution, stuck: list[Row], proof: Multipliers) -> Verdict:
        """The verdict, given the rows whose condition or strictness no member makes positive.

        The statements on impossible conditions must fit each other, given that one of those
        conditions holds. Their rows vanish elsewhere, so that is so unless by themselves they
        still make every one of the conditions impossible.
        """
        dead = [row for row in stuck if row.condition and not member.mean(row.condition)]
        if dead and len(dead) == len(self.rows):
            return _refuted(proof, dead)
        if dead:
            below = self._only(dead).verdict()
            if not below.consistent:
                return below
        if strict := [row for row in stuck if row.relation == ">"]:
            return Verdict(None, suspects=statements_of([*proof, *strict]))
        return Verdict(member, tuple(dict.fromkeys(row.term.given for row in dead if row.term)))

    def _only(self, rows: Sequence[Row]) -> LinearSystem:
        other = self.with_statements(statements_of(rows))
        other.__dict__["rows"] = list(rows)
        return other

    def _long_verdict(self) -> Verdict | None:
        """Through maximum entropy, in linear time. None if the knowledge is not long and narrow."""
        if len(self.statements) <= _LONG_STATEMENTS:
            return None
        conditions = [scope for row in self.rows if row.condition for scope in row.condition.scopes]
        try:
            plan = plan_for(self.space, scopes_of(self.rows), 64 * len(self.rows))
            if len(plan.scopes) <= _LONG_CLIQUES or plan.cells <= _LONG_CELLS:
                return None
            centre = inner_member(self.space, self.rows, conditions)
        except TooWideError:
            return None
        if not isinstance(centre, Centre):
            if centre is None or len(centre.rows) > len(self.rows) // 2:
                return None
            return self.with_statements(statements_of(centre.rows)).verdict()
        dead = [row for row in self.rows if row.condition and not centre.allows(row.condition)]
        if len(dead) == len(self.rows):
            return None
        strict = (row for row in self.rows if row.relation == ">")
        if any(not centre.member.mean(row.gamble) > 0 for row in strict):
            return Verdict(None, suspects=self.statements)
        self._windows = Windows(centre, self.rows)
        return self._beneath(centre.member, dead, {})

    def maximise(self, term: Term) -> Optimum | None:
        """The supremum of the term, over consistent statements; None if it is undefined."""
        objective = Objective(*self.space.ratio(*term.operands))
        everywhere = self.space.gamble(term.quantity) if objective.condition else objective.quantity
        known: Optimum | None = Optimum(everywhere.extremes()[1])
        with self._lock, suppress(OutOfTimeError):
            centre = self.verdict().member
            if centre is None:
                return None
            if self._windows and known:
                known = self._windows.maximise(objective, known)
                if known is None or known.is_closed(size_of(known.limit), 1e-8):
                    return known and self._inside(known, objective, centre)
            program = self._covering(objective.scopes)
            if isinstance(program, WorldProgram) and len(program.rows) > _WIDE and known:
                known = self._nearby_limit(objective, known)
            known = known and program.maximise(objective, known)
            return known and self._inside(known, objective, centre)
        return known

    def _nearby_limit(self, objective: Objective, known: Optimum) -> Optimum | None:
        """The limit that follows from the statements which share a variable with the question."""
        asked = {variable for scope in objective.scopes for variable in scope}
        near = [row for row in self.rows if any(asked.intersection(s) for s in row.gamble.scopes)]
        if len(near) > _WIDE:
            return known
        outer = program_for(self.space, near, objective.scopes).maximise(objective, known)
        return outer and replace(known, limit=outer.limit, forcing=outer.forcing)

    def _inside(self, best: Optimum, objective: Objective, centre: Distribution) -> Optimum:
        """Where the optimum breaks a strict row, move it a hair towards a true member."""
        edge = best.member
        strict = (row for row in self.rows if row.relation == ">")
        if not edge or best.reached is None:
            return best
        if not self._windows and all(edge.mean(row.gamble) > 0 for row in strict):
            return best
        if self._windows and next(strict, None) is None:
            return best
        share, size = _NEARLY, size_of(best.reached) or size_of(objective.value(centre))
        while True:
            member = Approach(edge, centre, share)
            value = objective.value(member)
            if value is not None and size_of(value - best.reached) <= _NEARLY * (size or 1):
                return replace(best, reached=min(value, best.limit), member=member)
            share /= 1000


def _distinct(gambles: Iterable[Gamble]) -> list[Gamble]:
    """Each object once: the two rows of a range share their condition."""
    return list({id(gamble): gamble for gamble in gambles}.values())


def _still_zero(wanted: dict[Row, Gamble], member: Distribution) -> dict[Row, Gamble]:
    zero = {id(gamble) for gamble in _distinct(wanted.values()) if not member.mean(gamble)}
    return {row: gamble for row, gamble in wanted.items() if id(gamble) in zero}


def _require(proved: bool) -> None:
    if not proved:
        raise LimitError(
            "the statements are too densely linked, and too nearly in conflict, for a proof "
            "either way; widen the tightest of them, or check them in smaller groups"
        )


def _refuted(proof: Multipliers, also: Sequence[Row] = ()) -> Verdict:
    """Each row is a bet that the user accepts, and the multipliers are stakes on the other side."""
    largest = max(map(abs, proof.values()), default=1)
    bets = tuple(
        Bet(row.term, row.price, -row.sign * stake / largest, row.statement)
        for row, stake in proof.items()
        if row.term
    )
    return Verdict(None, suspects=statements_of([*proof] or also), bets=bets)
