"""The coarsest partition of a set's worlds, and the invariant variant of any rule."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from setbayes.engines.volume.blocks import coarsest
from setbayes.engines.volume.cone import Cone
from setbayes.errors import InputError
from setbayes.model import expressions as ex
from setbayes.model.knowledge import Knowledge, Range, Statement
from setbayes.selection.naming import formulas_of
from setbayes.selection.shape import shape_of
from setbayes.sets.base import CredalSet
from setbayes.sets.derived import Approximate
from setbayes.sets.polytope import Polytope
from setbayes.sets.pullback import PulledBack
from setbayes.sets.union import Union


class Partition:
    """The fewest blocks whose probabilities alone decide whether a distribution is a member."""

    def __init__(self, credal: CredalSet) -> None:
        self.knowledge, self.shape = credal.knowledge, shape_of(credal)
        labels, self.cones = coarsest(self.shape.cones, self.shape.classes.sizes)
        self.blocks = self.shape.classes.merged(labels)
        self.possible = np.zeros(self.blocks.count, bool)
        for body in filter(None, (cone.body for cone in self.shape.cones)):
            self.possible[labels[body.live]] = True
        self.variable = ex.Variable("block", tuple(range(self.blocks.count)))

    def formulas(self) -> Sequence[ex.Expr]:
        return formulas_of(self.blocks, self.shape.rows)

    def coarse(self) -> CredalSet:
        """The set on one variable, which numbers the blocks from 0."""
        known = Knowledge((self.variable,))
        parts = [Polytope(known.stating(_statements(cone, known))) for cone in self.cones]
        return Union(known, parts) if parts[1:] else parts[0]

    def pulled_back(self, picked: CredalSet) -> CredalSet:
        """All distributions whose blocks' probabilities were picked from the coarse set."""
        if [len(variable.values) for variable in picked.variables] != [self.blocks.count]:
            raise InputError("a rule must return members of the set that it is given")
        exactly = picked if self.shape.exact else Approximate(picked)
        return PulledBack(self.knowledge, self.blocks, self.formulas, exactly)


def _statements(cone: Cone, known: Knowledge) -> list[Statement]:
    zero = Fraction(0)
    return [
        Statement(Range(ex.term(ex.Table(known.variables, tuple(row))), zero, high, strict))
        for row, equal, strict in zip(cone.rows, cone.equal, cone.strict.tolist(), strict=True)
        for high in [zero if equal else None]
    ]


def on_blocks(rule: Callable[[CredalSet], CredalSet], credal: CredalSet) -> CredalSet:
    """The invariant variant: the rule sees each block as one world."""
    partition = Partition(credal)
    return partition.pulled_back(rule(partition.coarse()))
