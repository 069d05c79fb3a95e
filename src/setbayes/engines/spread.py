"""Distributions that are given by a mass for each class of worlds."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from setbayes.compile.classes import Classes, totals
from setbayes.compile.factors import Array, Gamble
from setbayes.engines.distributions import Distribution, Number, World
from setbayes.model.expressions import Variable


def quotients(above: Array, below: Array, dtype: np.dtype) -> Array:
    """Of whole numbers, as fractions if the type is `object` and else as floats."""
    if dtype.kind == "O":
        return np.asarray(np.frompyfunc(Fraction, 2, 1)(above, below))
    return (above / below).astype(float)


def averages(classes: Classes, gamble: Gamble, dtype: np.dtype) -> Array:
    """The gamble's mean over the worlds of each class."""
    sums = classes.sizes * gamble.constant
    for factor in gamble.factors:  # one at a time, for their sum may have very many values
        part = Gamble((factor,))
        finer, _, own = classes.levels(part).crossed(classes)
        sums += totals(own, finer.sizes * finer.values(part))
    return quotients(sums, classes.sizes * gamble.denominator, dtype)


class Spread(Distribution):
    """Each class's mass, a fraction or a float, lies evenly on its worlds."""

    def __init__(self, classes: Classes, masses: Array) -> None:
        self.space, self.classes, self.masses = classes.space, classes, masses

    def mean(self, gamble: Gamble) -> Number:
        total = averages(self.classes, gamble, self.masses.dtype) @ self.masses
        return total if isinstance(total, Fraction) else float(total)

    def support(self, variables: Sequence[Variable]) -> dict[World, Number]:
        numbers = [self.space.number[variable] for variable in variables]
        cells = self.classes.by_values(numbers)
        finer, cell, own = cells.crossed(self.classes)
        shares = quotients(finer.sizes, self.classes.sizes[own], self.masses.dtype)
        masses = totals(cell, shares * self.masses[own]).tolist()
        columns = [cells.examples[number].tolist() for number in numbers]
        return {tuple(world): mass for mass, *world in zip(masses, *columns, strict=True) if mass}
