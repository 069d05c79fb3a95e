"""A template whose rows change nothing but the ends of some small linear statements."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mpoly_ctx

from setbayes.batch.family import Family, Side, Values
from setbayes.batch.template import Template, parameters_in
from setbayes.compile.factors import Array
from setbayes.compile.space import Space
from setbayes.formats.ends import Ends, ends_of
from setbayes.formats.kb.syntax import Node
from setbayes.model import expressions as ex
from setbayes.model.expressions import TRUE, Term
from setbayes.model.knowledge import Knowledge, Range, Statement
from setbayes.model.linearity import as_term
from setbayes.model.numbers import exact, numeral
from setbayes.solvers.parametric import Budget, Points

_STATEMENTS, _WORLDS, _CLASSES = 16, 4096, 128

Whole = tuple[int, int, int]  # a number and half its last digit, over a common denominator


def whole(text: str) -> Whole:
    """Of a number as the language writes it."""
    if "/" in text:
        fraction = exact(text)
        return fraction.numerator, 0, fraction.denominator
    (value, below), (half, finer) = map(Fraction.as_integer_ratio, numeral(text))
    common = math.lcm(below, finer)
    return value * (common // below), half * (common // finer), common


class Numbers(NamedTuple):
    """Of many rows: their points as stated and as rounded, and which rows make sense at all."""

    stated: Points
    rounded: Points
    valid: Array


class Shape:
    """`stated` and `rounded` have an unknown for each end that depends on the row."""

    def __init__(
        self, knowledge: Knowledge, varying: Mapping[int, Ends], values: Values, budget: Budget
    ) -> None:
        self.statements, self._varying = knowledge.statements, varying
        self.stated = Family(self._sides(knowledge.statements, rounded=False), values, budget)
        widened = knowledge.rounded().statements
        self.rounded = Family(self._sides(widened, rounded=True), values, budget)

    def _sides(self, statements: Sequence[Statement], rounded: bool) -> list[Side]:
        ring = fmpq_mpoly_ctx.get(("x", 2 * len(self._varying)))
        pairs = zip(ring.gens()[::2], ring.gens()[1::2], strict=True)
        unknowns, sides = dict(zip(self._varying, pairs, strict=True)), []
        for index, statement in enumerate(statements):
            claim, ends = statement.claim, self._varying.get(index)
            assert isinstance(claim, Range)
            term = as_term(claim.subject)
            assert term
            for turn, (sign, end) in enumerate([(1, claim.low), (-1, claim.high)]):
                if end is not None:
                    price = ring.constant(fmpq(end.numerator, end.denominator))
                    if ends:
                        point = ends.low is ends.high and not ends.radius and not rounded
                        price = unknowns[index][0 if point else turn]
                    sides.append(Side(index, term, sign, price))
        return sides

    def numbers(self, columns: Mapping[str, Sequence[Whole]]) -> Numbers:
        """From each parameter's value in each row."""
        count = len(next(iter(columns.values())))
        written = {name: np.array(column, object).T for name, column in columns.items()}
        nodes = [node for ends in self._varying.values() for node in ends[1:] if node]
        for node in nodes:
            if node.kind == "NUMBER":
                written[_key(node)] = np.array([whole(node.name)] * count, object).T
        common = np.lcm.reduce([below for _, _, below in written.values()], axis=0)
        scaled = {key: parts[:2] * (common // parts[2]) for key, parts in written.items()}
        absent = np.zeros((2, count), object)
        stated, rounded, valid = [], [], np.ones(count, bool)
        for index, ends in self._varying.items():
            found = [scaled[_key(node)] if node else absent for node in ends[1:]]
            (low, below), (high, above), (radius, half) = found
            if ends.radius:
                finer = np.minimum(below, half)
                below = above = np.where(finer != 0, finer, below + half)
            if ends.low and ends.high:
                valid &= (low <= high) & (radius >= 0)
            subject = ex.unnamed(self.statements[index].claim.subject)  # type: ignore[union-attr]
            if isinstance(subject, Term) and ex.is_formula(subject.quantity):
                for value, _ in found:
                    valid &= (value >= 0) & (value <= common)
            stated += [low - radius, high + radius]
            rounded += [low - radius - below, high + radius + above]
        return Numbers(Points(stated, common), Points(rounded, common), valid)


def _key(node: Node) -> str:
    return node.name if node.kind == "PARAMETER" else f"={node.name}"


def shape_of(
    template: Template, knowledge: Knowledge, asked: Sequence[Term], budget: Budget
) -> Shape | None:
    """`knowledge` is the template's for any numbers, not rounded."""
    items = [item for item in template.parsed.items if item.kind == "STATEMENT"]
    claims = [statement.claim for statement in knowledge.statements]
    plain = [c for c in claims if isinstance(c, Range) and not (c.low_strict or c.high_strict)]
    terms = [term for claim in plain if (term := as_term(claim.subject))]
    if knowledge.experts or not len(items) == len(claims) == len(terms) <= _STATEMENTS:
        return None
    varying = {
        index: ends
        for index, item in enumerate(items)
        if (ends := ends_of(item.nodes[0])) and any(parameters_in(ends[1:]))
        if all(node.kind in ("NUMBER", "PARAMETER") for node in ends[1:] if node)
    }
    placed = {id(token) for ends in varying.values() for token in parameters_in(ends[1:])}
    if len(placed) < len(template.parameters):
        return None
    values = _values([*terms, *asked])
    return Shape(knowledge, varying, values, budget) if values else None


def _values(terms: Sequence[Term]) -> Values | None:
    """In each class of worlds that the terms cannot tell apart."""
    parts = list(dict.fromkeys([TRUE, *(part for term in terms for part in term.operands)]))
    space = Space(list(dict.fromkeys(v for part in parts for v in ex.variables_of(part))))
    if not space.sizes or math.prod(space.sizes) > _WORLDS:
        return None
    worlds = dict(enumerate(np.indices(space.sizes).reshape(len(space.sizes), -1)))
    columns = []
    for factor in map(space.factor, parts):
        found = factor.at(space.completed(worlds, factor.scope))
        columns.append(np.broadcast_to(found, len(worlds[0])).tolist())
    classes = list(dict.fromkeys(zip(*columns, strict=True)))
    if len(classes) > _CLASSES:
        return None
    return {part: [Fraction(world[i]) for world in classes] for i, part in enumerate(parts)}
