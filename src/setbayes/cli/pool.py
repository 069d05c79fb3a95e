"""setbayes pool"""

from fractions import Fraction

import click

from setbayes import clock
from setbayes.api.arguments import as_evidence, as_questions
from setbayes.api.deciding import as_weights
from setbayes.cli.options import ExactNumber, file_options, given_option, session_options
from setbayes.cli.running import Session
from setbayes.formats.load import Files, load
from setbayes.model.expressions import term
from setbayes.model.knowledge import Knowledge, Question
from setbayes.model.wording import show
from setbayes.questions import pool as pooling
from setbayes.questions.ask import ask
from setbayes.results.pooled import Pooled
from setbayes.sets.choose import set_of

POOLS = click.Choice(["linear", "log"])
_MARGINALS = 32  # at most, shown where nothing is asked


def _weights(
    context: click.Context, option: click.Parameter, text: str | None
) -> dict[str, Fraction] | None:
    if text is None:
        return None
    weights: dict[str, Fraction] = {}
    for entry in text.split(","):
        name, _, number = map(str.strip, entry.rpartition("="))
        if not name or name in weights:
            cause = f"'{name}' is given twice" if name else f"'{entry}' names no expert"
            raise click.BadParameter(f"{cause}; write the weights like ann=0.3,bob=0.7")
        weights[name] = ExactNumber().convert(number, option, context)
    return weights


weights_option = click.option(
    "--weights", callback=_weights, metavar="ann=0.3,bob=0.7", help="The experts' weights."
)


def _marginals(knowledge: Knowledge) -> list[Question]:
    terms = [
        term(variable.at(position))
        for variable in knowledge.variables[:_MARGINALS]
        for position in range(1 if variable.is_boolean else len(variable.values[:_MARGINALS]))
    ]
    return [Question(show(subject), subject) for subject in terms[:_MARGINALS]]


@click.command()
@file_options
@click.argument("questions", nargs=-1)
@click.option("--how", type=POOLS, default="linear", show_default=True, help="The kind of pool.")
@weights_option
@given_option
@session_options
def pool(
    files: Files,
    questions: tuple[str, ...],
    how: str,
    weights: dict[str, Fraction] | None,
    given: str | None,
    session: Session,
) -> int:
    """Pool FILE's experts, answer QUESTIONS under the pool, and list what it breaks."""

    def work() -> Pooled:
        known = load(files)
        credal = set_of(known)
        asked = (
            as_questions(questions, known) if questions or known.questions else _marginals(known)
        )
        evidence, shares = as_evidence(given, known), as_weights(weights, credal, how)
        pooled = pooling.pool(credal, how, shares)
        with clock.limit(clock.remaining() * 2 / 3):
            answers = ask(pooled, asked, {}, evidence)
        shown = {name: float(share) for name, share in shares.items()}
        return Pooled(pooled.kind, shown, answers, pooling.broken(credal, pooled))

    return session.answer(work)
