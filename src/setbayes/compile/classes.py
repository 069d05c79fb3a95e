"""Classes of worlds, counted without listing the worlds.

A partition of the worlds is kept as an ordered decision diagram: read the variables one by one,
each value leading from a state to a state of the next layer, and end in the world's class.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

import numpy as np

from setbayes import clock, limits
from setbayes.compile.factors import Array, Factor, Gamble
from setbayes.compile.space import Space
from setbayes.errors import LimitError

MOST_CLASSES = 2**18


class TooManyClassesError(LimitError):
    """The statements tell apart too many worlds for a method that works on their classes."""


def show_count(count: int) -> str:
    return str(count) if count < 10**15 else f"{Decimal(count):.3g}"


def numbered(keys: Iterable[Hashable]) -> Array:
    """Equal keys get equal numbers, in order of first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)


def firsts(labels: Array) -> Array:
    """Where each label first appears."""
    return np.unique(labels, return_index=True)[1]


def totals(labels: Array, values: Array) -> Array:
    """The sum of the values under each label."""
    sums = np.zeros(labels.max() + 1, values.dtype)
    np.add.at(sums, labels, values)
    return sums


def _pattern(gamble: Gamble) -> Hashable:
    """Equal for single tables that tell the same worlds apart, as the two ends of a range do."""
    if len(gamble.factors) != 1:
        return id(gamble)
    scope, table = gamble.factors[0]
    return scope, numbered(table.ravel().tolist()).tobytes()


class Crossing(NamedTuple):
    """The classes of two partitions at once, with the class of each that they lie in."""

    classes: Classes
    left: Array
    right: Array


@dataclass(frozen=True, eq=False)
class Classes:
    space: Space
    rank: Mapping[int, int]  # the order in which variables are read
    steps: Mapping[int, Array]  # for each variable read: [state, value] -> next state
    count: int = 1
    most: int = MOST_CLASSES

    @staticmethod
    def of(space: Space, gambles: Sequence[Gamble], most: int = MOST_CLASSES) -> Classes:
        """Two worlds share a class when every gamble has the same value in both."""
        order = dict.fromkeys([*_inputs(space, gambles), *range(len(space.variables))])
        classes = Classes(space, {v: place for place, v in enumerate(order)}, {}, 1, most)
        for gamble in {_pattern(gamble): gamble for gamble in gambles}.values():
            classes = classes.crossed(classes.levels(gamble)).classes
        return classes

    def levels(self, gamble: Gamble) -> Classes:
        """A class for each value of the gamble, with the variables read in the order used here."""
        helpers: dict[int, tuple[Classes, Array]] = {}
        for variable in sorted(self.space.closure(v for scope in gamble.scopes for v in scope)):
            if variable in self.space.helpers:
                helpers[variable] = self._factor_levels(self.space.helpers[variable], helpers)
        levels, values = self._whole, np.zeros(1, object)
        for factor in gamble.factors:
            part, added = self._factor_levels(factor, helpers)
            both, left, right = levels.crossed(part)
            levels, values = both._by_value(values[left] + added[right])
        return levels

    def by_values(self, variables: Sequence[int]) -> Classes:
        """A class for each joint value of these variables."""
        _require_listable(self.space.cells(variables))
        joint = self._whole
        for variable in variables:
            size = self.space.sizes[variable]
            single = Classes(self.space, self.rank, {variable: np.arange(size)[None]}, size)
            joint = joint.crossed(single).classes
        return joint

    @property
    def _whole(self) -> Classes:
        return Classes(self.space, self.rank, {}, 1, limits.TABLE_CELLS)

    def _factor_levels(
        self, factor: Factor, helpers: Mapping[int, tuple[Classes, Array]]
    ) -> tuple[Classes, Array]:
        """The classes on which the factor is constant, and its value on each."""
        joint = self.by_values([v for v in factor.scope if v not in helpers])
        positions = joint.examples
        for variable in helpers.keys() & factor.scope:
            joint, left, right = joint.crossed(helpers[variable][0])
            positions = {v: at[left] for v, at in positions.items()}
            positions[variable] = helpers[variable][1][right]
        return joint._by_value(np.broadcast_to(factor.at(positions), joint.count))

    def _by_value(self, values: Array) -> tuple[Classes, Array]:
        labels = numbered(values.tolist())
        return self.merged(labels), values[firsts(labels)]

    def crossed(self, other: Classes) -> Crossing:
        """It is held to this partition's limit on the number of classes, not to the other's."""
        if not self.steps:
            classes = Classes(self.space, self.rank, other.steps, other.count, self.most)
            return Crossing(classes._checked(), np.zeros(other.count, int), np.arange(other.count))
        left = right = np.zeros(1, np.intp)
        steps = {}
        for variable in sorted(self.steps.keys() | other.steps.keys(), key=self.rank.__getitem__):
            clock.check()
            if len(left) * self.space.sizes[variable] > limits.TABLE_CELLS:
                raise self._too_many()
            own, others = self._next(variable, left), other._next(variable, right)
            width = others.max() + 1
            pairs, step = np.unique(own * width + others, return_inverse=True)
            steps[variable] = step.reshape(len(left), -1)
            left, right = np.divmod(pairs, width)
        classes = Classes(self.space, self.rank, steps, len(left), self.most)
        return Crossing(classes._checked(), left, right)

    def _next(self, variable: int, states: Array) -> Array:
        return self.steps[variable][states] if variable in self.steps else states[:, None]

    def _checked(self) -> Classes:
        if self.count > self.most:
            raise self._too_many()
        return self

    def _too_many(self) -> LimitError:
        worlds = show_count(self.space.cells(range(len(self.space.variables))))
        return TooManyClassesError(
            f"the statements split the {worlds} worlds into more than the limit of "
            f"{min(self.most, MOST_CLASSES)} classes; keep fewer statements, or ask for bounds "
            "or maxent, which need no classes"
        )

    def merged(self, labels: Array) -> Classes:
        """Class i becomes part of class labels[i]. States that now lead alike become one."""
        count, steps = int(labels.max()) + 1, {}
        for variable, step in reversed(list(self.steps.items())):
            leads = labels[step]
            if (leads == leads[:, :1]).all():  # the variable no longer matters
                labels = leads[:, 0]
                continue
            labels = numbered(map(tuple, leads.tolist()))
            steps[variable] = leads[firsts(labels)]
        return Classes(self.space, self.rank, dict(reversed(steps.items())), count, self.most)

    @cached_property
    def sizes(self) -> Array:
        """The number of worlds in each class, as Python integers."""
        counts = np.array([self.space.cells(self.rank.keys() - self.steps.keys())], object)
        for step in self.steps.values():
            counts = totals(step.ravel(), counts.repeat(step.shape[1]))
        return counts

    @cached_property
    def examples(self) -> dict[int, Array]:
        """A world of each class. A variable that is left out has its first value."""
        positions, states = {}, np.arange(self.count)
        for variable, step in reversed(list(self.steps.items())):
            states, positions[variable] = np.divmod(firsts(step.ravel())[states], step.shape[1])
        return positions

    def values(self, gamble: Gamble) -> Array:
        """The gamble's numerator in each class's example."""
        needed = self.space.closure(v for scope in gamble.scopes for v in scope)
        unread = dict.fromkeys(needed - self.space.helpers.keys(), np.zeros(self.count, np.intp))
        positions = self.space.completed(unread | self.examples, needed)
        return sum(
            (factor.at(positions) for factor in gamble.factors),
            np.full(self.count, gamble.constant, object),
        )

    def holding(self, finer: Classes) -> Array:
        """The class that each class of a finer partition lies in."""
        states = np.zeros(finer.count, np.intp)
        for variable, step in self.steps.items():
            states = step[states, finer.examples.get(variable, 0)]
        return states

    def of_worlds(self) -> Array:
        """The class of every world, the last variable changing fastest."""
        shape = self.space.sizes[: len(self.space.variables)]
        _require_listable(math.prod(shape))
        worlds = np.arange(math.prod(shape))
        states = np.zeros_like(worlds)
        for variable, step in self.steps.items():
            states = step[states, worlds // math.prod(shape[variable + 1 :]) % shape[variable]]
        return states


def _require_listable(worlds: int) -> None:
    if worlds > limits.TABLE_CELLS:
        raise LimitError(
            f"there are {show_count(worlds)} worlds, and at most {limits.TABLE_CELLS} can be "
            "listed; ask for the probabilities that you need"
        )


def _inputs(space: Space, gambles: Sequence[Gamble]) -> Iterator[int]:
    """The variables as the formulas come to them, an order that keeps the diagram narrow."""
    for gamble in gambles:
        reached = sorted(space.closure(v for scope in gamble.scopes for v in scope))
        scopes = [space.helpers[v].scope for v in reached if v in space.helpers] + gamble.scopes
        yield from (v for scope in scopes for v in scope if v not in space.helpers)
