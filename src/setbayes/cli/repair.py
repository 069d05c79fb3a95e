"""setbayes repair"""

import click

from setbayes.api import repairing
from setbayes.cli.each import Each, each_options
from setbayes.cli.options import file_options, plot_option, session_options
from setbayes.cli.running import Session
from setbayes.formats.files import source_name, write_atomically
from setbayes.formats.load import Files, format_of, parse_files
from setbayes.formats.outputs import refuse_overwriting
from setbayes.results.repair import Repair
from setbayes.sets.choose import set_of


@click.command()
@file_options
@click.option("-o", "--output", metavar="OUT", help="Write FILE with the new numbers here.")
@each_options
@plot_option
@session_options
def repair(
    files: Files, output: str | None, each: Each | None, plot: str | None, session: Session
) -> int:
    """Find the consistent numbers that are nearest to those in FILE."""
    if each and output:
        raise click.UsageError("-o writes one repair; with --each, --csv prints the new numbers")
    if each:
        from setbayes.api.batching import repair_each
        from setbayes.cli.batching import run_batch

        return run_batch(repair_each, files, each, plot, session)
    if plot:
        raise click.UsageError("repair draws a picture only with --each ROWS.csv")
    if output == "-":
        raise click.UsageError("-o takes a file's name")

    def work() -> Repair:
        source, *others = files.paths
        if output:
            refuse_overwriting(output, [*others, files.upper])
        parsed = parse_files(files)
        found = repairing.repair(set_of(parsed.knowledge()), time_limit=None)
        if output and source == "-" and format_of(output) == ".kb":
            found.require_only(source_name("-"))
            write_atomically(output, found.rewritten(parsed.items[0].first.source.text))
        elif output:
            found.write(output, str(source))
        return found

    return session.answer(work)
