"""The statements in a file, as syntax."""

from setbayes.formats.files import PathLike, read_text, source_name
from setbayes.formats.kb.reader import read_items
from setbayes.formats.kb.syntax import Item
from setbayes.formats.kb.tokens import Source


def items_in(path: PathLike) -> list[Item]:
    return read_items(Source(read_text(path), source_name(path)))
