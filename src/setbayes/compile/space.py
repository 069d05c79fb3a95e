"""Expressions to factors, over numbered variables.

A formula on too many variables for one table is cut into a chain of small ones. Each link is a
*helper variable*, a function of earlier variables, so helpers add no worlds.
"""

import math
import operator
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from setbayes import clock, limits
from setbayes.compile.factors import (
    Array,
    Factor,
    Gamble,
    Scope,
    combined,
    gamble_of,
    gathered,
    joint_scope,
    numeric,
)
from setbayes.errors import InputError, LimitError
from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr, Variable
from setbayes.model.wording import show

_ONE_TABLE = 1024  # cells: up to here a formula is always one table
_ONE_TANGLED_TABLE = 2**20  # cells: and up to here if its parts keep reusing the same variables
_LONG_COUNT = 6  # parts, with the constant that they are compared to
_LINK = 16  # cells of a link in a chain of helpers

_CONNECTIVES: dict[type, Callable[..., Any]] = {
    ex.And: operator.and_,
    ex.Or: operator.or_,
    ex.Xor: operator.xor,
}
_RELATIONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_adding_helper = threading.Lock()


class Space:
    """The variables of some knowledge, numbered in order, and after them its helpers."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables = tuple(variables)
        self.number = {variable: number for number, variable in enumerate(variables)}
        self.sizes = [len(variable.values) for variable in variables]
        self.helpers: dict[int, Factor] = {}  # each helper's value as a table of its inputs
        self._helper_numbers: dict[tuple[Scope, bytes], int] = {}
        self._known: dict[Expr, list[Factor]] = {}

    def cells(self, scope: Iterable[int]) -> int:
        return math.prod([self.sizes[variable] for variable in scope])

    def closure(self, variables: Iterable[int]) -> set[int]:
        """The variables together with everything that the helpers among them depend on."""
        found = set(variables)
        waiting = [variable for variable in found if variable in self.helpers]
        while waiting:
            inputs = set(self.helpers[waiting.pop()].scope) - found
            found |= inputs
            waiting += [variable for variable in inputs if variable in self.helpers]
        return found

    def completed(self, positions: Mapping[int, Array], needed: Iterable[int]) -> dict[int, Array]:
        """Add the values of the `needed` helpers to those of their inputs."""
        found = dict(positions)
        for variable in sorted(self.closure(v for v in needed if v not in found) - found.keys()):
            found[variable] = self.helpers[variable].at(found)
        return found

    def gamble(self, quantity: Expr, given: Expr = ex.TRUE) -> Gamble:
        """The quantity where `given` holds, and 0 elsewhere."""
        return self.ratio(quantity, given)[0]

    def ratio(self, quantity: Expr, given: Expr) -> tuple[Gamble, Gamble | None]:
        """That gamble, and the condition as one unless it is TRUE."""
        condition = None if given == ex.TRUE else self.factor(given)
        above = self._gamble(self._summands(quantity), condition)
        return above, gamble_of([condition]) if condition else None

    def within(self, gamble: Gamble, given: Expr) -> Gamble:
        """The gamble where `given` holds, and 0 elsewhere."""
        summands = [*gamble.factors, Factor((), np.array(gamble.constant, object))]
        return self._gamble(summands, self.factor(given))._replace(denominator=gamble.denominator)

    def _gamble(self, summands: list[Factor], condition: Factor | None) -> Gamble:
        if condition:
            summands = [self._product([summand, condition]) for summand in summands]
            summands = gathered(map(numeric, summands)) if summands[1:] else summands
        return gamble_of(summands)

    def factor(self, expr: Expr) -> Factor:
        """The expression as a single table: of truth values if it is a formula."""
        return self._total(self._summands(expr))

    def _summands(self, expr: Expr) -> list[Factor]:
        if type(expr) is ex.Is:
            table = np.zeros(len(expr.variable.values), bool)
            for position in expr.positions:
                table[position] = True
            return [Factor((self.number[expr.variable],), table)]
        if type(expr) is not ex.Named:
            return self._joined(expr, list(map(self._summands, expr.operands)))
        # Definitions go in order, so that a long chain of them needs no deep recursion.
        for node in ex.nodes(expr, self._is_known):
            if type(node) is ex.Named and node not in self._known:
                self._known[node] = self._summands(node.operands[0])
        return self._known[expr]

    def _is_known(self, node: Expr) -> bool:
        return type(node) is ex.Named and node in self._known

    def _joined(self, node: Expr, below: list[list[Factor]]) -> list[Factor]:
        if connective := _CONNECTIVES.get(type(node)):
            if not below:
                return [Factor((), np.array(node == ex.TRUE))]
            return [self._merged(connective, [summands[0] for summands in below], bool)]
        match node:
            case ex.Not():
                return [below[0][0].mapped(operator.invert, bool)]
            case ex.Constant(value):
                return [Factor((), np.array(_plain(value), object))]
            case ex.Table(variables, entries):
                numbers = [self.number[variable] for variable in variables]
                table = np.array(entries, object).reshape([self.sizes[n] for n in numbers])
                return [Factor(tuple(sorted(numbers)), table.transpose(np.argsort(numbers)))]
            case ex.Sum():
                return _weighted(node.weights, below)
            case ex.Product():
                return [self._product([self._total(summands) for summands in below])]
            case ex.Quotient():
                return [self._quotient(node, *map(self._total, below))]
            case ex.Compare():
                return [self._compared(_weighted([1, -1], below), _RELATIONS[node.relation])]
        raise TypeError(f"{node} has no value in a single world")

    def _total(self, summands: list[Factor]) -> Factor:
        return summands[0] if len(summands) == 1 else self._merged(operator.add, summands, object)

    def _product(self, factors: list[Factor]) -> Factor:
        if all(factor.table.dtype == bool for factor in factors):
            return self._merged(operator.and_, factors, bool)
        return self._merged(operator.mul, list(map(numeric, factors)), object)

    def _quotient(self, node: Expr, above: Factor, below: Factor) -> Factor:
        if not below.table.all():
            raise InputError(f"{show(node)} divides by zero in some world; keep the divisor from 0")
        return self._product([above, numeric(below).mapped(lambda table: Fraction(1) / table)])

    def _fits(self, factors: Sequence[Factor]) -> bool:
        if len(self.sizes) <= 10 and math.prod(self.sizes) <= _ONE_TABLE:
            return True
        scope = joint_scope(factors)
        cells = self.cells(scope)
        if cells <= _ONE_TABLE:
            return True
        tangled = sum(len(factor.scope) for factor in factors) > 3 * len(scope)
        return tangled and cells <= _ONE_TANGLED_TABLE

    def _merged(self, operation: Callable[..., Any], factors: list[Factor], dtype: Any) -> Factor:
        if self._fits(factors):
            return combined(operation, factors, dtype)
        merged, *rest = sorted(factors, key=lambda factor: factor.scope)
        for factor in rest:
            merged = self._linked(operation, merged, factor, dtype)
        return merged

    def _compared(self, summands: list[Factor], relation: Callable[..., Any]) -> Factor:
        """Where the sum stands in the relation to 0."""
        # A count of many separate parts has few values, so its chain is smaller than its table.
        separate = sum(len(part.scope) for part in summands) == len(joint_scope(summands))
        if self._fits(summands) and not (separate and len(summands) > _LONG_COUNT):
            return self._total(summands).mapped(lambda table: relation(table, 0), bool)
        whole = gamble_of(summands)
        parts = sorted(whole.factors, key=lambda factor: factor.scope)
        least, most = sum(f.table.min() for f in parts), sum(f.table.max() for f in parts)
        running = Factor((), np.array(whole.constant, object))
        for part in parts:
            running = self._linked(operator.add, running, part, object)
            least, most = least - part.table.min(), most - part.table.max()
            # Partial sums whose sign the remaining parts cannot change are all alike.
            running = Factor(running.scope, np.clip(running.table, -most - 1, 1 - least))
        return running.mapped(lambda table: relation(table, 0), bool)

    def _linked(self, operation: Callable[..., Any], a: Factor, b: Factor, dtype: Any) -> Factor:
        clock.check()
        if self.cells({*a.scope, *b.scope}) > _LINK:
            a, b = self._through_helper(a), self._through_helper(b)
            if self.cells({*a.scope, *b.scope}) > limits.TABLE_CELLS:
                raise LimitError(
                    f"a formula's intermediate values need a table of over {limits.TABLE_CELLS} "
                    "cells; give its variables fewer values, or round its coefficients"
                )
        return combined(operation, [a, b], dtype)

    def _through_helper(self, factor: Factor) -> Factor:
        """The same function as a table of one variable, which numbers its distinct values."""
        if len(factor.scope) <= 1:
            return factor
        values, positions = np.unique(factor.table, return_inverse=True)
        definition = Factor(factor.scope, positions.reshape(factor.table.shape))
        with _adding_helper:
            key = factor.scope, definition.table.tobytes()
            number = self._helper_numbers.setdefault(key, len(self.sizes))
            if number == len(self.sizes):
                self.helpers[number] = definition
                self.sizes.append(len(values))
        return Factor((number,), values)


def _plain(number: Fraction | int) -> Fraction | int:
    """Whole numbers as `int`, which is many times faster."""
    return number.numerator if number.denominator == 1 else number


def _weighted(weights: Iterable[Fraction | int], sums: Iterable[list[Factor]]) -> list[Factor]:
    return gathered(
        Factor(factor.scope, np.asarray(numeric(factor).table * _plain(weight), object))
        for weight, summands in zip(weights, sums, strict=True)
        for factor in summands
    )
