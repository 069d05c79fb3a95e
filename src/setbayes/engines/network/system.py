"""A credal network as a whole: which method answers a question, and what is kept for the next."""

from __future__ import annotations

import math
import threading
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.compile.space import Space
from setbayes.engines.network.ascent import Ascent
from setbayes.engines.network.member import Member
from setbayes.engines.network.polytree import (
    Messages,
    TooManyError,
    is_polytree,
    posteriors,
    with_payoff,
)
from setbayes.engines.network.query import Query, payoff_of, query_of
from setbayes.engines.network.stages import Box, stages_of
from setbayes.engines.network.tables import Picks, Table, Tables, calibrated
from setbayes.engines.outcomes import Optimum
from setbayes.errors import LimitError, OutOfTimeError
from setbayes.model import expressions as ex
from setbayes.model.knowledge import Statement

T = TypeVar("T")
_Solved = tuple[float, float, Picks, str]  # a limit, a value, its corners, and the method
_KEPT = 4  # queries, and searches that time cut short
_FEW_MESSAGES, _MANY_MESSAGES = 2**12, 2**23  # numbers in one step
_GLANCE = 0.02  # seconds of search before many messages are tried

_MESSAGES = "passing sets of messages through the network, which has no loop"
_SEARCH = "branch and bound on the corners of the network's rows"


@dataclass
class _Compiled:
    """All that does not depend on the payoff's values, and so serves both ends of a question."""

    query: Query
    forcing: tuple[Statement, ...]
    tried: dict[int, Messages | None] = field(default_factory=dict)

    @cached_property
    def stages(self) -> Box:
        return stages_of(self.query)

    @cached_property
    def posterior(self) -> Array | None:
        """Of a precise query; None if its junction tree is too wide."""
        try:
            return calibrated(self.query.tables, self.query.scope)
        except OutOfTimeError:
            raise
        except LimitError:
            return None

    def by_messages(self, payoffs: Array, most: int) -> _Solved | None:
        """None if the query has loops, or a step would take over `most` numbers."""
        if not is_polytree(self.query):
            return None
        with suppress(TooManyError), np.errstate(under="ignore"):
            messages: Messages | None
            if most > _FEW_MESSAGES and (bet := with_payoff(self.query, payoffs)):
                messages, payoffs = posteriors(bet, most), np.array([payoffs.max(), payoffs.min()])
            elif not (messages := self._messages(most)):
                return None
            value, picks = messages.highest(payoffs)
            return value, value, picks, _MESSAGES
        return None

    def _messages(self, most: int) -> Messages | None:
        if not any(self.tried.values()) and most not in self.tried:
            try:
                self.tried[most] = posteriors(self.query, most)
            except TooManyError:
                self.tried[most] = None
        return next(filter(None, self.tried.values()), None)


class NetworkSystem:
    """`reasons` holds the statements on each node of the graph; others may depend on anything."""

    def __init__(
        self, space: Space, tables: Tables, reasons: dict[int, tuple[Statement, ...]]
    ) -> None:
        self.space, self.tables, self.reasons = space, tables, reasons
        self._compiled: dict[Hashable, _Compiled] = {}
        self._paused: dict[ex.Term, Ascent] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return NetworkSystem, (self.space, self.tables, self.reasons)

    def _keep(self, store: dict[Any, T], key: Hashable, value: T) -> None:
        with self._lock:
            store[key] = value
            while len(store) > _KEPT:
                del store[next(iter(store))]

    def _tables_for(self, term: ex.Term) -> Tables:
        """A variable outside the graph is a child of all the others that the term mentions."""
        if len(self.reasons) == len(self.tables):
            return self.tables
        mentioned = sorted(self.space.number[variable] for variable in ex.variables_of(term))
        before, tables = [v for v in mentioned if v in self.reasons], dict(self.tables)
        for node in (v for v in mentioned if v not in self.reasons):
            sizes = self.space.sizes
            tables[node] = Table.vacuous(before, [sizes[v] for v in before], sizes[node])
            before = [*before, node]
        return tables

    def maximise(self, term: ex.Term, inward: bool) -> Optimum | None:
        """With `inward`, the member is moved off the corners, which strict statements exclude."""
        tables = self._tables_for(term)
        payoff, links = payoff_of(self.space, tables, term.quantity)
        key = term if links or tables is not self.tables else (payoff.scope, term.given)
        try:
            if not (compiled := self._compiled.get(key)):
                query = query_of(self.space, {**tables, **links}, payoff.scope, term.given)
                if query is None:
                    return None
                forcing = dict.fromkeys(s for n in query.tables for s in self.reasons.get(n, ()))
                self._keep(self._compiled, key, compiled := _Compiled(query, tuple(forcing)))
            limit, value, picks, method = self._solved(
                term, compiled, compiled.query.payoffs(payoff)
            )
        except OutOfTimeError:
            return Optimum(float(payoff.table.max()))
        if value == -math.inf:
            return Optimum(limit, forcing=compiled.forcing, method=method)
        member = Member(self.space, tables, picks)
        if inward:
            member, value = self._inside(term, tables, picks, value)
        member.known[term.quantity, term.given] = value
        return Optimum(max(limit, value), value, member, False, compiled.forcing, method)

    def _solved(self, term: ex.Term, compiled: _Compiled, payoffs: Array) -> _Solved:
        tables = compiled.query.tables
        if all(table.is_precise for table in tables.values()) and compiled.posterior is not None:
            value = float((compiled.posterior * payoffs).sum())
            return value, value, {}, "exact inference in a Bayesian network"
        if found := compiled.by_messages(payoffs, _FEW_MESSAGES):
            return found
        ascent = self._paused.pop(term, None) or Ascent(compiled.stages, payoffs)
        with suppress(OutOfTimeError, FloatingPointError), np.errstate(under="raise"):
            if any(stage.node is None for stage in compiled.stages):
                ascent.relax(lambda picks: self._value(term, picks))
                return ascent.limit, ascent.reached, ascent.picks, _SEARCH
            if is_polytree(compiled.query):
                with suppress(OutOfTimeError, FloatingPointError), clock.limit(_GLANCE):
                    ascent.run()
                if not ascent.is_closed and (
                    found := compiled.by_messages(payoffs, _MANY_MESSAGES)
                ):
                    return found
            ascent.run()
        if not ascent.is_closed:
            self._keep(self._paused, term, ascent)
        return ascent.limit, ascent.reached, ascent.picks, _SEARCH

    def _value(self, term: ex.Term, picks: Picks) -> float | None:
        with suppress(LimitError), np.errstate(under="ignore"):
            return Member(self.space, self._tables_for(term), picks).expectation(*term.operands)
        return None

    def _inside(
        self, term: ex.Term, tables: Tables, picks: Picks, value: float
    ) -> tuple[Member, float]:
        """As near the corners as it takes to keep the value."""
        with clock.grace():
            size = abs(value or Member(self.space, tables, {}).expectation(*term.operands) or 1)
            for digits in range(12, 300, 12):
                member = Member(self.space, tables, picks, 10.0**-digits)
                found = member.expectation(*term.operands) or 0.0
                if abs(found - value) <= 1e-9 * size:
                    break
        return member, found
