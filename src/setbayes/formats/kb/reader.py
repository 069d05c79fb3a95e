"""Statements of the language to knowledge."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from setbayes import clock, limits
from setbayes.errors import InputError, Place
from setbayes.formats.kb.claims import Claims
from setbayes.formats.kb.formulas import interval_ends, is_truth, refuse_decimal_comma
from setbayes.formats.kb.names import Names
from setbayes.formats.kb.syntax import Item, Node, parse_expression, parse_items
from setbayes.formats.kb.tokens import Source, Token
from setbayes.model.expressions import (
    ONE,
    Expr,
    Named,
    Product,
    Quotient,
    Value,
    Variable,
    fold,
    is_formula,
    terms_of,
)
from setbayes.model.graphs import acyclic_graph
from setbayes.model.knowledge import (
    Act,
    BeliefFunction,
    Claim,
    Knowledge,
    Line,
    Question,
    Statement,
)
from setbayes.model.numbers import exact, show_number

NOTHING = Knowledge()


def read_items(source: Source) -> list[Item]:
    items = parse_items(source)
    if not items:
        raise InputError(
            "the text is empty; write a statement such as P(rain) in [0.2, 0.4]",
            Place(source.name, 1, 1),
        )
    return items


def read_knowledge(
    items: Sequence[Item], base: Knowledge = NOTHING, parameters: Mapping[str, str] | None = None
) -> Knowledge:
    """The knowledge that the items, from any number of sources, add to `base`."""
    return _Reader(base, parameters).read(items)


def _closed(knowledge: Knowledge, parameters: Mapping[str, str] | None = None) -> Claims:
    names = Names(knowledge)
    names.close()
    return Claims(names, parameters)


def read_question(
    source: Source, knowledge: Knowledge, parameters: Mapping[str, str] | None = None
) -> Question:
    return _question(_closed(knowledge, parameters), parse_expression(source))


def read_formula(source: Source, knowledge: Knowledge) -> Expr:
    return _closed(knowledge).event(parse_expression(source))


def read_quantity(source: Source, knowledge: Knowledge) -> Expr:
    return _closed(knowledge).quantity(parse_expression(source))


def _question(meaning: Claims, node: Node) -> Question:
    subject = meaning.question(node)
    if not terms_of(subject):
        raise node.error("this is only a number; ask for a term such as P(a | b) or E(x)")
    return Question(node.text, subject)


def _line(item: Item) -> Line:
    start, end = item.first.start, item.last.end
    return Line(item.first.source.text[start:end], item.first.place, (start, end))


def _all_items(items: Sequence[Item]) -> Iterator[Item]:
    for item in items:
        yield item
        yield from item.block


class _Reader:
    def __init__(self, base: Knowledge, parameters: Mapping[str, str] | None) -> None:
        self.base = base
        self.names = Names(base)
        self.meaning = Claims(self.names, parameters)
        self.statements = list(base.statements)
        self.experts = list(base.experts)
        self.values = 0
        self.degrees: dict[Expr, int] = {}

    def read(self, items: Sequence[Item]) -> Knowledge:
        """Declarations come first and acts and questions last, wherever they stand."""
        for item in _all_items(items):
            if item.kind == "VAR":
                self._declare(item)
            elif item.kind == "LET" and item.name:
                self.names.defined_later.add(item.name.value)
        self._read_block(items, None)
        self.names.close()
        acts = {act.name: act for act in self.base.acts}
        for item in items:
            if item.kind == "ACT" and item.name:
                acts[item.name.value] = self._act(item.name, item.nodes[0], acts)
        asked = [_question(self.meaning, item.nodes[0]) for item in items if item.kind == "ASK"]
        return Knowledge(
            self.names.in_order(),
            tuple(self.names.definitions.values()),
            tuple(self.statements),
            tuple(self.experts),
            tuple(acts.values()),
            (*self.base.questions, *asked),
        )

    def _read_block(self, items: Sequence[Item], expert: str | None) -> None:
        graph, masses = _GraphLines(self.meaning), _MassLines(self.meaning)
        first_line: dict[_GraphLines | _MassLines, int] = {}
        for item in items:
            clock.check()
            if group := graph if item.kind == "GRAPH" else masses if _is_mass(item) else None:
                group.add(item)
                first_line.setdefault(group, len(self.statements))
            elif item.kind == "STATEMENT":
                claim = self.meaning.claim(item.nodes[0])
                self.statements.append(_statement(claim, [item], expert))
            elif item.kind == "VAR":
                for node in item.nodes[0].listed():
                    self.names.lookup(node.operators[0])
            elif item.kind == "LET" and item.name:
                self._define(item.name, item.nodes[0])
            elif expert is not None:
                raise item.first.error("an expert holds only statements; move this line outside")
            elif item.kind == "EXPERT" and item.name:
                name = item.name.value
                if name in self.experts:
                    raise item.name.error(f"expert '{name}' is repeated; merge or rename the two")
                self.experts.append(name)
                self._read_block(item.block, name)
        for group, index in reversed(first_line.items()):
            self.statements.insert(index, _statement(group.claim(), group.items, expert))

    def _declare(self, item: Item) -> None:
        values = self._values(item.nodes[1]) if item.nodes[1:] else (True, False)
        for node in item.nodes[0].listed():
            self.values += len(values)
            if self.values > limits.ALL_VALUES:
                raise node.error(
                    f"the variables may have {limits.ALL_VALUES} values in all; group them coarser"
                )
            if not node.is_name or is_truth(node):
                raise node.error("expected a name; write var rain, or var die: 1..6")
            self.names.declare(node.first, Variable(node.name, values))

    def _define(self, name: Token, node: Node) -> None:
        """Lets that square each other would make numbers too long for any memory."""
        named = self.meaning.definition(name.value, node)

        def degree(part: Expr, below: list[int]) -> int:
            if isinstance(part, Product | Quotient):
                return sum(below)
            if type(part) is Named:
                return self.degrees.get(part, 1)
            return 1 if is_formula(part) else max(below, default=1)

        self.degrees[named] = fold(named.operands[0], degree, lambda e: type(e) is Named)
        if self.degrees[named] > limits.DEGREE:
            raise name.error(f"a let may multiply {limits.DEGREE} factors; lower its power")
        self.names.define(name, named)

    def _values(self, node: Node) -> tuple[Value, ...]:
        listed = (node.operands[0] if node.kind in ("{", "[") else node).listed()
        if [part.text for part in listed] in (["true", "false"], ["false", "true"]):
            return True, False
        values: dict[Value, None] = {}
        for part in listed:
            run = self._run(part)
            if len(values) + len(run[: limits.VALUES + 1]) > limits.VALUES:
                raise part.error(f"a variable may have {limits.VALUES} values; group them coarser")
            if not values.keys().isdisjoint(run):
                refuse_decimal_comma(node)
                raise part.error(f"the value {part.text} is repeated; list each value once")
            values.update(dict.fromkeys(run))
        return tuple(values)

    def _run(self, node: Node) -> Sequence[Value]:
        """The values that one entry of a var line stands for."""
        if node.is_name or node.kind == "STRING":
            return [node.name]
        if node.kind == "..":
            low, high = (self._number(end) for end in interval_ends(node))
            if not isinstance(low, int) or not isinstance(high, int) or low > high:
                raise node.error("a run goes up in whole numbers; write it like 1..6")
            return range(low, high + 1)
        return [self._number(node)]

    def _number(self, node: Node) -> int | Fraction:
        if not _mentions_name(node):
            number = self.meaning.constant(node)
            return number.numerator if number.denominator == 1 else number
        raise node.error(f'a value is one word or a number; quote this one: "{node.text}"')

    def _act(self, token: Token, utility: Node, earlier: Mapping[str, Act]) -> Act:
        name = token.value
        if name in earlier:
            raise token.error(f"act '{name}' is repeated; give each act its own name")
        if name in self.names.variables:
            raise token.error(act_named_like_variable(name))
        return Act(name, self.meaning.quantity(utility), token.place)


def act_named_like_variable(name: str) -> str:
    return (
        f"'{name}' is both an act and a variable, but acts do not change probabilities; give each "
        "act an outcome of its own, as in P(cured_if_treated) = 0.8 with "
        f"act {name}: 100 * cured_if_treated"
    )


def _mentions_name(node: Node) -> bool:
    return node.is_name or any(map(_mentions_name, node.operands))


def _statement(claim: Claim, items: Sequence[Item], expert: str | None) -> Statement:
    label = items[0].name.value if items[0].name else None
    statement = Statement(claim, tuple(map(_line, items)), label, ONE, False, expert)
    for mark, *number in (note for item in items for note in item.notes):
        if mark.value == "@fixed" and not number:
            statement = replace(statement, fixed=True)
        elif mark.value == "@weight" and number:
            weight = exact("".join(token.value for token in number), number[0].place)
            if not weight:
                raise number[0].error("a weight must be above 0; to ignore the line, remove it")
            statement = replace(statement, weight=weight)
        else:
            raise mark.error("this is no annotation; write @fixed, or @weight and a number")
    return statement


def _is_mass(item: Item) -> bool:
    node = item.nodes[0] if item.kind == "STATEMENT" else None
    return bool(node and node.kind == "compare" and node.operands[0].kind == "mass")


class _GraphLines:
    """All graph lines of a block are one graph."""

    def __init__(self, meaning: Claims) -> None:
        self.meaning = meaning
        self.items: list[Item] = []
        self.parents: dict[Variable, list[Variable]] = defaultdict(list)
        self.places: dict[tuple[Variable, Variable], Place] = {}

    def add(self, item: Item) -> None:
        self.items.append(item)
        for path in item.nodes[0].listed():
            steps = path.operands if path.kind == "implies" else [path]
            nodes = [self.meaning.variable(step) for step in steps]
            self.parents.setdefault(nodes[0], [])
            for parent, child, step in zip(nodes, nodes[1:], steps, strict=False):
                self.parents[child].append(parent)
                self.places[parent, child] = step.first.place

    def claim(self) -> Claim:
        return acyclic_graph(self.parents, self.places)


class _MassLines:
    """All mass lines of a block are one belief function."""

    def __init__(self, meaning: Claims) -> None:
        self.meaning = meaning
        self.items: list[Item] = []
        self.masses: list[tuple[Expr, Fraction]] = []

    def add(self, item: Item) -> None:
        node = item.nodes[0]
        if [sign.value for sign in node.operators] != ["="]:
            raise node.operators[0].error("a mass is one number; write it like mass(a) = 0.2")
        event, amount = node.operands[0].operands[0], self.meaning.constant(node.operands[1])
        if not 0 <= amount <= 1:
            raise node.operands[1].error("a mass lies between 0 and 1; for a percentage add %")
        self.items.append(item)
        self.masses.append((self.meaning.event(event), amount))

    def claim(self) -> Claim:
        total = sum(amount for _, amount in self.masses)
        if total != 1:
            rest = f", or add mass(true) = {show_number(1 - total)}" if total < 1 else ""
            raise self.items[-1].first.error(
                f"the masses sum to {show_number(total)}, not 1; correct them{rest}"
            )
        return BeliefFunction(tuple(self.masses))
