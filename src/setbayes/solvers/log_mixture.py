"""The mixture of given points that maximises a weighted sum of logarithms."""

import decimal
from fractions import Fraction
from typing import Any

import numpy as np

from setbayes import clock
from setbayes.solvers.highs import Array
from setbayes.solvers.rational import eliminate

_DIGITS = 120
_GAP = decimal.Decimal("1e-50")  # of the least weight
_NOTHING = decimal.Decimal("1e-20")  # a point that adds less to every coordinate is left out


def likeliest_mixture(points: Array, weights: Array) -> Array:
    """The y = points @ shares with the greatest Σ weight · log y, for weights that sum to 1.

    All are fractions. The result is exactly a mixture, and exactly the best one if its shares
    are simple fractions.
    """
    with decimal.localcontext(decimal.Context(prec=_DIGITS)):
        rounded: Any = np.frompyfunc(lambda x: decimal.Decimal(x.numerator) / x.denominator, 1, 1)
        matrix = rounded(points)
        shares = _shares(matrix, rounded(weights))
        parts = matrix * shares
        shares[(parts <= _NOTHING * parts.sum(axis=1, keepdims=True)).all(axis=0)] = 0
        simple = np.array([_simplest(share) for share in shares / shares.max()])
    return points @ simple / simple.sum()


def _shares(points: Array, weights: Array) -> Array:
    """Primal-dual Newton steps on Σ weight · log y - Σ share, whose maximum has Σ share = 1."""
    shares = np.full(points.shape[1], 1 / decimal.Decimal(points.shape[1]))
    rates = shares / shares
    while True:
        clock.check()
        values = points @ shares
        slopes = (weights / values) @ points - 1
        gap = max((shares * rates).max(), (shares * abs(slopes + rates)).max())
        if gap < _GAP * weights.min():
            return shares
        aim = gap / 100 / shares
        curvature = (points.T * (weights / values**2)) @ points + np.diag(rates / shares)
        step = eliminate(curvature, slopes + aim)
        change = aim - rates * (1 + step / shares)
        shortened = max(1, -(step / shares).min() * 100 / 99, -(change / rates).min() * 100 / 99)
        shares, rates = shares + step / shortened, rates + change / shortened


def _simplest(number: decimal.Decimal) -> Fraction:
    exact = Fraction(f"{number:.24e}")
    simple = exact.limit_denominator(10**6)
    return simple if abs(simple - exact) <= exact / 10**20 else exact
