"""A junction tree with its cells listed, and the passes over it.

A *cell* is one joint value of a clique's variables, and a *state* one joint value of its
separator, the variables it shares with its parent. A function that is a sum of factors is one
flat array with a number per cell; its value in a world is the sum over that world's cells.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array, Factor, Scope
from setbayes.compile.plan import Plan, free_variables


@dataclass(frozen=True, slots=True)
class Clique:
    positions: dict[int, Array]  # each variable's value in each cell
    cells: slice  # where its cells lie in flat arrays
    parent: int
    state: Array  # of each cell, ascending
    starts: Array  # the first cell of each state
    parent_state: Array  # of each of the parent's cells


class Calibrated(NamedTuple):
    log_total: Any
    conditionals: Array  # of each cell, given its state
    marginals: Array


def _state_codes(plan: Plan, index: int, positions: Sequence[dict[int, Array]]) -> list[Array]:
    """Numbers for the cells of a clique and of its parent, equal where they agree."""
    parent, separator = plan.parents[index], plan.separators[index]
    if parent < 0:
        return [np.zeros(len(positions[index][plan.scopes[index][0]]), np.intp), np.zeros(0, int)]
    shape = [plan.space.sizes[variable] for variable in separator]
    sides = [[positions[side][variable] for variable in separator] for side in (index, parent)]
    if plan.space.cells(separator) < 2**62:
        return [np.asarray(np.ravel_multi_index(side, shape)) for side in sides]
    codes = np.unique(np.hstack(sides), axis=1, return_inverse=True)[1].ravel()
    return np.split(codes, [len(sides[0][0])])


def _all_cells(plan: Plan, index: int) -> dict[int, Array]:
    """The separator's variables change slowest, so that cells of one state lie together."""
    space, scope, separator = plan.space, plan.scopes[index], plan.separators[index]
    free = sorted(free_variables(space, scope), key=lambda variable: variable not in separator)
    shape = [space.sizes[variable] for variable in free]
    grid = np.indices(shape, np.min_scalar_type(max(shape))).reshape(len(free), -1)
    positions = dict(zip(free, grid, strict=True))
    for variable in scope:
        if variable not in positions:
            positions[variable] = space.helpers[variable].at(positions)
    return positions


def _pruned(plan: Plan, positions: list[dict[int, Array]]) -> list[dict[int, Array]]:
    """Without the cells that lie in no world, and ordered by state."""
    links = [(child, parent) for child, parent in enumerate(plan.parents) if parent >= 0]
    codes = [_state_codes(plan, index, positions) for index in range(len(positions))]
    live = [np.ones(len(own), bool) for own, _ in codes]
    for child, parent in links:
        live[parent] &= np.isin(codes[child][1], codes[child][0][live[child]])
    for child, parent in reversed(links):
        live[child] &= np.isin(codes[child][0], codes[child][1][live[parent]])
    kept = []
    for cells, (own, _), alive in zip(positions, codes, live, strict=True):
        order = np.flatnonzero(alive)[np.argsort(own[alive], kind="stable")]
        kept.append({variable: values[order] for variable, values in cells.items()})
    return kept


class Tree:
    def __init__(self, plan: Plan, positions: list[dict[int, Array]] | None = None) -> None:
        """`positions` lists each clique's cells where not all of them are wanted."""
        self.plan, self.space = plan, plan.space
        complete = positions is None and not any(v in self.space.helpers for v in plan.top)
        positions = positions or [_all_cells(plan, index) for index in range(len(plan.scopes))]
        if not complete:
            positions = _pruned(plan, positions)
        self.cliques: list[Clique] = []
        self.size = 0
        for index, cells in enumerate(positions):
            clock.check()
            own, above = _state_codes(plan, index, positions)
            first = np.ones(len(own), bool)
            first[1:] = own[1:] != own[:-1]
            starts = first.nonzero()[0]
            states = own[starts].searchsorted(own), starts, own[starts].searchsorted(above)
            span = slice(self.size, self.size + len(own))
            self.cliques.append(Clique(cells, span, plan.parents[index], *states))
            self.size = span.stop

    @property
    def is_empty(self) -> bool:
        """Whether no world is left."""
        return any(not len(clique.state) for clique in self.cliques)

    def keeping(self, live: Array) -> Tree:
        """The tree of the worlds whose cells are all live."""
        if live.all():
            return self
        kept = [{v: at[live[c.cells]] for v, at in c.positions.items()} for c in self.cliques]
        return Tree(self.plan, kept)

    def part(self, indices: Sequence[int]) -> Tree:
        """Some of the cliques, in ascending order, with their cells in the same order."""
        renumbered = {index: new for new, index in enumerate(indices)}
        parents = [renumbered.get(self.plan.parents[index], -1) for index in indices]
        plan = Plan(self.space, [self.plan.scopes[index] for index in indices], parents)
        return Tree(plan, [self.cliques[index].positions for index in indices])

    def home(self, scope: Scope) -> Clique:
        index = self.plan.home(scope)
        assert index is not None, "the plan was made for other scopes"
        return self.cliques[index]

    def spread(self, factors: Iterable[Factor], dtype: Any = float) -> Array:
        """The sum of the factors, as a number per cell."""
        total = np.zeros(self.size, dtype)
        for factor in factors:
            clique = self.home(factor.scope)
            total[clique.cells] += factor.at(clique.positions)
        return total

    def factors(self, values: Array, elsewhere: float) -> list[Factor]:
        """The reverse of `spread`: a factor per clique, which is `elsewhere` off its cells."""
        found = []
        for scope, clique in zip(self.plan.scopes, self.cliques, strict=True):
            free = free_variables(self.space, scope)
            table = np.full([self.space.sizes[variable] for variable in free], elsewhere)
            table[tuple(clique.positions[variable] for variable in free)] = values[clique.cells]
            found.append(Factor(free, table))
        return found

    @cached_property
    def ties(self) -> tuple[Array, Array, Array]:
        """With all cliques' states numbered in a row: the state of each cell, and the pairs
        (state, cell of the parent that agrees with it)."""
        none = np.zeros(0, np.intp)
        own, states, cells, first = [none], [none], [none], 0
        for clique in self.cliques:
            own.append(first + clique.state)
            if clique.parent >= 0:
                above = self.cliques[clique.parent].cells
                states.append(first + clique.parent_state)
                cells.append(np.arange(above.start, above.stop))
            first += len(clique.starts)
        return np.concatenate(own), np.concatenate(states), np.concatenate(cells)

    def highest(self, scores: Array) -> tuple[Any, dict[int, int]]:
        """The greatest value in any world, and such a world. Exact if the scores are."""
        scores, total = scores.copy(), 0
        for clique in self.cliques:
            best = np.maximum.reduceat(scores[clique.cells], clique.starts)
            if clique.parent < 0:
                total += best[0]
            else:
                scores[self.cliques[clique.parent].cells] += best[clique.parent_state]
        chosen: dict[int, int] = {}
        world: dict[int, int] = {}
        for index, clique in reversed(list(enumerate(self.cliques))):
            state = clique.parent_state[chosen[clique.parent]] if clique.parent >= 0 else 0
            first, stop = clique.state.searchsorted([state, state + 1])
            cell = chosen[index] = first + scores[clique.cells][first:stop].argmax()
            world.update((variable, at[cell]) for variable, at in clique.positions.items())
        return total, world

    def calibrate(self, log_weights: Array) -> Calibrated:
        """The distribution proportional to exp(log_weights), in floats or in Decimals."""
        log = np.frompyfunc(lambda x: x.ln(), 1, 1) if log_weights.dtype == object else np.log
        scores, log_total = log_weights.copy(), 0
        conditionals = np.empty_like(scores)
        for clique in self.cliques:
            own = scores[clique.cells]
            peak = np.maximum.reduceat(own, clique.starts)
            weights = np.exp(own - peak[clique.state])
            sums = np.add.reduceat(weights, clique.starts)
            conditionals[clique.cells] = weights / sums[clique.state]
            message = peak + log(sums)
            level = message.max()  # taken out, or long chains would lose digits
            log_total += level
            if clique.parent >= 0:
                scores[self.cliques[clique.parent].cells] += (message - level)[clique.parent_state]
        marginals = conditionals.copy()
        for clique in reversed(self.cliques):
            if clique.parent >= 0:
                masses = np.zeros(len(clique.starts), marginals.dtype)
                np.add.at(masses, clique.parent_state, marginals[self.cliques[clique.parent].cells])
                marginals[clique.cells] *= masses[clique.state]
        return Calibrated(log_total, conditionals, marginals)

    def entries(self, sums: Sequence[Sequence[Factor]]) -> tuple[Array, Array, Array]:
        """The nonzero (row, cell, value) of the matrix whose rows are these sums of factors."""
        values, cells, counts = [np.zeros(0, object)], [np.zeros(0, np.intp)], [0] * len(sums)
        for row, factors in enumerate(sums):
            clock.check()
            parts: dict[int, Array] = {}
            for factor in factors:
                clique = self.home(factor.scope)
                start, found = clique.cells.start, factor.at(clique.positions)
                parts[start] = parts[start] + found if start in parts else found
            for start, found in parts.items():
                nonzero = found.nonzero()[0]
                values.append(found[nonzero])
                cells.append(nonzero + start)
                counts[row] += len(nonzero)
        return np.arange(len(sums)).repeat(counts), np.concatenate(cells), np.concatenate(values)
