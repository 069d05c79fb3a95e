"""A table of counts or probabilities, with a column for each of some variables."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from setbayes import clock, limits
from setbayes.formats.kb.names import likely
from setbayes.formats.tables import Table, TableLike, read_table
from setbayes.formats.values import position_in
from setbayes.model.expressions import Variable
from setbayes.model.wording import show_name

_WEIGHTS = ("probability", "prob", "p", "count", "counts", "n", "freq", "frequency", "weight")

Counts = dict[tuple[int, ...], Fraction]


def read_weights(
    source: TableLike, variables: Sequence[Variable]
) -> tuple[list[Variable], Counts] | None:
    """The variables that have a column, and the total of each of their joint values.

    None if it is a table of statements instead.
    """
    table = read_table(source, [*(variable.name for variable in variables), *_WEIGHTS, "event"])
    columns = {v: column for v in variables if (column := table.column(v.name)) is not None}
    if table.column("event") not in (None, *columns.values()):
        return None
    weight = _weight_column(table, columns, variables)
    if math.prod(len(variable.values) for variable in columns) > limits.TABLE_CELLS:
        raise table.error(
            f"the columns have over {limits.TABLE_CELLS} joint values; keep fewer of them"
        )
    counts: Counts = defaultdict(Fraction)
    known: dict[tuple[int, str], int] = {}
    for row in table:
        clock.check()
        for variable, column in columns.items():
            if (column, row.text(column)) not in known:
                known[column, row.text(column)] = position_in(row, column, variable)
        if (count := row.number(weight)) < 0:
            raise row.error("a count or probability cannot be negative; correct it", weight)
        counts[tuple(known[column, row.text(column)] for column in columns.values())] += count
    if not any(counts.values()):
        raise table.error("no row has a count or probability above 0; add one that has", weight)
    return list(columns), counts


def _weight_column(
    table: Table, columns: dict[Variable, int], variables: Sequence[Variable]
) -> int:
    """Other columns are summed over, unless one of them might be a variable misspelt."""
    others = [i for i, title in enumerate(table.header) if title and i not in columns.values()]
    named = [column for name in _WEIGHTS if (column := table.column(name)) in others]
    missing = [variable.name for variable in variables if variable not in columns]
    unnamed = len(others) == 1 and not likely(table.header[others[0]], missing)
    weight = named[0] if named else others[0] if unnamed else None
    if weight is None:
        raise table.error("the table needs a column 'count' or 'probability'; add or rename one")
    for column in others:
        if missing and column not in (weight, *named):
            title = table.header[column]
            guess = likely(title, missing)
            remedy = f"rename it '{guess}'" if guess else f"declare it: var {show_name(title)}"
            raise table.error(f"'{title}' is not a variable; {remedy}, or drop the column", column)
    if not columns:
        raise table.error(f"no column is a variable; add one for any of: {', '.join(missing[:8])}")
    return weight
