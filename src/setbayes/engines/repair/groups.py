"""Clauses that must hold under one distribution."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property

from setbayes.compile.factors import Gamble
from setbayes.compile.space import Space
from setbayes.engines.repair.columns import Columns, columns_for
from setbayes.engines.repair.dials import Clause
from setbayes.errors import LimitError
from setbayes.model import expressions as ex
from setbayes.model.expressions import TRUE, Expr, Variable
from setbayes.model.independence import separations, variables_in
from setbayes.model.knowledge import Aspect, Graph, Independence
from setbayes.model.linearity import as_term

_PRODUCTS = 1024  # equations of one independence


class Group:
    """Some clauses, with all the expectations that they speak of."""

    def __init__(self, clauses: Sequence[Clause], space: Space) -> None:
        self.clauses, self.space = tuple(clauses), space
        self.is_conditional = all(clause.is_conditional for clause in clauses)
        self.dials = [dial for clause in clauses for dial in clause.dials]

    @cached_property
    def products(self) -> list[tuple[Expr, Expr, Expr, Expr]]:
        """Events with P(first) P(second) = P(third) P(fourth), for the variables that matter."""
        spoken = {v for clause in self.clauses if clause.ranges for v in clause.variables}
        claims = [c.claim for c in self.clauses if isinstance(c.claim, Independence | Graph)]
        found: list[tuple[Expr, Expr, Expr, Expr]] = []
        for *sides, given in (part for claim in claims for part in separations(claim)):
            one, other = ([a for a in s if spoken & {*variables_in([a])}] for s in sides)
            cases = [_cases(one)[1:], _cases(other)[1:], _cases(given, events_hold=True)]
            if math.prod(map(len, cases)) > _PRODUCTS:
                raise _too_many()
            for a, b, c in itertools.product(*cases):
                found.append((ex.And((a, b, c)), c, ex.And((a, c)), ex.And((b, c))))
        return found

    @cached_property
    def gambles(self) -> dict[tuple[Expr, Expr], Gamble]:
        """By quantity and condition."""
        wanted: list[tuple[Expr, Expr]] = [
            (event, TRUE) for events in self.products for event in events
        ]
        for claim in (claim for clause in self.clauses for claim in clause.ranges):
            for term in ex.terms_of(as_term(claim.subject) or claim.subject):
                wanted += [(term.quantity, term.given), (term.given, TRUE)]
        return {key: self.space.gamble(*key) for key in dict.fromkeys([(TRUE, TRUE), *wanted])}

    @cached_property
    def columns(self) -> Columns:
        return columns_for(self.space, [s for g in self.gambles.values() for s in g.scopes])


def _cases(aspects: Sequence[Aspect], events_hold: bool = False) -> list[Expr]:
    """The joint values of some variables and events."""

    def values(aspect: Aspect) -> list[Expr]:
        if isinstance(aspect, Variable):
            return [aspect.at(position) for position in range(len(aspect.values))]
        return [aspect] if events_hold else [aspect, ex.negation(aspect)]

    if math.prod(len(values(aspect)) for aspect in aspects) > _PRODUCTS:
        raise _too_many()
    return list(map(ex.conjunction, itertools.product(*map(values, aspects))))


def _too_many() -> LimitError:
    return LimitError(f"an independence has over {_PRODUCTS} equations")
