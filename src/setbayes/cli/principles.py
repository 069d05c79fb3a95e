"""setbayes principles"""

import click

from setbayes.api import describing
from setbayes.cli.options import session_options
from setbayes.cli.running import Session
from setbayes.cli.selecting import seed_option
from setbayes.questions.principles import TRIALS


@click.command()
@click.argument("rules", nargs=-1)
@click.option(
    "--trials",
    type=click.IntRange(min=1),
    default=TRIALS,
    metavar="N",
    help=f"Random polytopes for each principle.  [default: {TRIALS}]",
)
@seed_option
@click.option("--rounded", is_flag=True, hidden=True, expose_value=False)  # as every command has
@session_options
def principles(rules: tuple[str, ...], trials: int, seed: int, session: Session) -> int:
    """Test which principles of rationality RULES keep, and show counterexamples."""
    return session.answer(
        lambda: describing.principles(*rules, trials=trials, seed=seed, time_limit=None)
    )
