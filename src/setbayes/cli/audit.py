"""setbayes audit"""

import click

from setbayes.cli.options import file_options, session_options
from setbayes.cli.running import Session
from setbayes.formats.load import Files, load
from setbayes.formats.odds import odds_in_file
from setbayes.questions import audit as auditing
from setbayes.results.audit import Audit
from setbayes.sets.choose import set_of


@click.command()
@file_options
@click.option("--odds", required=True, metavar="FILE", help="Prices, such as P(rain) = 0.3.")
@session_options
def audit(files: Files, odds: str, session: Session) -> int:
    """Say whether posted odds lose in the long run against FILE, and to which bets."""

    def work() -> Audit:
        knowledge = load(files)
        return auditing.audit(set_of(knowledge), odds_in_file(odds, knowledge))

    return session.answer(work)
