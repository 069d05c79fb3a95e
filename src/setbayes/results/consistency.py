"""Whether knowledge is consistent, and what is wrong if it is not."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from setbayes.errors import SetbayesError
from setbayes.model.knowledge import Line
from setbayes.results.answers import impossible_note
from setbayes.results.book import Book
from setbayes.results.report import Block, Json, Result, Table, finite, line_json, line_labels, span


class Culprit(NamedTuple):
    """A line of a conflict, and the range of its term under the conflict's other lines."""

    origin: Line
    could_be: tuple[float, float] | None

    @property
    def line(self) -> int | None:
        return self.origin.place.line

    @property
    def text(self) -> str:
        return self.origin.text


@dataclass(frozen=True, repr=False)
class Consistency(Result):
    consistent: bool | None  # None: time ran out
    impossible: tuple[str, ...] = ()
    conflict: tuple[Culprit, ...] = ()
    book: Book | None = None
    minimal: bool = True  # False: time ran out before each line was shown to be needed
    fits_if_rounded: bool = False

    def __bool__(self) -> bool:
        return bool(self.consistent)

    @property
    def exit_status(self) -> int:
        return {True: 0, False: 1, None: 3}[self.consistent]

    def to_json(self) -> Json:
        conflict = [
            line_json(culprit.origin)
            | {"could_be": culprit.could_be and [*map(finite, culprit.could_be)]}
            for culprit in self.conflict
        ]
        found = {"consistent": self.consistent, "impossible": list(self.impossible)}
        found |= {"conflict": conflict, "book": self.book and self.book.to_json()}  # type: ignore[dict-item]
        details = {"minimal": self.minimal, "fits_if_rounded": self.fits_if_rounded}
        return found | details if conflict else found

    def report(self) -> list[Block]:
        if self.consistent is None:
            return ["Unknown: time ran out before a member or a conflict was found."]
        if self.consistent:
            return ["Consistent.", *impossible_note(self.impossible)]
        labels = line_labels([culprit.origin for culprit in self.conflict])
        rows = [
            [label, culprit.text, span(*culprit.could_be) if culprit.could_be else ""]
            for label, culprit in zip(labels, self.conflict, strict=True)
        ]
        headline = "These lines conflict, and without any one of them the others fit:"
        if not self.minimal:
            headline = "These lines conflict; time ran out before the list was cut to a minimum:"
        elif len(rows) == 1:
            headline = "This line cannot hold:"
        blocks: list[Block] = [
            f"Inconsistent. {headline}",
            Table(["line", "statement", "could be"], rows),
        ]
        if self.book:
            when = "unless all are void" if self.book.is_conditional else "whatever happens"
            blocks.append(f"At your own prices, these bets gain {span(*self.book.gain)}, {when}:")
            blocks.append(self.book.table())
        if self.fits_if_rounded:
            blocks.append(
                "The numbers fit if their last digits are read as rounded: try --rounded."
            )
        return blocks


class InconsistentError(SetbayesError):
    """A question was put to knowledge that has no member. `check` says why."""

    exit_status = 1

    def __init__(self, check: Consistency) -> None:
        super().__init__(repr(check))
        self.check = check

    def __reduce__(self) -> tuple[Any, ...]:
        return InconsistentError, (self.check,)

    def to_json(self) -> Json:
        return self.check.to_json()
