"""Functions of the world as sums of small tables."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Scope = tuple[int, ...]  # variables by their number in a `Space`, ascending
_ALL = slice(None)


class Factor(NamedTuple):
    """A table with one axis per variable of its scope. Exact tables hold Python numbers."""

    scope: Scope
    table: Array

    def over(self, scope: Scope) -> Array:
        """The table, shaped to broadcast over a larger scope."""
        if scope == self.scope:
            return self.table
        return self.table[tuple([_ALL if v in self.scope else None for v in scope])]

    def at(self, positions: Mapping[int, Array]) -> Array:
        """The entries in several worlds, given each variable's value in each."""
        return np.asarray(self.table[tuple([positions[v] for v in self.scope])], self.table.dtype)

    def mapped(self, change: Callable[[Array], Any], dtype: Any = object) -> "Factor":
        return Factor(self.scope, np.asarray(change(self.table), dtype))


def joint_scope(factors: Iterable[Factor]) -> Scope:
    return tuple(sorted({variable for scope, _ in factors for variable in scope}))


def combined(operation: Callable[..., Any], factors: Sequence[Factor], dtype: Any) -> Factor:
    scope = joint_scope(factors)
    return Factor(scope, np.asarray(reduce(operation, [f.over(scope) for f in factors]), dtype))


def gathered(factors: Iterable[Factor]) -> list[Factor]:
    """The same sum, with one factor per scope."""
    tables: dict[Scope, Array] = {}
    for scope, table in factors:
        tables[scope] = np.asarray(tables[scope] + table, table.dtype) if scope in tables else table
    return [Factor(*entry) for entry in tables.items()]


def numeric(factor: Factor) -> Factor:
    """A true/false table as the Python integers 1 and 0."""
    if factor.table.dtype == object:
        return factor
    return Factor(factor.scope, factor.table.view(np.int8).astype(object))


class Gamble(NamedTuple):
    """(Σ factors + constant) / denominator: an exact function of the world, in whole numbers."""

    factors: tuple[Factor, ...]
    constant: int = 0
    denominator: int = 1

    @property
    def scopes(self) -> list[Scope]:
        return [factor.scope for factor in self.factors]

    @property
    def magnitude(self) -> int:
        """The largest entry of any table, by which they are scaled for floating point."""
        return max([max(map(abs, f.table.flat)) for f in self.factors], default=0) or 1

    def extremes(self) -> tuple[Fraction, Fraction]:
        """Limits that hold in every world; with a single factor, both are reached."""
        low = sum(min(factor.table.flat) for factor in self.factors) + self.constant
        high = sum(max(factor.table.flat) for factor in self.factors) + self.constant
        return Fraction(low, self.denominator), Fraction(high, self.denominator)


def gamble_of(summands: Sequence[Factor]) -> Gamble:
    """A sum of tables of truth values or fractions, brought to whole numbers."""
    if len(summands) == 1 and summands[0].scope and summands[0].table.dtype == bool:
        return Gamble((numeric(summands[0]),))
    fractional = [factor.table for factor in summands if factor.table.dtype == object]
    denominator = math.lcm(*{entry.denominator for table in fractional for entry in table.flat})
    factors = list(map(numeric, summands))
    if fractional:
        whole = np.frompyfunc(lambda x: x.numerator * (denominator // x.denominator), 1, 1)
        factors = [factor.mapped(whole) for factor in factors]
    constant = sum(factor.table.item() for factor in factors if not factor.scope)
    return Gamble(tuple(factor for factor in factors if factor.scope), constant, denominator)


def linear_combination(parts: Iterable[tuple[Fraction | int, Gamble]]) -> Gamble:
    scaled = [(Fraction(weight, part.denominator), part) for weight, part in parts if weight]
    denominator = math.lcm(*(weight.denominator for weight, _ in scaled))
    whole = [(w.numerator * (denominator // w.denominator), part) for w, part in scaled]
    factors = gathered(Factor(f.scope, f.table * w) for w, part in whole for f in part.factors)
    return Gamble(tuple(factors), sum(w * part.constant for w, part in whole), denominator)
