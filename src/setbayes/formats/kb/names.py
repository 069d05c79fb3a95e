"""The names of a text, and the checks that keep a slip from becoming a new variable."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from setbayes.errors import InputError
from setbayes.formats.kb.tokens import Token
from setbayes.model.expressions import Named, Variable
from setbayes.model.knowledge import Knowledge
from setbayes.model.wording import show, show_name


@dataclass(slots=True)
class _Undeclared:
    first: Token
    uses: int = 0
    as_formula: bool = False
    declaration: str = ""  # the line that its comparisons suggest


def likely(word: str, known: Iterable[str]) -> str | None:
    """The known word that this one most resembles, if any does."""
    by_fold = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(word.casefold(), by_fold, n=1, cutoff=0.6)
    return by_fold[close[0]] if close else None


class Names:
    """Variables and definitions by name. Until `close`, a new name is a true/false variable."""

    def __init__(self, known: Knowledge) -> None:
        self.variables = {variable.name: variable for variable in known.variables}
        self.definitions = {named.name: named for named in known.definitions}
        self.declared = dict(self.variables)
        self.defined_later: set[str] = set()
        self.undeclared: dict[str, _Undeclared] = {}
        self._open = True
        self._sources: dict[int, int] = {}
        self._met = dict.fromkeys(self.variables, (-1, 0))  # the source and the offset in it

    def in_order(self) -> tuple[Variable, ...]:
        """The variables as first met in the text, which is not the order of reading them."""
        return tuple(
            self.variables[name] for name in sorted(self.variables, key=self._met.__getitem__)
        )

    def declare(self, token: Token, variable: Variable) -> None:
        if self.declared.setdefault(variable.name, variable) != variable:
            raise token.error(
                f"'{variable.name}' is already declared with other values; keep one var line"
            )

    def define(self, token: Token, named: Named) -> None:
        if named.name in self.definitions or named.name in self.declared:
            raise token.error(f"'{named.name}' is already in use; give this let another name")
        self.definitions[named.name] = named

    def lookup(self, token: Token, declaration: str = "") -> Variable | Named:
        """What the name stands for. In a comparison, `declaration` is a var line that would fit."""
        name = token.value
        here = self._sources.setdefault(id(token.source), len(self._sources)), token.start
        self._met[name] = min(here, self._met.get(name, here))
        if name in self.declared:
            return self.variables.setdefault(name, self.declared[name])
        if name in self.definitions:
            return self.definitions[name]
        if name in self.defined_later:
            raise token.error(f"'{name}' is used before its let is complete; define it above")
        if name not in self.variables:
            if not self._open:
                raise self._unknown(token, f"'{name}' is not in the knowledge", declaration)
            self.variables[name] = Variable(name)
            self.undeclared[name] = _Undeclared(token)
        use = self.undeclared[name]
        use.uses += 1
        use.as_formula |= not declaration
        use.declaration = use.declaration or declaration
        return self.variables[name]

    def _unknown(self, token: Token, cause: str, declaration: str) -> InputError:
        name = token.value
        others = (other for other in [*self.variables, *self.definitions] if other != name)
        guess = likely(name, others)
        remedy = f"add the line: {declaration or f'var {show_name(name)}'}"
        return token.error(f"{cause}; " + (f"write '{guess}', or {remedy}" if guess else remedy))

    def close(self) -> None:
        """Check the undeclared names for slips, and accept no more."""
        self._open = False
        if not self.undeclared:
            return
        self._check_letter_case()
        for name, use in self.undeclared.items():
            if not use.as_formula:
                cause = f"'{name}' is only ever compared, and its values are not declared"
                raise self._unknown(use.first, cause, use.declaration)
        self._check_values()
        self._check_near_misses()

    def _check_values(self) -> None:
        for variable in self.declared.values():
            for name in (v for v in variable.values if isinstance(v, str) and v in self.undeclared):
                formula = show(variable.at(variable.values.index(name)))
                raise self.undeclared[name].first.error(
                    f"'{name}' is a value of '{variable.name}'; write {formula}, "
                    f"or if it is a variable too add the line: var {show_name(name)}"
                )

    def _check_letter_case(self) -> None:
        spelling = {_look(name): name for name in [*self.declared, *self.definitions]}
        for name, use in self.undeclared.items():
            other = spelling.setdefault(_look(name), name)
            if other != name:
                raise self._slip(use.first, other, "differs only in letter case from")

    def _check_near_misses(self) -> None:
        suspects = [
            use.first
            for name, use in self.undeclared.items()
            if use.uses == 1 and sum(map(str.isalpha, name)) >= 4
        ]
        if not suspects:
            return
        sharing = defaultdict(list)
        for name in [*self.variables, *self.definitions]:
            for pattern in _patterns(name):
                sharing[pattern].append(name)
        for token in reversed(suspects):
            for pattern in _patterns(token.value):
                for other in sharing[pattern]:
                    if other != token.value:
                        raise self._slip(token, other, "is used once and is one letter from")

    @staticmethod
    def _slip(token: Token, other: str, relation: str) -> InputError:
        return token.error(
            f"'{token.value}' {relation} '{other}'; write '{other}', "
            f"or if they do differ add the line: var {show_name(token.value)}"
        )


def _patterns(name: str) -> list[tuple[int, int]]:
    """The name with a gap at or between letters. Names one letter apart share such a pattern."""
    gaps = [(i, i) for i in range(len(name) + 1)]
    gaps += [(i, i + 1) for i, sign in enumerate(name) if not sign.isdigit()]
    return (
        [(hash(name[:start]), hash(name[end:])) for start, end in gaps] if len(name) < 200 else []
    )


def _look(name: str) -> str:
    """The same for names that differ only in letter case, or in full-width forms."""
    return re.sub(
        "[\uff01-\uffee]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), name
    ).casefold()
