"""The options that choose a best guess."""

import functools
from typing import Any

import click

from setbayes.cli.options import Command
from setbayes.selection.rules import ERROR, NAMES, SEED

seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=SEED, metavar="N", help="For random numbers."
)


def selection_options(command: Command) -> Command:
    """Adds the parameters `rules`, their names, and `settings`, the keywords of `select`."""

    @click.option(
        "--select",
        "rules",
        multiple=True,
        metavar="RULE",
        help=f"Add a best guess: {', '.join(NAMES)}.",
    )
    @click.option("--prior", metavar="FILE", help="Make maxent the member nearest to this prior.")
    @click.option(
        "--error",
        type=float,
        default=ERROR,
        metavar="E",
        show_default=True,
        help="A sampled centroid's standard error, as a share of the width of the bounds.",
    )
    @seed_option
    @functools.wraps(command)
    def wrapped(prior: str | None, error: float, seed: int, **others: Any) -> int:
        return command(settings={"prior": prior, "error": error, "seed": seed}, **others)

    return wrapped
