"""setbayes ask"""

from typing import Any

import click

from setbayes.api import asking
from setbayes.cli.each import Each, each_options
from setbayes.cli.options import file_options, given_option, plot_option, session_options
from setbayes.cli.running import Session
from setbayes.cli.selecting import selection_options
from setbayes.formats.load import Files, load
from setbayes.formats.outputs import refuse_overwriting
from setbayes.results.answers import Answers
from setbayes.sets.choose import set_of


@click.command()
@file_options
@click.argument("questions", nargs=-1)
@selection_options
@given_option
@click.option("--explain", is_flag=True, help="Show the lines and the member behind each bound.")
@click.option("--table", metavar="OUT.csv", help="Write the selected distribution here.")
@plot_option
@click.option("--draw", type=click.Choice(["bounds", "set"]), help="With --plot: only this part.")
@each_options
@session_options
def ask(
    files: Files,
    questions: tuple[str, ...],
    rules: tuple[str, ...],
    settings: dict[str, Any],
    given: str | None,
    explain: bool,
    table: str | None,
    plot: str | None,
    draw: Any,
    each: Each | None,
    session: Session,
) -> int:
    """Bound QUESTIONS such as 'P(a | b)', or else those of FILE's ask lines."""
    options = {"select": rules, "given": given, "explain": explain, **settings}
    if draw and (each or not plot):
        raise click.UsageError("--draw goes with --plot, and without --each")
    if table and (each or rules[1:]):
        raise click.UsageError("--table writes one distribution; give one rule, and no --each")
    if each:
        from setbayes.api.batching import ask_each
        from setbayes.cli.batching import run_batch

        def batch(template: Any, rows: str, **limit: Any) -> Any:
            return ask_each(template, rows, *questions, **options, **limit)

        return run_batch(batch, files, each, plot, session)

    def work() -> Answers:
        credal = set_of(load(files))
        if table:
            from setbayes.cli.tabling import ask_with_table

            refuse_overwriting(table, [*files.paths, files.upper, settings["prior"]])
            answers = ask_with_table(credal, questions, table, **options)
        else:
            answers = asking.ask(credal, *questions, time_limit=None, **options)
        if plot:
            from setbayes.api.plotting import picture_of

            picture_of(credal, questions, given, answers, draw).save(plot)
        return answers

    return session.answer(work)
