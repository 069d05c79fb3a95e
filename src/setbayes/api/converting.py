"""Knowledge as text of the language."""

from setbayes.api.arguments import as_set
from setbayes.errors import InputError
from setbayes.formats.files import PathLike
from setbayes.formats.kb.writer import knowledge_text, write_knowledge
from setbayes.sets.base import CredalSet
from setbayes.sets.choose import set_of

__all__ = ["convert"]


def convert(credal: CredalSet, path: PathLike | None = None) -> str:
    """The set's knowledge as `.kb` text, which is also written to `path` if one is given."""
    credal = as_set(credal)
    if type(credal) is not type(set_of(credal.knowledge)):
        raise InputError(
            f"this is {credal.kind}, which no statements describe; "
            "convert the set that it was made from"
        )
    return write_knowledge(credal.knowledge, path) if path else knowledge_text(credal.knowledge)
