"""Factoring the distribution as far as the independences allow, by removing one variable at a time.

A variable can be *peeled* with some parents if drawing it from them alone, after all the
remaining variables, keeps every marginal that is needed and every independence. Those
independences then hold by construction. One that blocks all peeling is left as a constraint on
its own marginal. Sets of variables are bit masks.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from setbayes import clock
from setbayes.compile.factors import Array, Scope
from setbayes.compile.plan import TooWideError
from setbayes.compile.rows import Row
from setbayes.compile.space import Space
from setbayes.engines.curved.kernels import kernel_for

CELLS = 2**17  # of all the tables of one program


class Cut(NamedTuple):
    """The variables `one` are independent of the variables `other`, given the variables `given`."""

    one: int
    other: int
    given: int

    @property
    def scope(self) -> int:
        return self.one | self.other | self.given


class Step(NamedTuple):
    """The table on `scope` is the variable's distribution given `parents`, times the rest."""

    variable: int
    parents: Scope
    scope: Scope


class Peeling(NamedTuple):
    steps: list[Step]  # in the order of removal
    barren: list[tuple[Step, Array]]  # nothing depends on them; each with a kernel that will do
    rows: list[Row]  # those that the barren variables do not take care of
    cuts: list[Cut]  # those that do not hold by construction


def mask_of(variables: Iterable[int]) -> int:
    return sum(1 << variable for variable in set(variables))


def scope_of(mask: int) -> Scope:
    found = []
    while mask:
        found.append((mask & -mask).bit_length() - 1)
        mask &= mask - 1
    return tuple(found)


def peel(
    space: Space, cuts: Sequence[Cut], rows: Sequence[Row], needed: Iterable[Scope], prune: bool
) -> Peeling:
    """With `prune`, a variable goes with its rows if it can meet them whatever its parents do."""
    return _Peeler(space, cuts, rows, needed, prune).run()


class _Peeler:
    def __init__(
        self,
        space: Space,
        cuts: Sequence[Cut],
        rows: Sequence[Row],
        needed: Iterable[Scope],
        prune: bool,
    ) -> None:
        self.space, self.cuts, self.found = space, list(cuts), Peeling([], [], list(rows), [])
        self.linked: dict[int, int] = defaultdict(int)  # to each variable, by the needed marginals
        self.loose: dict[int, dict[Row, int]] = defaultdict(dict)  # rows that may yet be pruned
        self._cells: dict[int, int] = {}
        for scope in needed:
            self._need(mask_of(scope))
        for row in rows:
            scopes = row.gamble.scopes
            if (
                prune
                and row.relation != ">"
                and len(scopes) == 1
                and scopes[0][-1] not in space.helpers
            ):
                for variable in scopes[0]:
                    self.loose[variable][row] = mask_of(scopes[0])
            else:
                for scope in scopes:
                    self._need(mask_of(scope))
        mentioned = scope_of(union(cut.scope for cut in cuts))
        self.left = space.closure([*self.linked, *self.loose, *mentioned])
        self.roots = {
            h: mask_of(space.closure([h]) - space.helpers.keys())
            for h in self.left & space.helpers.keys()
        }
        self.stubborn: set[tuple[int, int]] = set()  # (variable, count of rows) that will not prune

    def run(self) -> Peeling:
        total = 0
        while self.left:
            clock.check()
            held = union(
                mask_of(self.space.helpers[h].scope) for h in self.left & self.roots.keys()
            )
            given = union(cut.given for cut in self.cuts)
            free = sorted((v for v in self.left if not held >> v & 1), reverse=True)
            ready = [variable for variable in free if not given >> variable & 1]
            if any([self._prune(variable) for variable in ready]):  # noqa: C419 (all are tried)
                continue
            if step := self._cheapest(ready):
                total += self.space.cells(step.scope)
                self._take(step)
            else:
                total += self._give_up(free)
            if total > CELLS:
                raise TooWideError(
                    "the statements link the variables too densely for knowledge that is not "
                    f"linear: its tables pass the limit of {CELLS} cells; split the knowledge, "
                    "or drop statements that link distant variables"
                )
        return self.found

    def _need(self, mask: int) -> None:
        for variable in scope_of(mask):
            self.linked[variable] |= mask

    def _size(self, mask: int) -> int:
        if mask not in self._cells:
            self._cells[mask] = self.space.cells(scope_of(mask))
        return self._cells[mask]

    def _near(self, variable: int) -> int:
        """The variables that share a needed marginal with this one."""
        return union([self.linked[variable], *self.loose[variable].values()]) & ~(1 << variable)

    def _real(self, mask: int) -> int:
        """With each helper replaced by the variables that it is computed from."""
        for helper in scope_of(mask >> (count := len(self.space.variables)) << count):
            mask = mask & ~(1 << helper) | self.roots[helper]
        return mask

    def _parents(self, variable: int) -> Iterator[int]:
        """Parents that keep the needed marginals: all its neighbours, or what screens them off."""
        if variable in self.roots:
            yield mask_of(self.space.helpers[variable].scope)
            return
        bit, near = 1 << variable, self._near(variable)
        yield near
        real = self._real(near)
        for one, other, given in self.cuts:
            if (one | other) & bit and not real & ~(one | other | given):
                yield (given | (one if one & bit else other)) & ~bit

    def _blocking(self, variable: int, parents: int) -> Iterator[Cut]:
        """The independences that might fail if the variable were drawn last from these parents."""
        bit, real = 1 << variable, self._real(parents)
        for cut in self.cuts:
            one, other, given = cut
            side = one if one & bit else other if other & bit else 0
            if given & bit or (side and real & ~(side | given)):
                yield cut

    def _cheapest(self, ready: Sequence[int]) -> Step | None:
        best, least = None, math.inf
        nears = {variable: self._near(variable) | 1 << variable for variable in ready}
        for variable in sorted(ready, key=lambda variable: self._size(nears[variable])):
            if self._size(nears[variable]) >= least:
                break
            for parents in self._parents(variable):
                scope = nears[variable] | parents
                if self._size(scope) < least and not any(self._blocking(variable, parents)):
                    best, least = (
                        Step(variable, scope_of(parents), scope_of(scope)),
                        self._size(scope),
                    )
        return best

    def _prune(self, variable: int) -> bool:
        rows = list(self.loose[variable])
        if (
            self.linked[variable]
            or variable in self.roots
            or (variable, len(rows)) in self.stubborn
        ):
            return False
        near = self._near(variable)
        if self._size(near) > CELLS or any(self._blocking(variable, near)):
            return False
        parents = scope_of(near)
        conditions = (scope for row in rows if row.condition for scope in row.condition.scopes)
        if (
            any(variable in scope for scope in conditions)
            or not (kernel := kernel_for(self.space, variable, parents, rows, everywhere=True)).fits
        ):
            self.stubborn.add((variable, len(rows)))
            return False
        self.found.barren.append(
            (Step(variable, parents, scope_of(near | 1 << variable)), kernel.inner)
        )
        self.found.rows[:] = [row for row in self.found.rows if row not in self.loose[variable]]
        self._remove(variable)
        return True

    def _take(self, step: Step) -> None:
        self.found.steps.append(step)
        self._need(mask_of(step.scope))
        self._remove(step.variable)

    def _remove(self, variable: int) -> None:
        rest = ~(1 << variable)
        self.left.remove(variable)
        for other in scope_of(self.linked.pop(variable, 0) & rest):
            self.linked[other] &= rest
        for row, mask in self.loose.pop(variable, {}).items():
            for other in scope_of(mask & rest):
                del self.loose[other][row]
        cuts = (Cut(one & rest, other & rest, given) for one, other, given in self.cuts)
        self.cuts = [cut for cut in cuts if cut.one and cut.other]

    def _give_up(self, variables: Sequence[int]) -> int:
        """Keep as constraints the smallest independences that stand in some variable's way."""
        options = (list(self._blocking(v, p)) for v in variables for p in self._parents(v))
        cuts = min(options, key=lambda cuts: sum(self._size(cut.scope) for cut in cuts))
        for cut in cuts:
            self.cuts.remove(cut)
            self.found.cuts.append(cut)
            self._need(cut.scope)
        return sum(self._size(cut.scope) for cut in cuts)


def union(masks: Iterable[int]) -> int:
    found = 0
    for mask in masks:
        found |= mask
    return found
