"""setbayes ask"""

from typing import Any

import click

from setbayes.api import asking
from setbayes.cli.options import file_options, given_option, session_options
from setbayes.cli.running import Session
from setbayes.cli.selecting import selection_options
from setbayes.formats.load import Files, load
from setbayes.results.answers import Answers
from setbayes.sets.choose import set_of


@click.command()
@file_options
@click.argument("questions", nargs=-1)
@selection_options
@given_option
@click.option("--explain", is_flag=True, help="Show the lines and the member behind each bound.")
@session_options
def ask(
    files: Files,
    questions: tuple[str, ...],
    rules: tuple[str, ...],
    settings: dict[str, Any],
    given: str | None,
    explain: bool,
    session: Session,
) -> int:
    """Bound QUESTIONS such as 'P(a | b)', or else those of FILE's ask lines."""

    def work() -> Answers:
        credal = set_of(load(files))
        return asking.ask(
            credal,
            *questions,
            select=rules,
            given=given,
            explain=explain,
            time_limit=None,
            **settings,
        )

    return session.answer(work)
