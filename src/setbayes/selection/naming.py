"""A readable formula for each block of a partition."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from setbayes import clock
from setbayes.compile.classes import Classes, firsts, numbered
from setbayes.compile.factors import Array
from setbayes.compile.rows import Row
from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr
from setbayes.model.wording import show

_LISTED = 2**16  # worlds: with more, blocks are named in the statements' own words alone
_EFFORT = 2**24  # points times blocks: beyond it, a block is simply the list of its points
_LONG = 24  # conjunctions: a formula of variables that needs more is given up


class _Feature(NamedTuple):
    """Something with a value, numbered from 0, at each point."""

    values: Array
    among: Callable[[list[int]], Expr]  # the formula that it has one of these values


def formulas_of(blocks: Classes, rows: Sequence[Row]) -> list[Expr]:
    """In the variables, or in the formulas that the rows were made of if that is shorter."""
    variables = sorted(blocks.steps)
    plain: list[Expr | None] = [None] * blocks.count
    if blocks.space.cells(variables) <= max(_LISTED, blocks.count):
        worlds = blocks.by_values(variables)
        features = [_of_variable(worlds, number) for number in variables]
        plain = list(_covers(blocks.holding(worlds), features, _LONG, complete=True))
    if not rows or all(_is_simple(formula, blocks.count) for formula in plain):
        return list(filter(None, plain))
    pairs = zip(plain, _quoted(blocks, rows), strict=True)
    return [min(filter(None, pair), key=_length) for pair in pairs]


def _is_simple(formula: Expr | None, blocks: int) -> bool:
    """A mere conjunction of values, or a few of them where the blocks are so many that the
    statements' own words would make long names too."""
    conjunctions = len(formula.operands) if isinstance(formula, ex.Or) else 1
    return formula is not None and conjunctions <= max(1, blocks // _LONG * 4)


def _length(formula: Expr) -> float:
    """Brackets count extra."""
    text = show(formula)
    return len(text) + 4 * text.count("(")


def _of_variable(worlds: Classes, number: int) -> _Feature:
    variable = worlds.space.variables[number]
    return _Feature(worlds.examples[number], lambda positions: variable.at(*positions))


def _quoted(blocks: Classes, rows: Sequence[Row]) -> Iterator[Expr | None]:
    space = blocks.space
    parts = dict.fromkeys(part for row in rows if row.term for part in row.term.operands[::-1])
    parts.pop(ex.TRUE, None)
    gambles = {part: space.gamble(part) for part in parts}
    points = blocks.levels(space.gamble(ex.TRUE))
    for gamble in gambles.values():
        points = points.crossed(blocks.levels(gamble)).classes
    features = [
        _of_quantity(part, points.values(gamble) * Fraction(1, gamble.denominator))
        for part, gamble in gambles.items()
    ]
    return _covers(blocks.holding(points), features, points.count)


def _of_quantity(quantity: Expr, values: Array) -> _Feature:
    numbers = numbered(values.tolist())
    distinct = values[firsts(numbers)]

    def equals(number: int) -> Expr:
        if ex.is_formula(quantity):
            return quantity if distinct[number] else ex.negation(quantity)
        return ex.Compare((quantity, ex.Constant(distinct[number])), "=")

    return _Feature(numbers, lambda some: ex.disjunction(map(equals, some)))


def _covers(
    labels: Array, features: Sequence[_Feature], most: int, complete: bool = False
) -> Iterator[Expr | None]:
    """For each label, at most so many conjunctions that hold at just the points which have it.

    If `complete`, every combination of the features' values is a point.
    """
    table = np.array([feature.values for feature in features], int).reshape(-1, len(labels))
    counts = [feature.values.max() + 1 for feature in features]
    singles = [
        [f.among([value]) for value in range(n)] for f, n in zip(features, counts, strict=True)
    ]
    order = labels.argsort(kind="stable")
    groups = np.split(order, np.bincount(labels).cumsum()[:-1])
    thorough = len(labels) * len(groups) <= _EFFORT
    for label, points in enumerate(groups):
        clock.check()
        found: list[Expr] = []
        while len(points) and len(found) <= most:
            start = table[:, points[0]]
            if not thorough or (complete and len(points) == 1 and not found):
                found.append(ex.conjunction(map(list.__getitem__, singles, start.tolist())))
                points = points[1:]
                continue
            allowed = _widened(start, table[:, labels != label], counts)
            literals = zip(features, allowed, strict=True)
            found.append(
                ex.conjunction(f.among(a.nonzero()[0].tolist()) for f, a in literals if not a.all())
            )
            inside = [a[values] for a, values in zip(allowed, table[:, points], strict=True)]
            points = points[~np.all(inside, axis=0)] if inside else points[:0]
        yield ex.disjunction(found) if len(found) <= most else None


def _widened(start: Array, outside: Array, counts: Sequence[int]) -> list[Array]:
    """From one point, allow each feature all further values that take in no point outside."""
    misses = outside != start[:, None]
    missed, allowed = misses.sum(axis=0), []
    for values, miss, count in zip(outside[::-1], misses[::-1], counts[::-1], strict=True):
        missed -= miss
        allowed.append(np.bincount(values[missed == 0], minlength=count) == 0)
        missed += ~allowed[-1][values]
    return allowed[::-1]
