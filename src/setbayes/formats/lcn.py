"""Logical credal networks: bounds on formulas, and the independences that their wording implies."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from setbayes import clock, limits
from setbayes.errors import InputError
from setbayes.formats.files import PathLike, read_text, source_name
from setbayes.formats.kb.tokens import Source
from setbayes.model import expressions as ex
from setbayes.model.expressions import ONE, ZERO, Expr, Variable
from setbayes.model.knowledge import Independence, Knowledge, Line, Range, Statement
from setbayes.model.numbers import numeral

ATOMS = 2_000  # of one file; each gets a statement that may name all the others

_SENTENCE = re.compile(r"(?P<low>[^<]*)<=(?P<term>.*)<=(?P<high>[^<]*)")
_SIGNS = "!¬&∧^⊕∨/↑=↔†↓()"
_TOKEN = re.compile(rf"[{_SIGNS}]|[^\s{_SIGNS}]+")
_NOT = ("not", "!", "¬")
_CONSTANTS = dict.fromkeys(["true", "1", "⊤"], ex.TRUE) | dict.fromkeys(
    ["false", "0", "⊥"], ex.FALSE
)
# From loosest to tightest: the spellings, the connective, and whether it is negated.
_LEVELS = [
    (("nor", "†", "↓"), ex.Or, True),
    (("xnor", "=", "↔"), ex.Xor, True),
    (("nand", "/", "↑"), ex.And, True),
    (("or", "∨"), ex.Or, False),
    (("xor", "^", "⊕"), ex.Xor, False),
    (("and", "&", "∧"), ex.And, False),
]
_LEVEL_OF = {word: level for level, (words, _, _) in enumerate(_LEVELS) for word in words}


class _Sentence(NamedTuple):
    statement: Statement
    event: Expr
    condition: Expr | None
    flagged: bool


def read_lcn(path: PathLike) -> Knowledge:
    source = Source(read_text(path), source_name(path))
    sentences: dict[str | None, _Sentence] = {}
    atoms: dict[Variable, None] = {}
    for line in re.finditer(r"[^\s](?:[^\r\n]*\S)?", source.text):
        if line[0].startswith("#"):
            continue
        clock.check()
        sentence = _sentence(source, *line.span())
        if earlier := sentences.get(label := sentence.statement.label):
            raise source.error(
                line.start(),
                f"the label '{label}' was used on line {earlier.statement.place.line}; rename one",
            )
        sentences[label] = sentence
        atoms |= dict.fromkeys(
            ex.variables_of(ex.term(sentence.event, sentence.condition or ex.TRUE))
        )
        if len(atoms) > ATOMS:
            raise source.error(line.start(), f"the file has over {ATOMS} atoms; split it")
    if not sentences:
        raise source.error(0, "the file has no sentence; write one like s1: 0.1 <= P(A) <= 0.2")
    implied = map(Statement, _independences(_parents(list(atoms), list(sentences.values()))))
    return Knowledge(tuple(atoms), (), (*(s.statement for s in sentences.values()), *implied))


def _sentence(source: Source, start: int, end: int) -> _Sentence:
    text = source.text[start:end]
    label = text.split(None, 1)[0]
    if not label.endswith(":"):
        raise source.error(
            start, "a sentence starts with a label and a space, like 's1: '; add one"
        )
    body, _, flag = text[len(label) :].partition(";")
    first = start + len(label)
    parts = body.count("<=") == 2 and _SENTENCE.fullmatch(source.text, first, first + len(body))
    if not parts:
        raise source.error(first, "a sentence has two bounds; write it like 0.1 <= P(A | B) <= 0.2")
    low, high = _bound(source, parts, "low"), _bound(source, parts, "high")
    if low > high:
        raise source.error(first + 1, "the lower bound is above the upper one; swap them")
    if low > 1 or high < 0:
        raise source.error(first + 1, "no probability lies between these bounds; correct them")
    event, condition = _term(source, *parts.span("term"))
    ends = Fraction(max(low, ZERO)), Fraction(min(high, ONE))
    halves = [
        _rounding(parts[name].strip(), end) for name, end in zip(("low", "high"), ends, strict=True)
    ]
    claim = Range(ex.term(event, condition or ex.TRUE), *ends, rounding=(halves[0], halves[1]))
    statement = Statement(claim, (Line(text, source.place(start), (start, end)),), label[:-1])
    flagged = flag.rpartition("=")[2].strip().lower() not in ("", "false")
    return _Sentence(statement, event, condition, flagged)


def _bound(source: Source, parts: re.Match[str], name: str) -> Fraction | float:
    text = parts[name].strip()
    if re.fullmatch(r"[+-]?inf(inity)?", text, re.IGNORECASE | re.ASCII):
        return -math.inf if text[0] == "-" else math.inf
    offset = parts.start(name) + parts[name].find(text)
    if "#" in text:
        raise source.error(offset + text.find("#"), "a comment needs a line of its own; move it")
    try:
        return numeral(text)[0]
    except InputError as error:
        raise source.error(offset, error.message.replace(", 25% or 1/4", "")) from None


def _rounding(text: str, end: Fraction) -> Fraction:
    return numeral(text)[1] if 0 < end < 1 else ZERO


def _term(source: Source, start: int, end: int) -> tuple[Expr, Expr | None]:
    text = source.text[start:end]
    start, text = start + len(text) - len(text.lstrip()), text.strip()
    if not (text.startswith("P(") and text.endswith(")")):
        raise source.error(start, "between the bounds stands P(formula) or P(formula | condition)")
    first, bar, last = start + 2, start + text.find("|"), start + len(text) - 1
    if text.count("|") > 1:
        raise source.error(start + text.rfind("|"), "'|' means 'given' and stands once; write 'or'")
    if "|" not in text:
        return _Formula(source, first, last).whole(), None
    return _Formula(source, first, bar).whole(), _Formula(source, bar + 1, last).whole()


class _Formula:
    """Reads one formula by precedence climbing."""

    def __init__(self, source: Source, start: int, end: int) -> None:
        self.source = source
        found = [(token[0], token.start()) for token in _TOKEN.finditer(source.text, start, end)]
        self.tokens = [("", end), *reversed(found)]

    @property
    def next(self) -> str:
        return self.tokens[-1][0].lower()

    def _error(self, message: str) -> InputError:
        return self.source.error(self.tokens[-1][1], message)

    def whole(self) -> Expr:
        formula = self._joined(0, 0)
        if self.next == ")":
            raise self._error("this bracket ends P(..) early; put the whole formula inside it")
        if self.next:
            raise self._error("an operator is missing here; write one such as 'and' or 'or'")
        return formula

    def _joined(self, loosest: int, depth: int) -> Expr:
        formula = self._operand(depth)
        while (level := _LEVEL_OF.get(self.next, -1)) >= loosest:
            words, connective, negated = _LEVELS[level]
            operands = [formula]
            while self.next in words:
                self.tokens.pop()
                depth += 2 * negated  # these do not associate, so each one nests
                operands.append(self._joined(level + 1, depth + 1))
            if negated:
                formula = reduce(lambda a, b, join=connective: ex.Not((join((a, b)),)), operands)  # type: ignore[misc]
            else:
                formula = connective(tuple(operands))
        return formula

    def _operand(self, depth: int) -> Expr:
        word = self.next
        if depth > limits.NESTING:
            raise self._error(f"this is nested over {limits.NESTING} deep; simplify the formula")
        if word in ("", ")") or word in _LEVEL_OF:
            raise self._error("an atom or a bracket is missing here; operators stand between two")
        if "~" in word or ">" in word or word[0] in "'\"" or "," in word:
            raise self._error(
                "an atom has no quotes, ',', '~' or '->'; write it plainly, with 'not', 'and', 'or'"
            )
        name = self.tokens.pop()[0]
        if word in _NOT:
            return ex.negation(self._operand(depth + 1))
        if word != "(":
            return _CONSTANTS[word] if word in _CONSTANTS else Variable(name).at(0)
        formula = self._joined(0, depth + 1)
        if self.next != ")":
            raise self._error("expected an operator or ')'; '|' stands only outside brackets")
        self.tokens.pop()
        return formula


def _parents(atoms: Sequence[Variable], sentences: Sequence[_Sentence]) -> dict[str, set[str]]:
    """A condition's atoms point to the event's, and those to each other unless it is flagged."""
    parents: dict[str, set[str]] = {atom.name: set() for atom in atoms}
    for _, event, condition, flagged in sentences:
        if condition is not None:
            below = {atom.name for atom in ex.variables_of(event)}
            above = {atom.name for atom in ex.variables_of(condition)}
            for name in below:
                parents[name] |= (above if flagged else above | below) - {name}
    return parents


def _independences(parents: Mapping[str, set[str]]) -> Iterator[Independence]:
    """Given its parents, an atom is independent of all that it reaches only through them."""
    atoms = {name: Variable(name) for name in sorted(parents)}
    children = {name: {child for child in atoms if name in parents[child]} for name in atoms}
    said = set()
    for name, atom in atoms.items():
        clock.check()
        seen, waiting = {name} | parents[name], [name]
        while waiting:
            found = children[waiting.pop()] - seen
            seen |= found
            waiting += found
        others = tuple(atoms[other] for other in atoms if other not in seen)
        given = tuple(atoms[parent] for parent in sorted(parents[name]))
        if others and (others, (atom,), given) not in said:
            said.add(((atom,), others, given))
            yield Independence(((atom,), others), given)
