"""The dimension of large linear knowledge, in the usual case that nothing is hidden in it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from flint import nmod_mat

from setbayes.compile.rows import Row
from setbayes.compile.space import Space
from setbayes.compile.tree import Tree
from setbayes.engines.linear.entropy import Centre, inner_member

_PRIME = 2**61 - 1
_MOST_EQUALITIES = 1500


def plain_dimension(space: Space, rows: Sequence[Row]) -> int | None:
    """If every world is possible, no inequality is tight and the equalities are independent,
    each of them takes away one dimension. Otherwise None."""
    equalities = [row for row in rows if row.relation == "="]
    strict = [replace(r, relation=">") for r in rows if r.relation != "=" and not r.vacuous]
    if len(equalities) > _MOST_EQUALITIES or not _independent(space, equalities):
        return None
    centre = inner_member(space, [*equalities, *strict], [])
    if not isinstance(centre, Centre) or centre.touched:
        return None
    if centre.tree.size < Tree(centre.tree.plan).size:
        return None
    return space.cells(range(len(space.variables))) - 1 - len(equalities)


def _independent(space: Space, rows: Sequence[Row]) -> bool:
    """True only if they are, which their values in random worlds, modulo a prime, can show."""
    rng, count = np.random.default_rng(0), len(rows) + 256
    worlds = {v: rng.integers(space.sizes[v], size=count) for v in range(len(space.variables))}
    worlds = space.completed(worlds, {v for row in rows for s in row.gamble.scopes for v in s})
    values = [
        sum((f.at(worlds) for f in row.gamble.factors), np.full(count, row.gamble.constant, object))
        for row in rows
    ]
    return not rows or nmod_mat(np.array(values).tolist(), _PRIME).rank() == len(rows)
