"""A finite set of distributions: one best guess, several tied ones, or none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

from setbayes.engines.distributions import Distribution
from setbayes.engines.membership import satisfies
from setbayes.engines.outcomes import Optimum, Verdict
from setbayes.model.expressions import Expr
from setbayes.model.knowledge import Knowledge, Statement
from setbayes.sets.base import CredalSet, Piece, merged


class Points(CredalSet):
    def __init__(self, knowledge: Knowledge, members: Sequence[Distribution], kind: str) -> None:
        self.knowledge, self.members, self.kind = knowledge, tuple(members), kind
        self.is_single = len(members) <= 1

    def verdict(self) -> Verdict:
        return Verdict(next(iter(self.members), None))

    def maximise(self, question: Expr) -> Optimum | None:
        valued = [
            (v, member) for member in self.members if (v := member.value(question)) is not None
        ]
        if not valued:
            return None
        value, member = max(valued, key=lambda pair: pair[0])
        exact = all(isinstance(value, Fraction) for value, _ in valued)
        return Optimum(value, value, member, exact, method=f"the value under {self.kind}")

    def pieces(self, question: Expr) -> list[Piece] | None:
        values = (member.value(question) for member in self.members)
        return merged((v, v) for v in values if v is not None) if self.members[1:] else None

    def restrict(self, statements: Sequence[Statement]) -> Points:
        kept = [m for m in self.members if all(satisfies(m, s.claim) for s in statements)]
        return Points(self.knowledge, kept, self.kind)

    def parts(self) -> Iterator[Points]:
        return (Points(self.knowledge, [member], self.kind) for member in self.members)


class Empty(Points):
    """A selection that picks nothing, which is an answer and not an error."""

    def __init__(self, knowledge: Knowledge, reason: str) -> None:
        super().__init__(knowledge, [], f"an empty selection ({reason})")
        self.empty = reason
