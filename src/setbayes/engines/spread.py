"""Distributions that are given by a mass for each class of worlds."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from setbayes.compile.classes import Classes, totals
from setbayes.compile.factors import Array, Gamble
from setbayes.engines.distributions import Distribution, Listed, Number, World, listable_shape
from setbayes.model.expressions import TRUE, Expr, Variable
from setbayes.model.numbers import exact


def _quotients(above: Array, below: Array, in_fractions: bool) -> Array:
    return np.frompyfunc(Fraction, 2, 1)(above, below) if in_fractions else (above / below).astype(float)


def averages(classes: Classes, gamble: Gamble, in_fractions: bool) -> Array:
    """The gamble's mean over the worlds of each class."""
    sums = classes.sizes * gamble.constant
    for factor in gamble.factors:  # one at a time, for their sum may have very many values
        part = Gamble((factor,))
        finer, coarse, _ = classes.unlimited().split(part)
        sums += totals(coarse, finer.sizes * finer.values(part))
    return _quotients(sums, classes.sizes * gamble.denominator, in_fractions)


@functools.lru_cache(maxsize=32)
def _averages(classes: Classes, quantity: Expr, given: Expr, in_fractions: bool) -> Array:
    """Remembered, since an estimate asks the same of each of its replicates."""
    return averages(classes, classes.space.gamble(quantity, given), in_fractions)


class Spread(Distribution):
    """Each class's mass, a fraction or a float, lies evenly on its worlds."""

    def __init__(self, classes: Classes, masses: Array) -> None:
        self.space, self.classes, self.masses = classes.space, classes, masses
        self._exact = masses.dtype == object

    def _total(self, values: Array) -> Any:
        total = values @ self.masses
        return Fraction(total) if self._exact else float(total)

    def mean(self, gamble: Gamble) -> Number:
        return self._total(averages(self.classes, gamble, self._exact))

    def expectation(self, quantity: Expr, given: Expr = TRUE) -> Number | None:
        total, mass = (
            self._total(_averages(self.classes, part, given, self._exact))
            for part in (quantity, TRUE)
        )
        return total / mass if mass else None

    def support(self, variables: Sequence[Variable]) -> dict[World, Number]:
        listable_shape(variables)
        numbers = [self.space.number[variable] for variable in variables]
        cells = self.classes.by_values(numbers)
        finer, cell, own = cells.crossed(self.classes)
        shares = _quotients(finer.sizes, self.classes.sizes[own], self._exact)
        masses = totals(cell, shares * self.masses[own]).tolist()
        columns = [cells.examples[number].tolist() for number in numbers]
        return {tuple(world): mass for mass, *world in zip(masses, *columns, strict=True) if mass}


def on_examples(classes: Classes, masses: dict[int, Number]) -> Listed:
    """Each of these classes has its whole mass on one world."""
    positions = {variable: at[list(masses)] for variable, at in classes.examples.items()}
    return Listed(classes.space, positions, *_weights(list(masses.values())))
