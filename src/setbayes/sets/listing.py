"""Quantities listed over all worlds, so that many expectations take one product."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from setbayes.compile.factors import Array, Gamble
from setbayes.compile.space import Space
from setbayes.engines.distributions import Distribution, Number
from setbayes.model.expressions import Expr, Variable
from setbayes.solvers.rational import Vector

MANY = 8  # quantities: from here on it pays to list them
LISTED_WORLDS = 4096


class Listing:
    """Quantities as whole numbers over one denominator: a row each, and a column per world."""

    def __init__(self, variables: Sequence[Variable], quantities: Sequence[Expr]) -> None:
        self.space = Space(variables)
        self.shape = tuple(self.space.sizes)
        self.size = math.prod(self.shape)
        self.worlds = dict(enumerate(np.indices(self.shape).reshape(len(self.shape), self.size)))
        gambles = [self.space.gamble(quantity) for quantity in quantities]
        self.denominator = math.lcm(*(gamble.denominator for gamble in gambles))
        rows = [self.row(g, self.space) * (self.denominator // g.denominator) for g in gambles]
        self.table = np.array(rows, object)

    def row(self, gamble: Gamble, space: Space) -> Array:
        """The numerators of a gamble, from any space on the same variables."""
        worlds = space.completed(self.worlds, [v for scope in gamble.scopes for v in scope])
        constant = np.full(self.size, gamble.constant, object)
        return sum((factor.at(worlds) for factor in gamble.factors), constant)

    def point(self, member: Distribution) -> Vector:
        support = member.support(self.space.variables)
        table = self.table[:, np.ravel_multi_index(np.array(list(support), int).T, self.shape)]
        masses = vector_of(support.values())
        return Vector(table @ masses.numerators, masses.denominator * self.denominator)


def vector_of(numbers: Iterable[Number]) -> Vector:
    ratios = [number.as_integer_ratio() for number in numbers]
    common = math.lcm(*(below for _, below in ratios))
    return Vector(np.array([above * (common // below) for above, below in ratios], object), common)
