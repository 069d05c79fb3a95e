"""Decisions, audits and pools beside `scipy.optimize.linprog` on all worlds.

The baseline for a decision is one call per ordered pair of acts and one per act. It would take
minutes, so a random sample of the calls is timed and scaled up; the sampled calls also check the
answers. setbayes is timed on the whole decision: ranges, regrets and all nine criteria.
"""

import itertools
import json
import random
import resource
import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import linprog

import setbayes as sb
from benchmarks import knowledge
from benchmarks.timing import Comparison, command, main, timed

SAMPLED_ACTS = 6
TIE = 1e-7


def highest(cost, rows):
    ones = np.ones((1, len(cost)))
    return -linprog(-cost, A_ub=rows, b_ub=np.zeros(len(rows)), A_eq=ones, b_eq=[1]).fun


def judge(act, table, rows):
    """Whether the act is maximal, by a call per rival, and E-admissible, by one more."""
    leads = [highest(table[act] - rival, rows) for rival in np.delete(table, act, axis=0)]
    best = np.vstack([rows, table - table[act]])
    ones = np.ones((1, table.shape[1]))
    found = linprog(0 * table[0], A_ub=best, b_ub=np.zeros(len(best)), A_eq=ones, b_eq=[1])
    return min(leads) > -TIE, found.status == 0


def payoffs(rng, acts, truth, shape):
    """Whole numbers: unrelated from world to world, or smooth so that many acts are dropped."""
    noise = rng.integers(0, 100, (acts, truth.shape[1]))
    if shape == "random":
        return noise
    slopes = rng.integers(-100, 100, (acts, len(truth)))
    return slopes @ (2 * truth - 1) + rng.integers(-60, 60, (acts, 1)) + noise // 10


def as_csv(truth, table):
    header = [f"x{v}" for v in range(len(truth))] + [f"a{act}" for act in range(len(table))]
    rows = np.vstack([truth, table]).T
    return "\n".join(",".join(map(str, row)) for row in [header, *rows])


def decisions(seed, folder, variables, statements, acts, shape, wanted):
    stated = knowledge.rules(variables, statements, seed)
    text, rows = knowledge.text(variables, stated), knowledge.matrix(variables, stated)
    truth = knowledge.truth_table(variables)
    table = payoffs(np.random.default_rng(seed), acts, truth, shape)
    sample = random.Random(seed).sample(range(acts), min(acts, SAMPLED_ACTS))
    theirs, expected = timed(lambda: [judge(act, table, rows) for act in sample])
    theirs *= acts / len(sample)

    def agrees(found):
        names = [f"a{act}" for act in sample]
        return expected == [(n in found["maximal"], n in found["e_admissible"]) for n in names]

    task = f"decide: {acts} {shape} acts, {truth.shape[1]} worlds, {statements} statements"
    peer = "linprog per pair and per act" + f" (from {len(sample)} acts)" * (len(sample) < acts)
    named = {f"a{act}": row for act, row in enumerate(table)}
    ours, found = timed(lambda: sb.decide(sb.parse(text), named).to_json())
    note = f"{len(found['maximal'])} maximal, {len(found['e_admissible'])} E-admissible"
    yield Comparison(f"{task}; Python", ours, peer, theirs, wanted, agrees(found), note)

    path = folder / "payoffs.csv"
    path.write_text(as_csv(truth, table))
    ours, out = timed(lambda: command("decide", "-", "--payoffs", path, "--json", text=text))
    peak = f"at most {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024} MB"
    yield Comparison(f"{task}; command", ours, peer, theirs, wanted, agrees(json.loads(out)), peak)


def experts(seed, variables, statements, count):
    """Text with several experts, and each one's rows."""
    stated = [knowledge.rules(variables, statements, seed + index) for index in range(count)]
    blocks = [f"expert e{i} {{ {'; '.join(map(str, rules))} }}" for i, rules in enumerate(stated)]
    text = "\n".join([knowledge.text(variables, []), *blocks])
    return text, [knowledge.matrix(variables, rules) for rules in stated]


def audits(seed, folder, variables, statements):
    text, matrices = experts(seed, variables, statements, 3)
    truth = knowledge.truth_table(variables)
    prices = np.random.default_rng(seed).integers(30, 70, variables) / 100
    odds = "\n".join(f"P(x{v}) = {price}" for v, price in enumerate(prices))

    def gives(parts):
        rows = np.vstack([np.kron(np.eye(len(parts))[k], part) for k, part in enumerate(parts)])
        events = np.tile(np.vstack([truth, np.ones(truth.shape[1])]), len(parts))
        zeros = np.zeros(events.shape[1]), rows, np.zeros(len(rows))
        return linprog(*zeros, events, [*prices, 1]).status == 0

    theirs, expected = timed(lambda: (any(gives([m]) for m in matrices), gives(matrices)))
    task = f"audit: {variables} prices, 3 experts, {truth.shape[1]} worlds"
    peer = "linprog, without a book"
    ours, found = timed(lambda: sb.audit(sb.parse(text), odds))
    agree = (found.member, found.in_hull) == expected
    yield Comparison(f"{task}; Python", ours, peer, theirs, None, agree)
    path = folder / "odds.kb"
    path.write_text(odds)
    ours, out = timed(
        lambda: json.loads(command("audit", "-", "--odds", path, "--json", text=text))
    )
    agree = (out["member"], out["in_hull"]) == expected
    yield Comparison(f"{task}; command", ours, peer, theirs, None, agree)


def pools(seed, variables, statements):
    text, matrices = experts(seed, variables, statements, 3)
    event = knowledge.truth_table(variables)[:2].all(axis=0) * 1.0
    theirs, expected = timed(
        lambda: [sign * np.mean([highest(sign * event, m) for m in matrices]) for sign in (-1, 1)]
    )
    task, question = f"linear pool: 3 experts, {len(event)} worlds", "P(x0 and x1)"
    runs = {
        "Python": lambda: sb.bounds(sb.pool(sb.parse(text)), question).to_json(),
        "command": lambda: json.loads(command("pool", "-", question, "--json", text=text))[
            "answers"
        ][0],
    }
    for way, run in runs.items():
        ours, found = timed(run)
        agree = bool(np.allclose([found["lower"], found["upper"]], expected, atol=1e-7))
        yield Comparison(f"{task}; {way}", ours, "linprog per expert", theirs, None, agree)


def comparisons(options):
    with tempfile.TemporaryDirectory() as name:
        seed, folder = options.seed, Path(name)
        sb.decide(sb.parse("var a; act one: a"))  # loads the modules, as scipy's are loaded
        yield from decisions(seed, folder, 3, 3, 6, "random", None)
        for shape in "random", "smooth":
            yield from decisions(seed, folder, 8, 20, 200, shape, 20)
        for variables, statements in (3, 3), (14, 28):
            yield from itertools.chain(
                audits(seed, folder, variables, statements), pools(seed, variables, statements)
            )


if __name__ == "__main__":
    main(comparisons)
