"""The one reader of tables: a CSV file as people and spreadsheets save it, or a DataFrame.

    table = read_table(path_or_frame, expected=["event", "count"])
    count = table.require("count")  # or table.column(..), which may give None
    for row in table:  # streamed, once; empty rows are left out
        row.text(0), row.number(count), row.place(count)

Columns are given by their index into `table.header`. A row that is malformed raises when one of
its cells is read, so the rows after it can still be had.
"""

from __future__ import annotations

import itertools
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, Protocol

from setbayes.errors import InputError, Place
from setbayes.formats.files import PathLike, source_name
from setbayes.formats.kb.tokens import Source
from setbayes.formats.numerals import marks_shown, readings
from setbayes.formats.records import Record, extent, find_header, lines_of, records
from setbayes.model.numbers import exact

SAMPLE_LINES = 200  # hold the header, and show the decimal mark
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_PLAIN = re.compile(r"0\.\d+|\d+")
_TOTAL = re.compile(r"(?i)\s*(?:(?:grand )?totals?|sum)[:\s]*")
_NOT_UTF8 = "this is not UTF-8 text; save the table as 'CSV UTF-8'"


class Frame(Protocol):
    """A pandas DataFrame. pandas itself is never imported."""

    def itertuples(self) -> Any: ...


TableLike = PathLike | Frame


@dataclass(frozen=True)
class Layout:
    """What the rows of a table share. `line` is the header's; `mark` marks decimals, if known."""

    name: str
    header: tuple[str, ...]
    line: int = 1
    separator: str = ","
    mark: str = "."

    def column(self, name: str) -> int | None:
        """The index of the column of this name, in any letter case."""
        found = [i for i, title in enumerate(self.header) if title == name] or [
            i for i, title in enumerate(self.header) if folded(title) == folded(name)
        ]
        if found[1:]:
            raise self.error(f"there are two columns '{name}'; rename or remove one", found[1])
        return found[0] if found else None

    def require(self, name: str) -> int:
        column = self.column(name)
        if column is None:
            has = ", ".join(filter(None, self.header))
            raise self.error(f"the table has no column '{name}'; add it, or rename one of: {has}")
        return column

    def mark_of(self, text: str) -> str:
        """The decimal mark of a number like 1.234 or 1,234; "" if nothing settles it."""
        return self.mark or ("." if "." in text and self.separator != ";" else "")

    def error(self, message: str, column: int | None = None) -> InputError:
        """An error in the header."""
        return InputError(message, Place(self.name, self.line, _counted(column)))


class Row(NamedTuple):
    """One row. `line` counts from the top of the file; a DataFrame's header is line 1."""

    layout: Layout
    line: int
    cells: Sequence[str]
    fault: str = ""

    def text(self, column: int | None) -> str:
        """The cell without the space around it; empty if the column is None."""
        if self.fault:
            raise self.error(self.fault)
        text = self.cells[column].strip() if column is not None and column < len(self.cells) else ""
        if _NOT_TEXT.search(text):
            raise self.error(_NOT_UTF8, column)
        return unicodedata.normalize("NFC", text)

    def numeral(self, column: int) -> str:
        """The cell's number as the language writes it, with the digits that it was given."""
        text, title = self.text(column), self.layout.header[column]
        if _PLAIN.fullmatch(text):
            return text
        found = readings(text)
        if len(set(found.values())) == 1:
            return found.popitem()[1]
        if found and (mark := self.layout.mark_of(text)):
            return found[mark]
        if found:
            small, large = sorted(found.values(), key=len, reverse=True)
            remedy = "add a fourth decimal, or leave out the thousands mark"
            raise self.error(f"'{text}' could be {small} or {large}; {remedy}", column)
        if re.fullmatch(r"[+-]?\d+ */ *0*[1-9]\d*", text):
            return text.replace(" ", "")
        cause = f"'{text}' under '{title}' is not a number" if text else f"'{title}' is empty"
        raise self.error(f"{cause}; write a number like 0.25, 25% or 1/4", column)

    def number(self, column: int) -> Fraction:
        return exact(self.numeral(column), self.place(column))

    def source(self, column: int) -> Source:
        """The cell as text of the language, whose errors point at the cell."""
        return Source(self.text(column), self.layout.name, (self.line, column + 1))

    def place(self, column: int | None = None) -> Place:
        return Place(self.layout.name, self.line, _counted(column))

    def error(self, message: str, column: int | None = None) -> InputError:
        return InputError(message, self.place(column))


class Table:
    """A header, and the rows below it, which can be gone through once."""

    def __init__(self, layout: Layout, body: Iterable[Record]) -> None:
        self.layout, self._body = layout, body
        self.name, self.header = layout.name, layout.header
        self.column, self.require, self.error = layout.column, layout.require, layout.error

    def __iter__(self) -> Iterator[Row]:
        total = None  # held back until it is known whether it is the last row
        for row in self._rows():
            if total:
                yield total
            total = row if _TOTAL.fullmatch(row.cells[0]) else None
            if not total:
                yield row
        if total:
            yield total._replace(fault="this looks like a total; remove it, or move the row up")

    def _rows(self) -> Iterator[Row]:
        width, named = len(self.header), extent(self.header)
        for line, cells, fault in self._body:
            if not "".join(cells).strip() or _is_comment(cells, named):
                continue
            if len(cells) > width and extent(cells) > named:
                fault = (
                    f"this row has {extent(cells)} cells and the header has {named}; "
                    f"put a cell that holds a '{self.layout.separator}' in \"quotes\""
                )
            yield Row(self.layout, line, cells, fault)


def read_table(source: TableLike, expected: Iterable[str] = ()) -> Table:
    """Open a table. The `expected` names, if any are there, tell its header from a title."""
    if hasattr(source, "itertuples"):
        return _of_frame(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"expected a table, not {type(source).__name__}; give a CSV file's path or a DataFrame"
        )
    name, names = source_name(source), set(map(folded, expected))
    lines = lines_of(source)
    sample = list(itertools.islice(lines, SAMPLE_LINES))
    found = find_header(sample, lambda cells: len(names.intersection(map(folded, cells))))
    if not found:
        raise InputError("the table is empty; give it a header and rows", Place(name, 1, 1))
    separator, header = found
    if "\0" in sample[0] or (not names & set(map(folded, header.cells)) and _spoilt(header)):
        raise InputError(_NOT_UTF8, Place(name, header.line, 1))
    marks = marks_shown(cell for record in records(sample, separator) for cell in record.cells)
    mark = marks.pop() if len(marks) == 1 else ""
    titles = tuple(unicodedata.normalize("NFC", cell.strip()) for cell in header.cells)
    body = records(itertools.chain(sample, lines), separator)
    return Table(
        Layout(name, titles, header.line, separator, mark),
        itertools.dropwhile(lambda record: record.line <= header.line, body),
    )


def _of_frame(frame: Any) -> Table:
    """An index with a name, or one of labels, counts as the first columns."""
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        titles = [name or "" for name in frame.index.names]
        frame = frame.reset_index(names=titles, allow_duplicates=True)
    columns = [
        map(_cell_text, values.to_numpy(), values.isna().to_numpy()) for _, values in frame.items()
    ]
    layout = Layout("the DataFrame", tuple(str(title).strip() for title in frame.columns))
    return Table(layout, map(Record, itertools.count(2), zip(*columns, strict=True)))


def _cell_text(value: object, missing: bool) -> str:
    """A float counts as the decimal that it prints, and a whole one as a whole number."""
    return "" if missing else value if isinstance(value, str) else str(value).removesuffix(".0")


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def _spoilt(header: Record) -> bool:
    return any(map(_NOT_TEXT.search, header.cells))


def _is_comment(cells: Sequence[str], width: int) -> bool:
    return cells[0].startswith(("# ", "```")) and (len(cells) < width or extent(cells) == 1)


def _counted(column: int | None) -> int | None:
    return None if column is None else column + 1
