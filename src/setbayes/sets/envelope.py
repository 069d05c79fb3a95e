"""What an either/or statement says whichever of its alternatives holds."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction

from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr
from setbayes.model.knowledge import AllOf, AnyOf, Claim, Range
from setbayes.model.linearity import is_linear
from setbayes.solvers.corners import cone_generators

_TERMS, _BOXES = 4, 32

Box = dict[tuple[Expr, int], Fraction]  # sign · subject is at least so much


def envelope(claim: Claim) -> list[Range]:
    """The loosest bounds that the alternatives put on each linear subject, and on a few plain
    probabilities also the slanting faces of their hull."""
    boxes = _boxes(claim)
    ends = [
        Range(subject, end, None) if sign > 0 else Range(subject, None, -end)
        for (subject, sign), end in _around(boxes).items()
    ]
    return [*ends, *_slanting(boxes)]


def _boxes(claim: Claim) -> list[Box]:
    """Every member lies in one of them. Of many, only the box around them is kept."""
    if not isinstance(claim, AllOf | AnyOf):
        ends = (
            [(1, claim.low), (-1, claim.high)]
            if isinstance(claim, Range) and is_linear(claim)
            else []
        )
        return [{(claim.subject, sign): sign * end for sign, end in ends if end is not None}]  # type: ignore[union-attr]
    found: list[Box] = [{}] if isinstance(claim, AllOf) else []
    for part in map(_boxes, claim.claims):
        found = (
            [_within(a, b) for a in found for b in part]
            if isinstance(claim, AllOf)
            else found + part
        )
        found = found if len(found) <= _BOXES else [_around(found)]
    return found


def _within(one: Box, other: Box) -> Box:
    return one | {key: max(end, one.get(key, end)) for key, end in other.items()}


def _around(boxes: list[Box]) -> Box:
    return {
        key: min(box[key] for box in boxes) for key in boxes[0] if all(key in box for box in boxes)
    }


def _slanting(boxes: list[Box]) -> Iterator[Range]:
    terms = list(
        dict.fromkeys(subject for box in boxes for subject, _ in box if _is_plain(subject))
    )
    if not 2 <= len(terms) <= _TERMS:
        return
    sides = (
        [(box.get((t, 1), ex.ZERO), -box.get((t, -1), -ex.ONE)) for t in terms] for box in boxes
    )
    corners = dict.fromkeys(
        (*corner, ex.ONE) for ends in sides for corner in itertools.product(*ends)
    )
    scale = math.lcm(*(entry.denominator for corner in corners for entry in corner))
    faces, _ = cone_generators(
        [[int(entry * scale) for entry in c] for c in corners], len(terms) + 1
    )
    for *weights, constant in faces:
        if sum(map(bool, weights)) > 1:
            subject = ex.weighted_sum((w, t) for w, t in zip(weights, terms, strict=True) if w)
            yield Range(subject, Fraction(-constant))


def _is_plain(subject: Expr) -> bool:
    return (
        isinstance(subject, ex.Term)
        and subject.given == ex.TRUE
        and ex.is_formula(subject.quantity)
    )
