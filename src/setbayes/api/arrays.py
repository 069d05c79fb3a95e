"""Making sets from arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from setbayes.api.arguments import as_table
from setbayes.api.symbols import variable
from setbayes.compile.space import Space
from setbayes.engines.distributions import Listed
from setbayes.errors import InputError, Place
from setbayes.model.expressions import TRUE, term, world_formula
from setbayes.model.knowledge import InHull, Knowledge, Line, Range, Statement
from setbayes.model.numbers import exact, show_number
from setbayes.model.wording import show_claim
from setbayes.sets.base import CredalSet
from setbayes.sets.choose import set_of
from setbayes.sets.points import Points

__all__ = ["from_arrays", "from_distributions"]

Values = Mapping[str, Any]


def from_arrays(
    A_ub: Any = None,
    b_ub: Any = None,
    A_eq: Any = None,
    b_eq: Any = None,
    bounds: Any = None,
    *,
    variables: Values | None = None,
) -> CredalSet:
    """The distributions p with A_ub @ p <= b_ub and A_eq @ p == b_eq, within `bounds`.

    The convention is that of `scipy.optimize.linprog`; p >= 0 and sum(p) == 1 are implied.
    `variables` maps names to their values, with the last one changing fastest along p. By
    default there is one, `w`, with the values 0, 1, ...
    """
    systems = [("A_ub", _matrix(A_ub), "<=", b_ub), ("A_eq", _matrix(A_eq), "==", b_eq)]
    widths = [matrix.shape[1] for _, matrix, _, _ in systems if len(matrix)]
    if np.ndim(bounds) == 2:
        widths.append(len(bounds))
    known = _vocabulary(variables, widths[0] if widths else 0)
    statements = [statement for system in systems for statement in _rows(known, *system)]
    return set_of(known.stating([*statements, *_bounds(known, bounds)]))


def from_distributions(rows: Any, *, variables: Values | None = None) -> CredalSet:
    """The finite set of these distributions, one per row; for their mixtures, see `hull`.

    Row i counts as an expert named i. A row whose sum misses 1 only by floating-point error is
    rescaled. `variables` is as in `from_arrays`.
    """
    matrix = _matrix(rows)
    known = _vocabulary(variables, matrix.shape[1] if len(matrix) else 0)
    space, members, statements = Space(known.variables), [], []
    for index, row in enumerate(matrix):
        masses = as_table(row, known, f"row {index}").entries
        total = Fraction(sum(masses))
        if min(masses) < 0 or abs(total - 1) > 1e-6:
            raise InputError(
                f"row {index} is no distribution: its least entry is {float(min(masses))} and its "
                f"sum {float(total)}; give numbers of 0 or more that sum to 1"
            )
        corner = tuple(mass / total for mass in masses)
        members.append(Listed.from_array(space, np.array(corner, object)))
        statements.append(Statement(InHull(known.variables, TRUE, (corner,)), expert=str(index)))
    if not members:
        raise InputError("there are no rows; give at least one distribution")
    known = replace(known.stating(statements), experts=tuple(map(str, range(len(members)))))
    return Points(known, members, f"a set of {len(members)} distributions")


def _vocabulary(variables: Values | None, worlds: int) -> Knowledge:
    if not variables and not worlds:
        raise InputError("the number of worlds is not known; give a matrix, or `variables`")
    symbols = [variable(*entry) for entry in (variables or {"w": range(worlds)}).items()]
    return Knowledge(tuple(found for symbol in symbols for found in symbol.variables))


def _matrix(matrix: Any) -> np.ndarray:
    if matrix is None:
        return np.zeros((0, 0), object)
    dense = np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, object)
    if dense.ndim != 2:
        raise InputError(f"expected a matrix, not shape {dense.shape}; give rows of equal length")
    return dense


def _rows(
    known: Knowledge, name: str, matrix: Any, relation: str, sides: Any
) -> Iterator[Statement]:
    sides = np.asarray([] if sides is None else sides, object).ravel()
    if len(sides) != len(matrix):
        raise InputError(
            f"{name} has {len(matrix)} rows and b{name[1:]} has {len(sides)}; match them"
        )
    for index, (row, side) in enumerate(zip(matrix, map(exact, sides), strict=True)):
        subject = term(as_table(row, known, f"row {index} of {name}"))
        line = Line(f"{name}[{index}] @ p {relation} {show_number(side)}", Place(name, index + 1))
        yield Statement(Range(subject, side if relation == "==" else None, side), (line,))


def _bounds(known: Knowledge, bounds: Any) -> Iterator[Statement]:
    if bounds is None:
        return
    pairs = np.asarray(bounds, object)
    if pairs.shape not in ((2,), (1, 2), (known.worlds, 2)):
        raise InputError(f"bounds has shape {pairs.shape}; give (low, high), or a pair per world")
    shape = [len(v.values) for v in known.variables]
    for index, pair in enumerate(np.broadcast_to(pairs, (known.worlds, 2))):
        ends: list[Fraction | None] = [
            None if e is None or abs(e) == np.inf else exact(e) for e in pair
        ]
        if ends != [None, None]:
            world = dict(
                zip(known.variables, map(int, np.unravel_index(index, shape)), strict=True)
            )
            claim = Range(term(world_formula(world)), *ends[:2])  # type: ignore[arg-type]
            yield Statement(claim, (Line(show_claim(claim), Place("bounds", index + 1)),))
