"""The options that choose a best guess."""

import functools
from typing import Any

import click

from setbayes.cli.options import Command


def selection_options(command: Command) -> Command:
    """Adds the parameters `rules`, their names, and `settings`, the keywords of `select`."""

    @click.option("--select", "rules", multiple=True, metavar="RULE", help="A best guess: maxent.")
    @functools.wraps(command)
    def wrapped(**others: Any) -> int:
        return command(settings={}, **others)

    return wrapped
