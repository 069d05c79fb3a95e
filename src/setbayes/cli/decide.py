"""setbayes decide"""

from typing import Any

import click

from setbayes.api import deciding
from setbayes.cli.options import (
    ExactNumber,
    file_options,
    given_option,
    plot_option,
    session_options,
)
from setbayes.cli.pool import POOLS, weights_option
from setbayes.cli.running import Session
from setbayes.cli.selecting import selection_options
from setbayes.formats.load import Files, load
from setbayes.results.decision import Decision
from setbayes.sets.choose import set_of


@click.command()
@file_options
@click.option("--payoffs", metavar="TABLE.csv", help="Take the acts from this table instead.")
@given_option
@selection_options
@click.option("--pool", type=POOLS, help="Decide under the experts' pooled opinion.")
@weights_option
@click.option(
    "--hurwicz",
    type=ExactNumber(),
    default="0.5",
    show_default=True,
    metavar="A",
    help="Hurwicz's weight on the lower expectation.",
)
@click.option("--mixed", is_flag=True, help="Add the best randomised acts.")
@click.option("--explain", is_flag=True, help="Say why each act is kept or dropped.")
@plot_option
@session_options
def decide(
    files: Files,
    payoffs: str | None,
    rules: tuple[str, ...],
    settings: dict[str, Any],
    plot: str | None,
    session: Session,
    **choices: Any,
) -> int:
    """Show which of FILE's acts each criterion keeps."""

    def work() -> Decision:
        credal = set_of(load(files))
        decision = deciding.decide(
            credal, payoffs, select=rules, time_limit=None, **choices, **settings
        )
        if plot:
            from setbayes.plots.ranges import decision_picture

            decision_picture(decision).save(plot)
        return decision

    return session.answer(work)
