"""Statements built with Python's operators.

A symbol is only a piece of text in the language, so it means, and is checked, exactly as if it
had been typed.
"""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from setbayes.errors import InputError
from setbayes.model import wording
from setbayes.model.expressions import Value, Variable
from setbayes.model.numbers import exact
from setbayes.model.wording import AND, ATOM, COMPARE, LOOSEST, NOT, OR, PRODUCT, SUM, XOR

__all__ = ["E", "P", "Symbol", "events", "independent", "variable"]


@dataclass(frozen=True, eq=False, repr=False)
class Symbol:
    """A formula, quantity, question or statement. `&`, `|`, `^`, `~` are and, or, xor, not."""

    text: str
    binding: int = ATOM
    variables: Mapping[Variable, None] = field(default_factory=dict)  # in order of appearance

    __array_ufunc__ = None  # so that numpy's numbers leave arithmetic with symbols to us

    def __repr__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        raise InputError(
            f"'{self.text}' is not true or false in Python; write & | ~ for and, or, not, "
            "and .between(low, high) for a chain of comparisons"
        )

    def __invert__(self) -> Symbol:
        return _spelled("not {}", NOT, (self, NOT))

    def __and__(self, other: Any) -> Symbol:
        return _spelled("{} and {}", AND, (self, AND), (other, AND))

    def __or__(self, other: Any) -> Symbol:
        return _spelled("{} or {}", OR, (self, OR), (other, OR))

    def __xor__(self, other: Any) -> Symbol:
        return _spelled("{} xor {}", XOR, (self, XOR), (other, XOR))

    def implies(self, other: Any) -> Symbol:
        return _spelled("{} implies {}", LOOSEST, (self, OR), (other, OR))

    def iff(self, other: Any) -> Symbol:
        return _spelled("{} iff {}", LOOSEST, (self, OR), (other, OR))

    def __neg__(self) -> Symbol:
        return _spelled("-{}", SUM, (self, PRODUCT))

    def __add__(self, other: Any) -> Symbol:
        return _spelled("{} + {}", SUM, (self, SUM), (other, PRODUCT))

    def __radd__(self, other: Any) -> Symbol:
        return _spelled("{} + {}", SUM, (other, SUM), (self, PRODUCT))

    def __sub__(self, other: Any) -> Symbol:
        return _spelled("{} - {}", SUM, (self, SUM), (other, PRODUCT))

    def __rsub__(self, other: Any) -> Symbol:
        return _spelled("{} - {}", SUM, (other, SUM), (self, PRODUCT))

    def __mul__(self, other: Any) -> Symbol:
        return _spelled("{} * {}", PRODUCT, (self, PRODUCT), (other, ATOM))

    def __rmul__(self, other: Any) -> Symbol:
        return _spelled("{} * {}", PRODUCT, (other, PRODUCT), (self, ATOM))

    def __truediv__(self, other: Any) -> Symbol:
        return _spelled("{} / {}", PRODUCT, (self, PRODUCT), (other, ATOM))

    def __rtruediv__(self, other: Any) -> Symbol:
        return _spelled("{} / {}", PRODUCT, (other, PRODUCT), (self, ATOM))

    def _compared(self, relation: str, other: Any) -> Symbol:
        return _spelled(f"{{}} {relation} {{}}", COMPARE, (self, SUM), (other, SUM))

    def __eq__(self, other: Any) -> Symbol:  # type: ignore[override]
        return self._compared("=", other)

    def __ne__(self, other: Any) -> Symbol:  # type: ignore[override]
        return self._compared("!=", other)

    def __lt__(self, other: Any) -> Symbol:
        return self._compared("<", other)

    def __le__(self, other: Any) -> Symbol:
        return self._compared("<=", other)

    def __gt__(self, other: Any) -> Symbol:
        return self._compared(">", other)

    def __ge__(self, other: Any) -> Symbol:
        return self._compared(">=", other)

    def between(self, low: Any, high: Any) -> Symbol:
        """Both ends included."""
        return _spelled("{} in [{}, {}]", COMPARE, (self, SUM), (low, SUM), (high, SUM))

    def isin(self, values: Iterable[Any]) -> Symbol:
        return _spelled("{} in {{{}}}", COMPARE, (self, SUM), (_listed(values), LOOSEST))


def _value(value: Any) -> Value:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, str):
        return str(value)
    if not isinstance(value, numbers.Real | Decimal):
        raise InputError(f"expected a symbol, a number or a value's name, not {value!r}")
    return exact(value)


def _symbol(operand: Any) -> Symbol:
    if isinstance(operand, Symbol):
        return operand
    value = _value(operand)
    text = wording.show_value(value)
    return Symbol(text, SUM if isinstance(value, Fraction) and (value < 0 or "/" in text) else ATOM)


def _spelled(pattern: str, binding: int, *operands: tuple[Any, int]) -> Symbol:
    """Each operand goes into the pattern, in brackets if it binds more loosely than is given."""
    texts: list[str] = []
    variables: dict[Variable, None] = {}
    for operand, needed in operands:
        symbol = _symbol(operand)
        texts.append(symbol.text if symbol.binding >= needed else f"({symbol.text})")
        variables.update(symbol.variables)
    return Symbol(pattern.format(*texts), binding, variables)


def _listed(operands: Iterable[Any]) -> Symbol:
    parts = [(operand, OR) for operand in operands]
    return _spelled(", ".join(["{}"] * len(parts)), LOOSEST, *parts)


def _formula(formula: Any) -> Any:
    """Where a formula is expected, a string is text of the language and not a value."""
    return Symbol(formula, LOOSEST) if isinstance(formula, str) else formula


def variable(name: str, values: Iterable[Any] = (True, False)) -> Symbol:
    """A variable with these names or numbers as its values; by default true and false."""
    declared = Variable(name, tuple(map(_value, values)))
    if not declared.values:
        raise InputError(f"'{name}' has no values; give it at least one")
    return Symbol(wording.show_name(name), ATOM, {declared: None})


def events(names: str) -> list[Symbol]:
    """True/false variables, from names separated by spaces or commas."""
    return [variable(name) for name in names.replace(",", " ").split()]


def P(event: Symbol | str, given: Symbol | str | None = None) -> Symbol:
    """A probability."""
    return _term("P", event, given)


def E(quantity: Symbol | str, given: Symbol | str | None = None) -> Symbol:
    """An expectation."""
    return _term("E", quantity, given)


def _term(letter: str, subject: Any, given: Any) -> Symbol:
    operands = [(_formula(part), LOOSEST) for part in (subject, given) if part is not None]
    return _spelled(f"{letter}({' | '.join(['{}'] * len(operands))})", ATOM, *operands)


def independent(*parts: Symbol | str, given: Iterable[Symbol | str] | Symbol | str = ()) -> Symbol:
    """The statement that the variables or events are mutually independent."""
    conditions = [given] if isinstance(given, Symbol | str) else list(given)
    lists = [_listed(map(_formula, group)) for group in (parts, conditions) if group]
    return _spelled(
        " given ".join(["independent {}", "{}"][: len(lists)]),
        LOOSEST,
        *((g, LOOSEST) for g in lists),
    )
