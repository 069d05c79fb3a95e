"""setbayes check"""

import click

from setbayes.cli.each import Each, each_options
from setbayes.cli.options import file_options, plot_option, session_options
from setbayes.cli.running import Session
from setbayes.formats.load import Files, load
from setbayes.questions import check as checking
from setbayes.sets.choose import set_of


@click.command()
@file_options
@each_options
@plot_option
@session_options
def check(files: Files, each: Each | None, plot: str | None, session: Session) -> int:
    """Say whether FILE is consistent, and if not, which lines conflict."""
    if each:
        from setbayes.api.batching import check_each
        from setbayes.cli.batching import run_batch

        return run_batch(check_each, files, each, plot, session)
    if plot:
        raise click.UsageError("check draws a picture only with --each ROWS.csv")
    return session.answer(lambda: checking.check(set_of(load(files))))
