"""Batches beside a `linprog` call per row, and repair."""

import json
import math
import random
import tempfile
from fractions import Fraction
from pathlib import Path

import numpy as np
from scipy.optimize import linprog, minimize

import setbayes as sb
from benchmarks.knowledge import rules, text, truth_table
from benchmarks.timing import Comparison, command, in_own_process, main, timed

TEMPLATE = "P(a) = $a\nP(b) = $b\nP(b | a) = $given"
SAMPLED = 2000  # rows, on which the baseline is timed and scaled up


def write_rows(path, count, seed):
    numbers = np.random.default_rng(seed).integers(1, 1000, (count, 3)) / 1000
    np.savetxt(path, numbers, "%.3f", ",", header="a,b,given", comments="")
    return numbers


def by_linprog(a, b, given):
    rows = [[1, 1, 1, 1], [1, 1, 0, 0], [1, 0, 1, 0], [1 - given, -given, 0, 0]]
    return linprog(np.zeros(4), A_eq=rows, b_eq=[1, a, b, 0]).status == 0


def count_consistent(path):
    return sum(map(bool, sb.check_each(sb.parse_template(TEMPLATE), path)))


def batches(folder, seed, count=100_000):
    path, template = folder / "rows.csv", folder / "template.kb"
    template.write_text(TEMPLATE)
    numbers = write_rows(path, count, seed)
    theirs, expected = timed(lambda: [by_linprog(*row) for row in numbers[:SAMPLED]])
    peer = f"linprog per row (from {SAMPLED} rows)", theirs * count / SAMPLED
    seconds, verdicts = timed(lambda: [*map(bool, sb.check_each(template, path))])
    yield Comparison(f"check {count:,} rows", seconds, *peer, 20, verdicts[:SAMPLED] == expected)
    seconds, output = timed(lambda: command("check", template, "--each", path))
    same = [json.loads(line)["consistent"] for line in output.splitlines()] == verdicts
    peaks = [in_own_process(count_consistent, path)[2]]
    write_rows(path, 10 * count, seed)
    peaks.append(in_own_process(count_consistent, path)[2])
    note = f"{peaks[0]} MB, and {peaks[1]} MB for ten times the rows"
    yield Comparison(f"`setbayes check --each`, {count:,} rows", seconds, *peer, 20, same, note)


def spoiled(stated, seed, share):
    """With some intervals moved by up to a half."""
    rng = random.Random(seed)
    for rule in stated:
        shift = Fraction(rng.randint(-500, 500), 1000) * (rng.random() < share)
        shift = min(max(shift, -rule.low), 1 - rule.high)
        yield rule._replace(low=rule.low + shift, high=rule.high + shift)


def clashing(variables, count, seed, width, share):
    while sb.check(
        sb.parse(
            text(
                variables,
                stated := list(spoiled(rules(variables, count, seed, width), seed, share)),
            )
        )
    ):
        seed += 1
    return stated


def small_repair(seed, variables=6):
    """The baseline finds a local optimum, with no proof and no exact numbers."""
    stated, truth = clashing(variables, 18, seed, None, 0.5), truth_table(variables)
    given = np.array(
        [np.all([truth[0] | True, *(truth[v] == t for v, t in r.condition)], 0) for r in stated]
    )
    holds = given & [np.any([truth[v] == t for v, t in rule.clause], axis=0) for rule in stated]
    low, high = np.array([(rule.low, rule.high) for rule in stated], float).T

    def distance(point):
        values = holds @ point / (given @ point)
        return ((values - values.clip(low, high)) ** 2).sum()

    options = {"bounds": [(1e-9, 1)] * 2**variables, "method": "SLSQP", "tol": 1e-14}
    theirs, found = timed(lambda: minimize(distance, np.full(2**variables, 0.5), **options))
    seconds, repair = timed(lambda: sb.repair(sb.parse(text(variables, stated))))
    task, note = "repair, 6 variables, 18 statements", f"least: {repair.least}"
    agree = bool(repair.distance <= found.fun * (1 + 1e-4))
    return Comparison(task, seconds, "scipy's SLSQP, no proof", theirs, None, agree, note)


def large_repair(folder, seed):
    source, out = text(100, clashing(100, 300, seed, 5, 0.3)), folder / "repaired.kb"
    seconds, output = timed(lambda: command("repair", "-", "-o", out, "--json", text=source))
    found, fits = json.loads(output), bool(sb.check(sb.read(out)))
    note = f"{len(found['changes'])} changes, least: {found['least']}"
    task, wanted = "`setbayes repair`, 100 variables, 300 statements", 1 if fits else math.inf
    return Comparison(task, seconds, "the default time limit", 60, wanted, None, note)


def conversion(seed):
    source = text(2000, rules(2000, 4000, seed, 5))
    theirs, _ = timed(lambda: command("check", "-", text=source))
    seconds, output = timed(lambda: command("convert", "-", text=source))
    agree = len(sb.parse(output).knowledge.statements) == 4000
    return Comparison(
        "`setbayes convert`, 4000 statements", seconds, "its own check", theirs, None, agree
    )


def comparisons(options):
    with tempfile.TemporaryDirectory() as name:
        sb.repair(sb.parse("P(a) = 0.1; P(a | b) = 0.5; P(b) = 0.5"))  # loads the modules
        yield from batches(Path(name), options.seed)
        yield small_repair(options.seed)
        yield large_repair(Path(name), options.seed)
        yield conversion(options.seed)


if __name__ == "__main__":
    main(comparisons)
