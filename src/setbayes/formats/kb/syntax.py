"""Tokens to syntax trees: lark finds the statements and brackets, a table ranks the operators."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any, NamedTuple

from lark import Lark, Transformer, UnexpectedToken
from lark.lexer import Lexer

from setbayes import clock, limits
from setbayes.errors import InputError
from setbayes.formats.kb.tokens import Source, Token, tokens, unclosed

GRAMMAR = """
start: (item? END)+
?item: statement
     | VAR expression (_COLON expression)?          -> entry
     | LET _name EQUALS expression                  -> entry
     | ACT _name _COLON expression                  -> entry
     | (ASK | GRAPH) expression                     -> entry
     | EXPERT (NAME | NUMBER | atom) _BLOCK (item? END)* item? RBRACE -> expert
statement: ((NAME | NUMBER | atom) _COLON)? expression note*
note: ANNOTATION (NUMBER (OPERATOR NUMBER)?)?

// Names and numbers are the commonest operands, so they skip the step of becoming an atom.
expression: (expression (OPERATOR | SIGN | EQUALS | COMMA | BAR))? _prefixes? (NAME | NUMBER | atom)
_prefixes: _prefixes? (NOT | SIGN | INDEPENDENT)
atom: QUOTED_NAME | STRING | PARAMETER
    | FUNCTION? LPAR expression RPAR
    | LSQB expression RSQB
    | HULL? LBRACE expression RBRACE
_name: NAME | QUOTED_NAME

%declare NAME QUOTED_NAME NUMBER STRING PARAMETER ANNOTATION FUNCTION HULL END _BLOCK _COLON
%declare VAR LET ACT ASK GRAPH EXPERT NOT SIGN INDEPENDENT OPERATOR EQUALS COMMA BAR
%declare LPAR RPAR LSQB RSQB LBRACE RBRACE
"""

# Loosest first. Operators of one kind that follow each other make a single node.
_KINDS = {
    "given": ["|", "given"],
    "independent of": ["independent of"],
    "independent": ["independent"],
    ",": [","],
    "iff": ["iff"],
    "implies": ["implies"],
    "or": ["or"],
    "xor": ["xor"],
    "and": ["and"],
    "not": ["not"],
    "compare": ["=", "!=", "<", "<=", ">", ">=", "in"],
    "+-": ["+-"],
    "..": [".."],
    "sum": ["+", "-"],
    "product": ["*", "/"],
    "sign": [],
}
_KIND_OF = {operator: kind for kind, operators in _KINDS.items() for operator in operators}
_RANK = {kind: float(rank) for rank, kind in enumerate(_KINDS)}
_INDEPENDENCE = {"independent", "independent of"}
# Among statements, as in `P(a) = 0 or a independent of b`, and/or join whole statements.
_RANK_AMONG_STATEMENTS = _RANK | {"or": -2.0, "and": -1.0}


class Node(NamedTuple):
    """A piece of syntax from its `first` token to its `last`.

    `kind` is a token's type for a leaf, a key of `_KINDS` for operators, and otherwise
    "P", "E", "mass", "hull", "[" or "{".
    """

    kind: str
    first: Token
    last: Token
    operands: Sequence[Node] = ()
    operators: Sequence[Token] = ()
    depth: int = 0
    states: bool = False  # whether a term or an independence is inside

    @property
    def text(self) -> str:
        return self.first.source.text[self.first.start : self.last.end]

    @property
    def is_name(self) -> bool:
        return self.kind in ("NAME", "QUOTED_NAME")

    @property
    def name(self) -> str:
        """What a leaf says, without its quotes or brackets."""
        return self.operators[0].value

    def listed(self) -> Sequence[Node]:
        return self.operands if self.kind == "," else [self]

    def error(self, message: str) -> InputError:
        return self.first.error(message)


class Item(NamedTuple):
    """One statement of the text. `kind` is its keyword in capitals, or "STATEMENT"."""

    kind: str
    first: Token
    last: Token
    nodes: Sequence[Node]
    name: Token | None = None  # of a let, an act or an expert, or a statement's label
    notes: Sequence[Sequence[Token]] = ()
    block: Sequence[Item] = ()


def _node(kind: str, first: Token, last: Token, operands: list[Node], signs: list[Token]) -> Node:
    depth, states = 0, kind in ("P", "E", "mass", "independent", "independent of")
    for operand in operands:
        depth = operand.depth if operand.depth > depth else depth
        states |= operand.states
    if depth >= limits.NESTING:
        raise first.error(f"operators may nest {limits.NESTING} deep; name parts with let")
    return Node(kind, first, last, operands, signs, depth + 1, states)


def _ranked(flat: list[Any]) -> Node:
    """Group a row of operands and operators by precedence, with a stack of unfinished nodes."""
    if len(flat) == 1:
        return flat[0]
    independences = len([p for p in flat if type(p) is Token and p.value in _INDEPENDENCE])
    among = independences and independences + sum(type(p) is Node and p.states for p in flat) > 1
    rank = _RANK_AMONG_STATEMENTS if among else _RANK
    stack: list[tuple[str, list[Node], list[Token]]] = []
    operand: Node | None = None
    for piece in flat:
        if type(piece) is Node:
            operand = piece
        elif operand is None:
            stack.append(("sign" if piece.type == "SIGN" else piece.value, [], [piece]))
        else:
            kind = _KIND_OF[piece.value]
            while stack and rank[stack[-1][0]] > rank[kind]:
                operand = _finished(*stack.pop(), operand)
            if not stack or stack[-1][0] != kind:
                stack.append((kind, [], []))
            stack[-1][1].append(operand)
            stack[-1][2].append(piece)
            operand = None
    assert operand  # the grammar ends each row with one
    while stack:
        operand = _finished(*stack.pop(), operand)
    return operand


def _finished(kind: str, operands: list[Node], operators: list[Token], last: Node) -> Node:
    first = operands[0].first if operands else operators[0]
    operands.append(last)
    if kind in ("and", "or", "xor"):  # brackets around the same connective are no nesting
        operands = [
            o for part in operands for o in (part.operands if part.kind == kind else [part])
        ]
    return _node(kind, first, last.last, operands, operators)


class _Builder(Transformer[Any, Any]):
    """Called by the parser as it reduces, so no tree is ever walked recursively."""

    def start(self, parts: list[Any]) -> list[Item]:
        return [part for part in parts if type(part) is Item]

    def expression(self, parts: list[Any]) -> list[Any]:
        parts[-1] = _operand(parts[-1])
        if type(parts[0]) is list:
            parts[0] += parts[1:]
            return parts[0]
        return parts

    def atom(self, parts: list[Any]) -> Node:
        first, last = parts[0], parts[-1]
        if first is last:
            return _operand(first)
        inside = _ranked(parts[-2])
        if first.type == "LPAR":
            return Node(inside.kind, first, last, *inside[3:])
        return _node(first.value, first, last, [inside], [])

    def note(self, parts: list[Token]) -> tuple[Token, ...]:
        return tuple(parts)

    def statement(self, parts: list[Any]) -> Item:
        label = _leaf(parts.pop(0), "a label") if type(parts[0]) is not list else None
        node, notes = _ranked(parts[0]), parts[1:]
        last = notes[-1][-1] if notes else node.last
        return Item("STATEMENT", label or node.first, last, [node], label, notes)

    def entry(self, parts: list[Any]) -> Item:
        nodes = [_ranked(part) for part in parts if type(part) is list]
        name = parts[1] if type(parts[1]) is Token else None
        return Item(parts[0].type, parts[0], nodes[-1].last, nodes, name)

    def expert(self, parts: list[Any]) -> Item:
        name = _leaf(parts[1], "an expert's name")
        return Item("EXPERT", parts[0], parts[-1], (), name, block=self.start(parts))


def _operand(part: Token | Node) -> Node:
    return Node(part.type, part, part, (), (part,)) if isinstance(part, Token) else part


def _leaf(part: Token | Node, role: str) -> Token:
    node = _operand(part)
    if node.operands:
        raise node.error(f'{role} is one word or "quoted text"; to state a number write P(a) = 0.3')
    return node.operators[0]


class _Fed(Lexer):
    """The parser is fed its tokens, so lark need not build and check a lexer."""

    def __init__(self, _: object) -> None:
        pass

    def lex(self, *_: Any) -> Iterator[Any]:
        return iter(())


@cache
def _parser() -> Lark:
    """Its tables are kept with this module's bytecode, where that can be written."""
    tables = str(Path(cache_from_source(__file__)).with_suffix(".tables"))
    return Lark(GRAMMAR, parser="lalr", lexer=_Fed, transformer=_Builder(), cache=tables)


def parse_items(source: Source) -> list[Item]:
    parser = _parser().parse_interactive("")
    feed: Any = parser.parser_state.feed_token
    read: list[Token] = []
    try:
        for token in tokens(source):
            read.append(token)
            feed(token)
            if token.type == "END":
                clock.check()
    except UnexpectedToken:
        raise _unexpected(read) from None
    return feed(Token("$END", "", 0, 0, source), True)


def parse_expression(source: Source) -> Node:
    """Text that holds exactly one expression, such as a question or a table's cell."""
    items = parse_items(source)
    if not items:
        raise source.error(0, "there is nothing here; write a formula or a question such as P(a)")
    item = items[-1]
    if len(items) > 1 or item.kind != "STATEMENT" or item.name or item.notes:
        raise item.first.error("expected a single expression here; give each one separately")
    return item.nodes[0]


def _unexpected(read: list[Token]) -> InputError:
    """Name the likely cause of the last token read being out of place."""
    token, before = read[-1], read[-2] if len(read) > 1 else None
    brackets: list[Token] = []
    for earlier in read[:-1]:
        if earlier.type in ("LPAR", "LSQB", "LBRACE"):
            brackets.append(earlier)
        elif earlier.type in ("RPAR", "RSQB", "RBRACE") and brackets:
            brackets.pop()
    if brackets and before and before.place.line != token.place.line:
        return unclosed(brackets[-1])
    if token.type == "END" and brackets:
        return token.error("';' ends a statement, but a bracket is open; close it, or use a comma")
    if before is None or before.type in ("END", "_BLOCK"):
        return token.error(
            f"a statement cannot start with '{token.text}'; write it like P(a) = 0.3"
        )
    if token.type == "END":
        return token.error(f"the statement stops after '{before.text}'; finish it on this line")
    remedy = "check for something missing or left over"
    if token.type == before.type == "BAR":
        remedy = "write 'or' for either; '|' only means 'given'"
    elif token.type == "LPAR" and before.type == "NAME":
        remedy = "write P(..) for a probability, E(..) for an expectation, or * to multiply"
    elif before.type == "NUMBER" and token.type in ("NAME", "FUNCTION", "LPAR"):
        remedy = "write * to multiply, and quote a value that starts with a digit"
    elif token.type in ("NAME", "NOT") and before.type == "NAME":
        remedy = 'join formulas with and/or, write a name as one word, and "quote" a longer value'
    elif token.type == "FUNCTION" and before.type in ("RPAR", "RSQB"):
        remedy = "write * to multiply, or start a new line"
    elif before.type in ("OPERATOR", "SIGN", "EQUALS", "COMMA", "BAR", "NOT", "LPAR"):
        remedy = "a name or a number is missing between them"
    return token.error(f"'{token.text}' cannot follow '{before.text}'; {remedy}")
