"""Embeddings: the variables of a coarse space, said in the words of a fine one."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr, Variable
from setbayes.model.independence import separations
from setbayes.model.knowledge import (
    AllOf,
    AnyOf,
    Aspect,
    BeliefFunction,
    Claim,
    Graph,
    Independence,
    InHull,
    Range,
)


@dataclass(frozen=True, eq=False)
class Embedding:
    """Each coarse variable has a formula for each value, of which just one holds in any world.

    A variable that is not listed stands for itself.
    """

    events: Mapping[Variable, Sequence[Expr]]

    def expr(self, expr: Expr) -> Expr:
        return ex.rewritten(expr, self._node)

    def _node(self, node: Expr) -> Expr:
        if isinstance(node, ex.Is) and node.variable in self.events:
            return ex.disjunction(self.events[node.variable][at] for at in sorted(node.positions))
        if isinstance(node, ex.Table) and not self.events.keys().isdisjoint(node.variables):
            pairs = zip(node.entries, self.worlds(node.variables), strict=True)
            return ex.weighted_sum((entry, world) for entry, world in pairs if entry)
        return node

    def _values(self, variable: Variable) -> Sequence[Expr]:
        return self.events.get(variable) or [variable.at(at) for at in range(len(variable.values))]

    def worlds(self, variables: Sequence[Variable]) -> Iterator[Expr]:
        """The formula for each joint value of coarse variables, the last one changing fastest."""
        return map(ex.conjunction, itertools.product(*map(self._values, variables)))

    def claim(self, claim: Claim) -> Claim:
        """For any claim but corners and masses, which must come as their faces."""
        match claim:
            case Range():
                return replace(claim, subject=self.expr(claim.subject))
            case AllOf(claims) | AnyOf(claims):
                return replace(claim, claims=tuple(map(self.claim, claims)))
            case BeliefFunction() | InHull():
                raise TypeError(claim)
            case Graph():
                sides = (Independence((s.one, s.other), s.given) for s in separations(claim))
                return AllOf(tuple(map(self.claim, sides)))
            case Independence(groups, given):
                said = tuple(tuple(a for x in group for a in self._aspects(x)) for group in groups)
                cases = itertools.product(*map(self._aspects, given))
                return AllOf(tuple(Independence(said, case) for case in cases))

    def _aspects(self, aspect: Aspect) -> Sequence[Aspect]:
        if isinstance(aspect, Variable):
            return self.events.get(aspect, [aspect])
        return [self.expr(aspect)]
