"""Single distributions: the members that engines find and that rules select."""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from setbayes import limits
from setbayes.compile.factors import Array, Factor, Gamble, Scope
from setbayes.compile.plan import plan_for
from setbayes.compile.space import Space
from setbayes.compile.tree import Tree
from setbayes.errors import LimitError
from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr, Value, Variable

Number = Fraction | float  # a Fraction wherever the value is exact
World = tuple[int, ...]  # the position of each variable's value
NEVER = -1e200  # stands for log 0, and unlike -inf can be subtracted from itself


def size_of(*numbers: Any) -> float:
    """The largest absolute value among those that are defined."""
    return max((abs(number) for number in numbers if number is not None), default=0)


def log_of(weights: Array) -> Array:
    return np.log(weights, out=np.full(weights.shape, NEVER), where=weights > 0)


class Distribution(ABC):
    space: Space

    @abstractmethod
    def mean(self, gamble: Gamble) -> Number:
        """The expectation of a gamble that was compiled in this distribution's `space`."""

    @abstractmethod
    def support(self, variables: Sequence[Variable]) -> dict[World, Number]:
        """The joint values of these variables that have positive probability, with it."""

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.space.variables

    def edge(self) -> Distribution:
        """The limit that this member stands in for, where strict inequalities exclude it."""
        return self

    def expectation(self, quantity: Expr, given: Expr = ex.TRUE) -> Number | None:
        """None where the condition has probability zero."""
        total = self.mean(self.space.gamble(quantity, given))
        if given == ex.TRUE:
            return total
        mass = self.mean(self.space.gamble(given))
        return total / mass if mass else None

    def value(self, question: Expr) -> Number | None:
        """The value of a term or of arithmetic on terms; None where it is undefined."""

        def visit(node: Expr, parts: list[Any]) -> Any:
            if isinstance(node, ex.Term):
                return self.expectation(node.quantity, node.given)
            if isinstance(node, ex.Constant):
                return node.value
            if None in parts:
                return None
            if isinstance(node, ex.Sum):
                return sum(w * part for w, part in zip(node.weights, parts, strict=True))
            if isinstance(node, ex.Quotient):
                return parts[0] / parts[1] if parts[1] else None
            return math.prod(parts)

        return ex.fold(question, visit, ex.is_term)

    def listed_on(self, numbers: Iterable[int]) -> Listed:
        """The marginal on some variables of `space`, and on all that they depend on."""
        own = sorted(self.space.closure(numbers) - self.space.helpers.keys())
        support = self.support([self.variables[number] for number in own])
        positions = dict(zip(own, np.array(list(support)).T, strict=True))
        return Listed(self.space, positions, *_weights(np.array(list(support.values()))))

    def worlds(
        self, only: Sequence[Variable] | None = None
    ) -> list[tuple[dict[str, Value], Number]]:
        """Each world of positive probability, as its variables' values, with that probability."""
        variables = self.variables if only is None else only
        return [
            ({v.name: v.values[at] for v, at in zip(variables, world, strict=True)}, mass)
            for world, mass in sorted(self.support(variables).items())
        ]

    def array(self) -> Array:
        """The probability of every world: the last variable changes fastest, true before false."""
        table = np.zeros(_listable_shape(self.variables))
        for world, mass in self.support(self.variables).items():
            table[world] = mass
        return table.ravel()

    def __repr__(self) -> str:
        return f"<a distribution on {len(self.variables)} variables; see .worlds() and .array()>"


def _weights(probabilities: Array) -> tuple[Array, int]:
    """Fractions as whole numbers over their total; anything else as floats."""
    if probabilities.dtype != object or any(isinstance(p, float) for p in probabilities):
        return np.asarray(probabilities, float), 1
    total = math.lcm(*(entry.denominator for entry in probabilities))
    return np.array([int(entry * total) for entry in probabilities], object), total


def _listable_shape(variables: Sequence[Variable]) -> list[int]:
    shape = [len(variable.values) for variable in variables]
    if math.prod(shape) > limits.TABLE_CELLS or len(shape) > 64:
        raise LimitError(
            f"these {len(shape)} variables have over {limits.TABLE_CELLS} worlds, too many to "
            "list; ask for the probabilities that you need"
        )
    return shape


class Listed(Distribution):
    """A few worlds with their weights over `total`: whole numbers if exact, else floats.

    `positions` gives each variable's value in each world; one left out has its first value.
    """

    def __init__(
        self, space: Space, positions: Mapping[int, Array], weights: Array, total: Any = 1
    ) -> None:
        self.space, self.weights, self.total = space, weights, total
        self._positions = dict(positions)

    @staticmethod
    def from_array(space: Space, probabilities: Sequence[Any] | Array) -> Listed:
        """From a probability for every world, in the order of `array`. Fractions stay exact."""
        weights, total = _weights(np.asarray(probabilities))
        worlds = weights.nonzero()[0]
        shape = space.sizes[: len(space.variables)]
        positions = dict(enumerate(np.unravel_index(worlds, shape))) if shape else {}
        return Listed(space, positions, weights[worlds], total)

    def positions(self, variables: Iterable[int]) -> dict[int, Array]:
        missing = self.space.closure(v for v in variables if v not in self._positions)
        if not missing:
            return self._positions
        first = np.zeros(len(self.weights), np.intp)
        unset = {variable: first for variable in missing if variable not in self.space.helpers}
        return self.space.completed(unset | self._positions, missing)

    def _share(self, weight: Any, denominator: int = 1) -> Number:
        if self.weights.dtype == object:
            return Fraction(weight, self.total * denominator)
        return float(weight / self.total)

    def mean(self, gamble: Gamble) -> Number:
        positions = self.positions(variable for scope in gamble.scopes for variable in scope)
        values = np.full(len(self.weights), gamble.constant, object)
        for factor in gamble.factors:
            values += factor.at(positions)
        if self.weights.dtype != object:
            values = np.asarray(values / gamble.denominator, float)
        return self._share(values @ self.weights, gamble.denominator)

    def support(self, variables: Sequence[Variable]) -> dict[World, Number]:
        numbers = [self.space.number[variable] for variable in variables]
        positions = self.positions(numbers)
        columns = [positions[number].tolist() for number in numbers]
        sums: dict[World, Any] = defaultdict(int)
        for weight, *world in zip(self.weights, *columns, strict=True):
            sums[tuple(world)] += weight
        return {world: self._share(weight) for world, weight in sums.items() if weight}


class Deferred(Distribution):
    """A distribution whose full form is built only if somebody looks at it."""

    @property
    @abstractmethod
    def whole(self) -> Distribution: ...

    def mean(self, gamble: Gamble) -> Number:
        return self.whole.mean(gamble)

    def support(self, variables: Sequence[Variable]) -> dict[World, Number]:
        return self.whole.support(variables)


class Marginals(Deferred):
    """A distribution with given exact masses on the cells of a tree, in whole numbers."""

    def __init__(self, tree: Tree, weights: Array, total: int) -> None:
        self.space, self.tree, self.weights, self.total = tree.space, tree, weights, total

    def mean(self, gamble: Gamble) -> Number:
        if not self.tree.plan.covers(gamble.scopes):
            return self.whole.mean(gamble)
        weight = gamble.constant * self.total
        for factor in gamble.factors:
            clique = self.tree.home(factor.scope)
            weight += factor.at(clique.positions) @ self.weights[clique.cells]
        return Fraction(weight, self.total * gamble.denominator)

    @cached_property
    def whole(self) -> Listed:
        """Peel off one world at a time, each as heavy as its lightest cell allows."""
        cliques, left = self.tree.cliques, self.weights.tolist()
        waiting: list[dict[int, list[int]]] = [defaultdict(list) for _ in cliques]
        for clique, by_state in zip(cliques, waiting, strict=True):
            for cell in self.weights[clique.cells].nonzero()[0].tolist():
                by_state[clique.state[cell]].append(cell)
        worlds, weights, remaining = [], [], self.total
        while remaining:
            cells = [0] * len(cliques)
            for index, clique in reversed(list(enumerate(cliques))):
                state = clique.parent_state[cells[clique.parent]] if clique.parent >= 0 else 0
                while not left[clique.cells.start + waiting[index][state][-1]]:
                    waiting[index][state].pop()
                cells[index] = waiting[index][state][-1]
            flat = [clique.cells.start + cell for clique, cell in zip(cliques, cells, strict=True)]
            weight = min((left[cell] for cell in flat), default=remaining)
            for cell in flat:
                left[cell] -= weight
            remaining -= weight
            worlds.append(cells)
            weights.append(weight)
        chosen = zip(cliques, np.array(worlds).T, strict=True)
        positions = {v: at[cells] for clique, cells in chosen for v, at in clique.positions.items()}
        return Listed(self.space, positions, np.array(weights, object), self.total)


class Factored(Distribution):
    """Proportional to exp(Σ factors), and so uniform in variables that no factor holds."""

    def __init__(self, space: Space, factors: Sequence[Factor]) -> None:
        self.space, self.factors = space, factors
        self._calibrated: list[tuple[Tree, Array]] = []

    @staticmethod
    def on(tree: Tree, conditionals: Array, marginals: Array) -> Factored:
        distribution = Factored(tree.space, tree.factors(log_of(conditionals), NEVER))
        distribution._calibrated = [(tree, marginals)]
        return distribution

    def covering(self, scopes: Sequence[Scope]) -> tuple[Tree, Array]:
        """A tree that holds the scopes, with the probability of each of its cells."""
        for tree, marginals in self._calibrated:
            if tree.plan.covers(scopes):
                return tree, marginals
        factors = [factor for factor in self.factors if factor.scope]
        tree = Tree(plan_for(self.space, [*scopes, *(factor.scope for factor in factors)]))
        marginals = tree.calibrate(tree.spread(factors)).marginals
        self._calibrated = [*self._calibrated[:1], (tree, marginals)]
        return tree, marginals

    def mean(self, gamble: Gamble) -> float:
        factors, constant = list(gamble.factors), gamble.constant
        if len(factors) == 1:  # adding the constant first keeps a rare complement's digits
            factors, constant = [Factor(factors[0].scope, factors[0].table + constant)], 0
        parts = [constant / gamble.denominator]
        tree, marginals = self.covering(gamble.scopes)
        for factor in factors:
            clique = tree.home(factor.scope)
            values = factor.mapped(lambda table: table / gamble.denominator, float)
            masses = marginals[clique.cells]
            parts.append(values.at(clique.positions) @ masses / masses.sum())
        return math.fsum(parts)

    def marginal(self, scope: Scope) -> Array:
        """The probabilities of the scope's joint values, an axis per variable."""
        if not scope:
            return np.ones(())
        tree, marginals = self.covering([scope])
        clique, table = tree.home(scope), np.zeros([self.space.sizes[v] for v in scope])
        np.add.at(table, tuple(clique.positions[v] for v in scope), marginals[clique.cells])
        return table

    def support(self, variables: Sequence[Variable]) -> dict[World, Number]:
        shape = _listable_shape(variables)
        numbers = [self.space.number[variable] for variable in variables]
        table = self.marginal(tuple(sorted(numbers))).transpose(np.argsort(np.argsort(numbers)))
        worlds = zip(itertools.product(*map(range, shape)), table.ravel().tolist(), strict=True)
        return {world: mass for world, mass in worlds if mass}


class Mixture(Distribution):
    """Σ share · distribution, for positive shares that sum to 1."""

    def __init__(self, parts: Sequence[tuple[Number, Distribution]]) -> None:
        self.space, self.parts = parts[0][1].space, parts

    @staticmethod
    def evenly(members: Sequence[Distribution]) -> Distribution:
        share = Fraction(1, len(members))
        return Mixture([(share, member) for member in members]) if members[1:] else members[0]

    def edge(self) -> Distribution:
        return Mixture([(share, part.edge()) for share, part in self.parts])

    def mean(self, gamble: Gamble) -> Number:
        used = {variable for scope in gamble.scopes for variable in scope}
        if (
            any(part.space is not self.space for _, part in self.parts)
            and used & self.space.helpers.keys()
        ):
            return self.listed_on(used).mean(gamble)  # each space numbers its own helpers
        return sum((share * part.mean(gamble) for share, part in self.parts), Fraction(0))

    def expectation(self, quantity: Expr, given: Expr = ex.TRUE) -> Number | None:
        """Each part compiles the expressions itself, so the parts may come from different sets."""
        total, mass = (
            sum(share * part.mean(part.space.gamble(q, given)) for share, part in self.parts)
            for q in (quantity, ex.TRUE)
        )
        return total / mass if mass else None

    def support(self, variables: Sequence[Variable]) -> dict[World, Number]:
        sums: dict[World, Number] = defaultdict(Fraction)
        for share, part in self.parts:
            for world, mass in part.support(variables).items():
                sums[world] += share * mass
        return dict(sums)


class Approach(Mixture):
    """A point on the edge of an open set, moved a hair towards a member."""

    def __init__(self, edge: Distribution, member: Distribution, hair: Number) -> None:
        super().__init__([(1 - hair, edge), (hair, member)])

    def edge(self) -> Distribution:
        return self.parts[0][1]


class Conditioned(Distribution):
    """Another distribution, given evidence to which it gives positive probability."""

    def __init__(self, before: Distribution, evidence: Expr) -> None:
        self.space, self.before, self.evidence = before.space, before, evidence

    def edge(self) -> Distribution:
        return Conditioned(self.before.edge(), self.evidence)

    def mean(self, gamble: Gamble) -> Number:
        allowed = self.space.gamble(self.evidence)
        return self.before.mean(self.space.within(gamble, self.evidence)) / self.before.mean(
            allowed
        )

    def expectation(self, quantity: Expr, given: Expr = ex.TRUE) -> Number | None:
        return self.before.expectation(quantity, ex.conjunction([given, self.evidence]))

    def support(self, variables: Sequence[Variable]) -> dict[World, Number]:
        allowed = self.space.factor(self.evidence)
        numbers = [*(self.space.number[variable] for variable in variables), *allowed.scope]
        joint = self.before.listed_on(numbers)
        positions = joint.positions(numbers)
        weights = joint.weights * allowed.at(positions).astype(joint.weights.dtype)
        return Listed(self.space, positions, weights, weights.sum()).support(variables)
