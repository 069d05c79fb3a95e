"""What every benchmark shares: timing, and one line of output per comparison.

A benchmark is a module with a generator `comparisons(options)`; `options.seed` seeds its inputs
and `options.data` is the folder of public data, if one was given.
"""

import argparse
import multiprocessing
import re
import secrets
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import setbayes as sb


class Comparison(NamedTuple):
    """Seconds for setbayes and for a peer or a baseline, on the same input in the same run."""

    task: str
    ours: float
    peer: str
    theirs: float
    wanted: float | None = None  # the least ratio aimed for
    agree: bool | None = None  # None where the baseline gives no answer to compare
    note: str = ""

    @property
    def ratio(self):
        return self.theirs / self.ours

    @property
    def falls_short(self):
        return self.agree is False or self.ratio < (self.wanted or 0)

    def __str__(self):
        wanted = f" (aim {self.wanted:.3g})" if self.wanted else ""
        answers = {True: "agree", False: "DIFFER", None: ""}[self.agree]
        cells = [self.task, f"{self.ours:.3g} s", self.peer, f"{self.theirs:.3g} s"]
        cells += [f"{self.ratio:.3g}{wanted}", answers, self.note]
        return f"| {' | '.join(cells)} |" + " SHORT" * bool(self.falls_short)


def timed(work, repeats=1):
    """The median seconds that `work()` takes, and its last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def in_own_process(work, *arguments):
    """The seconds that `work(*arguments)` takes there, its result, and the peak megabytes."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, work, arguments).result()


def _measured(work, arguments):
    sb.bounds(sb.parse("P(a) = 0.5"), "P(a)")  # loads the modules
    seconds, result = timed(lambda: work(*arguments))
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return seconds, result, int(peak[1]) // 1024


def command(*arguments, text=None):
    """Run setbayes in a new process, with `text` on standard input, and return its output."""
    line = [sys.executable, "-m", "setbayes", *map(str, arguments)]
    return subprocess.run(line, input=text, capture_output=True, text=True).stdout


def main(*benchmarks):
    parser = argparse.ArgumentParser(description="Time setbayes beside its peers.")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--data", type=Path, help="the folder that holds crepo/, lcn/ and bif/")
    options = parser.parse_args()
    print(f"seed {options.seed}\n")
    print("| task | setbayes | peer or baseline | its time | ratio | answers | note |")
    print("|---" * 7 + "|")
    short = False
    for comparisons in benchmarks:
        for comparison in comparisons(options):
            print(comparison, flush=True)
            short |= bool(comparison.falls_short)
    sys.exit(short)
