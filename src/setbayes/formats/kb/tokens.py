"""Text to tokens. Keywords, line ends and brackets depend on context, which is settled here."""

from __future__ import annotations

import bisect
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from setbayes import limits
from setbayes.errors import InputError, Place
from setbayes.model.wording import OPENERS


@dataclass(frozen=True)
class Source:
    """A text and its name. A table's cell has the fixed place `cell` for all of its text."""

    text: str
    name: str = ""
    cell: tuple[int, int | None] | None = None

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(end.end() for end in re.finditer(r"\r\n?|\n", self.text))]

    def place(self, offset: int) -> Place:
        if self.cell:
            return Place(self.name, *self.cell)
        line = bisect.bisect_right(self._line_starts, offset)
        return Place(self.name, line, offset - self._line_starts[line - 1] + 1)

    def error(self, offset: int, message: str) -> InputError:
        """An error at this offset, with the text around it and a caret below."""
        before = re.split(r"[\r\n]", self.text[max(0, offset - 50) : offset])[-1]
        after = re.split(r"[\r\n]", self.text[offset : offset + 40])[0]
        wide = sum(unicodedata.east_asian_width(sign) in "WF" for sign in before)
        excerpt = f"  {before}{after}\n  {' ' * (len(before) + wide)}^".replace("\t", " ")
        return InputError(message, self.place(offset), excerpt if before or after else "")


@dataclass(slots=True)
class Token:
    type: str  # a terminal of the grammar
    value: str  # in its standard spelling
    start: int
    end: int
    source: Source

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def place(self) -> Place:
        return self.source.place(self.start)

    def error(self, message: str) -> InputError:
        return self.source.error(self.start, message)


_OPERATORS = {
    "and": "and & && ∧",
    "or": "or ∨",
    "xor": "xor ⊕",
    "implies": "implies -> => → ⇒",
    "iff": "iff <-> <=> ↔ ⇔",
    "in": "in ∈",
    "given": "given",
    "!=": "!= ≠ <>",
    "<=": "<= ≤ ⩽",
    ">=": ">= ≥ ⩾",
    "<": "<",
    ">": ">",
    "+-": "+- ± +/-",
    "*": "* × ·",
    "/": "/ ÷",
    "..": "..",
}
_SIGNS = {
    **{sign: ("OPERATOR", name) for name, signs in _OPERATORS.items() for sign in signs.split()},
    **dict.fromkeys(["not", "!", "~", "¬"], ("NOT", "not")),
    **dict.fromkeys("-−–", ("SIGN", "-")),
    **dict.fromkeys(["=", "=="], ("EQUALS", "=")),
    **dict.fromkeys("|∣", ("BAR", "|")),
    "+": ("SIGN", "+"),
    ",": ("COMMA", ","),
    ":": ("_COLON", ":"),
    ";": ("END", ";"),
    "(": ("LPAR", "("),
    ")": ("RPAR", ")"),
    "[": ("LSQB", "["),
    "]": ("RSQB", "]"),
    "{": ("LBRACE", "{"),
    "}": ("RBRACE", "}"),
    "independent": ("INDEPENDENT", "independent"),
}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_SYMBOLS = sorted((sign for sign in _SIGNS if not sign.isalpha()), key=len, reverse=True)
_NOT_IN_NAMES = re.escape("".join(sign for sign in _SYMBOLS if not sign.isascii()) + "“”„‘’")
_WORD = rf"[^\s\x00-/:-@\[-^`{{-\x7f{_NOT_IN_NAMES}]+"
_TOKEN = re.compile(
    rf"""[^\S\r\n]*(?:
      (?P<NUMBER>(?:\d+(?:\.(?!\.)\d*)?|\.\d+)(?:[eE][+-]?\d+)?(?:[^\S\r\n]*%)?)
    | (?P<word>{_WORD})
    | (?P<sign>{"|".join(map(re.escape, _SYMBOLS))})
    | (?P<newline>(?:\#[^\r\n]*)?(?:[\r\n]+|\Z))
    | (?P<quoted>"(?:[^"\r\n]|"")*"|'[^'\r\n]*'|`(?:[^`\r\n]|``)+`|[“„][^“”\r\n]*[”“]|‘[^’\r\n]*’)
    | (?P<marked>[@$]{_WORD})
    | (?P<stray>.)
    )""",
    re.VERBOSE,
)
_BEFORE_BRACKET = re.compile(r"[^\S\r\n]*\(")
_BEFORE_OPERAND = re.compile(r"(?i)[^\S\r\n]*+(?![:=,)|\r\n]|->|\Z|independent\s+of\b)")
_OF = re.compile(r"(?i)\s+(?:of|from)\b")
_HULL = re.compile(r"\s*\{")
_FUNCTIONS = {"p": "P", "pr": "P", "e": "E", "mass": "mass"}
_ENDS_OPERAND = {"NAME", "QUOTED_NAME", "NUMBER", "STRING", "PARAMETER", "RPAR", "RSQB", "RBRACE"}


def tokens(source: Source) -> Iterator[Token]:
    """The tokens of the text, ending with END. A line end inside a bracket is only space."""
    text = source.text
    brackets: list[Token] = []
    last = opener = Token("END", "", 0, 0, source)
    position = 0
    while position < len(text):
        match = _TOKEN.match(text, position)
        assert match and match.lastgroup  # `stray` takes whatever the others leave
        kind = match.lastgroup
        start, position = match.span(kind)
        value = match[kind]
        if kind == "sign":
            kind, value = _SIGNS[value]
        elif kind == "word":
            kind, value = _word(value, source, start, last, opener)
            if kind == "INDEPENDENT" and (of := _OF.match(text, position)):
                kind, value, position = "OPERATOR", "independent of", of.end()
        elif kind == "newline":
            if brackets and brackets[-1].type != "_BLOCK":
                continue
            kind, value = "END", "\n"
        elif kind != "NUMBER":
            kind, value = _rare(kind, value, source, start)
        token = Token(kind, value, start, position, source)
        if kind in ("LPAR", "LSQB", "LBRACE"):
            if kind == "LBRACE" and opener.type == "EXPERT":
                token.type = "_BLOCK"
            brackets.append(token)
            if len(brackets) > limits.BRACKETS:
                raise token.error(f"brackets may nest {limits.BRACKETS} deep; name parts with let")
        elif kind in ("RPAR", "RSQB", "RBRACE"):
            _close(brackets, token)
        if last.type in ("END", "_BLOCK"):
            opener = token
        if kind == "END" and opener.type == "EXPERT" and not brackets:
            continue  # an expert's brace may stand on the next line
        yield token
        last = token
    if brackets:
        raise unclosed(brackets[-1])
    yield Token("END", "\n", last.end, last.end, source)


def unclosed(bracket: Token) -> InputError:
    return bracket.error(f"this '{bracket.value}' is never closed; add '{_CLOSERS[bracket.value]}'")


def _word(word: str, source: Source, start: int, last: Token, opener: Token) -> tuple[str, str]:
    """Most keywords are ordinary names wherever they could not be keywords."""
    lower, end = word.lower(), start + len(word)
    if lower in _SIGNS:
        if _SIGNS[lower][0] != "OPERATOR" or last.type in _ENDS_OPERAND:
            return _SIGNS[lower]
        if last.type == "EQUALS" or last.type == "LBRACE" or opener.type == "VAR":
            return "STRING", word  # a value such as OR for Oregon
        return _SIGNS[lower]
    if lower in _FUNCTIONS and _BEFORE_BRACKET.match(source.text, end):
        return "FUNCTION", _FUNCTIONS[lower]
    if lower in OPENERS and last.type in ("END", "_BLOCK"):
        return (word.upper() if _BEFORE_OPERAND.match(source.text, end) else "NAME"), word
    if lower == "hull" and last.value == "in" and _HULL.match(source.text, end):
        return "HULL", lower
    if not word.isascii():
        if not word.isidentifier():
            at = next(i for i in range(len(word)) if not word[: i + 1].isidentifier())
            raise _stray(word[at], source, start + at)
        word = unicodedata.normalize("NFC", word)
    return "NAME", word


def _rare(kind: str, text: str, source: Source, start: int) -> tuple[str, str]:
    if kind == "marked":
        return ("ANNOTATION", text.lower()) if text[0] == "@" else ("PARAMETER", text[1:])
    if kind == "stray":
        raise _stray(text, source, start)
    inside = unicodedata.normalize("NFC", text[1:-1].replace(text[0] * 2, text[0]))
    return ("QUOTED_NAME" if text[0] == "`" else "STRING"), inside


def _stray(sign: str, source: Source, start: int) -> InputError:
    if sign in "\"'`“„‘":
        return source.error(start, "this quote is never closed; close it on the same line")
    if sign == "\0":
        return source.error(start, "the file is not UTF-8 text; save it as UTF-8")
    remedy = {
        "^": "write xor for either-but-not-both, or multiply a power out",
        ".": "remove it, or put a name that contains it in `backquotes`",
        "%": "a percent sign follows a plain number, as in 30%",
    }.get(sign, "remove it, or start a comment with #")
    shown = f"'{sign}'" if sign.isprintable() else f"the invisible character U+{ord(sign):04X}"
    return source.error(start, f"{shown} has no meaning here; {remedy}")


def _close(brackets: list[Token], closer: Token) -> None:
    if not brackets:
        raise closer.error(f"this '{closer.value}' closes nothing; remove it, or open its bracket")
    opened = brackets.pop()
    if _CLOSERS[opened.value] == closer.value:
        return
    if opened.place.line != closer.place.line:
        raise unclosed(opened)
    raise closer.error(
        f"'{opened.value}' is closed by '{closer.value}'; write '{_CLOSERS[opened.value]}' "
        "(a range that leaves out an end is written like 0.1 < P(a) <= 0.3)"
    )
