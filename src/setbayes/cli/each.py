"""The options that run a command once for each row of a table."""

import functools
from dataclasses import dataclass
from typing import Any

import click

from setbayes.cli.options import Command


@dataclass(frozen=True)
class Each:
    rows: str
    as_csv: bool
    cluster: str | None


def each_options(command: Command) -> Command:
    """Adds the parameter `each`, which is None for a single run."""

    @click.option("--each", metavar="ROWS.csv", help="Run once per row; $column is its number.")
    @click.option("--csv", "as_csv", is_flag=True, help="With --each: print CSV, not JSON lines.")
    @click.option("--cluster", metavar="ADDRESS", help="With --each: work on this Dask cluster.")
    @functools.wraps(command)
    def wrapped(each: str | None, as_csv: bool, cluster: str | None, **others: Any) -> int:
        if each is None and (as_csv or cluster):
            raise click.UsageError("--csv and --cluster go with --each ROWS.csv")
        if as_csv and others["as_json"]:
            raise click.UsageError("give --csv or --json, not both")
        return command(each=None if each is None else Each(each, as_csv, cluster), **others)

    return wrapped
