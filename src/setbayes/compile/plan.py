"""The shape of a junction tree, worked out before any memory is spent on its cells."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from setbayes import clock, limits
from setbayes.compile.factors import Scope
from setbayes.compile.space import Space
from setbayes.errors import LimitError

_ONE_CLIQUE = 64  # worlds: so few that a tree cannot pay for itself


class TooWideError(LimitError):
    """The variables are linked too densely for a junction tree."""


@dataclass(frozen=True)
class Plan:
    """A forest of cliques, children before parents. A root's parent is -1."""

    space: Space
    scopes: list[Scope]
    parents: list[int]

    @cached_property
    def separators(self) -> list[Scope]:
        return [
            tuple(v for v in scope if v in self.scopes[parent]) if parent >= 0 else ()
            for scope, parent in zip(self.scopes, self.parents, strict=True)
        ]

    @cached_property
    def cells(self) -> int:
        return sum(self.space.cells(free_variables(self.space, scope)) for scope in self.scopes)

    @cached_property
    def top(self) -> dict[int, int]:
        """For each variable, the highest clique that holds it."""
        return {variable: index for index, scope in enumerate(self.scopes) for variable in scope}

    def home(self, scope: Scope) -> int | None:
        """A clique that holds the whole scope. If any does, the lowest of the tops does."""
        index = min([self.top.get(variable, -1) for variable in scope])
        return index if index >= 0 and set(scope).issubset(self.scopes[index]) else None

    def covers(self, scopes: Iterable[Scope]) -> bool:
        return all(self.home(scope) is not None for scope in scopes)


def free_variables(space: Space, scope: Scope) -> Scope:
    """Those that are not helpers which the rest of the scope determines."""
    if not space.helpers:
        return scope
    inside = set(scope)
    return tuple(
        v for v in scope if v not in space.helpers or not inside.issuperset(space.helpers[v].scope)
    )


def plan_for(space: Space, scopes: Iterable[Scope], most: int = limits.TABLE_CELLS) -> Plan:
    """A tree of at most `most` cells in which each scope lies within a clique."""
    distinct = set(scopes)
    variables = space.closure(variable for scope in distinct for variable in scope)
    whole = Plan(space, [tuple(sorted(variables))] if variables else [], [-1] if variables else [])
    if len(variables) <= 64 and whole.cells <= _ONE_CLIQUE:
        return whole
    distinct.update((*space.helpers[v].scope, v) for v in variables if v in space.helpers)
    try:
        plan = _assembled(space, _eliminated(space, distinct, most))
    except TooWideError:
        if len(variables) <= 10_000 and whole.cells <= most:
            return whole
        raise
    return whole if len(variables) <= 64 and whole.cells <= plan.cells else plan


def _eliminated(space: Space, scopes: Iterable[Scope], most: int) -> dict[int, set[int]]:
    """Each variable's neighbours when it is removed, taking the one that adds fewest links."""
    near: dict[int, set[int]] = defaultdict(set)
    for scope in scopes:
        for variable in scope:
            near[variable].update(scope)
    for variable, others in near.items():
        others.discard(variable)

    def cost(variable: int) -> tuple[int, int, int]:
        others = near[variable]
        degree = len(others)
        if degree > 48:  # a hub: counting its links again and again would take quadratic time
            return degree * degree, degree, variable
        linked = sum([len(others & near[other]) for other in others])
        return degree * (degree - 1) - linked, degree, variable

    current = {variable: cost(variable) for variable in near}
    queue = sorted(current.values())
    removed: dict[int, set[int]] = {}
    cells = 0
    while queue:
        entry = heapq.heappop(queue)
        variable = entry[2]
        if variable in removed or entry != current[variable]:
            continue
        clock.check()
        others = removed[variable] = near[variable]
        cells += space.cells(free_variables(space, (*others, variable)))
        if cells > 2 * most:  # about half of these cliques merge into others
            raise TooWideError(
                f"the statements link the variables too densely: a junction tree has width "
                f"{max(map(len, removed.values()))} or more and passes the limit of {most} cells; "
                "split the knowledge, or drop statements that link distant variables"
            )
        for other in others:
            near[other] |= others
            near[other] -= {other, variable}
        for other in others:
            current[other] = cost(other)
            heapq.heappush(queue, current[other])
    return removed


def _assembled(space: Space, removed: dict[int, set[int]]) -> Plan:
    """Link each clique to that of its next neighbour removed, or absorb that if it lies within."""
    order = {variable: rank for rank, variable in enumerate(removed)}
    scope_of = {variable: {variable, *others} for variable, others in removed.items()}
    above = {v: min(others, key=order.__getitem__) for v, others in removed.items() if others}
    absorbed: dict[int, int] = {}
    for variable, others in removed.items():
        if others and others == scope_of[above[variable]]:
            scope_of[above[variable]] = scope_of[variable]
            absorbed[variable] = above[variable]
    index = {v: i for i, v in enumerate(v for v in removed if v not in absorbed)}
    kept = list(index)
    for variable in reversed(absorbed):
        index[variable] = index[absorbed[variable]]
    parents = [index[above[variable]] if variable in above else -1 for variable in kept]
    # Siblings on one separator become a chain, or a hub would link each of them to every other.
    last: dict[tuple[int, frozenset[int]], int] = {}
    for child, variable in enumerate(kept):
        if parents[child] >= 0:
            siblings = parents[child], frozenset(removed[variable])
            if siblings in last:
                parents[last[siblings]] = child
            last[siblings] = child
    return Plan(space, [tuple(sorted(scope_of[variable])) for variable in kept], parents)
