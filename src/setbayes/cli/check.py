"""setbayes check"""

import click

from setbayes.cli.options import file_options, session_options
from setbayes.cli.running import Session
from setbayes.formats.load import Files, load
from setbayes.questions import check as checking
from setbayes.sets.choose import set_of


@click.command()
@file_options
@session_options
def check(files: Files, session: Session) -> int:
    """Say whether FILE is consistent, and if not, which lines conflict."""
    return session.answer(lambda: checking.check(set_of(load(files))))
