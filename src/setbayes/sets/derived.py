"""Sets that are made from others, and answer most questions without statements of their own."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace

from setbayes.engines.outcomes import Optimum, Verdict
from setbayes.model.expressions import Expr
from setbayes.model.knowledge import Statement
from setbayes.sets.base import CredalSet


class Derived(CredalSet):
    @abstractmethod
    def stated(self) -> CredalSet:
        """The same set by statements, which a rule needs in order to pick from it."""


class Approximate(Derived):
    """A set whose statements hold numbers found in floating point, so no bound on it is exact."""

    def __init__(self, inner: CredalSet) -> None:
        self.inner, self.knowledge = inner, inner.knowledge
        self.kind, self.empty, self.is_single = inner.kind, inner.empty, inner.is_single

    def stated(self) -> CredalSet:
        return self.inner

    def verdict(self) -> Verdict:
        return self.inner.verdict()

    def maximise(self, question: Expr) -> Optimum | None:
        best = self.inner.maximise(question)
        if best and best.exact:
            return replace(best, exact=False, reached=best.limit)
        return best

    def restrict(self, statements: Sequence[Statement]) -> Approximate:
        return Approximate(self.inner.restrict(statements))

    def parts(self) -> Iterator[CredalSet]:
        return map(Approximate, self.inner.parts())


def unwrapped(credal: CredalSet) -> tuple[CredalSet, bool]:
    """A set that is not derived, and whether it is exactly the same."""
    exact = True
    while isinstance(credal, Derived):
        exact &= not isinstance(credal, Approximate)
        credal = credal.stated()
    return credal, exact
