"""Repair of any knowledge: a best-first search over the ways to settle its alternatives."""

import heapq
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from setbayes import clock
from setbayes.compile.space import Space
from setbayes.engines.repair.dials import Clause, Compound, Part, Setting, clauses_in, taken_apart
from setbayes.model.knowledge import AllOf, Knowledge, Range, Statement
from setbayes.questions.check import check
from setbayes.questions.repair.conflicts import Opinions
from setbayes.questions.repair.rounding import exact_setting
from setbayes.questions.repair.search import Search, StuckError
from setbayes.results.repair import Change, Repair, UnrepairableError
from setbayes.sets.base import CredalSet
from setbayes.sets.choose import set_of

LEAST = 1e-5  # the share by which a least repair may cost more than its proved lower limit

Choices = tuple[tuple[Part, ...], ...]  # what each expert holds; a Compound here is an open choice


class _Node(NamedTuple):
    """The nearest numbers if the open choices are ignored. No repair below costs under `floor`."""

    cost: float
    order: int
    floor: float
    choices: Choices
    setting: Setting


def repair(credal: CredalSet) -> Repair:
    knowledge = credal.knowledge
    if credal.empty or credal.verdict().consistent:
        return Repair(knowledge)
    space = Space(knowledge.variables)
    parts = [taken_apart(statement, space) for statement in knowledge.statements]
    unmoving = [p.statement for p in parts if not any(c.dials for c in clauses_in(p))]
    if not (verdict := check(set_of(knowledge.stating(unmoving)))):
        raise clock.expired() if verdict.consistent is None else UnrepairableError(verdict)
    setting, floor = _Tree(knowledge, space, parts).best()
    changes = sorted(_changes(parts, setting), key=lambda change: change.origin.order)
    distance = _cost(setting)
    least = distance <= floor * (1 + LEAST)
    return Repair(knowledge, tuple(changes), distance, least, hurried=not clock.remaining())


class _Tree:
    def __init__(self, knowledge: Knowledge, space: Space, parts: Sequence[Part]) -> None:
        self.knowledge, self.space, self.parts = knowledge, space, parts
        self.experts = knowledge.experts or (None,)
        self.waiting: list[_Node] = []
        self.stuck: dict[Statement, None] = {}
        self._order = itertools.count(step=-1)  # among equals, the deepest first

    def best(self) -> tuple[Setting, float]:
        """The first setting that fits, and a lower limit on the cost of any."""
        held = ([p for p in self.parts if p.statement.expert in (None, e)] for e in self.experts)
        self._visit(tuple(map(_opened, held)), 0.0)
        while self.waiting:
            node = heapq.heappop(self.waiting)
            children = self._children(node)
            if children is None:
                return node.setting, min(other.floor for other in [node, *self.waiting])
            for child in children:
                self._visit(child, node.floor)
        raise UnrepairableError(check(set_of(self.knowledge.stating(self._stuck()))))

    def _stuck(self) -> list[Statement]:
        return [statement for statement in self.knowledge.statements if statement in self.stuck]

    def _visit(self, choices: Choices, floor: float) -> None:
        clauses = [[part for part in held if isinstance(part, Clause)] for held in choices]
        search = Search(Opinions(self.knowledge, self.space, clauses))
        try:
            search.run()
        except StuckError as error:
            self.stuck |= dict.fromkeys(clause.statement for clause in error.clauses)
            return
        setting = exact_setting(search.opinions, search.aims)
        node = _Node(_cost(setting), next(self._order), max(floor, search.floor), choices, setting)
        heapq.heappush(self.waiting, node)

    def _children(self, node: _Node) -> list[Choices] | None:
        """The ways to make a choice that the node's numbers fail. None if they fail none."""
        for index, held in enumerate(node.choices):
            if all(isinstance(part, Clause) for part in held):
                continue
            stated = {replace(p.statement, claim=p.at(node.setting), expert=None): p for p in held}
            verdict = set_of(replace(self.knowledge, experts=()).stating(stated)).verdict()
            if not verdict.consistent:
                blamed = [*(stated[s] for s in verdict.suspects if s in stated), *held]
                choice = next(part for part in blamed if isinstance(part, Compound))
                rest = [part for part in held if part is not choice]
                before, after = node.choices[:index], node.choices[index + 1 :]
                return [(*before, _opened([*rest, way]), *after) for way in choice.parts]
        return None


def _opened(parts: Iterable[Part]) -> tuple[Part, ...]:
    """With every conjunction taken apart."""
    return tuple(
        inner
        for part in parts
        for inner in (
            _opened(part.parts) if isinstance(part, Compound) and part.kind is AllOf else [part]
        )
    )


def _cost(setting: Setting) -> float:
    return float(sum(dial.cost(window) for dial, window in setting.items()))


def _moved(part: Part, setting: Setting) -> list[Clause]:
    return [clause for clause in clauses_in(part) if clause.at(setting) != clause.claim]


def _changes(parts: Sequence[Part], setting: Setting) -> Iterator[Change]:
    for part in parts:
        for clause in _moved(part, setting):
            before, after = clause.claim, clause.at(setting)
            assert isinstance(before, Range) and isinstance(after, Range)
            yield Change(part.statement, before, after, part.at(setting), clause.dials[0].reach)
