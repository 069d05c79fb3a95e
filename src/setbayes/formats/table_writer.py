"""Tables as CSV text that a spreadsheet opens safely."""

import csv
import io
import itertools
from collections.abc import Iterable, Sequence

from setbayes.formats.numerals import readings
from setbayes.model.expressions import Value, Variable
from setbayes.model.wording import show_value


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    page = io.StringIO()
    # With this line end the writer quotes a cell that holds either character.
    csv.writer(page, lineterminator="\r\n").writerows(map(_cell, row) for row in rows)
    return page.getvalue()


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe leads it."""
    if isinstance(value, bool):
        return show_value(value)
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return value if all(map(readings, value.split("/"))) else f"'{value}"
    return value


def distribution_text(variables: Sequence[Variable], masses: Iterable[float]) -> str:
    """A row for each world, in order. It reads back as a prior."""

    def plain(value: Value) -> str:
        return value if isinstance(value, str) else show_value(value)

    names = [variable.name for variable in variables]
    worlds = itertools.product(*([*map(plain, variable.values)] for variable in variables))
    rows = ([*world, float(f"{mass:.15g}")] for world, mass in zip(worlds, masses, strict=True))
    return csv_text(itertools.chain([[*names, "probability"]], rows))
