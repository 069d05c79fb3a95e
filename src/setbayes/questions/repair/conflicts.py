"""The exact test of a setting. Floating point only proposes numbers; this accepts them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from setbayes.compile.space import Space
from setbayes.engines.linear.layout import program_for
from setbayes.engines.linear.program import statements_of
from setbayes.engines.linear.system import LinearSystem
from setbayes.engines.repair.dials import Clause, Setting
from setbayes.model.knowledge import Knowledge, Statement
from setbayes.model.links import connected
from setbayes.sets.base import CredalSet
from setbayes.sets.choose import set_of
from setbayes.sets.polytope import Polytope

_MANY = 40  # clauses: from here on it pays to look for many conflicts at once


class Conflict(NamedTuple):
    """Clauses of one opinion, among which something may not fit."""

    opinion: int
    clauses: Sequence[Clause]


class Opinions:
    """The clauses that each expert holds, or else a single list of them."""

    def __init__(
        self, knowledge: Knowledge, space: Space, held: Sequence[Sequence[Clause]]
    ) -> None:
        self.space, self.held = space, held
        self._vocabulary = replace(knowledge, statements=(), experts=())

    def only(self, conflicts: Iterable[Conflict]) -> "Opinions":
        held: list[dict[Clause, None]] = [{} for _ in self.held]
        for opinion, clauses in conflicts:
            held[opinion] |= dict.fromkeys(clauses)
        return Opinions(self._vocabulary, self.space, list(map(list, held)))

    def set_of(self, clauses: Sequence[Clause], setting: Setting) -> CredalSet:
        """Its statements correspond to the clauses."""
        knowledge = self._vocabulary.stating(
            replace(clause.statement, claim=clause.at(setting), expert=None) for clause in clauses
        )
        if all(clause.is_linear for clause in clauses):
            return Polytope(knowledge, LinearSystem(self.space, knowledge.statements))
        return set_of(knowledge)

    def conflicts(self, setting: Setting) -> list[Conflict]:
        """Empty exactly if every opinion is consistent. They share no variable within one."""
        found = []
        for opinion, clauses in enumerate(self.held):
            credal = self.set_of(clauses, setting)
            statements = credal.knowledge.statements
            if (suspects := _suspects(credal)) is not None:
                named = set(suspects) & set(statements) or set(statements)
                blamed = (c for c, s in zip(clauses, statements, strict=True) if s in named)
                found += [Conflict(opinion, g) for g in connected(blamed, lambda c: c.variables)]
        return found


def _suspects(credal: CredalSet) -> Sequence[Statement] | None:
    if isinstance(credal, Polytope) and len(credal.knowledge.statements) > _MANY:
        shortfall = program_for(credal.system.space, credal.system.rows, []).start()
        if shortfall.value < 0 and not shortfall.doubt:
            return statements_of(shortfall.multipliers)
    verdict = credal.verdict()
    return None if verdict.consistent else verdict.suspects
