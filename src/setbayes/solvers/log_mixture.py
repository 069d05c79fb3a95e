"""The mixture of given points that maximises a weighted sum of logarithms."""

import decimal
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from setbayes import clock
from setbayes.solvers.highs import Array
from setbayes.solvers.rational import eliminate

_DIGITS, _STEPS = 120, 1000
_ROUGH_GAP = 1e-11
_GAP = decimal.Decimal("1e-50")  # of the least weight
_NOTHING = decimal.Decimal("1e-20")  # a point that adds less to every coordinate is left out


def rough_shares(points: Array, weights: Array) -> Array:
    """The shares with the greatest Σ weight · log (points @ shares), for weights that sum to 1."""
    with np.errstate(all="ignore"):
        return _shares(points.astype(float), weights.astype(float), _ROUGH_GAP, np.linalg.solve)


def likeliest_mixture(points: Array, weights: Array) -> Array:
    """That mixture itself, from fractions and in fractions.

    It is exactly a mixture, and exactly the best one if its shares are simple fractions.
    """
    with decimal.localcontext(decimal.Context(prec=_DIGITS)):
        rounded: Any = np.frompyfunc(lambda x: decimal.Decimal(x.numerator) / x.denominator, 1, 1)
        matrix = rounded(points)
        shares = _shares(matrix, rounded(weights), _GAP * rounded(weights.min()), eliminate)
        shares[~matters(matrix, shares, _NOTHING)] = 0
        simple = np.array([_simplest(share) for share in shares / shares.max()])
    return points @ simple / simple.sum()


def matters(points: Array, shares: Array, least: Any) -> Array:
    """The points that make up more than the `least` part of some coordinate."""
    parts = points * shares
    return (parts > least * parts.sum(axis=1, keepdims=True)).any(axis=0)


def _shares(points: Array, weights: Array, wanted: Any, solve: Callable[..., Array]) -> Array:
    """Primal-dual Newton steps on Σ weight · log y - Σ share, whose maximum has Σ share = 1."""
    shares = np.full(points.shape[1], weights.sum() / points.shape[1])
    rates = shares / shares
    for _ in range(_STEPS):
        clock.check()
        values = points @ shares
        slopes = (weights / values) @ points - 1
        gap = max((shares * rates).max(), (shares * abs(slopes + rates)).max())
        if gap < wanted:
            break
        aim = gap / 100 / shares
        curvature = (points.T * (weights / values**2)) @ points + np.diag(rates / shares)
        step = solve(curvature, slopes + aim)
        change = aim - rates * (1 + step / shares)
        shortened = max(1, -(step / shares).min() * 100 / 99, -(change / rates).min() * 100 / 99)
        shares, rates = shares + step / shortened, rates + change / shortened
    return shares


def _simplest(number: decimal.Decimal) -> Fraction:
    exact = Fraction(f"{number:.24e}")
    simple = exact.limit_denominator(10**6)
    return simple if abs(simple - exact) <= exact / 10**20 else exact
