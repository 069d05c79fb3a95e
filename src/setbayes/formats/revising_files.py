"""A file with new numbers in some of its statements, in its own format and layout."""

import codecs
import re
from collections.abc import Iterator, Mapping
from fractions import Fraction

from setbayes.errors import InputError, Place
from setbayes.formats.files import PathLike, read_text, source_name
from setbayes.formats.kb.syntax import parse_items
from setbayes.formats.kb.tokens import Source
from setbayes.formats.numerals import readings
from setbayes.formats.revising import (
    Edit,
    edited,
    revised_line,
    revised_text,
    spelled_like,
    within_reach,
)
from setbayes.formats.statement_table import Columns, open_statements
from setbayes.formats.statements import is_table
from setbayes.formats.tables import Row
from setbayes.model.knowledge import Claim, Range, Statement
from setbayes.model.wording import show_claim

Revisions = Mapping[Statement, Claim]


def revised_file(path: PathLike, revisions: Revisions) -> str:
    text = read_text(path)
    with open(path, "rb") as file:  # a spreadsheet needs the mark to see that the text is UTF-8
        mark = "\ufeff" * (file.read(3) == codecs.BOM_UTF8)
    if is_table(path):
        return mark + edited(text, _table_edits(path, text, revisions))
    return mark + revised_source(text, source_name(path), revisions)


def revised_source(text: str, name: str, revisions: Revisions) -> str:
    edits = []
    for statement, claim in revisions.items():
        line = statement.lines[0] if statement.lines else None
        if not line or not line.span or text[slice(*line.span)] != line.text:
            raise InputError(
                "this statement cannot be rewritten where it stands; write to a .kb file instead",
                Place(name, statement.place.line),
            )
        edits.append(Edit(*line.span, revised_line(statement, claim)))
    return edited(text, edits)


def _table_edits(path: PathLike, text: str, revisions: Revisions) -> Iterator[Edit]:
    starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", text))]
    table, columns = open_statements(path)
    by_line: dict[int | None, dict[Statement, Claim]] = {}
    for statement, claim in revisions.items():
        by_line.setdefault(statement.place.line, {})[statement] = claim
    for row in table:
        if row.line in by_line:
            cells = _new_cells(row, columns, by_line[row.line])
            yield from _cell_edits(row, text, starts[row.line - 1], cells)


def _new_cells(row: Row, columns: Columns, revisions: Revisions) -> dict[int, str]:
    filled, event = columns.numbers(row), row.text(columns.event)
    if not filled:  # the cell holds whole statements
        for statement, claim in revisions.items():
            written = _claim_text(statement)
            event = event.replace(written, revised_text(written, statement.claim, claim), 1)
        return {columns.event: event}
    [(statement, claim)] = revisions.items()
    old, new = statement.claim, within_reach(claim)
    assert isinstance(old, Range) and isinstance(new, Range)
    point = columns.probability in filled
    if old.subject != new.subject or (point and new.low != new.high):
        emptied = [*filled, *([] if columns.given is None else [columns.given])]
        return dict.fromkeys(emptied, "") | {columns.event: show_claim(new)}
    ends = {
        columns.probability: (old.low, new.low),
        columns.lower: (old.low, new.low),
        columns.upper: (old.high, new.high),
    }
    return {
        column: _numeral(after, row.text(column), row)
        for column in filled
        for before, after in [ends[column]]
        if after is not None and after != before
    }


def _claim_text(statement: Statement) -> str:
    [item] = parse_items(Source(statement.lines[0].text))
    return item.nodes[0].text


def _numeral(number: Fraction, model: str, row: Row) -> str:
    """With the table's decimal mark, and so that it cannot pass for thousands."""
    text = spelled_like(number, model)
    if len(set(readings(text).values())) > 1:
        text = re.sub(r"(?<=\.\d{3})", "0", text)
    return text.replace(".", row.layout.mark or ".")


def _cell_edits(row: Row, text: str, start: int, cells: Mapping[int, str]) -> Iterator[Edit]:
    separator = row.layout.separator
    cell = re.compile(rf' *(?:"((?:[^"]|"")*)"|([^{separator}\r\n]*?) *(?=[{separator}\r\n]|\Z))')
    for column in range(min(len(row.cells), max(cells, default=-1) + 1)):
        found = cell.match(text, start)
        assert found and found.lastindex
        if column in cells:
            new, quoted = cells[column], found.lastindex == 1
            if quoted or re.search(f'[{separator}"\r\n]', new):
                new = new.replace('"', '""') if quoted else '"' + new.replace('"', '""') + '"'
            end = found.end(found.lastindex) if quoted or new[:1] != '"' else found.end()
            yield Edit(found.start(found.lastindex), end, new)
        start = found.end() + 1
