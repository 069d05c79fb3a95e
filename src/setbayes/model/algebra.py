"""Arithmetic on terms: the interval it stays in, and statements with their divisors cleared."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

from setbayes.model import expressions as ex
from setbayes.model.expressions import ONE, ZERO, Constant, Expr, Term
from setbayes.model.knowledge import Range

Interval = tuple[Any, Any]  # fractions or floats; an end may be infinite
_UNIT = Constant(ONE)


def product_interval(one: Interval, other: Interval) -> Interval:
    corners = [a * b if a and b else 0 for a in one for b in other]
    return min(corners), max(corners)


def _reciprocal_interval(low: Any, high: Any) -> Interval:
    if low < 0 < high:
        return -math.inf, math.inf
    return 1 / high if high else -math.inf, 1 / low if low else math.inf


def interval_of(question: Expr, interval: Callable[[Expr], Interval | None]) -> Interval:
    """Limits wherever the question is defined, from those that `interval` knows of its parts.

    It must know every term. What it knows of any other part narrows the arithmetic's result.
    """

    def visit(node: Expr, parts: list[Interval]) -> Interval:
        low, high = _combined(node, parts) if parts else (-math.inf, math.inf)
        known = (node.value, node.value) if isinstance(node, Constant) else interval(node)
        return (max(low, known[0]), min(high, known[1])) if known else (low, high)

    return ex.fold(question, visit, ex.is_term)


def _combined(node: Expr, parts: list[Interval]) -> Interval:
    if isinstance(node, ex.Sum):
        scaled = [product_interval((w, w), p) for w, p in zip(node.weights, parts, strict=True)]
        return sum(low for low, _ in scaled), sum(high for _, high in scaled)
    if isinstance(node, ex.Quotient):
        return product_interval(parts[0], _reciprocal_interval(*parts[1]))
    return reduce(product_interval, parts)


def _face_interval(node: Expr) -> Interval | None:
    """What the wording alone says of a term."""
    if not isinstance(node, Term):
        return None
    quantity = ex.unnamed(node.quantity)
    if isinstance(quantity, ex.Table):
        return Fraction(min(quantity.entries)), Fraction(max(quantity.entries))
    return (ZERO, ONE) if ex.is_formula(quantity) else (-math.inf, math.inf)


def _product(factors: Sequence[Expr]) -> Expr:
    kept = tuple(factor for factor in factors if factor != _UNIT)
    match kept:
        case (Constant(weight), other):
            return ex.weighted_sum([(weight, other)])
    return ex.Product(kept) if kept[1:] else kept[0] if kept else _UNIT


def _fraction(node: Expr, parts: list[tuple[Expr, Expr]]) -> tuple[Expr, Expr]:
    """The node as a dividend and a divisor, neither of which divides."""
    aboves, belows = [above for above, _ in parts], [below for _, below in parts]
    if isinstance(node, ex.Quotient):
        return _product([aboves[0], belows[1]]), _product([belows[0], aboves[1]])
    if all(below == _UNIT for below in belows) and aboves == list(node.operands[: len(parts)]):
        return node, _UNIT
    if isinstance(node, ex.Sum):
        distinct = list(dict.fromkeys(belows))
        widened = (_product([a, *(d for d in distinct if d != b)]) for a, b in parts)
        return ex.weighted_sum(zip(node.weights, widened, strict=True)), _product(distinct)
    return _product(aboves), _product(belows)


def cleared(claim: Range) -> Iterator[Range]:
    """The claim multiplied out by its divisors: `P(a) / P(b) <= 3` says `P(a) <= 3 P(b)`."""
    above, below = ex.fold(claim.subject, _fraction, ex.is_term)
    if below == _UNIT:
        yield claim
        return
    least, most = interval_of(below, _face_interval)
    sign = _UNIT if least >= 0 else Constant(-ONE) if most <= 0 else below

    def excess(end: Fraction) -> Expr:
        return _product([sign, ex.weighted_sum([(1, above), (-end, below)])])

    if claim.low is not None:
        yield Range(excess(claim.low), ZERO, None, low_strict=claim.low_strict)
    if claim.high is not None:
        yield Range(excess(claim.high), None, ZERO, high_strict=claim.high_strict)
