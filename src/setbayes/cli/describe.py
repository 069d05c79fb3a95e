"""setbayes describe"""

import click

from setbayes.cli.options import file_options, session_options
from setbayes.cli.running import Session
from setbayes.formats.load import Files, load
from setbayes.questions import describe as describing
from setbayes.sets.choose import set_of


@click.command()
@file_options
@click.option("--partition", is_flag=True, help="Show the coarsest partition of the worlds.")
@click.option("--vertices", is_flag=True, help="List the exact corners of a small set.")
@click.option("--masses", is_flag=True, help="Show the lower probabilities as masses on events.")
@session_options
def describe(files: Files, partition: bool, vertices: bool, masses: bool, session: Session) -> int:
    """Give the size and shape of FILE's set, and its independence statements."""
    return session.answer(
        lambda: describing.describe(set_of(load(files)), partition, vertices, masses)
    )
