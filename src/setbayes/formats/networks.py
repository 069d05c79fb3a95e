"""What the files of networks share: a stream of words, and tables that become statements."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from setbayes import clock
from setbayes.errors import InputError
from setbayes.formats.files import PathLike, read_text, source_name
from setbayes.formats.kb.tokens import Source
from setbayes.model.expressions import ONE, TRUE, ZERO, Expr, Variable, conjunction, term
from setbayes.model.graphs import acyclic_graph
from setbayes.model.knowledge import Claim, Knowledge, Line, Range, Statement
from setbayes.model.numbers import numeral, show_number
from setbayes.model.wording import show, show_claim

ENTRIES = 2**20  # of all the tables of a file
_ALWAYS_ROUNDING = Fraction(1, 1000)  # a row that misses 1 by less was rounded
_NEVER_ROUNDING = Fraction(1, 50)  # and one that misses it by more was not


class Word(NamedTuple):
    text: str
    start: int
    source: Source

    def error(self, message: str) -> InputError:
        return self.source.error(self.start, message)

    def line(self, text: str) -> Line:
        return Line(text, self.source.place(self.start))


class Row(NamedTuple):
    """Numbers as written, half the last digit of each, and the first of their words."""

    numbers: tuple[Fraction, ...]
    halves: tuple[Fraction, ...]
    at: Word


class Words:
    """A file's words: what the pattern's one group matches. Its other matches are comments."""

    def __init__(self, path: PathLike, pattern: re.Pattern[str]) -> None:
        self.source = source = Source(read_text(path), source_name(path))
        self._rest = (Word(m[1], m.start(), source) for m in pattern.finditer(source.text) if m[1])
        self._numeral = cache(numeral)
        self.next = next(self._rest, None)

    def take(self, wanted: str) -> Word:
        word, self.next = self.next, next(self._rest, None)
        if word is None:
            message = f"the file ends where {wanted} should be; it is cut short, so copy it again"
            raise self.source.error(len(self.source.text.rstrip()), message)
        clock.check()
        return word

    def count(self, wanted: str, least: int, most: int) -> tuple[int, Word]:
        word = self.take(wanted)
        if not re.fullmatch("[0-9]{1,30}", word.text):
            raise word.error(
                f"expected {wanted}, a whole number, not '{word.text[:40]}'; "
                "check that each count before it matches what follows"
            )
        if not least <= int(word.text) <= most:
            allowed = least if least == most else f"between {least} and {most}"
            raise word.error(f"{wanted} must be {allowed}, not {word.text}; correct it")
        return int(word.text), word

    def row(self, words: Sequence[Word]) -> Row:
        numerals = []
        for word in words:
            try:
                numerals.append(self._numeral(word.text))
            except InputError as error:
                raise word.error(error.message) from None
        numbers, halves = zip(*numerals, strict=True)
        return Row(numbers, halves, words[0])


class Family(NamedTuple):
    """A variable with its parents, and where they were declared."""

    child: Variable
    parents: tuple[Variable, ...]
    at: Word

    @property
    def rows(self) -> int:
        return math.prod(len(parent.values) for parent in self.parents)

    def conditions(self) -> Iterator[Expr]:
        """The condition of each row, the last parent changing fastest."""
        return map(conjunction, itertools.product(*map(_events, self.parents)))


def _events(variable: Variable) -> list[Expr]:
    return [variable.at(position) for position in range(len(variable.values))]


def counted(family: Family, entries: int) -> int:
    """The number of entries with this table's added, before any memory is spent on them."""
    entries += family.rows * len(family.child.values)
    if entries > ENTRIES:
        raise family.at.error(
            f"the table of {family.child.name} takes the network over the limit of {ENTRIES} "
            "entries; give it fewer parents or states"
        )
    return entries


def probabilities(row: Row, child: Variable) -> tuple[Fraction, ...]:
    for number in row.numbers:
        if not 0 <= number.numerator <= number.denominator:
            raise row.at.error(
                f"this row of {child.name} holds {show_number(number)}, but a probability lies "
                "between 0 and 1; correct the number"
            )
    return row.numbers


def distribution(row: Row, child: Variable, remedy: str = "") -> tuple[Fraction, ...]:
    """The row, rescaled to sum to 1 if it misses that by rounding."""
    total = sum(probabilities(row, child), ZERO)
    if total == 1:
        return row.numbers
    rounding = len(row.numbers) * min(filter(None, row.halves), default=ZERO)
    if abs(total - 1) >= min(max(rounding, _ALWAYS_ROUNDING), _NEVER_ROUNDING):
        raise row.at.error(
            f"this row of {child.name} sums to {show_number(total)}, not 1, so it is no "
            f"distribution; correct its numbers{remedy}"
        )
    return tuple(number / total for number in row.numbers)


class Tables:
    """Gathers the statements on a network's rows."""

    def __init__(self, families: Sequence[Family]) -> None:
        places = {(p, f.child): f.at.line("").place for f in families for p in f.parents}
        graph = acyclic_graph({family.child: family.parents for family in families}, places)
        self._variables = tuple(family.child for family in families)
        self._statements = [Statement(graph, (families[0].at.line(show_claim(graph)),))]
        self._events: Mapping[Variable, list[tuple[Expr, str]]] = {
            variable: [(event, show(event)) for event in _events(variable)]
            for variable in self._variables
        }
        self._shown = cache(show_number)

    def add(self, claim: Claim, at: Word) -> None:
        self._statements.append(Statement(claim, (at.line(show_claim(claim)),)))

    def add_between(self, child: Variable, given: Expr, lower: Row, upper: Row) -> None:
        """A statement on each entry, worded as `show_claim` would, but with the parts shared."""
        bar = "" if given == TRUE else f" | {show(given)}"
        place = lower.at.line("").place
        ends = zip(lower.numbers, upper.numbers, lower.halves, upper.halves, strict=True)
        for (event, name), (low, high, *halves) in zip(self._events[child], ends, strict=True):
            claim = Range(term(event, given), low, high, rounding=(halves[0], halves[1]))
            value = self._shown(low)
            value = f"= {value}" if low == high else f"in [{value}, {self._shown(high)}]"
            self._statements.append(Statement(claim, (Line(f"P({name}{bar}) {value}", place),)))

    def add_precise(
        self, child: Variable, given: Expr, row: Row, epsilon: Fraction | None, remedy: str = ""
    ) -> None:
        """Contaminating p by ε allows just the distributions between (1-ε)p and (1-ε)p + ε."""
        lower = upper = row._replace(numbers=distribution(row, child, remedy))
        if epsilon:
            kept = ONE - epsilon
            lower = row._replace(numbers=tuple(kept * number for number in lower.numbers))
            upper = row._replace(numbers=tuple(number + epsilon for number in lower.numbers))
        self.add_between(child, given, lower, upper)

    def knowledge(self) -> Knowledge:
        return Knowledge(self._variables, statements=tuple(self._statements))
