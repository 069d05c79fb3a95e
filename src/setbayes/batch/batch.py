"""A job together with its table."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from setbayes.batch.records import Recorder
from setbayes.batch.spreading import Inline, Spread, cores
from setbayes.batch.work import Job, Outcome
from setbayes.errors import InputError
from setbayes.formats.tables import Row, Table, TableLike, read_table


class Batch:
    """The outcome of each row in order: its result, or the error that it would have raised.

    Both have `exit_status` and `to_json`. Rows are read and run as they are asked for, and anew
    each time the batch is gone through.
    """

    def __init__(self, job: Job, source: TableLike, executor: Executor | None = None) -> None:
        names = job.template.names
        if not names:
            raise InputError(
                "nothing here depends on a row; write $ and a column's name, as in P(a) = $p"
            )
        self._source, self._executor = source, executor
        table = read_table(source, names)
        self._unread: Table | None = table
        self.job = replace(job, columns={name: table.require(name) for name in names})
        self.recorder = Recorder(self.job, table.layout)

    def chunks(
        self,
        as_lines: bool = False,
        executor: Executor | None = None,
        width: Callable[[], int] | None = None,
    ) -> Iterator[tuple[Sequence[Row], list[Any]]]:
        """Some rows at a time, with an Outcome or else a Line for each."""
        table, self._unread = self._unread or read_table(self._source, self.job.columns), None
        executor = executor or self._executor
        workers = 2 * max(cores(), getattr(executor, "_max_workers", 8)) if executor else 1
        spread = Spread(self.job, executor or Inline(), width or (lambda: workers), as_lines)
        empty = True
        for chunk in spread.chunks(table, table.layout):
            empty = False
            yield chunk
        if empty:
            raise table.error("the table has no rows; add some below the header")

    def __iter__(self) -> Iterator[Outcome]:
        return (outcome for _, outcomes in self.chunks() for outcome in outcomes)

    def records(self) -> Iterator[dict[str, Any]]:
        """Each row's cells and its results as one flat dict, ready for `pandas.DataFrame`."""
        for rows, lines in self.chunks(as_lines=True):
            for row, line in zip(rows, lines, strict=True):
                yield dict(zip(self.recorder.header, self.recorder.cells(row, line), strict=True))

    def __repr__(self) -> str:
        return f"<a batch of {self.job.command}; go through it, or through its records()>"
