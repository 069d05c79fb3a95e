"""The choice between listing a tree's cells and generating worlds."""

from collections.abc import Sequence

from setbayes.compile.factors import Scope
from setbayes.compile.plan import TooWideError, plan_for
from setbayes.compile.rows import Row
from setbayes.compile.space import Space
from setbayes.compile.tree import Tree
from setbayes.engines.linear.cells import CellProgram
from setbayes.engines.linear.program import Program
from setbayes.engines.linear.worlds import WorldProgram

_CELLS_PER_ROW = 10
_CELLS_ANYWAY = 256


def scopes_of(rows: Sequence[Row]) -> list[Scope]:
    return [scope for row in rows for scope in row.gamble.scopes]


def program_for(space: Space, rows: Sequence[Row], scopes: Sequence[Scope]) -> Program:
    """A program for the rows that can take objectives on the scopes."""
    rows = [row for row in rows if not row.vacuous]
    try:
        plan = plan_for(space, [*scopes_of(rows), *scopes])
    except TooWideError:
        return WorldProgram(space, rows)
    # Local search cannot move helpers, so their chains are better listed.
    chains = sum(8 * space.sizes[variable] for variable in plan.top if variable in space.helpers)
    if plan.cells <= _CELLS_ANYWAY + _CELLS_PER_ROW * len(rows) + chains:
        return CellProgram(Tree(plan), rows)
    return WorldProgram(space, rows)
