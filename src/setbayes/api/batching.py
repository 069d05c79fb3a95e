"""Running knowledge once for each row of a table."""

import os
from collections.abc import Iterable
from concurrent.futures import Executor
from typing import Any

from setbayes import clock
from setbayes.api.arguments import Text
from setbayes.api.selection import as_rules
from setbayes.batch.batch import Batch
from setbayes.batch.template import Template
from setbayes.batch.work import Command, Job
from setbayes.errors import InputError
from setbayes.formats.kb.reader import read_items
from setbayes.formats.kb.tokens import Source
from setbayes.formats.load import Files, Parsed, parse_files
from setbayes.formats.tables import TableLike
from setbayes.model.knowledge import Knowledge
from setbayes.selection.rules import Rule
from setbayes.sets.base import CredalSet
from setbayes.sets.choose import set_of

__all__ = ["Batch", "ask_each", "check_each", "parse_template", "read_template", "repair_each"]

TemplateLike = Parsed | TableLike


def parse_template(text: str, *, rounded: bool = False) -> Parsed:
    """Text of the language in which `$column` stands for a row's number."""
    return Parsed(Knowledge(), read_items(Source(text.removeprefix("\ufeff"))), rounded)


def read_template(path: TableLike, *others: TableLike, rounded: bool = False) -> Parsed:
    """Files, as for `read`, in which `$column` stands for a row's number."""
    return parse_files(Files([path, *others], rounded))


def check_each(
    template: TemplateLike,
    rows: TableLike,
    *,
    executor: Executor | None = None,
    time_limit: float | None = clock.DEFAULT_SECONDS,
) -> Batch:
    """`check` for each row of a CSV file or a DataFrame. The time limit is for each row.

    The template is a file's path, or comes from `parse_template` or `read_template`. Without an
    `executor`, the work is done in the calling thread.
    """
    return _batch("check", template, rows, executor, time_limit)


def repair_each(
    template: TemplateLike,
    rows: TableLike,
    *,
    executor: Executor | None = None,
    time_limit: float | None = clock.DEFAULT_SECONDS,
) -> Batch:
    """`repair` for each row; see `check_each`."""
    return _batch("repair", template, rows, executor, time_limit)


def ask_each(
    template: TemplateLike,
    rows: TableLike,
    *questions: Text,
    select: Iterable[str | Rule] | str | Rule = (),
    given: Text | None = None,
    explain: bool = False,
    executor: Executor | None = None,
    time_limit: float | None = clock.DEFAULT_SECONDS,
    **settings: Any,
) -> Batch:
    """`ask` for each row; see `check_each`. An inconsistent row's outcome is that of `check`."""
    evidence = None if given is None else str(given)
    asking = Template(_parsed(template), list(map(str, questions)), evidence)
    sample = asking.sample()
    if not asking.question_texts():
        raise InputError("nothing is asked; give a question such as 'P(a | b)', or add an ask line")
    credal = set_of(sample.stating([])) if sample else None
    job = Job("ask", asking, time_limit, as_rules(select, credal, **settings), explain)
    return Batch(job, rows, executor)


def _batch(
    command: Command,
    template: TemplateLike,
    rows: TableLike,
    executor: Executor | None,
    time_limit: float | None,
) -> Batch:
    parsed = Template(_parsed(template))
    parsed.sample()
    return Batch(Job(command, parsed, time_limit), rows, executor)


def _parsed(template: TemplateLike) -> Parsed:
    if isinstance(template, Parsed):
        return template
    text = isinstance(template, str) and "$" in template and not os.path.exists(template)
    if text or isinstance(template, CredalSet):
        raise InputError("expected a file's path or a template; for text, use parse_template(text)")
    return read_template(template)
