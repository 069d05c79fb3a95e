"""The executors of the command line: this machine's cores, or a Dask cluster."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import contextmanager, suppress
from typing import Any

from setbayes.batch.spreading import cores
from setbayes.errors import InputError

_ALONE = 0.7  # seconds: about what it costs to start the processes
_CONNECTING = 20  # seconds

Workers = tuple[Executor, Callable[[], int]]  # with the number of chunks that keeps it busy


class _Cores(Executor):
    """A thread at first, so that a short batch starts no process; then a process for each core."""

    def __init__(self) -> None:
        self._from = time.monotonic() + _ALONE
        self._thread = ThreadPoolExecutor(1)
        self._pool: ProcessPoolExecutor | None = None
        self._lock, self._stopped = threading.Lock(), False
        self._others = set(multiprocessing.active_children())

    def width(self) -> int:
        return 2 * cores() if cores() > 1 and time.monotonic() > self._from else 1

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        with self._lock:
            if self._stopped:
                raise RuntimeError("the batch was stopped")
            if self.width() == 1:
                return self._thread.submit(fn, *args, **kwargs)
            with suppress(BrokenExecutor):
                if self._pool:
                    return self._pool.submit(fn, *args, **kwargs)
            context = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(cores(), context, _serve_parent)
            return self._pool.submit(fn, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Work still under way is not waited for."""
        with self._lock:
            self._stopped = True
            self._thread.shutdown(wait=False, cancel_futures=True)
            if self._pool:
                for child in set(multiprocessing.active_children()) - self._others:
                    child.kill()
                self._pool.shutdown(cancel_futures=True)
                self._pool = None


def _serve_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def local_workers() -> Iterator[Workers]:
    with _Cores() as executor:
        yield executor, executor.width


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    """Dask itself gives a dead worker's chunks to the others."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask; install setbayes[cluster]") from None
    try:
        client = Client(address, timeout=_CONNECTING, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {address} ({error}); check the address"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, _CONNECTING)
        except TimeoutError:
            raise InputError(f"the cluster at {address} has no worker; start one") from None
        yield client.get_executor(pure=False), lambda: 2 * sum(client.nthreads().values()) or 1
