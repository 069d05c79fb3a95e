"""Syntax to formulas, quantities and questions."""

import itertools
import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

from setbayes import limits
from setbayes.errors import InputError
from setbayes.formats.kb.names import Names, likely
from setbayes.formats.kb.syntax import Node
from setbayes.model import expressions as ex
from setbayes.model.expressions import Constant, Expr, Value, Variable
from setbayes.model.numbers import numeral
from setbayes.model.wording import show_name, show_value

_TRUTH = {"true": ex.TRUE, "false": ex.FALSE}
_LARGEST = 10 ** (limits.EXPONENT + 1)
_MISPLACED = {
    "given": "'|' means 'given' and stands once in a term, as in P(a | b); write 'or' for either",
    ",": "a comma lists things, and means 'and' only directly inside P(..); write 'and'",
    "STRING": 'a "quoted" value needs its variable, as in size = "very high"',
    "[": "a range belongs after 'in', as in P(a) in [0.2, 0.4]",
    "{": "a set of values belongs after 'in', as in die in {2, 4}",
    "hull": "corners belong in a statement like P(ball) in hull {(0.2, 0.8), (0.5, 0.5)}",
    "..": "a run like 1..6 belongs in a var line or in a set of values",
    "+-": "a tolerance belongs in a statement like P(a) = 0.5 +- 0.05",
    "mass": "a mass is a statement of its own, like mass(a or b) = 0.2",
}


class Formulas:
    """Gives meaning to expressions. `parameters` are the numbers that `$name` stands for."""

    def __init__(self, names: Names, parameters: Mapping[str, str] | None = None) -> None:
        self.names = names
        self.parameters = parameters
        self._asks = {id(named) for named in names.definitions.values() if ex.terms_of(named)}

    def definition(self, name: str, node: Node) -> ex.Named:
        body = self._arithmetic(node, None, "")
        named = ex.Named((body,), name)
        if node.states or any(id(part) in self._asks for part in ex.nodes(body, _is_named)):
            self._asks.add(id(named))
            self.question(node)  # it must not mix terms with bare variables
        return named

    def question(self, node: Node) -> Expr:
        """A term, or arithmetic on terms."""
        return self._arithmetic(node, True, "")

    def quantity(self, node: Node, declaration: str = "") -> Expr:
        """A number in each world; a formula counts 1 where it is true."""
        return self._arithmetic(node, False, declaration)

    def constant(self, node: Node) -> Fraction:
        if not node.states and isinstance(expr := self._arithmetic(node, None, ""), Constant):
            return expr.value
        raise node.error(f"expected a number, not '{node.text}'; write it like 0.25, 25% or 1/4")

    def numeral(self, node: Node) -> tuple[Fraction, Fraction]:
        """The value of a number or a parameter, and half its last digit."""
        text = node.name
        if node.kind == "PARAMETER":
            if self.parameters is None:
                raise node.error(f"${text} stands for a table's column; run with --each ROWS.csv")
            if text not in self.parameters:
                columns = ", ".join(self.parameters)
                raise node.error(f"the table has no column '{text}'; use one of: {columns}")
            text = self.parameters[text]
        above, slash, below = text.partition("/")
        try:
            if slash and numeral(below)[0]:
                return numeral(above)[0] / numeral(below)[0], ex.ZERO
            return numeral(text)
        except InputError as error:
            raise node.error(error.message) from None

    def _arithmetic(self, node: Node, on_terms: bool | None, declaration: str) -> Expr:
        """`on_terms` says whether the leaves must be terms, must not be, or (None) may be."""
        kind = node.kind
        if kind in ("NUMBER", "PARAMETER"):
            return Constant(self.numeral(node)[0])
        if kind in ("sum", "sign", "product"):
            parts = [self._arithmetic(part, on_terms, declaration) for part in node.operands]
            if kind == "product":
                return _product(node, parts)
            signs = [-1 if sign.value == "-" else 1 for sign in node.operators]
            return ex.weighted_sum(zip([1, *signs][-len(parts) :], parts, strict=True))
        if kind in ("P", "E"):
            expr: Expr = self._term(node)
        elif node.is_name:
            expr = self._name(node, declaration, numeric=True)
        elif on_terms and node.states and kind not in _MISPLACED:
            raise node.error(
                "expected a term or arithmetic on terms, like P(a | b) or P(a) - P(b); "
                "leave out the comparison, or join formulas inside P(..)"
            )
        else:
            expr = self.formula(node)
        is_term = kind in ("P", "E") or id(expr) in self._asks
        if on_terms is None or is_term == on_terms or isinstance(expr, Constant):
            return expr
        if is_term:
            raise node.error("a term cannot stand inside a formula or a utility; move it outside")
        letter = "P" if ex.is_formula(expr) else "E"
        raise node.error(f"'{node.text}' varies from world to world; write {letter}({node.text})")

    def _term(self, node: Node) -> ex.Term:
        subject, given = self.split(node)
        if node.kind == "E":
            return ex.term(self.quantity(subject), given)
        return ex.term(self.event(subject), given)

    def split(self, node: Node) -> tuple[Node, Expr]:
        """What a term is about, and its condition."""
        inside = node.operands[0]
        if inside.kind != "given":
            return inside, ex.TRUE
        if len(inside.operands) > 2:
            raise inside.operators[1].error(_MISPLACED["given"])
        return inside.operands[0], self.event(inside.operands[1])

    def event(self, node: Node) -> Expr:
        """A formula in which a comma means `and`."""
        if node.kind != ",":
            return self.formula(node)
        refuse_decimal_comma(node)
        return ex.conjunction([self.formula(part) for part in node.operands])

    def formula(self, node: Node) -> Expr:
        kind = node.kind
        if node.is_name:
            return self._name(node, "", numeric=False)
        if kind in _MISPLACED:
            refuse_decimal_comma(node)
            at = node.operators[0] if node.operands and node.operators else node.first
            raise at.error(_MISPLACED[kind])
        if node.states:
            raise node.error("a statement or a term cannot stand inside a formula; move it outside")
        if kind == "compare":
            relations = [sign.value for sign in node.operators]
            pairs = zip(node.operands, relations, node.operands[1:], strict=False)
            return ex.conjunction([self._comparison(*pair) for pair in pairs])
        if kind not in ("not", "and", "or", "xor", "implies", "iff"):
            raise node.error(
                f"'{node.text}' is a number, not true or false; compare it, or use E(..)"
            )
        parts = tuple([self.formula(part) for part in node.operands])
        if kind == "not":
            return ex.negation(parts[0])
        if kind == "implies":  # groups to the right
            return ex.Or((*map(ex.negation, parts[:-1]), parts[-1]))
        if kind == "iff":
            return ex.Xor(parts) if len(parts) % 2 else ex.Not((ex.Xor(parts),))
        return ex.And(parts) if kind == "and" else ex.Or(parts) if kind == "or" else ex.Xor(parts)

    def _name(self, node: Node, declaration: str, numeric: bool) -> Expr:
        if is_truth(node):
            return _TRUTH[node.name.lower()]
        found = self.names.lookup(node.operators[0], declaration)
        if isinstance(found, ex.Named):
            if not numeric and not ex.is_formula(found):
                raise node.error(f"'{found.name}' is a number, not true or false; compare it")
            return found.operands[0] if isinstance(found.operands[0], Constant) else found
        if found.is_boolean or (numeric and found.is_numeric):
            return ex.value_of(found)
        spelled = [str(value).lower() for value in found.values[:3]]
        if sorted(spelled) == ["false", "true"]:
            return found.at(spelled.index("true"))
        name = show_name(found.name)
        raise node.error(
            f"'{found.name}' is not {'a number' if numeric else 'true or false'}; name one of its "
            f"values, as in {name} = {show_value(found.values[0])} or {name} in {{..}}"
        )

    def _comparison(self, left: Node, relation: str, right: Node) -> Expr:
        if relation == "in":
            return self._membership(left, right)
        if relation in ("=", "!="):
            equal = self._equality(left, right)
            return equal if relation == "=" else ex.negation(equal)
        return ex.Compare((self._side(left), self._side(right)), relation)

    def _side(self, node: Node) -> Expr:
        fits = f"var {node.text}: 0..100 (with its own values)" if node.is_name else ""
        return self.quantity(node, fits or "var NAME, for each true/false name in the comparison")

    def _equality(self, left: Node, right: Node) -> Expr:
        one, other = self._declared(left), self._declared(right)
        for variable, name, node in (one, left, right), (other, right, left):
            if variable and (position := self._position(variable, node)) is not None:
                self.names.lookup(name.operators[0])
                return variable.at(position)
        if one and other and (_has_names(one) or _has_names(other)):
            for name in left, right:
                self.names.lookup(name.operators[0])
            shared = [value for value in one.values if value in other.values]
            if not shared:
                raise left.error(f"'{one.name}' and '{other.name}' share no value; compare others")
            return ex.disjunction(
                ex.And((one.at(one.values.index(value)), other.at(other.values.index(value))))
                for value in shared
            )
        for variable, node in (one, right), (other, left):
            if variable and (_has_names(variable) or _is_literal(node)):
                raise _no_such_value(variable, node)
        if left.is_name and not one:
            fits = f"var {left.text}: {right.text}, .. (with all its values)"
            first = self.quantity(left, fits)
            literal = right.kind == "STRING" or (right.kind == "NUMBER" and ex.is_formula(first))
            if literal and right.text not in ("0", "1") and left.name in self.names.undeclared:
                raise right.error(f"'{left.text}' has no value {right.text}; add the line: {fits}")
            return ex.Compare((first, self.quantity(right, fits)), "=")
        return ex.Compare((self._side(left), self._side(right)), "=")

    def _membership(self, left: Node, right: Node) -> Expr:
        if right.kind in ("[", ".."):
            subject = self._side(left)
            low, high = (Constant(self.constant(end)) for end in interval_ends(right))
            if low.value > high.value:
                raise right.error("this range is reversed; write its lower end first")
            return ex.And((ex.Compare((subject, low), ">="), ex.Compare((subject, high), "<=")))
        if right.kind != "{":
            raise right.error("'in' takes values like {1, 2} or a range like [1, 3]")
        members = right.operands[0].listed()
        variable = self._declared(left)
        if variable is None and left.is_name:
            self.quantity(left, f"var {left.text}: {right.text[1:-1]}, .. (with all its values)")
        formulas = [
            self._membership(left, member) if member.kind == ".." else self._equality(left, member)
            for member in members
        ]
        plain = [f.positions for f in formulas if isinstance(f, ex.Is) and f.variable == variable]
        if variable and len(plain) == len(formulas):
            return variable.at(*itertools.chain(*plain))
        return ex.disjunction(formulas)

    def _declared(self, node: Node) -> Variable | None:
        return self.names.declared.get(node.name) if node.is_name else None

    def _position(self, variable: Variable, node: Node) -> int | None:
        """Where among the variable's values the node's literal stands."""
        spellings: list[Value] = [] if node.operands else [node.name]
        if is_truth(node) and variable.is_boolean:
            spellings.append(node.name.lower() == "true")
        elif node.kind != "STRING" and _is_literal(node):
            spellings.append(self.constant(node))
        return next((variable.values.index(s) for s in spellings if s in variable.values), None)


def is_truth(node: Node) -> bool:
    return node.kind == "NAME" and node.name.lower() in _TRUTH


def _is_named(expr: Expr) -> bool:
    return isinstance(expr, ex.Named)


def _has_names(variable: Variable) -> bool:
    return not variable.is_boolean and not variable.is_numeric


def _is_literal(node: Node) -> bool:
    if node.kind in ("sign", "product"):
        return all(_is_literal(part) and part.kind != "STRING" for part in node.operands)
    return node.kind in ("NUMBER", "STRING", "PARAMETER")


def _no_such_value(variable: Variable, node: Node) -> InputError:
    values = [show_value(value) for value in variable.values[:1000]]
    listed = ", ".join(values if len(values) <= 12 else [*values[:12], ".."])
    guess = None if variable.is_numeric else likely(node.text, values)
    remedy = f"write {guess}, or another of" if guess else "write one of"
    return node.error(f"'{variable.name}' has no value {node.text}; {remedy}: {listed}")


def _product(node: Node, parts: list[Expr]) -> Expr:
    divides = [False, *(sign.value == "/" for sign in node.operators)]
    scale = ex.ONE
    above: list[Expr] = []
    below: list[Expr] = []
    for part, divide, written in zip(parts, divides, node.operands, strict=True):
        if not isinstance(part, Constant):
            (below if divide else above).append(part)
        elif divide and not part.value:
            raise written.error("this divides by zero; correct the divisor")
        else:
            scale = scale / part.value if divide else scale * part.value
            size = math.log10(abs(scale.numerator) + scale.denominator)
            if abs(scale) > _LARGEST or size > 4 * limits.DIGITS:
                raise written.error("this product is past the limits on numbers; rescale it")

    def joined(factors: list[Expr]) -> Expr:
        return ex.Product(tuple(factors)) if factors[1:] else next(iter(factors), Constant(ex.ONE))

    whole = ex.Quotient((joined(above), joined(below))) if below else joined(above)
    return ex.weighted_sum([(scale, whole)])


def refuse_decimal_comma(node: Node) -> None:
    """Raise if a comma of this list stands between two digits, as in 0,3."""
    if node.kind != ",":
        return
    for before, comma, after in zip(node.operands, node.operators, node.operands[1:], strict=False):
        whole, decimals = before.last, after.first
        touching = whole.end == comma.start and comma.end == decimals.start
        if touching and whole.text.isdigit() and decimals.type == "NUMBER":
            raise comma.error(
                f"a comma cannot mark decimals; write {whole.text}.{decimals.text} with a point"
            )


def interval_ends(node: Node) -> Sequence[Node]:
    """The two ends of `[low, high]` or `low..high`."""
    inside = node.operands[0] if node.kind == "[" else node
    if inside.kind in (",", "..") and len(inside.operands) == 2:
        return inside.operands
    refuse_decimal_comma(inside)
    raise node.error("a range has two ends; write it like [0.2, 0.4]")
