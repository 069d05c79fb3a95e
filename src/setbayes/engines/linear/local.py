"""Long knowledge, solved near the question.

Dropping the statements outside a window of cliques gives a safe limit. Pinning the window's rims
to a known member gives a value that is reached, for that member goes on outside. The window
grows until the two meet.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array, Factor, Gamble, Scope
from setbayes.compile.plan import plan_for
from setbayes.compile.rows import Row
from setbayes.compile.tree import Tree
from setbayes.engines.distributions import NEVER, Deferred, Distribution, Factored, log_of, size_of
from setbayes.engines.linear.entropy import Centre
from setbayes.engines.linear.layout import program_for
from setbayes.engines.linear.program import Objective
from setbayes.engines.outcomes import Optimum
from setbayes.errors import OutOfTimeError

_CLOSE = 1e-8  # of the limit
_PLAY = Fraction(1, 10**11)  # of a pinned probability: more than the member's error
_RIM_CELLS = 1024


class Windows:
    def __init__(self, centre: Centre, rows: Sequence[Row]) -> None:
        self.centre, self.plan, self.space = centre, centre.tree.plan, centre.tree.space
        self.neighbours: dict[int, list[int]] = defaultdict(list)
        for child, parent in enumerate(self.plan.parents):
            if parent >= 0:
                self.neighbours[child].append(parent)
                self.neighbours[parent].append(child)
        self.rows_at: dict[int | None, list[Row]] = defaultdict(list)
        for row in rows:
            for scope in () if row.vacuous else row.gamble.scopes:
                self.rows_at[self.plan.home(scope)].append(row)

    def maximise(self, objective: Objective, known: Optimum) -> Optimum | None:
        """What windows can add to the `known`; None if the condition is impossible."""
        try:
            for window in self._growing(objective):
                clock.check()
                clock.progress(f"solving within {len(window)} cliques of the question")
                rows, rims = self._contents(window)
                outer = program_for(self.space, rows, objective.scopes).maximise(objective, known)
                if outer is None:
                    return None
                method = (
                    f"linear programs on {len(window)} of {len(self.plan.scopes)} cliques near "
                    "the question: dropping the rest gives the limit, pinning the rim a member"
                )
                known = replace(known, limit=outer.limit, forcing=outer.forcing, method=method)
                inner = self._pinned(objective, rows, rims, known) if rims else outer
                if inner and inner.member:
                    member = _Glued(self, window, rims, inner.member, objective)
                    known = replace(known, reached=inner.reached, member=member)
                    if known.is_closed(size_of(known.limit), _CLOSE):
                        return replace(known, exact=outer.exact and not rims)
        except OutOfTimeError:
            pass
        return known

    def _growing(self, objective: Objective) -> Iterator[set[int]]:
        """Windows of doubling radius, while they leave out a good part of the tree."""
        asked = self.space.closure(variable for scope in objective.scopes for variable in scope)
        window = {self.plan.top[variable] for variable in asked if variable in self.plan.top}
        edge, radius = set(window), 4
        while True:
            for _ in range(radius):
                edge = {near for index in edge for near in self.neighbours[index]} - window
                window |= edge
            while missing := self._definitions(window) - window:
                window |= missing
                edge |= missing
            if 2 * len(window) > len(self.plan.scopes):
                return
            yield set(window)
            if not edge:
                return
            radius += radius // 2

    def _definitions(self, window: set[int]) -> set[int]:
        """The cliques that define the helpers in the window."""
        helpers = {
            v for index in window for v in self.plan.scopes[index] if v in self.space.helpers
        }
        homes = (self.plan.home((*self.space.helpers[v].scope, v)) for v in helpers)
        return {home for home in homes if home is not None}

    def _contents(self, window: set[int]) -> tuple[list[Row], list[Scope]]:
        """The rows inside the window, and the scopes on which the outside depends."""
        rows, rims = [], [rim for rim, _ in self.outside(window) if rim]
        for row in dict.fromkeys(row for index in sorted(window) for row in self.rows_at[index]):
            inside = [scope for scope in row.gamble.scopes if self.plan.home(scope) in window]
            if len(inside) == len(row.gamble.factors):
                rows.append(row)
            else:
                rims += inside
        return rows, list(dict.fromkeys(rims))

    def outside(self, window: set[int]) -> list[tuple[Scope, list[int]]]:
        """Each connected part outside the window: its variables in the window, and its cliques."""
        parents, separators = self.plan.parents, self.plan.separators
        top_of: dict[int, int] = {}
        parts: dict[int, tuple[set[int], list[int]]] = {}
        for index in reversed(range(len(parents))):
            if index not in window:
                top = top_of[index] = top_of.get(parents[index], index)
                parts.setdefault(top, (set(separators[top]), []))[1].append(index)
            elif parents[index] in top_of:
                parts[top_of[parents[index]]][0].update(separators[index])
        return [(tuple(sorted(rim)), cliques) for rim, cliques in parts.values()]

    def _pinned(
        self, objective: Objective, rows: list[Row], rims: list[Scope], known: Optimum
    ) -> Optimum | None:
        if any(self.space.cells(rim) > _RIM_CELLS for rim in rims):
            return None
        pins = [row for rim in rims for row in self._pins(rim)]
        program = program_for(self.space, [*rows, *pins], [*objective.scopes, *rims])
        return program.maximise(objective, known)

    def _pins(self, rim: Scope) -> Iterator[Row]:
        marginal = self.centre.member.marginal(rim)
        for cell, mass in np.ndenumerate(marginal / marginal.sum()):
            for sign in 1, -1:
                end = Fraction(f"{mass * float(1 - sign * _PLAY):.13e}")
                table = np.zeros(marginal.shape, object)
                table[cell] = sign * end.denominator
                yield Row(Gamble((Factor(rim, table),), -sign * end.numerator, end.denominator))


class _Glued(Deferred):
    """One member inside a window, and outside it the centre given the rims."""

    def __init__(
        self,
        windows: Windows,
        window: set[int],
        rims: list[Scope],
        inner: Distribution,
        objective: Objective,
    ) -> None:
        self.space, self.windows, self.window, self.inner = windows.space, windows, window, inner
        self.scopes = [*(windows.plan.scopes[index] for index in window), *rims, *objective.scopes]

    def mean(self, gamble: Gamble) -> float | Fraction:
        own = set(self.scopes).issuperset(gamble.scopes)
        return (self.inner if own else self.whole).mean(gamble)

    @cached_property
    def whole(self) -> Factored:
        plan, centre = self.windows.plan, self.windows.centre.member
        tree = Tree(plan_for(self.space, self.scopes))
        masses = _on_cells(self.inner, tree)
        totals = np.bincount(tree.ties[0], masses)[tree.ties[0]]
        factors = tree.factors(log_of(masses / np.where(totals > 0, totals, 1)), NEVER)

        def marginal(scope: Scope, power: int) -> Factor:
            table = centre.marginal(scope)
            return Factor(scope, log_of(table) if power > 0 else -log_of(table + (table == 0)))

        for rim, cliques in self.windows.outside(self.window):
            # The part's own marginal is its top's times the others' conditionals.
            factors += [centre.factors[index] for index in cliques]
            factors += [marginal(plan.separators[cliques[0]], 1), marginal(rim, -1)]
        return Factored(self.space, factors)


def _on_cells(member: Distribution, tree: Tree) -> Array:
    """The probability that the member gives each cell of the tree."""
    masses = np.zeros(tree.size)
    for scope, clique in zip(tree.plan.scopes, tree.cliques, strict=True):
        listed = member.listed_on(scope)
        worlds, cells = (
            zip(*(positions[variable].tolist() for variable in scope), strict=True)
            for positions in (listed.positions(scope), clique.positions)
        )
        place = {cell: index for index, cell in enumerate(cells, clique.cells.start)}
        for world, weight in zip(worlds, listed.weights, strict=True):
            masses[place[world]] += weight / listed.total
    return masses
