"""BIF files: a precise network, or the lower and upper halves of an interval network."""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from setbayes import limits
from setbayes.formats.files import PathLike
from setbayes.formats.networks import (
    Family,
    Row,
    Tables,
    Word,
    Words,
    counted,
    distribution,
    probabilities,
)
from setbayes.model.expressions import Value, Variable
from setbayes.model.knowledge import Knowledge
from setbayes.model.numbers import show_number

_SIGNS = frozenset("{}()[];|")
_WORD = re.compile(  # commas only separate, so they are passed over like spaces
    r"""//[^\r\n]*|/\*.*?(?:\*/|\Z)|("[^"\r\n]*"|[{}()\[\];|"]|(?:[^\s{}()\[\];|,"/]|/(?![/*]))+)""",
    re.DOTALL,
)
_SINGLE_PRECISION = Fraction(1, 10**6)  # some writers pass every number through it
Labels = tuple[Value, ...]


class _Table(NamedTuple):
    family: Family
    rows: dict[Labels, Row]  # by the parents' states, the last parent changing fastest


def read_bif(path: PathLike, epsilon: Fraction | None = None) -> Knowledge:
    read = _Parser(path).tables()
    tables = Tables([table.family for table in read.values()])
    remedy = "" if epsilon else ", or for a file of lower bounds add --upper FILE.bif"
    for family, rows in read.values():
        for given, row in zip(family.conditions(), rows.values(), strict=True):
            tables.add_precise(family.child, given, row, epsilon, remedy)
    return tables.knowledge()


def read_bif_pair(lower: PathLike, upper: PathLike) -> Knowledge:
    """Variables, parents and states are matched by name, in whatever order each file has them."""
    below, above = _Parser(lower).tables(), _Parser(upper).tables()
    for one, other, path in (below, above, upper), (above, below, lower):
        for name, table in one.items():
            if name not in other:
                raise table.family.at.error(
                    f"{name} is not in {path}; give both the same variables"
                )
            _require_alike(table.family, other[name].family)
    tables = Tables([table.family for table in below.values()])
    for name, (family, rows) in below.items():
        pairs = zip(rows.values(), _aligned(above[name], family), strict=True)
        for given, pair in zip(family.conditions(), pairs, strict=True):
            tables.add_between(family.child, given, *_bounds(*pair, family.child))
    return tables.knowledge()


def _require_alike(one: Family, other: Family) -> None:
    names = [{parent.name for parent in family.parents} for family in (one, other)]
    states = [set(family.child.values) for family in (one, other)]
    for kind, (first, second) in ("state", states), ("parent", names):
        if extra := first - second:
            raise one.at.error(
                f"{one.child.name} has the {kind} {min(map(str, extra))} here, but not in "
                f"{other.at.source.name}; give it the same {kind}s in both"
            )


def _aligned(table: _Table, like: Family) -> Iterator[Row]:
    """The table's rows and their entries, in another family's order."""
    names = [parent.name for parent in like.parents]
    parents = [names.index(parent.name) for parent in table.family.parents]
    position = {state: index for index, state in enumerate(table.family.child.values)}
    order = [position[state] for state in like.child.values]
    for labels in itertools.product(*(parent.values for parent in like.parents)):
        numbers, halves, at = table.rows[tuple(labels[index] for index in parents)]
        yield Row(tuple(numbers[x] for x in order), tuple(halves[x] for x in order), at)


def _bounds(lower: Row, upper: Row, child: Variable) -> tuple[Row, Row]:
    lows, highs = probabilities(lower, child), probabilities(upper, child)
    for state, low, high in zip(child.values, lows, highs, strict=True):
        if low > high:
            raise lower.at.error(
                f"the lower bound {show_number(low)} of {child.name} = {state} is above its upper "
                f"bound {show_number(high)} ({upper.at.line('').place}); correct one of them, "
                "and give the file of lower bounds first"
            )
    for row, kind, excess in (lower, "lower", sum(lows) - 1), (upper, "upper", 1 - sum(highs)):
        if excess > _SINGLE_PRECISION and lows != highs:
            raise row.at.error(
                f"these {kind} bounds of {child.name} sum to {show_number(sum(row.numbers))}, so "
                "no distribution lies within them; widen them"
            )
        if excess > 0:  # a precise row, but for rounding
            precise = row._replace(numbers=distribution(row, child))
            return precise, precise
    return lower, upper


def _name(word: Word) -> str:
    quoted = word.text[0] == '"'
    name = word.text[1:-1] if quoted else word.text
    if not name or word.text in _SIGNS:
        raise word.error(f"expected a name, not '{word.text}'; check for a missing bracket or ';'")
    return unicodedata.normalize("NFC", name)


class _Parser:
    def __init__(self, path: PathLike) -> None:
        self.words = Words(path, _WORD)
        self.declared: dict[str, tuple[Variable, Word]] = {}
        self.entries = 0

    def tables(self) -> dict[str, _Table]:
        """Each variable's table, in the order of their declarations."""
        blocks = []
        while self.words.next or not self.declared:
            keyword = self._expect("network", "variable", "probability")
            if keyword == "probability":
                self._expect("(")
                blocks.append((self._until(")", passing="|"), list(self._entries())))
            elif keyword == "variable":
                self._variable()
            else:
                self._until("{", least=0)
                while self._expect("property", "}") != "}":
                    self._skip_property()
        found: dict[str, _Table] = {}
        for heading, entries in blocks:
            family = self._family(heading)
            if family.child.name in found:
                raise family.at.error(f"{family.child.name} has a second table here; keep one")
            found[family.child.name] = _Table(family, self._rows(family, entries))
        for name, (_, at) in self.declared.items():
            if name not in found:
                raise at.error(f"{name} has no table; add it, or see if the file is cut short")
        return {name: found[name] for name in self.declared}

    def _expect(self, *keywords: str) -> str:
        wanted = " or ".join(f"'{keyword}'" for keyword in keywords)
        word = self.words.take(wanted)
        if word.text.lower() not in keywords:
            raise word.error(
                f"expected {wanted}, not '{word.text[:40]}'; check for a missing bracket or ';'"
            )
        return word.text.lower()

    def _until(self, closer: str, passing: str = "", least: int = 1) -> list[Word]:
        found: list[Word] = []
        while (word := self.words.take(f"'{closer}'")).text != closer or len(found) < least:
            if word.text != passing:
                if word.text in _SIGNS:
                    wanted = f"'{closer}'" if found else "a name or a number"
                    raise word.error(f"expected {wanted} before this '{word.text}'; add it")
                found.append(word)
        return found

    def _skip_property(self) -> None:
        while self.words.take("';'").text != ";":
            pass

    def _variable(self) -> None:
        at = self.words.take("a variable's name")
        name = _name(at)
        if name in self.declared:
            raise at.error(f"{name} is declared twice; keep one declaration")
        self._expect("{")
        while self._expect("type", "property") == "property":
            self._skip_property()
        self.declared[name] = Variable(name, self._states(name)), at
        while (keyword := self._expect(";", "property", "}")) != "}":
            if keyword == "property":
                self._skip_property()

    def _states(self, name: str) -> Labels:
        self._expect("discrete")
        self._expect("[")
        count, at = self.words.count(f"the number of states of {name}", 1, limits.VALUES)
        self._expect("]")
        self._expect("{")
        states = tuple(map(_name, self._until("}")))
        if len(states) != count:
            raise at.error(
                f"{name} should have {count} states, but {len(states)} are listed; correct the "
                'count, or put a state of several words in "quotes"'
            )
        if len(set(states)) < count:
            raise at.error(f"a state of {name} is repeated; list each once")
        return states

    def _entries(self) -> Iterator[tuple[str, list[Word], Row]]:
        """Each entry of a table: its keyword or "(", its labels and its numbers."""
        self._expect("{")
        while (kind := self._expect("(", "table", "default", "property", "}")) != "}":
            if kind == "property":
                self._skip_property()
            else:
                labels = self._until(")", least=0) if kind == "(" else []
                yield kind, labels, self.words.row(self._until(";"))

    def _family(self, heading: list[Word]) -> Family:
        for word in heading:
            if _name(word) not in self.declared:
                raise word.error(f"{word.text} is not declared; correct the name, or declare it")
        child, *parents = (self.declared[_name(word)][0] for word in heading)
        if len(set(parents)) < len(parents):
            raise heading[0].error(f"a parent of {child.name} is repeated; list each once")
        family = Family(child, tuple(parents), heading[0])
        self.entries = counted(family, self.entries)
        return family

    def _rows(
        self, family: Family, entries: list[tuple[str, list[Word], Row]]
    ) -> dict[Labels, Row]:
        name, size = family.child.name, len(family.child.values)
        every = list(itertools.product(*(parent.values for parent in family.parents)))
        rows: dict[Labels | None, Row] = {}  # None holds the default
        for kind, labels, row in entries:
            keys: list[Labels | None] = [*every] if kind == "table" else [None]
            keys = [_labels(labels, family, row.at)] if kind == "(" else keys
            if len(row.numbers) != size * len(keys):
                raise row.at.error(
                    f"{name} needs {size * len(keys)} numbers here, not {len(row.numbers)}; "
                    "give one for each state, with a point for decimals, and end with ';'"
                )
            if not rows.keys().isdisjoint(keys):
                raise row.at.error(f"this row of {name} was given before; keep one")
            for index, key in enumerate(keys):  # in a `table` the child changes slowest
                part = slice(index, None, len(keys))
                rows[key] = Row(row.numbers[part], row.halves[part], row.at)
        if None not in rows and len(rows) < len(every):
            missing = ", ".join(map(str, next(key for key in every if key not in rows)))
            raise family.at.error(f"the table of {name} lacks the row ({missing}); add it")
        return {key: rows.get(key) or rows[None] for key in every}


def _labels(words: list[Word], family: Family, at: Word) -> Labels:
    if len(words) != len(family.parents):
        raise (words[0] if words else at).error(
            f"a row of {family.child.name} names {len(family.parents)} states, one for each "
            f"parent, not {len(words)}; correct the row or the heading"
        )
    for word, parent in zip(words, family.parents, strict=True):
        if _name(word) not in parent.values:
            raise word.error(
                f"{parent.name} has no state {word.text}; list states in the order of the heading"
            )
    return tuple(map(_name, words))
