"""Local search for worlds with a high sum of factors, many worlds at a time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from setbayes.compile.factors import Array, Factor, Scope
from setbayes.compile.space import Space


class _Batch(NamedTuple):
    """Variables that share no table, and so can move at once, with every table that holds one."""

    variables: Array
    sizes: Array
    starts: Array  # each variable's first incidence
    slots: Array  # of each incidence: which of the variables,
    tables: Array  # in which table,
    strides: Array  # and how far a step of the variable moves in that table


class Landscape:
    """The entries of one table per scope, laid end to end. Worlds are the columns of an array."""

    def __init__(self, space: Space, scopes: Iterable[Scope]) -> None:
        self.space = space
        self.index = {scope: index for index, scope in enumerate(dict.fromkeys(scopes))}
        self.offsets = np.cumsum([0, *map(space.cells, self.index)])
        shape = len(self.index), max(map(len, self.index), default=0)
        self._variables, self._strides = np.zeros(shape, np.intp), np.zeros(shape, np.intp)
        incidences = defaultdict(list)
        for scope, table in self.index.items():
            strides = [space.cells(scope[axis + 1 :]) for axis in range(len(scope))]
            self._variables[table, : len(scope)], self._strides[table, : len(scope)] = (
                scope,
                strides,
            )
            if scope[-1] not in space.helpers:  # a helper cannot move by itself
                for variable, stride in zip(scope, strides, strict=True):
                    incidences[variable].append((table, stride))
        self._helpers = sorted({v for scope in self.index for v in scope if v in space.helpers})
        self._batches = [self._batch(group, incidences) for group in _unlinked_groups(incidences)]

    def _batch(self, variables: list[int], incidences: dict[int, list[tuple[int, int]]]) -> _Batch:
        counts = [len(incidences[variable]) for variable in variables]
        tables, strides = np.array([pair for v in variables for pair in incidences[v]]).T
        sizes = np.array([self.space.sizes[variable] for variable in variables])
        starts, slots = np.cumsum([0, *counts[:-1]]), np.arange(len(counts)).repeat(counts)
        return _Batch(np.array(variables), sizes[:, None], starts, slots, tables, strides[:, None])

    def flat(self, factors: Iterable[Factor], scale: int) -> Array:
        heights = np.zeros(self.offsets[-1])
        for scope, table in factors:
            heights[self.span(scope)] += np.asarray(table.ravel() / scale, float)
        return heights

    def span(self, scope: Scope) -> slice:
        return slice(*self.offsets[self.index[scope] :][:2])

    def entries(self, worlds: Array) -> Array:
        """Where each world lies in each table."""
        if self._helpers:
            found = self.space.completed(dict(enumerate(worlds)), self._helpers)
            unused = np.zeros(worlds.shape[1], np.intp)
            worlds = np.array([found.get(v, unused) for v in range(self._helpers[-1] + 1)])
        entries: Array = np.repeat(self.offsets[:-1, None], worlds.shape[1], axis=1)
        for variables, strides in zip(self._variables.T, self._strides.T, strict=True):
            entries += worlds[variables] * strides[:, None]
        return entries

    def climb(
        self, heights: Array, worlds: Array, temperatures: Sequence[float], rng: np.random.Generator
    ) -> Array:
        """Simulated annealing: one sweep over the variables at each temperature."""
        worlds, entries = worlds.copy(), self.entries(worlds)
        for temperature in temperatures:
            for variables, sizes, starts, slots, tables, strides in self._batches:
                old, before = worlds[variables], entries[tables]
                shifts = 1 if sizes.max() <= 2 else rng.integers(1, np.maximum(sizes, 2), old.shape)
                steps: Array = (old + shifts) % sizes - old
                gains = heights.take(before + steps[slots] * strides) - heights.take(before)
                allowance = temperature and temperature * rng.standard_exponential(old.shape)
                steps *= np.add.reduceat(gains, starts) > -allowance
                worlds[variables] = old + steps
                entries[tables] = before + steps[slots] * strides
        return worlds


def _unlinked_groups(incidences: dict[int, list[tuple[int, int]]]) -> list[list[int]]:
    groups: list[tuple[list[int], set[int]]] = []
    for variable in sorted(incidences, key=lambda v: -len(incidences[v])):
        tables = {table for table, _ in incidences[variable]}
        group = next((group for group in groups if group[1].isdisjoint(tables)), None)
        if group is None:
            groups.append(group := ([], set()))
        group[0].append(variable)
        group[1].update(tables)
    return [variables for variables, _ in groups]
