"""Sets that independences or polynomial statements bend."""

from __future__ import annotations

from collections.abc import Sequence

from setbayes.compile.space import Space
from setbayes.engines.curved.system import CurvedSystem
from setbayes.engines.linear.system import LinearSystem
from setbayes.engines.outcomes import Optimum, Verdict
from setbayes.model.expressions import Expr
from setbayes.model.knowledge import Knowledge, Statement
from setbayes.model.linearity import is_linear
from setbayes.sets.base import CredalSet
from setbayes.sets.polytope import Polytope


class Curved(CredalSet):
    kind = "a curved set, from independences or polynomial statements"

    def __init__(self, knowledge: Knowledge, system: CurvedSystem) -> None:
        self.knowledge, self.system = knowledge, system

    def verdict(self) -> Verdict:
        return self.system.verdict()

    def maximise(self, question: Expr) -> Optimum | None:
        return self.system.maximise(question)

    def restrict(self, statements: Sequence[Statement]) -> CredalSet:
        return self.stating([*self.knowledge.statements, *statements])

    def stating(self, statements: Sequence[Statement]) -> CredalSet:
        knowledge = self.knowledge.stating(statements)
        if all(is_linear(statement.claim) for statement in statements):
            return Polytope(knowledge, self.system.linear.with_statements(statements))
        return Curved(knowledge, self.system.with_statements(statements))


def curved_set(knowledge: Knowledge) -> Curved:
    """For any knowledge without experts or alternatives."""
    linear = LinearSystem(Space(knowledge.variables), ())
    return Curved(knowledge, CurvedSystem(linear, knowledge.statements))
