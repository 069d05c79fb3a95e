"""Variables, and the expressions built from them.

A *quantity* has a value in each world; a *formula* is a quantity that is 1 or 0. A `Term` is
the expectation of a quantity, so it has a value under each distribution. The same arithmetic
nodes combine quantities, and combine terms into questions.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeVar

T = TypeVar("T")
Value = bool | str | int | Fraction


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    values: tuple[Value, ...] = (True, False)

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def is_boolean(self) -> bool:
        return self.values[0] is True

    @property
    def is_numeric(self) -> bool:
        return not self.is_boolean and not any(isinstance(value, str) for value in self.values)

    def at(self, *positions: int) -> Is:
        """The formula that this variable has one of the values at these positions."""
        return Is(self, frozenset(positions))


class Expr:
    """A node of an expression. `operands` are the nodes directly below it."""

    __slots__ = ()
    operands: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Constant(Expr):
    value: Fraction
    operands = ()


@dataclass(frozen=True, slots=True)
class Is(Expr):
    """True where the variable has one of the values at `positions`."""

    variable: Variable
    positions: frozenset[int]
    operands = ()


@dataclass(frozen=True, slots=True)
class Table(Expr):
    """A quantity given by its values: one for each world of `variables`, last one fastest."""

    variables: tuple[Variable, ...]
    entries: tuple[int | Fraction, ...]
    operands = ()


@dataclass(frozen=True, slots=True)
class Not(Expr):
    operands: tuple[Expr]


@dataclass(frozen=True, slots=True)
class And(Expr):
    operands: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Or(Expr):
    operands: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Xor(Expr):
    operands: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Compare(Expr):
    """True where two quantities stand in `relation`: one of = != < <= > >=."""

    operands: tuple[Expr, Expr]
    relation: str


@dataclass(frozen=True, slots=True)
class Sum(Expr):
    operands: tuple[Expr, ...]
    weights: tuple[Fraction, ...]


@dataclass(frozen=True, slots=True)
class Product(Expr):
    operands: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Quotient(Expr):
    operands: tuple[Expr, Expr]


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Named(Expr):
    """A `let`. It is equal only to itself, so long chains of them stay cheap to compare."""

    operands: tuple[Expr]
    name: str

    def __repr__(self) -> str:
        return f"Named({self.name!r})"


@dataclass(frozen=True, slots=True)
class Term(Expr):
    """E(quantity | given). With a formula as its quantity it is a probability."""

    operands: tuple[Expr, Expr]

    @property
    def quantity(self) -> Expr:
        return self.operands[0]

    @property
    def given(self) -> Expr:
        return self.operands[1]


TRUE = And(())
FALSE = Or(())
ZERO, ONE = Fraction(0), Fraction(1)


def term(quantity: Expr, given: Expr = TRUE) -> Term:
    return Term((quantity, given))


def negation(formula: Expr) -> Expr:
    return formula.operands[0] if isinstance(formula, Not) else Not((formula,))


def conjunction(formulas: Iterable[Expr]) -> Expr:
    parts = tuple(formula for formula in formulas if formula is not TRUE)
    return parts[0] if len(parts) == 1 else And(parts) if parts else TRUE


def disjunction(formulas: Iterable[Expr]) -> Expr:
    parts = tuple(formulas)
    return parts[0] if len(parts) == 1 else Or(parts)


def weighted_sum(pairs: Iterable[tuple[Fraction | int, Expr]]) -> Expr:
    """Σ weight · expression, with inner sums opened and the constants gathered at the end."""
    weights: list[Fraction] = []
    operands: list[Expr] = []
    constant = ZERO
    for weight, expr in pairs:
        inner = zip(expr.weights, expr.operands, strict=True) if isinstance(expr, Sum) else None
        for share, part in inner or [(ONE, expr)]:
            if isinstance(part, Constant):
                constant += weight * share * part.value
            else:
                weights.append(share if weight == 1 else weight * share)
                operands.append(part)
    if not operands:
        return Constant(constant)
    if constant:
        return Sum((*operands, Constant(constant)), (*weights, ONE))
    return operands[0] if weights == [1] else Sum(tuple(operands), tuple(weights))


def negative(expr: Expr) -> Expr:
    return weighted_sum([(-1, expr)])


def difference(left: Expr, right: Expr) -> Expr:
    return weighted_sum([(1, left), (-1, right)])


def value_of(variable: Variable) -> Expr:
    """A numeric or true/false variable as a quantity."""
    if variable.is_boolean:
        return variable.at(0)
    return Table((variable,), variable.values)  # type: ignore[arg-type]


def unnamed(expr: Expr) -> Expr:
    while isinstance(expr, Named):
        expr = expr.operands[0]
    return expr


def is_formula(expr: Expr) -> bool:
    return isinstance(unnamed(expr), Is | Not | And | Or | Xor | Compare)


def nodes(expr: Expr, stop: Callable[[Expr], bool] | None = None) -> Iterator[Expr]:
    """Each node once, operands first, without recursion and not below a node that `stop`s."""
    seen: set[int] = set()
    stack = [(expr, False)]
    while stack:
        node, opened = stack.pop()
        if opened:
            yield node
        elif id(node) not in seen:
            seen.add(id(node))
            if node.operands and not (stop and stop(node)):
                stack.append((node, True))
                stack += [(operand, False) for operand in node.operands[::-1]]
            else:
                yield node


def fold(
    expr: Expr, visit: Callable[[Expr, list[T]], T], stop: Callable[[Expr], bool] | None = None
) -> T:
    """Compute `visit(node, results of its operands)` bottom up; a stopped node has no operands."""
    done: dict[int, T] = {}
    for node in nodes(expr, stop):
        below = () if stop and stop(node) else node.operands
        done[id(node)] = visit(node, [done[id(operand)] for operand in below])
    return done[id(expr)]


def is_term(expr: Expr) -> bool:
    return isinstance(expr, Term)


def terms_of(question: Expr) -> list[Term]:
    return list(dict.fromkeys(n for n in nodes(question, is_term) if isinstance(n, Term)))


def variables_of(expr: Expr) -> tuple[Variable, ...]:
    found: dict[Variable, None] = {}
    for node in nodes(expr):
        if isinstance(node, Is):
            found[node.variable] = None
        elif isinstance(node, Table):
            found.update(dict.fromkeys(node.variables))
    return tuple(found)


def rewritten(
    expr: Expr, change: Callable[[Expr], Expr], stop: Callable[[Expr], bool] | None = None
) -> Expr:
    """Rebuild the expression bottom up, passing every node through `change`."""

    def visit(node: Expr, operands: list[Expr]) -> Expr:
        if any(new is not old for new, old in zip(operands, node.operands, strict=False)):
            node = replace(node, operands=tuple(operands))  # type: ignore[type-var]
        return change(node)

    return fold(expr, visit, stop)


def conditioned(question: Expr, evidence: Expr) -> Expr:
    """The question with `evidence` added to the condition of each of its terms."""

    def change(node: Expr) -> Expr:
        if isinstance(node, Term):
            return term(node.quantity, conjunction([node.given, evidence]))
        return node

    return rewritten(question, change, is_term)


def world_formula(world: Mapping[Variable, int]) -> Expr:
    """The formula that each variable has the value at the given position."""
    return conjunction(variable.at(position) for variable, position in world.items())
