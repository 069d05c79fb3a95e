"""Acts from a payoff table.

The table has a row per act and a column per state, or a row per state and a column per act, or
a row per payoff. A state is a formula, a bare value such as `red`, or a value for each of some
variables. The states must not overlap, and must leave nothing out.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from setbayes import clock, limits
from setbayes.compile.space import Space
from setbayes.errors import InputError, Place
from setbayes.formats.kb.reader import act_named_like_variable, read_formula, read_quantity
from setbayes.formats.kb.tokens import Source
from setbayes.formats.tables import Row, Table, TableLike, folded, read_table
from setbayes.formats.values import position_in, position_of
from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr
from setbayes.model.knowledge import Act, Knowledge
from setbayes.model.wording import show

_ACT = ("act", "acts", "action", "decision", "option")
_STATE = ("state", "states", "event", "world")
_UTILITY = ("utility", "payoff")
_MOST_WORLDS = limits.TABLE_CELLS // 64  # of the variables that a table speaks of


class _State(NamedTuple):
    event: Expr
    place: Place


def read_payoffs(source: TableLike, knowledge: Knowledge) -> list[Act]:
    names = [variable.name for variable in knowledge.variables]
    table = read_table(source, [*_ACT, *_STATE, *_UTILITY, *names])
    acts = list(_Reader(table, knowledge).acts())
    if not acts:
        raise table.error("the table has no acts; give each a row: its name, then its payoffs")
    seen: set[str] = set()
    for act in acts:
        if not act.name:
            raise InputError("this act has no name; give it one", act.place)
        if act.name in seen:
            raise InputError(f"act '{act.name}' is repeated; give each act its own name", act.place)
        if act.name in names:
            raise InputError(act_named_like_variable(act.name), act.place)
        seen.add(act.name)
    return acts


class _Reader:
    def __init__(self, table: Table, knowledge: Knowledge) -> None:
        self.table, self.knowledge, self.rows = table, knowledge, list(table)
        self.columns = [
            column
            for column, title in enumerate(table.header)
            if title or not column or any(row.text(column) for row in self.rows)
        ]
        named = {folded(v.name): v for v in knowledge.variables}
        named |= {variable.name: variable for variable in knowledge.variables}
        titles = enumerate(title if title in named else folded(title) for title in table.header)
        self.variables = {column: named[title] for column, title in titles if title in named}
        self._numbers: dict[str, Fraction] = {}

    def _titled(self, titles: Sequence[str]) -> int | None:
        fitting = (c for c in self.columns if folded(self.table.header[c]) in titles)
        return next((column for column in fitting if column not in self.variables), None)

    def acts(self) -> Iterator[Act]:
        if not self.rows:
            return iter(())
        act, state, utility = map(self._titled, (_ACT, _STATE, _UTILITY))
        if act is not None and utility is not None:
            return self._by_payoff(act, state, utility)
        if act is None and state is None and not self.variables and self._is_transposed():
            state = 0
        if act is None and (state is not None or 0 in self.variables or self._starts_with_act()):
            return self._by_state(state)
        return self._by_act(act or 0)

    def _is_transposed(self) -> bool:
        """Whether the first column, whatever its title, reads as states and the header does not."""

        def are_states(texts: Sequence[str]) -> bool:
            with suppress(InputError):
                return bool(self._events(texts, list(map(Source, texts))))
            return False

        titles = [self.table.header[column] for column in self.columns[1:]]
        return not are_states(titles) and are_states([row.text(0) for row in self.rows])

    def _starts_with_act(self) -> bool:
        """Whether the first column holds payoffs, with the states' variables further right."""
        with suppress(InputError):
            for row in self.rows:
                row.number(0)
            return bool(self.variables and self.table.header[0])
        return False

    def _by_act(self, name: int) -> Iterator[Act]:
        columns = [column for column in self.columns if column != name]
        if not columns:
            raise self.table.error("there are no states; head each column with one, such as rain")
        titles = [self.table.header[column] for column in columns]
        line = self.table.layout.line
        sources = [
            Source(t, self.table.name, (line, c + 1)) for t, c in zip(titles, columns, strict=True)
        ]
        places = [Place(self.table.name, line, column + 1) for column in columns]
        states = _Partition(list(map(_State, self._events(titles, sources), places)))
        for row in self.rows:
            payoffs = [self._number(row, column) for column in columns]
            yield Act(row.text(name), states.utility(payoffs), row.place(name))

    def _by_state(self, state: int | None) -> Iterator[Act]:
        taken = self.variables if state is None else [state]
        columns = [column for column in self.columns if column not in taken]
        for column in columns:
            if (title := self.table.header[column]) and self.rows[0].text(column).isalpha():
                cause = f"'{title}' is no variable, and its cells are no payoffs"
                raise self.table.error(f"{cause}; correct or remove the column", column)
        states = _Partition(self._states(self.rows, state))
        for column in columns:
            payoffs = [self._number(row, column) for row in self.rows]
            place = Place(self.table.name, self.table.layout.line, column + 1)
            yield Act(self.table.header[column], states.utility(payoffs), place)

    def _by_payoff(self, name: int, state: int | None, utility: int) -> Iterator[Act]:
        if extra := set(self.columns) - {name, state, utility, *self.variables}:
            title = self.table.header[min(extra)]
            raise self.table.error(f"'{title}' is no variable; correct or remove it", min(extra))
        if state is None and not self.variables:
            for row in self.rows:
                yield Act(row.text(name), self._quantity(row, utility), row.place(name))
            return
        groups: dict[str, list[Row]] = {}
        for row in self.rows:
            groups.setdefault(row.text(name), []).append(row)
        for act, rows in groups.items():
            states = _Partition(self._states(rows, state))
            payoffs = [self._number(row, utility) for row in rows]
            yield Act(act, states.utility(payoffs), rows[0].place(name))

    def _number(self, row: Row, column: int) -> Fraction:
        text = row.text(column)
        if text not in self._numbers:
            clock.check()
            self._numbers[text] = row.number(column)
        return self._numbers[text]

    def _quantity(self, row: Row, column: int) -> Expr:
        try:
            return ex.Constant(row.number(column))
        except InputError:
            if not any(map(str.isalpha, row.text(column))):
                raise
        return read_quantity(row.source(column), self.knowledge)

    def _states(self, rows: Sequence[Row], state: int | None) -> list[_State]:
        if state is None:
            worlds = (
                {v: position_in(row, c, v) for c, v in self.variables.items()} for row in rows
            )
            events = list(map(ex.world_formula, worlds))
        else:
            events = self._events([r.text(state) for r in rows], [r.source(state) for r in rows])
        return list(map(_State, events, (row.place(state) for row in rows)))

    def _events(self, texts: Sequence[str], sources: Sequence[Source]) -> list[Expr]:
        """Values of the one variable that has them all, or else formulas."""
        fitting = [
            v for v in self.knowledge.variables if all(position_of(v, t) is not None for t in texts)
        ]
        complete = [v for v in fitting if len(v.values) == len(texts)] or fitting
        if complete[1:]:
            one, other = complete[0].name, complete[1].name
            raise self.table.error(
                f"the states could be values of '{one}' or of '{other}'; "
                f"write them like {show(complete[0].at(0))}"
            )
        if complete:
            return [complete[0].at(position_of(complete[0], text) or 0) for text in texts]
        return [read_formula(source, self.knowledge) for source in sources]


class _Partition:
    """Which state each world belongs to, on the variables that the states speak of."""

    def __init__(self, states: Sequence[_State]) -> None:
        self.variables = ex.variables_of(ex.Or(tuple(state.event for state in states)))
        space = Space(self.variables)
        shape = tuple(space.sizes)
        if math.prod(shape) > _MOST_WORLDS:
            raise InputError(
                f"the states' variables have over {_MOST_WORLDS} worlds; use act lines instead",
                states[0].place,
            )
        grid = dict(enumerate(np.indices(shape, sparse=True)))
        self.owners = np.full(shape, -1)
        for index, (event, place) in enumerate(states):
            clock.check()
            factor = space.factor(event)
            inside = np.broadcast_to(factor.at(space.completed(grid, factor.scope)), shape)
            if (earlier := self.owners[inside].max(initial=-1)) >= 0:
                raise InputError(
                    f"the state '{show(event)}' overlaps '{show(states[earlier].event)}'; "
                    "give each world one payoff",
                    place,
                )
            self.owners[inside] = index
        if self.owners.min() < 0:
            world = map(int, np.unravel_index(self.owners.argmin(), shape))
            missing = show(ex.world_formula(dict(zip(self.variables, world, strict=True))))
            raise InputError(
                f"there is no payoff for '{missing}'; add that state (if it is impossible, any "
                "number will do)",
                states[-1].place,
            )

    def utility(self, payoffs: Sequence[Fraction]) -> Expr:
        return ex.Table(self.variables, tuple(np.array(payoffs, object)[self.owners.ravel()]))
