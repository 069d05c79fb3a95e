"""Bounds and maximum entropy on small knowledge, from text to answer, and start-up."""

import compileall
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy.optimize import linprog

import setbayes as sb
from benchmarks.knowledge import matrix, rules, text, truth_table
from benchmarks.timing import Comparison, command, main, timed

QUESTION = "P(x1 and not x2)"


def event(variables):
    truth = truth_table(variables)
    return (truth[1] & ~truth[2]).astype(float)


def linprog_bounds(rows, cost):
    total = np.ones((1, len(cost)))
    ends = (linprog(sign * cost, rows, np.zeros(len(rows)), total, [1]).fun for sign in (1, -1))
    return next(ends), -next(ends)


def our_bounds(source):
    answer = sb.bounds(sb.parse(source), QUESTION)
    return answer.lower, answer.upper


def bounds(variables, count, seeds, repeats, wanted):
    """Medians over several inputs. The peer's matrices are ready before its clock starts."""
    ours, theirs, agree = [], [], True
    for seed in seeds:
        stated = rules(variables, count, seed)
        source, rows, cost = text(variables, stated), matrix(variables, stated), event(variables)
        seconds, found = timed(lambda source=source: our_bounds(source), repeats)
        peer_seconds, expected = timed(lambda r=rows, c=cost: linprog_bounds(r, c), repeats)
        ours.append(seconds)
        theirs.append(peer_seconds)
        agree &= np.allclose(found, expected, atol=1e-7)
    task = f"both bounds, {variables} variables, {count} statements"
    medians = statistics.median(ours), "linprog on all worlds", statistics.median(theirs)
    return Comparison(task, *medians, wanted, bool(agree))


def entropy(variables, count, seed, wanted):
    import cvxpy

    stated = rules(variables, count, seed)
    source, rows = text(variables, stated), matrix(variables, stated)

    def theirs():
        point = cvxpy.Variable(rows.shape[1])
        constraints = [rows @ point <= 0, cvxpy.sum(point) == 1]
        cvxpy.Problem(cvxpy.Maximize(cvxpy.sum(cvxpy.entr(point))), constraints).solve("CLARABEL")
        return point.value @ event(variables)

    seconds, found = timed(lambda: sb.bounds(sb.select(sb.parse(source)), QUESTION).lower, 3)
    try:
        peer_seconds, expected = timed(theirs)
    except cvxpy.SolverError:  # it fails on some inputs, which then say nothing about speed
        return entropy(variables, count, seed + 1, wanted)
    task = f"maximum entropy, {variables} variables, {count} statements"
    agree = bool(abs(found - expected) < 1e-3)
    return Comparison(task, seconds, "cvxpy with Clarabel", peer_seconds, wanted, agree)


def start_up(seed):
    source = text(5, rules(5, 8, seed))
    compileall.compile_dir(Path(sb.__file__).parent, quiet=1)  # as installing does
    bare = [sys.executable, "-c", "import numpy, highspy"]
    baseline, _ = timed(lambda: subprocess.run(bare, check=True), 9)
    for task, arguments, wanted in [
        ("`setbayes ask`", ["ask", "-", QUESTION], 1 / 3),
        ("`setbayes ask --select maxent`", ["ask", "-", QUESTION, "--select", "maxent"], 1 / 3),
        ("`setbayes check`", ["check", "-"], 1 / 3),
    ]:
        seconds, output = timed(lambda arguments=arguments: command(*arguments, text=source), 9)
        assert "exact" in output or "Consistent" in output
        yield Comparison(f"{task}, 5 variables", seconds, "import numpy, highspy", baseline, wanted)


def comparisons(options):
    seed = options.seed
    our_bounds(text(5, rules(5, 8, seed)))  # loads the modules and builds the parser
    yield bounds(5, 8, range(seed, seed + 25), 15, wanted=1)
    yield bounds(12, 100, range(seed, seed + 3), 1, wanted=2)
    yield bounds(16, 32, range(seed, seed + 3), 1, wanted=30)
    yield entropy(5, 8, seed, wanted=2)
    yield entropy(16, 32, seed, wanted=100)
    yield from start_up(seed)


if __name__ == "__main__":
    main(comparisons)
