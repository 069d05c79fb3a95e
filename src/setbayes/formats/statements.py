"""The statements in a file, as syntax."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, cast

from setbayes.formats.files import PathLike, read_text, source_name
from setbayes.formats.kb.reader import read_items
from setbayes.formats.kb.syntax import Item
from setbayes.formats.kb.tokens import Source

if TYPE_CHECKING:
    from setbayes.formats.tables import TableLike


def is_table(source: TableLike) -> bool:
    if not isinstance(source, str | os.PathLike):
        return True
    return os.fspath(source).lower().endswith((".csv", ".tsv"))


def items_in(source: TableLike) -> list[Item]:
    """The items of text in the language, of a CSV file or of a DataFrame."""
    if is_table(source):
        from setbayes.formats.statement_table import table_items

        return table_items(source)
    path = cast(PathLike, source)
    return read_items(Source(read_text(path), source_name(path)))
