"""A job, and the work on one chunk of its rows, which may happen in any process."""

from __future__ import annotations

import json
import secrets
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from setbayes import clock
from setbayes.batch.shape import Whole, shape_of, whole
from setbayes.batch.shortcut import Served, Shortcut
from setbayes.batch.template import Numbers, Template, set_like
from setbayes.errors import InputError, LimitError, SetbayesError
from setbayes.formats.tables import Row
from setbayes.model.expressions import conditioned
from setbayes.model.linearity import as_term
from setbayes.questions.ask import ask
from setbayes.questions.check import check
from setbayes.results.consistency import InconsistentError
from setbayes.results.repair import Repair
from setbayes.results.report import Result
from setbayes.selection.rules import Rule
from setbayes.sets.base import CredalSet
from setbayes.solvers.parametric import Budget

Command = Literal["ask", "check", "repair"]
Outcome = Result | SetbayesError
_FIRST_BUDGET = 100_000
_local = threading.local()


@dataclass(frozen=True)
class Job:
    """What to do with each row. `columns` gives the column of each of the template's names."""

    command: Command
    template: Template
    time_limit: float | None  # for each row
    rules: Mapping[str, Rule] = field(default_factory=dict)
    explain: bool = False
    columns: Mapping[str, int] = field(default_factory=dict)
    key: str = field(default_factory=secrets.token_hex)

    def numbers(self, row: Row) -> Numbers:
        return {name: row.numeral(column) for name, column in self.columns.items()}

    def located(self, error: SetbayesError, row: Row) -> SetbayesError:
        """The error at the row, and at the cell if one is to blame."""
        if isinstance(error, InconsistentError) or error.place[:2] == row.place()[:2]:
            return error
        blamed = [token.value for token in self.template.parameters if token.place == error.place]
        message = error.message + f" ({error.place})" * any(error.place)
        return type(error)(message, row.place(self.columns[blamed[0]] if blamed else None))


class Line(NamedTuple):
    """An outcome as the command line prints it."""

    exit_status: int
    text: str


def line_of(outcome: Outcome) -> Line:
    return Line(outcome.exit_status, json.dumps(outcome.to_json()))


def work_on(job: Job, rows: Sequence[Row], as_lines: bool) -> tuple[list[Any], float]:
    """An Outcome or a Line for each row, and the seconds taken."""
    started = time.monotonic()
    if getattr(_local, "key", None) != job.key:
        _local.key, _local.worker = job.key, _Worker(job)
    worker: _Worker = _local.worker
    found: list[Any] = [None] * len(rows)
    # A Repair holds its row's knowledge, which the shortcut never builds.
    for places, served in worker.served(rows) if as_lines or job.command != "repair" else ():
        outcomes: Any
        if as_lines:
            status, texts = served.lines()
            outcomes = [Line(status, text) for text in texts]
        else:
            outcomes = served.results()
        for place, outcome in zip(places, outcomes, strict=True):
            found[place] = outcome
    for place, row in enumerate(rows):
        if found[place] is None:
            outcome = worker.alone(row)
            found[place] = line_of(outcome) if as_lines else outcome
    return found, time.monotonic() - started


class _Worker:
    """Keeps what it has compiled and learnt from one chunk to the next."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._latest: CredalSet | None = None
        self._shortcut: Shortcut | None = None
        self._tried = bool(job.rules or job.explain or job.time_limit == 0)

    def alone(self, row: Row) -> Outcome:
        job = self.job
        try:
            with clock.limit(job.time_limit):
                knowledge = job.template.knowledge(job.numbers(row))
                self._latest = set_like(knowledge, self._latest)
                return self._result(self._latest)
        except SetbayesError as error:
            found = job.located(error.with_traceback(None), row)
            return found.check if type(found) is InconsistentError else found
        except Exception as error:  # not even a fault of ours may cost the other rows
            return LimitError(f"this row failed with {error!r}; run it by itself", row.place())

    def _result(self, credal: CredalSet) -> Result:
        job = self.job
        if job.command == "ask":
            evidence = job.template.evidence(credal.knowledge)
            return ask(credal, credal.knowledge.questions, job.rules, evidence, job.explain)
        if job.command == "check":
            return check(credal)
        from setbayes.questions.repair.repair import repair

        return repair(credal)

    def served(self, rows: Sequence[Row]) -> Iterator[tuple[list[int], Served]]:
        """The groups that the shortcut serves, with their places among the rows."""
        for row in rows:
            if self._tried:
                break
            with suppress(SetbayesError):
                self._shortcut, self._tried = self._shortcut_from(row), True
        if not self._shortcut:
            return
        places, columns = self._columns(rows)
        for served in self._shortcut.serve(columns) if places else ():
            if len(served.rows):
                yield [places[index] for index in served.rows.tolist()], served

    def _shortcut_from(self, row: Row) -> Shortcut | None:
        job, template = self.job, self.job.template
        knowledge = template.knowledge(job.numbers(row), as_written=True)
        questions = knowledge.questions if job.command == "ask" else ()
        evidence = template.evidence(knowledge)
        terms = [as_term(conditioned(question.subject, evidence)) for question in questions]
        asked = [(q.text, term) for q, term in zip(questions, terms, strict=True) if term]
        shape = shape_of(template, knowledge, [term for _, term in asked], Budget(_FIRST_BUDGET))
        if not shape or len(asked) < len(questions):
            return None
        unchanged = Repair(knowledge) if job.command == "repair" else None
        return Shortcut(shape, template.parsed.rounded, asked, unchanged)

    def _columns(self, rows: Sequence[Row]) -> tuple[list[int], dict[str, Sequence[Whole]]]:
        """The places of the rows that have all their numbers, and those numbers."""
        known: dict[str, Whole | None] = {}

        def read(row: Row, column: int) -> Whole | None:
            text = row.cells[column] if column < len(row.cells) and not row.fault else ""
            if text not in known:
                try:
                    known[text] = whole(row.numeral(column))
                except InputError:
                    known[text] = None
            return known[text]

        table = [[read(row, column) for column in self.job.columns.values()] for row in rows]
        places = [place for place, numbers in enumerate(table) if None not in numbers]
        columns = zip(*(table[place] for place in places), strict=True)
        return places, dict(zip(self.job.columns, columns, strict=False))
