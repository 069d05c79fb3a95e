"""Knowledge as text of the language, and a distribution as a table."""

from setbayes import clock, limits
from setbayes.api.arguments import SetLike, as_set
from setbayes.errors import InputError
from setbayes.formats.files import PathLike, write_atomically
from setbayes.formats.kb.writer import knowledge_text, write_knowledge
from setbayes.formats.table_writer import distribution_text
from setbayes.questions.check import require_members
from setbayes.sets.base import CredalSet
from setbayes.sets.choose import set_of
from setbayes.sets.span import only_member

__all__ = ["convert", "write_table"]


def convert(credal: CredalSet, path: PathLike | None = None) -> str:
    """The set's knowledge as `.kb` text, which is also written to `path` if one is given."""
    credal = as_set(credal)
    if type(credal) is not type(set_of(credal.knowledge)):
        raise InputError(
            f"this is {credal.kind}, which no statements describe; "
            "convert the set that it was made from"
        )
    return write_knowledge(credal.knowledge, path) if path else knowledge_text(credal.knowledge)


def write_table(
    selected: SetLike, path: PathLike, *, time_limit: float | None = clock.DEFAULT_SECONDS
) -> None:
    """Write a distribution, or a set's only member, as a CSV file with a row for each world."""
    credal = as_set(selected)
    with clock.limit(time_limit):
        member = require_members(credal).member
        assert member
        masses = member.array()
        if not only_member(credal, limits.TABLE_CELLS):
            raise InputError(
                "a table holds one distribution, and here there are several; select one with a "
                "rule that leaves no tie, such as maxent on a convex set"
            )
    write_atomically(path, distribution_text(credal.variables, masses))
