"""The shape of a set, and the principles of a rule."""

from setbayes import clock
from setbayes.api.arguments import SetLike, as_set
from setbayes.api.selection import as_rules, whole
from setbayes.questions import describe as describing
from setbayes.questions import principles as testing
from setbayes.results.description import Description
from setbayes.results.principles import Principles
from setbayes.selection.rules import NAMES, SEED, Rule

__all__ = ["Description", "Principles", "describe", "principles"]


def describe(
    credal: SetLike,
    *,
    partition: bool = False,
    vertices: bool = False,
    masses: bool = False,
    time_limit: float | None = clock.DEFAULT_SECONDS,
) -> Description:
    """The set's size, dimension and independence statements, and whatever else is asked for.

    `partition` is the coarsest one, `vertices` are exact, and `masses` are the Möbius transform
    of the lower probabilities. If one of them passes a limit, the result's `refusal` says so.
    """
    with clock.limit(time_limit):
        return describing.describe(as_set(credal), partition, vertices, masses)


def principles(
    *rules: str | Rule,
    trials: int = testing.TRIALS,
    seed: int = SEED,
    time_limit: float | None = clock.DEFAULT_SECONDS,
) -> Principles:
    """Search small random polytopes for a counterexample to each principle under each rule.

    A rule is as in `select`. By default they are maxent, the centroid and their invariant variants.
    """
    with clock.limit(time_limit):
        named = as_rules(rules or NAMES[:4], None, seed=seed)
        return testing.principles(named, whole(trials, "the number of trials", 1), seed)
