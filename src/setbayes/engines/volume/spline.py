"""The centre of mass under a statement on one term, for any number of worlds.

For a row a, the density of a · x at 0 is the integral of Π(1 - aᵢz)^(-mᵢ) up the complex plane,
and the chance that a · x ≥ 0 has one more factor, 1/z. Along the path of steepest descent
through the saddle point the integrand is a bell curve, so the trapezoid rule gives all digits.
"""

import itertools
import math
from fractions import Fraction

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.volume.cone import Cone
from setbayes.engines.volume.solid import Solid, shapes_of

_STEP, _NODES = 0.125, 100
_NARROW = 1e-3  # a range with less than this share of its tail is integrated, not subtracted


def by_spline(cone: Cone, sizes: Array) -> Solid | None:
    """For the cone of a body; None unless all its rows limit the mean of one quantity."""
    values, shapes = cone.rows[0], shapes_of(sizes)
    if len(cone.rows) == 1:
        return _inverted(values, shapes, tail=not cone.equal[0])
    least, most = values.argmin(), values.argmax()
    span = values[most] - values[least]
    lows, highs = [Fraction(values[least])], [Fraction(values[most])]
    for row in cone.rows:
        rise = row[most] - row[least]
        if ((row - row[least]) * span != (values - values[least]) * rise).any():
            return None
        if rise:
            (lows if rise > 0 else highs).append(values[least] - Fraction(row[least] * span, rise))
    if cone.equal.any():
        return by_spline(cone.only(cone.equal), sizes)
    low, high = max(lows), min(highs)
    if 2 * (values @ sizes) > (low + high) * sum(sizes):  # subtract the smaller tails
        values, low, high = -values, -high, -low
    return _between(values, low, high, shapes)


def _less(values: Array, end: Fraction) -> Array:
    return values * end.denominator - end.numerator


def _between(values: Array, low: Fraction, high: Fraction, shapes: Array) -> Solid:
    wide = _inverted(_less(values, low), shapes, tail=True)
    if high >= values.max():
        return wide
    beyond = _inverted(_less(values, high), shapes, tail=True)
    left = -math.expm1(min(0, beyond.log - wide.log))
    if left > _NARROW:
        centre = wide.centre + (wide.centre - beyond.centre) * (1 - left) / left
        return Solid(centre, log=wide.log + math.log(left))
    # Gauss's rule on the slices. Only a class with nearly all the worlds can put a kink there.
    ends = sorted({low, high, min(max(low, values[shapes.argmax()]), high)})
    logs, centres = [], []
    for start, stop in itertools.pairwise(ends):
        for share in Fraction(0.5 - 12**-0.5), Fraction(0.5 + 12**-0.5):
            middle = start + (stop - start) * share
            cut = _inverted(_less(values, middle), shapes, tail=False)
            width = (stop - start) / 2 * middle.denominator * Fraction(shapes.sum() - 1)
            logs.append(cut.log + math.log(width.numerator) - math.log(width.denominator))
            centres.append(cut.centre)
    weights = np.exp(np.array(logs) - max(logs))
    return Solid(weights @ centres / weights.sum(), log=max(logs) + math.log(weights.sum()))


def _inverted(row: Array, shapes: Array, tail: bool) -> Solid:
    """Where row · x ≥ 0 if `tail`, and else where it is 0."""
    if tail and row.min() >= 0:
        return Solid(shapes / shapes.sum())
    if not tail and np.asarray(row / abs(row).max(), float) @ shapes > 0:
        row = -row
    top = row.max()
    scaled = np.asarray(row / top, float)
    saddle, rates = _saddle(scaled, np.asarray((top - row) / top, float), shapes, tail)
    slopes, powers = scaled / rates, shapes
    if tail:
        slopes, powers = np.append(slopes, -1 / saddle), np.append(shapes, 1)
    unit = abs(slopes).max()
    unit *= math.sqrt(powers @ (slopes / unit) ** 2)
    means = _descended(slopes / unit, powers)
    weights = shapes / rates * means[: len(shapes)]
    logs = np.where(rates < 0.5, np.log(rates), np.log1p(-np.minimum(scaled * saddle, 0.5)))
    log = math.log(means[-1] / unit) - shapes @ logs - math.log(saddle if tail else top)
    return Solid(weights / weights.sum(), log=log)


def _saddle(row: Array, gaps: Array, shapes: Array, tail: bool) -> tuple[float, Array]:
    """The z in (0, 1) at which the integrand is least, and 1 - row · z.

    Bisection on the logit of z keeps the digits of z and of 1 - z alike.
    """
    low, high = -700.0, 700.0
    for _ in range(64):
        clock.check()
        middle = (low + high) / 2
        z, rest = 1 / (1 + math.exp(-middle)), 1 / (1 + math.exp(middle))
        rates = np.where(row > 0, gaps + rest * row, 1 - row * z)
        with np.errstate(over="ignore"):
            low, high = (low, middle) if shapes @ (row / rates) > tail / z else (middle, high)
    return z, rates


def _excess(x: Array) -> Array:
    """-log(1 - x) - x, without cancellation."""
    series = x * x * np.polynomial.polynomial.polyval(x, 1 / np.arange(2, 9))
    return np.where(abs(x) < 0.01, series, -np.log(1 - x) - x)


def _descended(slopes: Array, powers: Array) -> Array:
    """The integral of exp(K(y)) / (1 - slope · y) / 2πi for each slope, and last for slope 0.

    Here K(y) = Σ power · excess(slope · y) ≈ y²/2, and the path is where K(y) = -t²/2.
    """
    point, speed = 0j, 1j
    sums = np.full(len(slopes) + 1, 0.5)
    for t in _STEP * np.arange(1, _NODES):
        clock.check()
        point += speed * _STEP
        for _ in range(50):
            x = slopes * point
            slope = powers @ (slopes * x / (1 - x))
            correction = (powers @ _excess(x) + t * t / 2) / slope
            if abs(correction) < 1e-13 * abs(point):
                break
            point -= correction / max(1, 2 * correction.imag / point.imag)  # staying above the axis
        speed = -t / slope
        terms = (math.exp(-t * t / 2) * speed / np.append(1 - x, 1)).imag
        sums += terms
        if abs(speed) * math.exp(-t * t / 2) < 1e-16:
            break
    return sums * _STEP / math.pi
