"""One member of a credal network: an ordinary Bayesian network."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from setbayes.compile.factors import Gamble
from setbayes.compile.space import Space
from setbayes.engines.distributions import Distribution, Factored, Number, World
from setbayes.engines.network.query import payoff_of, query_of, reached
from setbayes.engines.network.tables import Picks, Table, Tables, calibrated, factor_of
from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr, Variable


class Member(Distribution):
    """Each row at its picked corner, moved `inward` by a share of the way to its centre.

    Rows without a pick are at their centre. `known` holds values that are already worked out.
    """

    def __init__(self, space: Space, credal: Tables, picks: Picks, inward: float = 0) -> None:
        self.space, self._credal, self._picks, self._inward = space, credal, picks, inward
        self.known: dict[tuple[Expr, Expr], float | None] = {}

    @cached_property
    def tables(self) -> Mapping[int, Table]:
        def precise(node: int, table: Table) -> Table:
            entries = table.centre
            if node in self._picks:
                picked = table.picking(self._picks[node])
                entries = (1 - self._inward) * picked + self._inward * entries
            return Table.fixed(table.parents, entries)

        return {node: precise(node, table) for node, table in self._credal.items()}

    def expectation(self, quantity: Expr, given: Expr = ex.TRUE) -> float | None:
        if (quantity, given) in self.known:
            return self.known[quantity, given]
        if (opposite := self.known.get((ex.negative(quantity), given))) is not None:
            return -opposite
        payoff, links = payoff_of(self.space, self.tables, quantity)
        query = query_of(self.space, {**self.tables, **links}, payoff.scope, given)
        posterior = None if query is None else calibrated(query.tables, query.scope)
        if query is None or posterior is None:
            return None
        return float((posterior * query.payoffs(payoff)).sum())

    def _above(self, variables: Iterable[int]) -> Factored:
        """The same distribution on these variables, from the tables of their ancestors alone."""
        start = self.space.closure(variables) & self.tables.keys()
        tables = {n: self.tables[n] for n in reached(start, lambda n: self.tables[n].parents)}
        return Factored(
            self.space, [factor_of((*t.parents, n), t.centre) for n, t in tables.items()]
        )

    def mean(self, gamble: Gamble) -> Number:
        return self._above(v for scope in gamble.scopes for v in scope).mean(gamble)

    def support(self, variables: Sequence[Variable]) -> dict[World, Number]:
        return self._above(self.space.number[v] for v in variables).support(variables)
