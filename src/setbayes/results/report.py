"""Reports: paragraphs and tables of plain text, rendered for a terminal or a notebook.

Nothing here reads markup, so users' text is always shown as it is.
"""

import html
import io
import math
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from setbayes.model.knowledge import Line

Json = dict[str, Any]


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


Block = str | Table


class Result(ABC):
    """What a question returns. It prints as its report."""

    @abstractmethod
    def to_json(self) -> Json:
        """What the command line prints with --json."""

    @abstractmethod
    def report(self) -> list[Block]: ...

    @property
    def exit_status(self) -> int:
        return 0

    def __repr__(self) -> str:
        return "\n\n".join(map(_as_text, self.report()))

    def _repr_html_(self) -> str:
        return "\n".join(map(_as_html, self.report()))


def printable(text: str) -> str:
    """With control characters spelled out, so that a terminal does not obey them."""
    controls = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
    return re.sub(controls, lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def _as_text(block: Block) -> str:
    if isinstance(block, str):
        return printable(block)
    import rich.box
    import rich.console
    import rich.table
    from rich.text import Text

    table = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in block.header:
        table.add_column(Text(printable(title)), overflow="fold")
    for row in block.rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    page = io.StringIO()
    width = shutil.get_terminal_size((160, 0)).columns
    rich.console.Console(file=page, width=width, color_system=None, force_jupyter=False).print(
        table
    )
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def _as_html(block: Block) -> str:
    def element(tag: str, text: str) -> str:
        # The class keeps notebooks from typesetting text between dollar signs.
        style = 'class="tex2jax_ignore mathjax_ignore" style="text-align:left;white-space:pre-wrap"'
        return f"<{tag} {style}>{html.escape(printable(text))}</{tag}>"

    if isinstance(block, str):
        return element("p", block)
    rows = [[element("th", title) for title in block.header]]
    rows += [[element("td", cell) for cell in row] for row in block.rows]
    return "<table>" + "".join(f"<tr>{''.join(row)}</tr>" for row in rows) + "</table>"


def digits(number: float | Fraction, count: int = 6) -> str:
    """Significant digits, and as many more as it takes not to pass for a whole number."""
    value = float(number) + 0.0
    while count < 17 and float(f"{value:.{count}g}").is_integer() and abs(value) % 1 > 0:
        count += 3
    return f"{value:.{count}g}"


def span(low: float | Fraction, high: float | Fraction) -> str:
    """`[low, high]` with enough digits to tell the ends apart, or one number if they are equal."""
    count = next((n for n in (6, 9, 12) if digits(low, n) != digits(high, n)), None)
    return f"[{digits(low, count)}, {digits(high, count)}]" if count else digits(low)


def finite(number: float | None) -> float | None:
    """JSON has no infinity, so an end without a limit is null."""
    return number if number is not None and math.isfinite(number) else None


def line_json(line: Line) -> Json:
    return {"line": line.place.line, "text": line.text, "source": line.place.source or None}


def line_labels(lines: Sequence[Line]) -> list[str]:
    """Line numbers, with their files where there are several."""
    several = len({line.place.source for line in lines}) > 1
    return [f"{line.place.source}:" * several + str(line.place.line or "-") for line in lines]
