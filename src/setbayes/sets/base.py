"""The seam between sets and questions. Every question is written once, against this."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence

from setbayes.engines.distributions import Number
from setbayes.engines.outcomes import Optimum, Verdict
from setbayes.model.expressions import Expr, Variable
from setbayes.model.knowledge import Knowledge, Statement

Piece = tuple[Number, Number]


def merged(pieces: Iterable[Piece]) -> list[Piece]:
    """Sorted, with those that overlap or touch made one."""
    found: list[Piece] = []
    for low, high in sorted(pieces):
        if found and low <= found[-1][1]:
            low, high = found[-1][0], max(found.pop()[1], high)
        found.append((low, high))
    return found


class CredalSet(ABC):
    """An immutable set of distributions over the worlds of `knowledge.variables`.

    `knowledge` supplies the names, acts and questions. For a set made from another, such as a
    selection, its statements are those of the original.
    """

    knowledge: Knowledge
    kind: str  # in a few words, for people
    empty: str | None = None  # for a selection that picks nothing, the reason
    is_single = False  # whether by its very kind it has at most one member

    @abstractmethod
    def verdict(self) -> Verdict:
        """Whether the set has a member. Raises OutOfTimeError if time runs out first."""

    @abstractmethod
    def maximise(self, question: Expr) -> Optimum | None:
        """The supremum of a term, or of arithmetic on terms, over the members that define it.

        None if no member does. When time runs out the optimum comes back with its gap open.
        """

    @abstractmethod
    def restrict(self, statements: Sequence[Statement]) -> CredalSet:
        """The members that also satisfy these linear statements."""

    def parts(self) -> Iterator[CredalSet]:
        """Sets without alternatives, none of them empty, whose union this is."""
        yield self

    def pieces(self, question: Expr) -> list[Piece] | None:
        """For a set with alternatives: the question's ranges over them, merged and sorted.

        Raises OutOfTimeError if time runs out first.
        """
        return None

    def stating(self, statements: Sequence[Statement]) -> CredalSet | None:
        """The set of other statements instead, if the work done so far helps to make it."""
        return None

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.knowledge.variables

    def __repr__(self) -> str:
        counts = f"{len(self.variables)} variables, {len(self.knowledge.statements)} statements"
        return f"<{self.kind}: {counts}>"
