"""Posted odds: statements in the vocabulary of the knowledge that they are held against."""

import itertools
from collections.abc import Sequence
from fractions import Fraction

from setbayes.errors import NOWHERE, InputError
from setbayes.formats.kb.names import likely
from setbayes.formats.kb.reader import read_items, read_knowledge
from setbayes.formats.kb.syntax import Item
from setbayes.formats.kb.tokens import Source
from setbayes.formats.statements import items_in
from setbayes.formats.tables import TableLike
from setbayes.model.expressions import Table, term, variables_of, world_formula
from setbayes.model.knowledge import Knowledge, Range, Statement
from setbayes.model.wording import show_declaration


def odds_in_file(source: TableLike, knowledge: Knowledge) -> Sequence[Statement]:
    return _read(items_in(source), knowledge)


def odds_in_text(text: str, knowledge: Knowledge) -> Sequence[Statement]:
    return _read(read_items(Source(text, "the odds")), knowledge)


def _read(items: Sequence[Item], knowledge: Knowledge) -> Sequence[Statement]:
    vocabulary = Knowledge(knowledge.variables, knowledge.definitions)
    return odds_within(read_knowledge(items, vocabulary), knowledge)


def odds_within(odds: Knowledge, knowledge: Knowledge) -> Sequence[Statement]:
    """The statements of the odds, which may speak only of the knowledge's own variables."""
    known = {variable.name: variable for variable in knowledge.variables}
    for variable in odds.variables:
        if known.get(variable.name) == variable:
            continue
        subjects = ((s.claim.subject, s.place) for s in odds.statements if type(s.claim) is Range)
        place = next((at for subject, at in subjects if variable in variables_of(subject)), NOWHERE)
        guess = likely(variable.name, known.keys() - {variable.name})
        remedy = f"declare it there: {show_declaration(variable)}"
        raise InputError(
            f"'{variable.name}' of the odds is not in the knowledge; "
            + (f"write '{guess}', or {remedy}" if guess else remedy),
            place,
        )
    return odds.statements


def odds_on_worlds(prices: Table) -> list[Statement]:
    worlds = itertools.product(*(range(len(variable.values)) for variable in prices.variables))
    events = (world_formula(dict(zip(prices.variables, world, strict=True))) for world in worlds)
    return [
        Statement(Range(term(event), price, price))
        for event, price in zip(events, map(Fraction, prices.entries), strict=True)
    ]
