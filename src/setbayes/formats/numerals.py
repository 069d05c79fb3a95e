"""Numbers as spreadsheets of any country spell them."""

import re
from collections.abc import Iterable

_PLAIN = str.maketrans("−．，％\u00a0\u202f\u2009'’", "-.,%     ")
_TAIL = r"(?:[eE][+-]?\d+)?\s*%?"
_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?(?=\{mark}?\d)(?:\d*|[1-9]\d{{0,2}}(?:[{grouper} ]\d{{3}})+)(?:\{mark}\d*)?{_TAIL}"
    )
    for mark, grouper in (".,", ",.")
}


def readings(text: str) -> dict[str, str]:
    """By decimal mark, the number that the text would be, as the language writes it.

    Most numbers have one reading, or two that agree. 1,234 has two that differ.
    """
    text = text.strip().translate(_PLAIN)
    return {
        mark: re.sub("[ ,]" if mark == "." else "[ .]", "", text).replace(mark, ".")
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(text)
    }


def marks_shown(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell leaves no doubt about."""
    return {mark for found in map(readings, cells) if len(found) == 1 for mark in found}
