"""Knowledge as text of the language that reads back with the same answers."""

import itertools
import os
from collections.abc import Iterator
from dataclasses import replace

from setbayes import clock
from setbayes.errors import InputError, Place
from setbayes.formats.files import PathLike, write_atomically
from setbayes.formats.load import format_of
from setbayes.model.expressions import ONE, ZERO, Term, is_formula, unnamed
from setbayes.model.knowledge import AllOf, AnyOf, Claim, Knowledge, Range, Statement
from setbayes.model.numbers import show_number
from setbayes.model.wording import show, show_claim, show_declaration, show_name


def write_knowledge(knowledge: Knowledge, path: PathLike) -> str:
    """Any other ending would be misread later, and may be that of the file being converted."""
    if format_of(path) != ".kb":
        raise InputError("only .kb is written; end the name with .kb", Place(os.fspath(path)))
    text = knowledge_text(knowledge)
    write_atomically(path, text)
    return text


def knowledge_text(knowledge: Knowledge) -> str:
    def held_by(expert: str | None) -> Iterator[str]:
        return (_line(s) for s in knowledge.statements if s.expert == expert)

    paragraphs = [
        map(show_declaration, knowledge.variables),
        (f"let {show(named)} = {show(named.operands[0])}" for named in knowledge.definitions),
        held_by(None),
        *(
            [f"expert {_word(name)} {{", *(f"  {line}" for line in held_by(name)), "}"]
            for name in knowledge.experts
        ),
        itertools.chain(
            (f"act {show_name(act.name)}: {show(act.utility)}" for act in knowledge.acts),
            (f"ask {show(question.subject)}" for question in knowledge.questions),
        ),
    ]
    return "\n\n".join(filter(None, map("\n".join, paragraphs))) + "\n"


def _word(text: str) -> str:
    """A label or an expert's name. One from a table's cell may span lines."""
    return show_name(" ".join(text.splitlines()))


def _line(statement: Statement) -> str:
    clock.check()
    label = f"{_word(statement.label)}: " if statement.label else ""
    weight = f" @weight {show_number(statement.weight)}" if statement.weight != 1 else ""
    return label + show_claim(_readable(statement.claim)) + weight + " @fixed" * statement.fixed


def _readable(claim: Claim) -> Claim:
    """A tolerance or rounding may take a probability's end past 0 or 1, which cannot be written."""
    if isinstance(claim, AllOf | AnyOf):
        return replace(claim, claims=tuple(map(_readable, claim.claims)))
    if not isinstance(claim, Range):
        return claim
    subject = unnamed(claim.subject)
    if isinstance(subject, Term) and is_formula(subject.quantity):
        if claim.low is not None and claim.low < 0:
            claim = replace(claim, low=ZERO, low_strict=False)
        if claim.high is not None and claim.high > 1:
            claim = replace(claim, high=ONE, high_strict=False)
    return claim
