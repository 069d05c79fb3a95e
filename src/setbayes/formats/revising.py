"""New numbers in the user's own text. All else in it stays, to the byte."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from setbayes.formats.ends import ends_of
from setbayes.formats.kb.syntax import Node, parse_items
from setbayes.formats.kb.tokens import Source
from setbayes.model.expressions import ONE, ZERO, Term, is_formula
from setbayes.model.knowledge import AllOf, AnyOf, Claim, Range, Statement
from setbayes.model.numbers import show_number
from setbayes.model.wording import show_claim

_LCN_SENTENCE = re.compile(r"\S+\s+(\S+?)\s*<=.*<=\s*([^\s;]+)")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def edited(text: str, edits: Iterable[Edit]) -> str:
    pieces, position = [], 0
    for start, end, new in sorted(edits):
        pieces += [text[position:start], new]
        position = end
    return "".join([*pieces, text[position:]])


def spelled_like(number: Fraction, model: str) -> str:
    """As a percentage if the number that it replaces was one."""
    percent = re.search(r"\s*%$", model)
    if percent and "/" not in (shown := show_number(100 * number)):
        return shown + percent[0]
    return show_number(number)


def revised_line(statement: Statement, claim: Claim) -> str:
    """The statement as it reads once it makes this claim."""
    if not statement.lines:
        return show_claim(claim)
    [line] = statement.lines
    if line.place.source.lower().endswith(".lcn"):
        return edited(line.text, _lcn_edits(line.text, statement.claim, claim))
    return revised_text(line.text, statement.claim, claim)


def revised_text(text: str, old: Claim, new: Claim) -> str:
    [item] = parse_items(Source(text))
    return edited(text, _edits(item.nodes[0], old, new, nested=False))


def _edits(node: Node, old: Claim, new: Claim, nested: bool) -> Iterator[Edit]:
    if old == new:
        return
    if node.kind in ("and", "or") and isinstance(old, AllOf | AnyOf) and type(new) is type(old):
        for part in zip(node.operands, old.claims, new.claims, strict=True):
            yield from _edits(*part, nested=True)
    elif numbers := _new_numbers(node, old, new):
        yield from (Edit(n.first.start, n.last.end, spelled_like(x, n.text)) for n, x in numbers)
    else:
        wording = show_claim(within_reach(new))
        bracketed = nested and not isinstance(new, Range)
        yield Edit(node.first.start, node.last.end, f"({wording})" if bracketed else wording)


def _new_numbers(node: Node, old: Claim, new: Claim) -> list[tuple[Node, Fraction]]:
    """Empty if the statement needs another form."""
    if not isinstance(old, Range) or not isinstance(new, Range) or old.subject != new.subject:
        return []
    ends = ends_of(node)
    if not ends:
        return []
    if ends.low and ends.low is ends.high and new.low is not None and new.high is not None:
        if ends.radius:
            return [(ends.low, (new.low + new.high) / 2), (ends.radius, (new.high - new.low) / 2)]
        return [(ends.low, new.low)] if new.low == new.high else []
    pairs = [(ends.low, old.low, new.low), (ends.high, old.high, new.high)]
    return [
        (at, after) for at, before, after in pairs if at and after is not None and after != before
    ]


def within_reach(claim: Claim) -> Claim:
    """Widening may carry a probability's end past 0 or 1, where no statement may put it."""
    if isinstance(claim, AllOf | AnyOf):
        return replace(claim, claims=tuple(map(within_reach, claim.claims)))
    if not isinstance(claim, Range) or not isinstance(claim.subject, Term):
        return claim
    if is_formula(claim.subject.quantity):
        if claim.low is not None and claim.low < 0:
            claim = replace(claim, low=ZERO, low_strict=False)
        if claim.high is not None and claim.high > 1:
            claim = replace(claim, high=ONE, high_strict=False)
    return claim


def _lcn_edits(text: str, old: Claim, new: Claim) -> Iterator[Edit]:
    """The format has no fractions, so one becomes the decimals on either side of it."""
    found = _LCN_SENTENCE.match(text)
    assert found and isinstance(old, Range) and isinstance(new, Range)
    sides = [(old.low, new.low, math.floor), (old.high, new.high, math.ceil)]
    for group, (before, after, outward) in enumerate(sides, 1):
        if after is not None and after != before:
            scale = 10 ** (len(str(after.denominator // (after.numerator or 1))) + 15)
            yield Edit(*found.span(group), show_number(Fraction(outward(after * scale), scale)))
