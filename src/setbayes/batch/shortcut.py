"""Results for many rows at once, from the bases and certificates that earlier rows needed."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from setbayes.batch.family import Quotients, Side, Subset, grouped, without
from setbayes.batch.shape import Numbers, Shape, Whole
from setbayes.compile.factors import Array
from setbayes.engines.outcomes import Bet
from setbayes.model.expressions import Term
from setbayes.model.numbers import show_fraction
from setbayes.model.wording import show
from setbayes.results.answers import Answer, Answers
from setbayes.results.book import Book
from setbayes.results.consistency import Consistency, Culprit
from setbayes.results.report import Result

_EARNED = 200  # operations on polynomials: far fewer than a row costs when it is run by itself


class Served(NamedTuple):
    """Rows whose results differ only in their numbers, from which `build` makes one."""

    rows: Array
    build: Callable[[Sequence[Fraction]], Result]
    numbers: Sequence[Quotients] = ()

    def results(self) -> Iterator[Result]:
        if not self.numbers:
            return iter([self.build(())] * len(self.rows))
        return map(self.build, zip(*(map(Fraction, *pair) for pair in self.numbers), strict=True))

    def lines(self) -> tuple[int, list[str]]:
        """The exit status, and each row's JSON. One result with marked numbers is the stencil."""
        marks = [Fraction(1234567 + 2 * index, 9876553) for index in range(len(self.numbers))]
        result = self.build(marks)
        stencil = json.dumps(result.to_json()).replace("{", "{{").replace("}", "}}")
        fields: list[Iterator[object]] = []
        for mark, (above, below) in zip(marks, self.numbers, strict=True):
            decimals, fractions = (
                iter(above / below),
                map(show_fraction, map(Fraction, above, below)),
            )
            for marked, field in (repr(float(mark)), decimals), (show_fraction(mark), fractions):
                if marked in stencil:
                    stencil = stencil.replace(marked, f"{{{len(fields)}}}")
                    fields.append(field)
        return result.exit_status, list(map(stencil.format, *fields or [iter(self.rows)]))


class Shortcut:
    """Checks rows, and bounds the `asked` terms, by their texts, in those that are consistent.

    If there is an `unchanged` result, it is every consistent row's, and no other row is served.
    """

    def __init__(
        self,
        shape: Shape,
        rounded: bool,
        asked: Sequence[tuple[str, Term]],
        unchanged: Result | None = None,
    ) -> None:
        self.shape, self.rounded, self.asked, self.unchanged = shape, rounded, asked, unchanged
        self.family = shape.rounded if rounded else shape.stated
        self.everything = tuple(range(len(shape.statements)))

    def serve(self, columns: Mapping[str, Sequence[Whole]]) -> Iterator[Served]:
        """Rows that are bad, undefined or unlike all others are left out."""
        numbers = self.shape.numbers(columns)
        points = numbers.rounded if self.rounded else numbers.stated
        rows = np.flatnonzero(numbers.valid)
        for fits, subset, group in self.family.verdicts(self.everything, points, rows):
            if self.unchanged and not fits:
                continue
            for served in (self._fitting if fits else self._clashing)(subset, numbers, group):
                self.family.budget.left += _EARNED * len(served.rows)
                yield served

    def _fitting(self, dead: Subset, numbers: Numbers, rows: Array) -> Iterator[Served]:
        impossible = tuple(map(show, dict.fromkeys(self.family.terms[s].given for s in dead)))
        if not self.asked:
            yield Served(rows, lambda _: self.unchanged or Consistency(True, impossible))
            return
        points = numbers.rounded if self.rounded else numbers.stated
        ends = [
            end
            for _, term in self.asked
            for end in self.family.bounds(self.everything, term, points, rows)
        ]
        rows = rows[np.all([below[rows] > 0 for _, below in ends], axis=0)]
        build = partial(_answers, [text for text, _ in self.asked], impossible)
        yield Served(rows, build, _at(ends, rows))

    def _clashing(self, subset: Subset, numbers: Numbers, rows: Array) -> Iterator[Served]:
        family, points = self.family, numbers.rounded if self.rounded else numbers.stated
        for conflict, clashing in family.conflicts(subset, points, rows):
            ends = [
                end
                for s in conflict
                for end in family.bounds(without(conflict, s), family.terms[s], points, clashing)
            ]
            fits = self._fits_if_rounded(numbers, clashing)
            states = np.sign([fits, *(below for _, below in ends)]).astype(np.int8)
            reached = clashing[(states[:, clashing] >= 0).all(axis=0)]
            for pattern, alike in grouped(states[:, reached] > 0, reached):
                defined = [end for end, known in zip(ends, pattern[1:], strict=True) if known]
                for book, group in family.books(conflict, points, alike):
                    build = partial(self._conflict, conflict, pattern.tolist(), book.sides)
                    yield Served(group, build, [*_at(defined, group), *book.numbers])

    def _fits_if_rounded(self, numbers: Numbers, rows: Array) -> Array:
        """For every point 1 or 0, or -1 where it is not known."""
        found = np.full(len(numbers.valid), 0 if self.rounded else -1)
        if not self.rounded:
            for fits, _, group in self.shape.rounded.verdicts(
                self.everything, numbers.rounded, rows
            ):
                found[group] = fits
        return found

    def _conflict(
        self, conflict: Subset, pattern: list[bool], sides: list[Side], numbers: Sequence[Fraction]
    ) -> Consistency:
        statements, take = self.shape.statements, iter(numbers).__next__
        culprits = [
            Culprit(statements[s].lines[0], (float(take()), float(take())) if defined else None)
            for s, defined in zip(conflict, pattern[1::2], strict=True)
        ]
        bets = tuple(Bet(side.term, take(), take(), statements[side.statement]) for side in sides)
        book = Book(bets, (float(take()), float(take())))
        culprits.sort(key=lambda culprit: culprit.origin.order)
        return Consistency(False, (), tuple(culprits), book, fits_if_rounded=pattern[0])


def _at(numbers: Sequence[Quotients], rows: Array) -> list[Quotients]:
    return [(above[rows], below[rows]) for above, below in numbers]


def _answers(texts: list[str], impossible: tuple[str, ...], ends: Sequence[Fraction]) -> Answers:
    answers = (
        Answer(text, *floats, floats, "exact", (None, None), (low, high))
        for text, low, high in zip(texts, ends[::2], ends[1::2], strict=True)
        for floats in [(float(low), float(high))]
    )
    return Answers(tuple(answers), impossible)
