"""Repair and tables; batches and pictures, whose heavier modules load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from setbayes import clock
from setbayes.api.arguments import SetLike, as_set
from setbayes.errors import NOWHERE, InputError
from setbayes.formats.files import PathLike, write_atomically
from setbayes.formats.table_writer import distribution_text
from setbayes.questions.check import require_members
from setbayes.results.repair import Change, Repair, UnrepairableError

if TYPE_CHECKING:
    from setbayes.api.batching import (
        ask_each,
        check_each,
        parse_template,
        read_template,
        repair_each,
    )
    from setbayes.api.plotting import plot

__all__ = [
    "Change",
    "Repair",
    "UnrepairableError",
    "ask_each",
    "check_each",
    "parse_template",
    "plot",
    "read_template",
    "repair",
    "repair_each",
    "write_table",
]


def repair(credal: SetLike, *, time_limit: float | None = clock.DEFAULT_SECONDS) -> Repair:
    """The consistent numbers nearest to the stated ones, by weighted least squares.

    Raises UnrepairableError if the lines that cannot move conflict among themselves.
    """
    from setbayes.questions.repair.repair import repair

    with clock.limit(time_limit):
        return repair(as_set(credal))


def write_table(
    selected: SetLike, path: PathLike, *, time_limit: float | None = clock.DEFAULT_SECONDS
) -> None:
    """Write a distribution, or a set's only member, as a CSV file with a row for each world."""
    from setbayes.selection.prior import _only_member
    from setbayes.sets.estimate import Estimate

    credal = as_set(selected)
    with clock.limit(time_limit):
        member = require_members(credal).member
        assert member
        masses = member.array()
        try:
            if not isinstance(credal, Estimate):
                _only_member(credal, NOWHERE)
        except InputError:
            raise InputError(
                "a table holds one distribution, and here there are several; select one with a "
                "rule that leaves no tie, such as maxent on a convex set"
            ) from None
    write_atomically(path, distribution_text(credal.variables, masses))


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(
        import_module(f"setbayes.api.{'plotting' if name == 'plot' else 'batching'}"), name
    )
