"""Making sets from text, files and symbols."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from setbayes.api.arguments import Text
from setbayes.api.symbols import Symbol
from setbayes.errors import InputError
from setbayes.formats.files import PathLike
from setbayes.formats.kb.reader import read_items, read_knowledge
from setbayes.formats.kb.tokens import Source
from setbayes.formats.load import Files, load
from setbayes.model.numbers import exact
from setbayes.model.wording import show_declaration
from setbayes.sets.base import CredalSet
from setbayes.sets.choose import set_of

if TYPE_CHECKING:
    from setbayes.formats.tables import TableLike

__all__ = ["CredalSet", "knowledge", "parse", "read"]


def parse(text: str, *, rounded: bool = False) -> CredalSet:
    """The set that text in the language describes.

    With `rounded`, each decimal constant is widened by half its last digit.
    """
    if not isinstance(text, str):
        raise InputError(f"expected text, not {type(text).__name__}; to open a file use read(path)")
    known = read_knowledge(read_items(Source(text.removeprefix("\ufeff"))))
    return set_of(known.rounded() if rounded else known)


def read(
    path: TableLike,
    *others: TableLike,
    rounded: bool = False,
    epsilon: Any = None,
    upper: PathLike | None = None,
) -> CredalSet:
    """The set that a file or a DataFrame describes, with the statements of any `others` added.

    `epsilon` contaminates each table of a precise network. `upper` is the upper half of a pair
    of BIF files.
    """
    contamination = None if epsilon is None else exact(epsilon)
    return set_of(load(Files([path, *others], rounded, contamination, upper)))


def knowledge(*statements: Text | Iterable[Text], rounded: bool = False) -> CredalSet:
    """The set of some statements, each a symbol or a line of text. The n-th counts as line n."""
    flat = [s for group in statements for s in ([group] if isinstance(group, Text) else group)]
    variables = dict.fromkeys(v for s in flat if isinstance(s, Symbol) for v in s.variables)
    declarations = "".join(f"{show_declaration(variable)}; " for variable in variables)
    return parse(declarations + "\n".join(map(str, flat)), rounded=rounded)
