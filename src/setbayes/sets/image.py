"""A set seen through some quantities: each member is the point of their expectations.

Decisions, audits and mixtures depend on nothing else. An image remembers every member that it
meets, because the members already found settle most comparisons without a solve.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.compile.space import Space
from setbayes.engines.distributions import Distribution, Number
from setbayes.engines.outcomes import TIGHT, Optimum
from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr
from setbayes.sets.base import CredalSet
from setbayes.sets.given import Given
from setbayes.sets.listing import LISTED_WORLDS, MANY, Listing, vector_of
from setbayes.sets.points import Points
from setbayes.solvers.exact_lp import floats
from setbayes.solvers.rational import Vector

Weights = Mapping[int, Fraction | int]  # on the quantities, by their index
HAIR = Fraction(1, 10**12)  # the share of an inner member that keeps an edge off strict limits

_ROUNDING = 1e-9  # of a quantity's size: the accuracy of a member in floating point
_CANCELLATION = 1e-14  # of the terms of a sum: what is left of them where they cancel
_STANDARD_ERRORS = 4  # of a sampled set: a difference within so many is a tie


class Peak(NamedTuple):
    """A supremum, as far as comparisons may rely on it.

    It lies within `play` of [reached, limit]. A `settled` peak is as sharp as the set allows,
    and a gain below `blur` cannot be told from none. Both are 0 where all is exact.
    """

    limit: Number
    reached: Number = -math.inf
    point: int | None = None  # the one that reaches
    exact: bool = False
    settled: bool = False
    play: Number = 0
    blur: Number = 0
    error: float | None = None  # a standard error, where the set was sampled

    @property
    def low(self) -> Number:
        return self.limit if self.exact else self.reached - self.play

    @property
    def high(self) -> Number:
        return self.limit + self.play


def combination(pairs: Iterable[tuple[Fraction | int, Weights]]) -> dict[int, Fraction | int]:
    """Σ share · weights, without its zeros."""
    total: dict[int, Fraction | int] = {}
    for share, weights in pairs:
        for index, weight in weights.items() if share else ():
            total[index] = total.get(index, 0) + share * weight
    return {index: weight for index, weight in total.items() if weight}


def excess(term: ex.Term, price: Fraction) -> Expr:
    """What a buyer of the term gains: quantity - price where its condition holds, else 0."""
    return within(ex.difference(term.quantity, ex.Constant(price)), term.given)


def within(quantity: Expr, condition: Expr) -> Expr:
    """The quantity where the condition holds, and 0 elsewhere. A sum stays a sum."""
    if condition == ex.TRUE:
        return quantity
    if isinstance(quantity, ex.Sum):
        return ex.Sum(tuple(within(q, condition) for q in quantity.operands), quantity.weights)
    return ex.Product((quantity, condition))


class Image:
    """For a set with members. `points` are exact, and `rough` has them rounded to floats."""

    def __init__(self, credal: CredalSet, quantities: Sequence[Expr]) -> None:
        self.credal, self.quantities = credal, quantities
        self.members: list[Distribution] = []
        self.points: list[Vector] = []
        self._rough = np.zeros((16, len(quantities)))
        self._places: dict[bytes, int] = {}
        self._peaks: dict[frozenset[tuple[int, Fraction | int]], Peak] = {}

    @property
    def rough(self) -> Array:
        return self._rough[: len(self.points)]

    @cached_property
    def listing(self) -> Listing | None:
        used = {variable for q in self.quantities for variable in ex.variables_of(q)}
        worlds = math.prod(len(variable.values) for variable in used)
        if len(self.quantities) < MANY or not 1 < worlds <= LISTED_WORLDS:
            return None
        return Listing([v for v in self.credal.variables if v in used], self.quantities)

    def start(self) -> None:
        """Make sure of a first point."""
        if not self.points and (member := self.credal.verdict().member):
            self.meet(member)

    def meet(self, member: Distribution) -> int:
        """The index of the member's point."""
        if self.listing:
            return self._place(self.listing.point(member), member)
        return self._place(vector_of(member.expectation(q) or 0 for q in self.quantities), member)

    def value(self, point: int, weights: Weights) -> Fraction:
        numerators, denominator = self.points[point]
        return Fraction(sum(w * numerators[index] for index, w in weights.items()), denominator)

    def fractions(self, point: int) -> Array:
        return self.points[point].numerators * Fraction(1, self.points[point].denominator)

    def _place(self, point: Vector, member: Distribution) -> int:
        rough, count = floats(*point), len(self.points)
        index = self._places.setdefault(rough.tobytes(), count)
        if index < count:
            twin = self.points[index]
            if (twin.numerators * point.denominator == point.numerators * twin.denominator).all():
                return index
        if count == len(self._rough):
            self._rough = np.vstack([self._rough, self._rough])
        self._rough[count] = rough
        self.points.append(point)
        self.members.append(member)
        return count

    def quantity(self, weights: Weights) -> Expr:
        return ex.weighted_sum((weight, self.quantities[i]) for i, weight in weights.items())

    def highest(self, weights: Weights) -> Peak:
        """The supremum of the expectation of Σ weight · quantity."""
        key = frozenset(weights.items())
        if key not in self._peaks or not self._peaks[key].settled:
            clock.check()
            self._peaks[key] = self._highest(weights)
        return self._peaks[key]

    @cached_property
    def is_complete(self) -> bool:
        """Whether the set is finite and exact. Then all its members are met, and none is sought."""
        if not isinstance(before_evidence(self.credal)[0], Points):
            return False
        members = [member for part in self.credal.parts() if (member := part.verdict().member)]
        if not all(isinstance(member.expectation(ex.TRUE), Fraction) for member in members):
            return False
        for member in members:
            clock.check()
            self.meet(member)
        return True

    def _terms(self, weights: Weights) -> Array:
        """Weight · expectation in floating point, with a row per point."""
        return self.rough[:, list(weights)] * np.array(list(weights.values()), float)

    def _highest_point(self, weights: Weights) -> Peak:
        terms = self._terms(weights)
        rough, error = terms.sum(axis=1), _ROUNDING * np.abs(terms).sum(axis=1)
        near = (rough + error >= (rough - error).max()).nonzero()[0].tolist()
        value, point = max((self.value(point, weights), point) for point in near)
        return Peak(value, value, point, True, True)

    def _highest(self, weights: Weights) -> Peak:
        if self.is_complete:
            return self._highest_point(weights)
        best = self.credal.maximise(ex.term(self.quantity(weights)))
        if best is None or best.member is None or best.reached is None:
            return Peak(best.limit if best else math.inf)
        return self._peak(best, self.meet(best.member), weights)

    def _peak(self, best: Optimum, point: int, weights: Weights) -> Peak:
        assert best.reached is not None
        if _is_attained_exactly(best):
            return Peak(best.limit, best.reached, point, True, True)
        own = self.size(self.quantity(weights), self.members[point])
        terms = self._terms(weights)
        size = max(own, float(np.abs(terms.sum(axis=1)).max()))
        if best.exact:  # the member stops a hair short of a strict inequality
            return Peak(best.limit, best.reached, point, True, True, 0, _ROUNDING * size)
        play = _ROUNDING * own + _CANCELLATION * float(np.abs(terms).sum(axis=1).max())
        play += _STANDARD_ERRORS * (best.error or 0)
        blur = TIGHT * size + play
        settled = best.limit - best.reached <= blur
        return Peak(best.limit, best.reached, point, False, settled, play, blur, best.error)

    @cached_property
    def _space(self) -> Space:
        return Space(self.credal.variables)

    def size(self, quantity: Expr, member: Distribution) -> float:
        """About E|quantity|: what errors are relative to, also where the terms cancel."""
        gamble, variables = self._space.gamble(quantity), self._space.variables
        factors, constant = list(gamble.factors), gamble.constant
        if len(factors) == 1:
            factors, constant = [factors[0].mapped(lambda table: table + gamble.constant)], 0
        total = Fraction(abs(constant))
        for scope, table in factors:
            if scope[-1] < len(variables):
                part = ex.Table(tuple(variables[v] for v in scope), tuple(map(abs, table.flat)))
                share = ex.weighted_sum([(Fraction(1, gamble.denominator), part)])
                total += Fraction(member.expectation(share) or 0) * gamble.denominator
            else:  # a table of helper variables
                total += abs(table).max()
        return float(total / gamble.denominator)

    def unit(self, index: int) -> Fraction:
        """A power of two that brings a quantity's size near 1, so that rare events count too."""
        self.start()
        size = self.size(self.quantities[index], self.members[0])
        return Fraction(2) ** -math.frexp(size or 1)[1]


def before_evidence(credal: CredalSet) -> tuple[CredalSet, Expr]:
    """The set before any conditioning, and all the evidence."""
    seen = []
    while isinstance(credal, Given):
        seen.append(credal.evidence)
        credal = credal.before
    return credal, ex.conjunction(seen)


def _is_attained_exactly(best: Optimum) -> bool:
    proved = best.exact or (isinstance(best.limit, Fraction) and best.error is None)
    return proved and best.reached == best.limit
