"""Running a batch: its rows stream to standard output while progress goes to standard error."""

import json
import sys
import time
from collections.abc import Callable, Sequence

import click

from setbayes import clock
from setbayes.batch.batch import Batch
from setbayes.batch.executors import Workers, cluster_workers, local_workers
from setbayes.batch.work import Line
from setbayes.cli.each import Each
from setbayes.cli.running import Session, fail, watched
from setbayes.errors import InputError, Place, SetbayesError
from setbayes.formats.load import Files, parse_files
from setbayes.formats.table_writer import csv_text
from setbayes.results.report import printable

_SHOWN_ERRORS = 10  # on standard error; standard output has them all
_CLOSED_PIPE = 141


def run_batch(
    make: Callable[..., Batch], files: Files, each: Each, plot: str | None, session: Session
) -> int:
    """The workers belong to this thread, so that Ctrl-C stops them too."""
    try:
        batch = watched(lambda: make(parse_files(files), each.rows, time_limit=session.time_limit))
        with cluster_workers(each.cluster) if each.cluster else local_workers() as workers:
            return watched(lambda: _stream(batch, workers, each.as_csv, plot))
    except SetbayesError as error:
        return fail(error, session.as_json)
    except BrokenPipeError:
        return _CLOSED_PIPE


def _stream(batch: Batch, workers: Workers, as_csv: bool, plot: str | None) -> int:
    if plot:
        from setbayes.plots.sweep import Sweep

        sweep = Sweep(batch.job)
    started, done, worst, errors = time.monotonic(), 0, 0, 0
    clock.progress("the first rows")
    for rows, lines in batch.chunks(True, *workers):
        if as_csv:
            records = map(batch.recorder.cells, rows, lines)
            text = printable(csv_text([*[batch.recorder.header] * (not done), *records]))
        else:
            text = "".join([f"{line.text}\n" for line in lines])
        sys.stdout.write(text)
        sys.stdout.flush()
        errors = _show_errors(lines, errors)
        done, worst = done + len(rows), max(worst, *(line.exit_status for line in lines))
        clock.progress(f"{done:,} rows done, {done / (time.monotonic() - started):,.0f} a second")
        if plot:
            sweep.add(rows, lines)
    if errors > _SHOWN_ERRORS:
        click.echo(f"error: {errors - _SHOWN_ERRORS:,} more rows failed", err=True)
    if plot:
        sweep.picture().save(plot)
    return worst


def _show_errors(lines: Sequence[Line], count: int) -> int:
    """Returns the count of errors so far."""
    for line in lines:
        if line.exit_status > 1 and (error := json.loads(line.text).get("error")):
            count += 1
            if count <= _SHOWN_ERRORS:
                place = Place(error["source"] or "", error["line"], error["column"])
                fail(InputError(error["message"], place), as_json=False)
    return count
