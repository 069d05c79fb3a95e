"""Rows go out in chunks to an executor, and their outcomes come back in order."""

import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, wait
from typing import Any

from setbayes.batch.work import Job, line_of, work_on
from setbayes.errors import InputError, LimitError
from setbayes.formats.tables import Layout, Row

_SECONDS = 0.2  # of work in a chunk
_ROWS = 5000  # at most in a chunk, which bounds the memory

Chunk = Sequence[Row]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Inline(Executor):
    """Does the work at once, in the caller's thread."""

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


class Spread:
    """`width()` says how many chunks may be under way."""

    def __init__(
        self, job: Job, executor: Executor, width: Callable[[], int], as_lines: bool
    ) -> None:
        self.job, self.executor, self.width, self.as_lines = job, executor, width, as_lines

    def chunks(self, rows: Iterable[Row], layout: Layout) -> Iterator[tuple[Chunk, list[Any]]]:
        """Each chunk with its outcomes. Chunks are sized by the time that the last one took."""
        rest, size = _to_the_end(rows, layout), 1
        pending: deque[tuple[Chunk, Future[Any]]] = deque()
        try:
            while True:
                while len(pending) < self.width() and (chunk := [*itertools.islice(rest, size)]):
                    pending.append((chunk, self._submit(chunk)))
                if not pending:
                    return
                if wait([pending[0][1]], _SECONDS).done:
                    done, future = pending.popleft()
                    outcomes, seconds = self._result(done, future)
                    fitting = len(done) * _SECONDS / (seconds or 1e-9)
                    size = int(max(1, min(fitting, 8 * len(done), _ROWS)))
                    yield done, outcomes
        finally:
            for _, future in pending:
                future.cancel()

    def _submit(self, chunk: Chunk) -> Future[Any]:
        return self.executor.submit(work_on, self.job, chunk, self.as_lines)

    def _result(
        self, chunk: Chunk, future: Future[Any], again: bool = False
    ) -> tuple[list[Any], float]:
        """If a worker dies, its chunk is halved until the row that kills it, if any, is alone."""
        try:
            return future.result()
        except Exception as error:
            if not isinstance(error, BrokenExecutor) and type(error).__name__ != "KilledWorker":
                raise
        if again and len(chunk) == 1:
            message = "the worker for this row died twice; run it by itself, or with more memory"
            lost = LimitError(message, chunk[0].place())
            return [line_of(lost) if self.as_lines else lost], _SECONDS
        halves = filter(None, (chunk[: len(chunk) // 2], chunk[len(chunk) // 2 :]))
        found = [self._result(half, self._submit(half), again=True)[0] for half in halves]
        return [outcome for outcomes in found for outcome in outcomes], _SECONDS


def _to_the_end(rows: Iterable[Row], layout: Layout) -> Iterator[Row]:
    """If the file cannot be read on, that is the fault of one last row."""
    try:
        yield from rows
    except InputError as error:
        yield Row(layout, error.line or 0, (), f"{error.message} (the rest was not read)")
