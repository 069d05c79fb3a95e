"""Credal networks: a graph, and statements that each bear on one row of one of its tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from setbayes import clock
from setbayes.compile.space import Space
from setbayes.engines.network.member import Member
from setbayes.engines.network.query import reached
from setbayes.engines.network.rows import Address, NotSeparateError, Rows
from setbayes.engines.network.system import NetworkSystem
from setbayes.engines.network.tables import Table, calibrated
from setbayes.engines.outcomes import Optimum, Verdict
from setbayes.errors import LimitError, OutOfTimeError
from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr, Variable
from setbayes.model.knowledge import Claim, Graph, Independence, Knowledge, Statement
from setbayes.model.linearity import as_term
from setbayes.sets.base import CredalSet
from setbayes.sets.polytope import Polytope


def network_of(knowledge: Knowledge) -> CredalSet | None:
    """The knowledge as a network, if it is a graph with separate statements on each table row."""
    graphs = [(s, graph) for s in knowledge.statements if (graph := _as_graph(s.claim))]
    if len(graphs) != 1:
        return None
    [(structure, graph)] = graphs
    others = (statement for statement in knowledge.statements if statement is not structure)
    try:
        return _assembled(knowledge, structure, Rows(Space(knowledge.variables), graph, others))
    except OutOfTimeError:
        raise
    except (NotSeparateError, LimitError):  # the latter: too many rows or corners to list
        return None


def _as_graph(claim: Claim) -> Graph | None:
    """Mutually independent variables are a graph without arcs."""
    if isinstance(claim, Independence) and not claim.given:
        nodes = [group[0] for group in claim.groups if not group[1:]]
        roots = tuple((node, ()) for node in nodes if isinstance(node, Variable))
        return Graph(roots) if len(roots) == len(claim.groups) else None
    return claim if isinstance(claim, Graph) else None


def _assembled(knowledge: Knowledge, structure: Statement, rows: Rows) -> CredalSet | None:
    corners = {address: rows.corners(address[0], row) for address, row in rows.stated.items()}
    reasons: dict[int, list[Statement]] = {node: [structure] for node in rows.parents}
    for address, row in rows.stated.items():
        reasons[address[0]] += row.statements
        # Statements conflict if they leave no row, or none of the values that they are given.
        if not len(corners[address]) or (row.is_narrowed and not corners[address].any(0).all()):
            alone = Polytope(knowledge.stating(row.statements))
            if not alone.verdict().consistent:
                return Conflicting(knowledge, alone.verdict())
    if not all(map(len, corners.values())):  # `P(a and b) <= 0.1 * P(a)` and the like rule out a
        return None
    nodes = dict.fromkeys([*rows.parents, *range(len(knowledge.variables))])
    tables = {node: rows.table(node, corners) for node in nodes}
    system = NetworkSystem(rows.space, tables, {n: tuple(found) for n, found in reasons.items()})
    return Network(knowledge, rows, system)


def _general(knowledge: Knowledge) -> CredalSet:
    from setbayes.sets.curved import curved_set

    return curved_set(knowledge)


class Conflicting(CredalSet):
    """A network with a row that no distribution fits."""

    kind = "a credal network"

    def __init__(self, knowledge: Knowledge, verdict: Verdict) -> None:
        self.knowledge, self._verdict = knowledge, verdict

    def verdict(self) -> Verdict:
        return self._verdict

    def maximise(self, question: Expr) -> None:
        return None

    def restrict(self, statements: Sequence[Statement]) -> CredalSet:
        return self


class Network(CredalSet):
    kind = "a credal network"

    def __init__(self, knowledge: Knowledge, rows: Rows, system: NetworkSystem) -> None:
        self.knowledge, self.rows, self.system = knowledge, rows, system
        self._strict = [address for address, row in rows.stated.items() if row.is_strict]
        self.is_single = all(table.is_precise for table in system.tables.values())

    def verdict(self) -> Verdict:
        return self._verdict

    @cached_property
    def _verdict(self) -> Verdict:
        """The centre of every row allows each world that any member does."""
        centre = Member(self.system.space, self.system.tables, {})
        dead = list(self._impossible_rows())
        if unmet := [address for address in dead if address in self._strict]:
            above = reached([unmet[0][0]], self.rows.parents.__getitem__)
            suspects = {s for node in above for s in self.system.reasons[node]}
            return Verdict(
                None, suspects=tuple(s for s in self.knowledge.statements if s in suspects)
            )
        conditions = [c for address in dead for c in self.rows.stated[address].conditions.values()]
        conditions += [
            c for c in self.rows.other_conditions if centre.expectation(ex.TRUE, c) is None
        ]
        return Verdict(centre, tuple(dict.fromkeys(conditions)))

    def _impossible_rows(self) -> Iterator[Address]:
        """Only the tables with zeros bear on that: any other's node can take any value."""
        tables = self.system.tables
        zeros = {node for node, table in tables.items() if not table.corners.any(-2).all()}
        for node, parents in self.rows.parents.items():
            if zeros.isdisjoint(parents) or len(self.system.reasons[node]) == 1:
                continue
            clock.check()
            linked = reached(parents, lambda n: tables[n].parents if n in zeros else ())
            supports = {n: _support(tables[n], n in zeros) for n in linked}
            chances = calibrated(supports, sorted(parents))
            assert chances is not None
            never = np.flatnonzero(chances.transpose(np.argsort(np.argsort(parents))) == 0)
            yield from ((node, row) for row in never.tolist() if (node, row) in self.rows.stated)

    def maximise(self, question: Expr) -> Optimum | None:
        if not self.verdict().consistent:
            return None
        if term := as_term(question):
            try:
                return self.system.maximise(term, inward=bool(self._strict))
            except OutOfTimeError:
                raise
            except LimitError:
                return self.general.maximise(question)
        if self.is_single and (member := self.verdict().member):
            value = member.value(question)
            return None if value is None else Optimum(value, value, member, method=self.kind)
        return self.general.maximise(question)

    @cached_property
    def general(self) -> CredalSet:
        """The same set, for what the network's methods cannot do."""
        return _general(self.knowledge)

    def restrict(self, statements: Sequence[Statement]) -> CredalSet:
        knowledge = self.knowledge.stating([*self.knowledge.statements, *statements])
        return network_of(knowledge) or _general(knowledge)


def _support(table: Table, has_zeros: bool) -> Table:
    """A precise table that allows the same values, and only has parents if it needs them."""
    if not has_zeros:
        return Table.fixed((), np.ones(table.size))
    allowed = table.corners.any(-2)
    return Table.fixed(table.parents, allowed / allowed.sum(-1, keepdims=True))
