"""A union of polytopes as cones on the classes of worlds that its statements tell apart."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from setbayes import clock
from setbayes.compile.classes import MOST_CLASSES, Classes
from setbayes.compile.rows import Row, rows_of
from setbayes.compile.space import Space
from setbayes.engines.volume.cone import Cone
from setbayes.errors import LimitError
from setbayes.model.knowledge import Statement
from setbayes.sets.base import CredalSet
from setbayes.sets.derived import unwrapped
from setbayes.sets.outline import is_exact, outline, pinned, require_flat
from setbayes.sets.points import Points
from setbayes.sets.polytope import Polytope

MOST_PARTS = 512
MOST_ENTRIES = 2**23  # classes times rows


@dataclass(frozen=True, eq=False)
class Shape:
    classes: Classes
    rows: Sequence[Row]
    cones: Sequence[Cone]  # each has members
    exact: bool  # False if the set was found in floating point

    @cached_property
    def dimension(self) -> int:
        return max(cone.body.dimension(self.classes.sizes) for cone in self.cones if cone.body)


def shape_of(credal: CredalSet, classes: int = MOST_CLASSES, parts: int = MOST_PARTS) -> Shape:
    """For a set with members, which may have at most so many classes and parts."""
    credal, exact = unwrapped(credal)
    if isinstance(credal, Polytope):
        space, systems = credal.system.space, [credal.system.rows]
    else:
        if isinstance(credal, Points):
            exact &= all(map(is_exact, credal.members))
        space = Space(credal.variables)
        systems = _compiled(space, list(itertools.islice(_polytopes(credal), parts + 1)), parts)
    systems = [[row for row in rows if not row.vacuous] for rows in systems]
    rows = list(dict.fromkeys(row for rows in systems for row in rows))
    clock.progress("sorting the worlds into classes")
    most = min(classes, MOST_ENTRIES // max(1, *map(len, systems)))
    found = Classes.of(space, [row.gamble for row in rows], most)
    values = {row: found.values(row.gamble) for row in rows}
    cones = [
        Cone.of([values[row] for row in rows], [row.relation for row in rows], found.count)
        for rows in systems
    ]
    return Shape(found, rows, cones, exact)


def _polytopes(credal: CredalSet) -> Iterator[Polytope]:
    if not isinstance(credal, Points):
        require_flat(credal.knowledge)
    for part in credal.parts():
        if isinstance(part, Points):
            yield from (pinned(part.knowledge, member) for member in part.members)
        else:
            yield part if isinstance(part, Polytope) else outline(part, part.knowledge)


def _compiled(space: Space, polytopes: Sequence[Polytope], most: int) -> list[list[Row]]:
    """The rows of each, all in one space, and once for a statement that they share."""
    if len(polytopes) > most:
        raise LimitError(
            f"the set has more than the limit of {most} parts; keep fewer either/or statements, "
            "or ask for bounds or maxent, which need not list the parts"
        )
    known: dict[Statement, list[Row]] = {}
    for statement in dict.fromkeys(s for part in polytopes for s in part.knowledge.statements):
        clock.check()
        known[statement] = rows_of(statement, space)
    return [[row for s in part.knowledge.statements for row in known[s]] for part in polytopes]
