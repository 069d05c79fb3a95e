"""The shadow of a set on the plane of two questions."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from setbayes import clock
from setbayes.engines.distributions import Distribution
from setbayes.engines.outcomes import Optimum
from setbayes.errors import LimitError, UndefinedError
from setbayes.model import expressions as ex
from setbayes.model.expressions import TRUE, ZERO, Expr
from setbayes.model.knowledge import Range, Statement
from setbayes.model.linearity import as_term
from setbayes.sets.base import CredalSet
from setbayes.sets.hull import hull, is_convex

PARTS = 64
_SLICES = 32
_FINE = 2e-3  # of the shadow's extent: no finer detail is sought

Point = tuple[float, float]
Outline = list[Point]  # a polygon, which may be a line or a point


class Shadow(NamedTuple):
    """`hull` is empty where the set's hull casts the same shadow."""

    parts: list[Outline]
    hull: list[Outline]


def shadow(credal: CredalSet, x: Expr, y: Expr) -> Shadow:
    parts = list(itertools.islice(credal.parts(), PARTS + 1))
    if len(parts) > PARTS:
        raise LimitError(f"the set has over {PARTS} parts, too many to draw; draw its bounds")
    outlines = [outline for part in parts for outline in _outlines(part, x, y)]
    if not outlines:
        raise UndefinedError("no member defines both questions; draw others")
    if len(parts) == 1 and is_convex(parts[0]):
        return Shadow(outlines, [])
    around = _outlines(hull(credal), x, y)
    size = sum(map(_size, around))
    differs = all(abs(_size(outline) - size) > 0.02 * size for outline in outlines)
    return Shadow(outlines, around if size and differs else [])


def _size(outline: Outline) -> float:
    """The area; for a line, next to nothing that still grows with its length."""
    sides = list(zip(outline, outline[1:] + outline[:1], strict=True))
    area = abs(sum(a * d - b * c for (a, b), (c, d) in sides)) / 2
    return area + 1e-6 * sum(abs(c - a) + abs(d - b) for (a, b), (c, d) in sides) ** 2


def _outlines(part: CredalSet, x: Expr, y: Expr) -> list[Outline]:
    clock.progress("drawing the set")
    if is_convex(part) and as_term(ex.weighted_sum([(1, x), (1, y)])):
        return [polygon] if (polygon := _polygon(part, x, y)) else []
    if as_term(x):
        return list(_bands(part, x, y))
    if as_term(y):
        return [[(b, a) for a, b in band] for band in _bands(part, y, x)]
    raise LimitError("to draw the set, one of the two questions must be linear; draw its bounds")


def _highest(part: CredalSet, question: Expr) -> Optimum | None:
    best = part.maximise(question)
    clock.check()
    if best and not -1e300 < best.limit < 1e300:
        raise LimitError("a question has no limit, so the set cannot be drawn; draw its bounds")
    return best


def _polygon(part: CredalSet, x: Expr, y: Expr) -> Outline:
    """Each side is pushed outward until no member lies beyond it."""

    def farthest(across: float, up: float) -> Point | None:
        scale = max(abs(across), abs(up))
        weights = (Fraction(f"{weight / scale:.6g}") for weight in (across, up))
        best = _highest(part, ex.weighted_sum(zip(weights, (x, y), strict=True)))
        return _at(best.member, x, y) if best and best.member else None

    corners = [farthest(*way) for way in ((1, 0), (0, 1), (-1, 0), (0, -1))]
    waiting = list(dict.fromkeys(filter(None, corners)))
    if not waiting[1:]:
        return waiting
    width, height = (max(values) - min(values) for values in zip(*waiting, strict=True))
    done, waiting = waiting[:1], [waiting[0], *waiting[:0:-1]]
    while waiting:
        (a, b), (c, d) = done[-1], waiting[-1]
        e, f = farthest(d - b, a - c) or (a, b)
        beyond = (e - a) * (d - b) + (f - b) * (a - c)
        if beyond > _FINE * (abs(d - b) * width + abs(a - c) * height) / 2 > 0:
            waiting.append((e, f))
        else:
            done.append(waiting.pop())
    return done[:-1]


def _at(member: Distribution, x: Expr, y: Expr) -> Point | None:
    across, up = member.value(x), member.value(y)
    return None if across is None or up is None else (float(across), float(up))


def _bands(part: CredalSet, x: Expr, y: Expr) -> Iterator[Outline]:
    """From slices across x, each reaching from the least y to the greatest."""
    term = as_term(x)
    assert term
    possible = Range(ex.term(term.given), ZERO, low_strict=True)
    defined = [Statement(possible)] * (term.given != TRUE)
    left, right = _highest(part, ex.negative(x)), _highest(part, x)
    if not left or not right:
        return
    low, high = Fraction(-left.limit), Fraction(right.limit)

    def cut(share: Fraction) -> tuple[Point, Point] | None:
        """A slice has a little width, so that rounding cannot make it miss the set."""
        play = (high - low) / 10**5 if low < high else abs(low) / 10**7
        at = Fraction(f"{float(low + (high - low) * share):.12g}")
        thin = part.restrict([Statement(Range(x, at - play, at + play)), *defined])
        if not thin.verdict().consistent:
            return None
        bottom, top = _highest(thin, ex.negative(y)), _highest(thin, y)
        if not bottom or not top:
            return None
        return ((float(at), -float(bottom.limit)), (float(at), float(top.limit)))

    shares = [Fraction(step, _SLICES) for step in range(_SLICES + 1 if low < high else 1)]
    for filled, run in itertools.groupby(map(cut, shares), bool):
        if filled:
            bottoms, tops = zip(*filter(None, run), strict=True)
            yield [*bottoms, *tops[::-1]]
