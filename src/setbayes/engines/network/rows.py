"""Sorting statements into the rows of a graph's tables, and finding each row's corners."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from setbayes import clock
from setbayes.compile.faces import ranges_of
from setbayes.compile.factors import Array, Factor, combined, joint_scope
from setbayes.compile.rows import rows_of
from setbayes.compile.space import Space
from setbayes.engines.network.tables import Table, require_room
from setbayes.model import expressions as ex
from setbayes.model.expressions import ONE, ZERO, Expr
from setbayes.model.knowledge import AllOf, Claim, Graph, InHull, Range, Statement
from setbayes.model.linearity import as_term, conjuncts, is_linear
from setbayes.solvers.simplex_corners import corners_between, corners_within

CORNERS = 5_000  # of one row
_CELLS = 2**16  # of a statement's table, apart from the values that its condition names

Address = tuple[int, int]  # a node, and a row of its table with the last parent changing fastest


class NotSeparateError(Exception):
    """A statement ties rows together, or is about something other than a row."""


class _Condition(NamedTuple):
    fixed: dict[int, int]  # the variables that it names a value of, with that value
    rest: Expr


@dataclass
class Row:
    """What is stated of one row: a bound on a value, a list of corners, or any face."""

    statements: dict[Statement, None] = field(default_factory=dict)
    conditions: dict[int, Expr] = field(default_factory=dict)  # that mean just this row, by id
    bounds: list[tuple[int, Fraction, Fraction]] = field(default_factory=list)
    hulls: list[InHull] = field(default_factory=list)
    faces: list[tuple[Array, bool]] = field(default_factory=list)  # face · p ≥ 0, or if strict > 0
    is_narrowed: bool = False  # whether a condition excludes some of the node's own values

    @property
    def is_strict(self) -> bool:
        return any(strict for _, strict in self.faces)


class Rows:
    """Raises NotSeparateError for statements that are not those of a credal network."""

    def __init__(self, space: Space, graph: Graph, statements: Iterable[Statement]) -> None:
        self.space, number = space, space.number
        self.parents = {number[n]: tuple(number[p] for p in above) for n, above in graph.families}
        self._rank = {node: rank for rank, node in enumerate(self.parents)}
        self.stated: dict[Address, Row] = defaultdict(Row)
        self.other_conditions: dict[Expr, None] = {}  # those that do not mean one whole row
        self._conditions: dict[int, tuple[Expr, _Condition]] = {}
        for node, parents in self.parents.items():
            require_room(space.cells((*parents, node)))
        for statement in statements:
            clock.check()
            self._add(statement, statement.claim)

    def _condition(self, given: Expr) -> _Condition:
        if id(given) not in self._conditions:
            fixed: dict[int, int] = {}
            rest = []
            for part in conjuncts(given):
                literal = _literal(part)
                number = self.space.number[literal[0]] if literal else -1
                if not literal or fixed.setdefault(number, literal[1]) != literal[1]:
                    rest.append(part)
            self._conditions[id(given)] = given, _Condition(fixed, ex.conjunction(rest))
        return self._conditions[id(given)][1]

    def _plain_row(self, statement: Statement, variable: ex.Variable, given: Expr) -> Row | None:
        """The row, if the condition names a value of each parent and says nothing else."""
        node, (fixed, rest) = self.space.number[variable], self._condition(given)
        parents = self.parents.get(node)
        if parents is None or rest is not ex.TRUE or fixed.keys() != set(parents):
            return None
        index = 0
        for parent in parents:
            index = index * self.space.sizes[parent] + fixed[parent]
        row = self.stated[node, index]
        row.statements[statement], row.conditions[id(given)] = None, given
        return row

    def _add(self, statement: Statement, claim: Claim) -> None:
        match claim:
            case AllOf(claims):
                for part in claims:
                    self._add(statement, part)
                return
            case Range(ex.Term((event, given)), low, high, False, False):
                literal = _literal(event)
                if literal and (row := self._plain_row(statement, literal[0], given)):
                    row.bounds.append((literal[1], low or ZERO, ONE if high is None else high))
                    return
            case InHull((variable,), given):
                if row := self._plain_row(statement, variable, given):
                    row.hulls.append(claim)
                    return
        if not isinstance(claim, Range | InHull) or not is_linear(claim):
            raise NotSeparateError
        for part in ranges_of(claim):
            self._add_faces(statement, part)

    def _add_faces(self, statement: Statement, claim: Range) -> None:
        """Whatever its spelling, a statement is on the rows where its gamble is not zero."""
        term = as_term(claim.subject)
        assert term
        fixed, rest = self._condition(term.given)
        inner = Statement(replace(claim, subject=ex.term(term.quantity, rest)))
        for compiled in rows_of(inner, self.space):
            factors = [
                *compiled.gamble.factors,
                Factor((), np.array(compiled.gamble.constant, object)),
            ]
            gamble, strict = self._essence(factors, fixed), compiled.relation == ">"
            for sign in (1, -1) if compiled.relation == "=" else (1,):
                table = np.asarray(gamble.table * sign, object)
                if strict or (table < 0).any():
                    for row in self._spread(Factor(gamble.scope, table), fixed, strict):
                        row.statements[statement] = None
                        row.is_narrowed |= term.given != ex.TRUE
        if term.given != ex.TRUE:
            self.other_conditions[term.given] = None

    def _essence(self, factors: list[Factor], fixed: dict[int, int]) -> Factor:
        """The sum at the fixed values, over the variables that it truly depends on."""
        scope = joint_scope(factors)
        if self.space.cells(scope) > _CELLS or self.space.helpers.keys() & set(scope):
            raise NotSeparateError
        table = combined(np.add, factors, object).table
        for axis in reversed(range(len(scope))):
            first = np.asarray(table.take(fixed.get(scope[axis], 0), axis), object)
            if scope[axis] in fixed or (table == np.expand_dims(first, axis)).all():
                table, scope = first, scope[:axis] + scope[axis + 1 :]
        return Factor(scope, table)

    def _spread(self, gamble: Factor, fixed: dict[int, int], strict: bool) -> Iterator[Row]:
        """Add the face to its row. One that only forbids worlds may be on several."""
        variables = {v for v in (*gamble.scope, *fixed) if self.space.sizes[v] > 1}
        if not variables or not variables <= self._rank.keys():
            raise NotSeparateError
        node = max(variables, key=self._rank.__getitem__)
        family = (*self.parents[node], node)
        if not variables <= set(family):
            raise NotSeparateError
        shape, order = [self.space.sizes[v] for v in family], sorted(family)
        table = gamble.over(tuple(order)).transpose([order.index(v) for v in family])
        part = tuple(slice(fixed[v], fixed[v] + 1) if v in fixed else slice(None) for v in family)
        indices = np.arange(math.prod(shape[:-1])).reshape(shape[:-1])[part[:-1]]
        faces = np.zeros((*np.shape(indices), shape[-1]), object)
        faces[..., part[-1]] = table
        touched = [
            (i, f)
            for i, f in zip(indices.flat, faces.reshape(-1, shape[-1]), strict=True)
            if f.any()
        ]
        if len(touched) > 1 and (strict or (faces > 0).any()):
            raise NotSeparateError
        for index, face in touched:
            row = self.stated[node, int(index)]
            row.faces.append((face, strict))
            yield row

    def corners(self, node: int, row: Row) -> Array:
        """[corner, value] of the row's closure; none if the row has no member."""
        size = self.space.sizes[node]
        if len(row.hulls) == 1 and not row.bounds and not row.faces:
            return np.array(list(dict.fromkeys(row.hulls[0].corners)), float)
        lower, upper = [ZERO] * size, [ONE] * size
        for position, low, high in row.bounds:
            lower[position], upper[position] = max(lower[position], low), min(upper[position], high)
        if row.hulls or row.faces:
            rays = self._corners_of_faces(node, row, lower, upper)
        else:
            rays = corners_between(lower, upper, CORNERS)
        corners = [[entry / total for entry in ray] for ray in rays if (total := sum(ray))]
        return np.array(corners).reshape(-1, size)

    def _corners_of_faces(
        self, node: int, row: Row, lower: list[Fraction], upper: list[Fraction]
    ) -> list[tuple[int, ...]]:
        size = len(lower)
        unit = np.eye(size, dtype=object)
        faces = [face for face, _ in row.faces]
        faces += [unit[x] - low for x, low in enumerate(lower) if low > 0]
        faces += [high - unit[x] for x, high in enumerate(upper) if high < 1]
        for hull in row.hulls:
            for compiled in rows_of(Statement(replace(hull, given=ex.TRUE)), self.space):
                tables = (factor.table for factor in compiled.gamble.factors)
                face = sum(tables, np.full(size, compiled.gamble.constant, object))
                faces += [face, -face] if compiled.relation == "=" else [face]
        rays = corners_within(map(list, faces), size, CORNERS)
        inside = np.array(rays, object).reshape(-1, size).sum(0)
        return rays if all(face @ inside > 0 for face, strict in row.faces if strict) else []

    def table(self, node: int, corners: dict[Address, Array]) -> Table:
        """A row of which nothing is stated may be any distribution."""
        parents, size = self.parents.get(node, ()), self.space.sizes[node]
        rows = [corners.get((node, index)) for index in range(self.space.cells(parents))]
        if any(row is None for row in rows):
            require_room(len(rows) * size * size)
        anything = np.eye(size if any(row is None for row in rows) else 0)
        shape = [self.space.sizes[parent] for parent in parents]
        return Table.of(parents, shape, [anything if row is None else row for row in rows])


def _literal(formula: Expr) -> tuple[ex.Variable, int] | None:
    """The variable and the position of its value, if the formula says just that."""
    formula = ex.unnamed(formula)
    if negated := isinstance(formula, ex.Not):
        formula = ex.unnamed(formula.operands[0])
    if not isinstance(formula, ex.Is):
        return None
    count, positions = len(formula.variable.values), formula.positions
    if negated:
        positions = (
            frozenset(range(count)) - positions if count == len(positions) + 1 else frozenset()
        )
    return (formula.variable, min(positions)) if len(positions) == 1 else None
