"""The nearest consistent numbers."""

from setbayes import clock
from setbayes.api.arguments import SetLike, as_set
from setbayes.results.repair import Change, Repair, UnrepairableError

__all__ = ["Change", "Repair", "UnrepairableError", "repair"]


def repair(credal: SetLike, *, time_limit: float | None = clock.DEFAULT_SECONDS) -> Repair:
    """The consistent numbers nearest to the stated ones, by weighted least squares.

    Raises UnrepairableError if the lines that cannot move conflict among themselves.
    """
    from setbayes.questions.repair.repair import repair  # loads scipy

    with clock.limit(time_limit):
        return repair(as_set(credal))
