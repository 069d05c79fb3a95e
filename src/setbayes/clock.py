"""The time limit and the progress line, shared by every engine.

Both live in context variables, so threads do not disturb each other and no engine has to
pass them on. An engine calls `check` in its loops, hands `remaining` to outside solvers, and
catches `OutOfTimeError` wherever it has something safe to return.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from setbayes.errors import InputError, OutOfTimeError

DEFAULT_SECONDS = 60.0

_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)
listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def remaining() -> float:
    """Seconds left; infinite where no limit is set."""
    return max(0.0, _deadline.get() - time.monotonic())


def check() -> None:
    if time.monotonic() >= _deadline.get():
        raise expired()


def expired() -> OutOfTimeError:
    return OutOfTimeError("the time limit was reached; allow more time with --time-limit")


@contextmanager
def _until(deadline: float) -> Iterator[None]:
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


@contextmanager
def limit(seconds: float | None) -> Iterator[None]:
    """Allow at most `seconds` more. An enclosing limit that ends sooner still holds."""
    if seconds is not None and not seconds >= 0:
        raise InputError(f"the time limit must be a number of seconds, 0 or more, not {seconds}")
    allowed = math.inf if seconds is None else seconds
    with _until(min(_deadline.get(), time.monotonic() + allowed)):
        yield


@contextmanager
def grace(seconds: float = 0.5) -> Iterator[None]:
    """Run up to `seconds` past the limit, to put what is known into a safe answer."""
    with _until(_deadline.get() + seconds):
        yield


def progress(doing: str) -> None:
    """Say what is being worked on. The command line shows it once the work takes long."""
    if hear := listener.get():
        hear(doing)
