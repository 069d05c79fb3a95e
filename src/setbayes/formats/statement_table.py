"""A table of statements. Each row is spelled as a line of the language, and read as one."""

from __future__ import annotations

import bisect
import difflib
import itertools
import re
from dataclasses import dataclass
from typing import NamedTuple

from setbayes import clock, limits
from setbayes.errors import Place
from setbayes.formats.kb.syntax import Item, Node, parse_expression, parse_items
from setbayes.formats.kb.tokens import Source, Token
from setbayes.formats.tables import Row, Table, TableLike, folded, read_table
from setbayes.model.wording import show_value

Piece = tuple[str, int | None]  # some text, and the column that it comes from

_OTHER_WORDS = {
    "given": ["condition", "conditions", "conditional on", "if", "when", "evidence", "premise"],
    "label": [],
    "weight": ["trust"],
    "expert": [],
    "fixed": [],
}
_YES, _NO = {"yes", "true", "1", "x", "fixed", "@fixed"}, {"", "no", "false", "0"}


class Columns(NamedTuple):
    event: int
    given: int | None
    lower: int | None
    upper: int | None
    probability: int | None
    label: int | None
    weight: int | None
    expert: int | None
    fixed: int | None

    def numbers(self, row: Row) -> list[int]:
        """Those of `lower`, `upper` and `probability` that the row fills."""
        columns = self.lower, self.upper, self.probability
        return [column for column in columns if column is not None and row.text(column)]


@dataclass(frozen=True)
class _Spelled(Source):
    """A line made of cells. A place in it is the cell that the text there came from."""

    starts: tuple[int, ...] = ()
    places: tuple[Place, ...] = ()

    def place(self, offset: int) -> Place:
        return self.places[bisect.bisect_right(self.starts, offset) - 1]


def open_statements(source: TableLike) -> tuple[Table, Columns]:
    table = read_table(source, Columns._fields)
    columns = Columns(table.require("event"), *map(table.column, Columns._fields[1:]))
    if columns.probability is None and None in (columns.lower, columns.upper):
        has = ", ".join(filter(None, table.header))
        raise table.error(
            f"the table needs the columns 'lower' and 'upper', or 'probability'; it has: {has}"
        )
    # Other columns are ignored, so one that was meant to count must not pass for one of them.
    others = {folded(title): i for i, title in enumerate(table.header) if i not in columns}
    for name, words in _OTHER_WORDS.items():
        meant = [*difflib.get_close_matches(name, others, 1, 0.75), *others.keys() & words]
        if meant and getattr(columns, name) is None:
            title = table.header[others[meant[0]]]
            raise table.error(
                f"the column '{title}' would be ignored; call it '{name}', or add an empty "
                f"column '{name}' if it is something else",
                others[meant[0]],
            )
    return table, columns


def table_items(source: TableLike) -> list[Item]:
    table, columns = open_statements(source)
    items: list[Item] = []
    experts: dict[str, tuple[Token, list[Item]]] = {}
    size = 0
    for row in table:
        clock.check()
        size += sum(map(len, row.cells))
        if size > limits.FILE_BYTES:
            raise row.error(f"the table is over {limits.FILE_BYTES // 10**6} MB; split it")
        found = _row_items(row, columns)
        if columns.expert is not None and (name := row.text(columns.expert)):
            token = Token("STRING", name, 0, len(name), row.source(columns.expert))
            first, block = experts.setdefault(folded(name), (token, []))
            if first.value != name:
                raise token.error(f"'{name}' differs only in letter case; write '{first.value}'")
            block += found
        else:
            items += found
    items += [Item("EXPERT", name, name, (), name, block=own) for name, own in experts.values()]
    if not items:
        raise table.error("the table has no rows; add a statement below the header")
    return items


def _row_items(row: Row, columns: Columns) -> list[Item]:
    event = row.text(columns.event)
    if not event:
        raise row.error("'event' is empty; write a formula such as rain", columns.event)
    if event.startswith("# "):
        return []
    lone = not columns.numbers(row)
    if lone:
        found = parse_items(row.source(columns.event))
        node = found[0].nodes[0] if found and found[0].kind == "STATEMENT" else None
        if not found or row.text(columns.given) or (node and not node.states):
            raise row.error(
                f"the row gives no number for '{event}'; fill it in, or remove the row",
                columns.lower if columns.probability is None else columns.probability,
            )
        if not node or found[1:]:
            return found
    claim = [(event, columns.event)] if lone else _claim(row, columns)
    texts, cells = zip(*_label(row, columns), *claim, *_note(row, columns), strict=True)
    starts = tuple(itertools.accumulate(map(len, texts[:-1]), initial=0))
    return parse_items(
        _Spelled("".join(texts), row.layout.name, None, starts, tuple(map(row.place, cells)))
    )


def _expression(row: Row, column: int) -> Node:
    """Parsed by itself first, so that no cell can reach into the text around it."""
    source = row.source(column)
    if "#" not in source.text:
        source = Source(re.sub(r"\s*[\r\n]\s*", " ", source.text), source.name, source.cell)
    return parse_expression(source)


def _claim(row: Row, columns: Columns) -> list[Piece]:
    event = _expression(row, columns.event)
    subject: list[Piece] = [(event.text if event.states else f"P({event.text})", columns.event)]
    if columns.given is not None and row.text(columns.given):
        if event.states and not (event.kind in ("P", "E") and event.first.type == "FUNCTION"):
            raise row.error("'given' goes with one event; write it inside each term", columns.given)
        given = _expression(row, columns.given).text
        subject = [(f"{subject[0][0][:-1]} | ", columns.event), (f"{given})", columns.given)]
    first, *others = columns.numbers(row)
    if columns.probability in others:
        raise row.error("give 'probability' or else 'lower' and 'upper', not both", others[-1])
    if others:
        ends = [(f" in [{_number(row, first)}", first), (f", {_number(row, *others)}]", *others)]
        return [*subject, *ends]  # type: ignore[list-item]
    relation = "=" if first == columns.probability else ">=" if first == columns.lower else "<="
    return [*subject, (f" {relation} {_number(row, first)}", first)]


def _number(row: Row, column: int) -> str:
    text = row.text(column)
    return text if text[0] == "$" and text[1:].isidentifier() else row.numeral(column)


def _label(row: Row, columns: Columns) -> list[Piece]:
    label = " ".join(row.text(columns.label).split())
    return [(f"{show_value(label)}: ", columns.label)] if label else []


def _note(row: Row, columns: Columns) -> list[Piece]:
    fixed, weight = (row.text(column).lower() for column in (columns.fixed, columns.weight))
    if fixed not in _YES | _NO:
        raise row.error(
            f"'{fixed}' does not say if the row is fixed; write yes or no", columns.fixed
        )
    if fixed in _YES or weight in ("fixed", "@fixed"):
        return [(" @fixed", columns.weight)]
    if columns.weight is None or not weight:
        return []
    if row.number(columns.weight) <= 0:
        raise row.error("a weight is a number above 0, or the word fixed", columns.weight)
    return [(f" @weight {row.numeral(columns.weight).lstrip('+')}", columns.weight)]
