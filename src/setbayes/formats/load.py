"""Files of any format to one body of knowledge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from setbayes.formats.files import PathLike
from setbayes.formats.kb.reader import read_knowledge
from setbayes.formats.statements import items_in
from setbayes.model.knowledge import Knowledge


@dataclass(frozen=True)
class Files:
    """A file, the files added to it, and how to read them."""

    paths: Sequence[PathLike]
    rounded: bool = False
    epsilon: Fraction | None = None  # contaminates each table of a precise network
    upper: PathLike | None = None  # makes the first file the lower half of a pair


def load(files: Files, parameters: Mapping[str, str] | None = None) -> Knowledge:
    items = [item for path in files.paths for item in items_in(path)]
    knowledge = read_knowledge(items, parameters=parameters)
    return knowledge.rounded() if files.rounded else knowledge
