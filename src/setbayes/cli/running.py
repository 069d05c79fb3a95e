"""Running a command's work: the time limit, progress, Ctrl-C, and printing what comes of it."""

import json
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import click

from setbayes import clock
from setbayes.errors import LimitError, SetbayesError
from setbayes.results.report import Result, printable

_PATIENCE = 1.5  # seconds before progress is shown, and seconds of overrun before giving up


@dataclass(frozen=True)
class Session:
    """The options that every command has."""

    as_json: bool
    time_limit: float

    def answer(self, work: Callable[[], Result]) -> int:
        """Do the work within the time limit, print its result, and return the exit status."""

        def limited() -> Result:
            with clock.limit(self.time_limit):
                return work()

        try:
            result = watched(limited, self.time_limit + _PATIENCE)
        except SetbayesError as error:
            return fail(error, self.as_json)
        if refusal := getattr(result, "refusal", None):
            fail(refusal, as_json=False)
        click.echo(json.dumps(result.to_json()) if self.as_json else repr(result))
        return result.exit_status


def fail(error: SetbayesError, as_json: bool) -> int:
    """A conflict is a result, and goes to standard output; other errors go to standard error."""
    if error.exit_status != 1:
        click.echo(printable(f"error: {error}"), err=True)
    if as_json or error.exit_status == 1:
        click.echo(json.dumps(error.to_json()) if as_json else printable(str(error)))
    return error.exit_status


def watched(work: Callable[[], Any], seconds: float = float("inf")) -> Any:
    """Do the work on another thread. This one shows its progress and answers Ctrl-C at once."""
    outcome: Future[Any] = Future()
    doing = ["reading"]

    def attempt() -> None:
        clock.listener.set(lambda text: doing.__setitem__(0, text))
        try:
            outcome.set_result(work())
        except MemoryError:
            outcome.set_exception(LimitError("memory ran out; ask about smaller knowledge"))
        except BaseException as error:
            outcome.set_exception(error)

    started = time.monotonic()
    threading.Thread(target=attempt, daemon=True).start()
    if not wait([outcome], _PATIENCE).done:
        with _progress_line() as show:
            while not wait([outcome], 0.1).done:
                if (elapsed := time.monotonic() - started) > seconds:
                    raise clock.expired()
                show(elapsed, printable(doing[0]))
    return outcome.result()


@contextmanager
def _progress_line() -> Iterator[Callable[[float, str], None]]:
    """A line that rewrites itself on a terminal; in a log, a new one every five seconds."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        with Live(console=Console(stderr=True), transient=True, redirect_stdout=False) as live:
            yield lambda elapsed, text: live.update(Text(f"{elapsed:.0f} s: {text}", no_wrap=True))
        return
    last = [-5.0]

    def log(elapsed: float, text: str) -> None:
        if elapsed > last[0] + 5:
            last[0] = elapsed
            click.echo(f"{elapsed:.0f} s: {text}", err=True)

    yield log
