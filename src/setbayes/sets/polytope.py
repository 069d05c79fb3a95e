"""The set that linear statements define."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from setbayes.compile.space import Space
from setbayes.engines.linear.system import LinearSystem
from setbayes.engines.outcomes import Optimum, Verdict
from setbayes.model.expressions import Expr
from setbayes.model.knowledge import Knowledge, Statement
from setbayes.model.linearity import as_term
from setbayes.sets.base import CredalSet

if TYPE_CHECKING:
    from setbayes.engines.curved.system import CurvedSystem


class Polytope(CredalSet):
    kind = "a convex set, from linear statements"

    def __init__(self, knowledge: Knowledge, system: LinearSystem | None = None) -> None:
        self.knowledge = knowledge
        self.system = system or LinearSystem(Space(knowledge.variables), knowledge.statements)

    def verdict(self) -> Verdict:
        return self.system.verdict()

    def maximise(self, question: Expr) -> Optimum | None:
        term = as_term(question)
        return self.system.maximise(term) if term else self._curved.maximise(question)

    @cached_property
    def _curved(self) -> CurvedSystem:
        """For questions that are not linear. Linear ones never pay for loading its engine."""
        from setbayes.engines.curved.system import CurvedSystem

        return CurvedSystem(self.system, self.knowledge.statements)

    def restrict(self, statements: Sequence[Statement]) -> Polytope:
        return self.stating([*self.knowledge.statements, *statements])

    def stating(self, statements: Sequence[Statement]) -> Polytope:
        return Polytope(self.knowledge.stating(statements), self.system.with_statements(statements))
