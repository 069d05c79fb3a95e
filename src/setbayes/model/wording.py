"""Expressions and claims as text of the language, such that it reads back with the same meaning."""

import itertools
from collections.abc import Iterable
from fractions import Fraction

from setbayes.model.expressions import (
    FALSE,
    TRUE,
    And,
    Compare,
    Constant,
    Expr,
    Is,
    Named,
    Not,
    Or,
    Product,
    Quotient,
    Sum,
    Table,
    Term,
    Value,
    Variable,
    Xor,
    is_formula,
    weighted_sum,
    world_formula,
)
from setbayes.model.knowledge import (
    AllOf,
    AnyOf,
    Aspect,
    BeliefFunction,
    Claim,
    Graph,
    Independence,
    InHull,
    Line,
    Range,
    Statement,
)
from setbayes.model.numbers import show_number

RESERVED = frozenset(
    {"and", "or", "not", "xor", "implies", "iff", "in", "given", "independent", "true", "false"}
)
OPENERS = frozenset({"var", "let", "act", "ask", "expert", "graph"})

# How tightly each kind of operator binds.
LOOSEST, OR, XOR, AND, NOT, COMPARE, SUM, PRODUCT, ATOM = range(9)


def show_name(name: str) -> str:
    plain = name.isidentifier() and name.lower() not in RESERVED | OPENERS
    return name if plain else "`" + name.replace("`", "``") + "`"


def show_value(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return show_number(value)
    plain = value.isidentifier() and value.lower() not in RESERVED - {"true", "false"}
    return value if plain else '"' + value.replace('"', '""') + '"'


def show_declaration(variable: Variable) -> str:
    values = "" if variable.is_boolean else ": " + ", ".join(map(show_value, variable.values))
    return f"var {show_name(variable.name)}{values}"


def show(expr: Expr, within: int = LOOSEST) -> str:
    """The expression as text, in brackets if it binds more loosely than `within`."""
    text, binding = _spell(expr)
    return text if binding >= within else f"({text})"


def _spell(expr: Expr) -> tuple[str, int]:
    match expr:
        case Constant(value):
            text = show_number(value)
            return text, SUM if value < 0 else PRODUCT if "/" in text else ATOM
        case Named():
            return show_name(expr.name), ATOM
        case Is():
            return _spell_is(expr)
        case Table():
            return _spell_table(expr)
        case Not((operand,)):
            return f"not {show(operand, NOT)}", NOT
        case And(()) | Or(()) | Xor(()):
            return ("true" if expr == TRUE else "false"), ATOM
        case And(operands) | Or(operands) | Xor(operands):
            word, binding = {And: ("and", AND), Or: ("or", OR), Xor: ("xor", XOR)}[type(expr)]
            return f" {word} ".join(show(operand, binding) for operand in operands), binding
        case Compare((left, right), relation):
            return f"{show(left, SUM)} {relation} {show(right, SUM)}", COMPARE
        case Sum(operands, weights):
            text = "".join(map(_spell_summand, weights, operands))
            return text[3:] if text[1] == "+" else "-" + text[3:], SUM
        case Product(operands):
            return " * ".join(show(operand, PRODUCT) for operand in operands), PRODUCT
        case Quotient((above, below)):
            return f"{show(above, PRODUCT)} / {show(below, ATOM)}", PRODUCT
        case Term((quantity, given)):
            letter = "P" if is_formula(quantity) else "E"
            return f"{letter}({show(quantity)}{_spell_condition(given)})", ATOM
    raise TypeError(expr)


def _spell_condition(given: Expr) -> str:
    return "" if given == TRUE else f" | {show(given)}"


def _spell_is(formula: Is) -> tuple[str, int]:
    variable, positions = formula.variable, sorted(formula.positions)
    name = show_name(variable.name)
    if not positions:
        return _spell(FALSE)
    if variable.is_boolean and len(positions) == 1:
        return (name, ATOM) if positions == [0] else (f"not {name}", NOT)
    values = ", ".join(show_value(variable.values[position]) for position in positions)
    return f"{name} = {values}" if len(positions) == 1 else f"{name} in {{{values}}}", COMPARE


def _spell_table(table: Table) -> tuple[str, int]:
    variables = table.variables
    if len(variables) == 1 and variables[0].is_numeric and table.entries == variables[0].values:
        return show_name(variables[0].name), ATOM
    worlds = itertools.product(*(range(len(variable.values)) for variable in variables))
    return _spell(
        weighted_sum(
            (entry, world_formula(dict(zip(variables, world, strict=True))))
            for world, entry in zip(worlds, table.entries, strict=True)
            if entry
        )
    )


def _spell_summand(weight: Fraction, operand: Expr) -> str:
    if isinstance(operand, Constant):
        weight, text = weight * operand.value, show_number(abs(weight * operand.value))
    elif abs(weight) == 1:
        text = show(operand, PRODUCT)
    else:
        text = f"{show_number(abs(weight))} * {show(operand, PRODUCT)}"
    return (" - " if weight < 0 else " + ") + text


def show_claim(claim: Claim) -> str:
    match claim:
        case Range():
            return _spell_range(claim)
        case AllOf(claims) | AnyOf(claims):
            parts = (
                show_claim(c) if isinstance(c, Range) else f"({show_claim(c)})" for c in claims
            )
            return (" and " if isinstance(claim, AllOf) else " or ").join(parts)
        case Independence(groups, given):
            condition = f" given {_spell_aspects(given)}" if given else ""
            if len(groups) == 2:
                return " independent of ".join(map(_spell_aspects, groups)) + condition
            parts = (f"({_spell_aspects(g)})" if g[1:] else _spell_aspects(g) for g in groups)
            return f"independent {', '.join(parts)}{condition}"
        case Graph(families):
            arcs = [(parent, node) for node, parents in families for parent in parents]
            linked = {node for arc in arcs for node in arc}
            paths = [*arcs, *((node,) for node, _ in families if node not in linked)]
            return "graph " + ", ".join(" -> ".join(show_name(v.name) for v in p) for p in paths)
        case InHull(variables, given, corners):
            listed = ", ".join(f"({', '.join(map(show_number, corner))})" for corner in corners)
            return f"P({_spell_aspects(variables)}{_spell_condition(given)}) in hull {{{listed}}}"
        case BeliefFunction(masses):
            return "; ".join(f"mass({show(event)}) = {show_number(m)}" for event, m in masses)


def _spell_aspects(aspects: Iterable[Aspect]) -> str:
    def spell(aspect: Aspect) -> str:
        if isinstance(aspect, Variable):
            return show_name(aspect.name)
        if isinstance(aspect, Is) and aspect.variable.is_boolean and aspect.positions == {0}:
            return f"({show(aspect)} = true)"  # the bare name would stand for both values
        return show(aspect, ATOM)

    return ", ".join(map(spell, aspects))


def _spell_range(claim: Range) -> str:
    subject = show(claim.subject)
    low, high = (None if end is None else show_number(end) for end in (claim.low, claim.high))
    below, above = ("<" if strict else "<=" for strict in (claim.low_strict, claim.high_strict))
    if low is None:
        return f"{subject} {above} {high}"
    if high is None:
        return f"{subject} {below.replace('<', '>')} {low}"
    if claim.low_strict or claim.high_strict:
        return f"{low} {below} {subject} {above} {high}"
    return f"{subject} = {low}" if low == high else f"{subject} in [{low}, {high}]"


def lines_of(statement: Statement) -> tuple[Line, ...]:
    """The user's own lines, or a wording of the claim where a program made the statement."""
    return statement.lines or (Line(show_claim(statement.claim)),)


def cite(statements: Iterable[Statement], most: int = 6) -> str:
    """The statements as a phrase for a message: `line 2 (P(a) > 0.6), line 5 (..)`."""
    lines = [line for statement in statements for line in lines_of(statement)]
    cited = [
        f"line {line.place.line} ({line.text})" if line.place.line else line.text for line in lines
    ]
    return ", ".join(cited[:most]) + (f" and {len(cited) - most} more" if cited[most:] else "")
