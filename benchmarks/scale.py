"""Long and wide linear knowledge: against one program over the whole tree, and as it grows."""

import json

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

import setbayes as sb
from benchmarks.knowledge import row_pair, rules, text, truth_table
from benchmarks.timing import Comparison, command, in_own_process, main, timed

WIDTH = 5
NEAR_MISS = "check with a conflict that rounding dissolves"


def question(first):
    return f"P(x{first} and not x{first + 1})"


def whole_tree_upper(variables, stated, first):
    """One HiGHS program whose columns are the cells of every run of five neighbours."""
    cliques, cells, truth = variables - WIDTH + 1, 2**WIDTH, truth_table(WIDTH)
    rows = sparse.lil_array((2 * len(stated), cliques * cells))
    for index, rule in enumerate(stated):
        start = min(cliques - 1, *(v for v, _ in rule.clause + rule.condition))
        pair = row_pair(rule, dict(enumerate(truth, start)))
        rows[2 * index : 2 * index + 2, start * cells : (start + 1) * cells] = np.array(pair)
    # A run without its first variable has the marginal of the next without its last.
    tail, head = np.tile(np.eye(cells // 2), 2), np.eye(cells // 2).repeat(2, axis=1)
    ties = sparse.kron(sparse.eye(cliques - 1, cliques), tail)
    ties -= sparse.kron(sparse.eye(cliques - 1, cliques, 1), head)
    total = sparse.kron(sparse.eye(1, cliques), np.ones((1, cells)))
    equalities, sides = sparse.vstack([total, ties]).tocsr(), np.eye(1, ties.shape[0] + 1)[0]
    cost = np.zeros(cliques * cells)
    cost[first * cells : (first + 1) * cells] = truth[0] & ~truth[1]
    rows = rows.tocsr()
    return timed(lambda: -linprog(-cost, rows, np.zeros(rows.shape[0]), equalities, sides).fun)


def against_whole_tree(seed, variables=2000):
    stated = rules(variables, 2 * variables, seed, WIDTH)
    source, middle = text(variables, stated), variables // 2
    peer_seconds, expected = whole_tree_upper(variables, stated, middle)
    peer, size = "one HiGHS LP on the whole tree", f"{variables} narrowly linked variables"

    def first_bounds():
        kb = sb.parse(source)
        return kb, sb.bounds(kb, question(middle))

    seconds, (kb, answer) = timed(first_bounds)
    agree = abs(answer.upper - expected) < 1e-6
    yield Comparison(f"first bounds, {size}", seconds, peer, peer_seconds, 5, agree)
    places = iter(range(50, variables, variables // 9))
    seconds, _ = timed(lambda: sb.bounds(kb, question(next(places))), 9)
    yield Comparison(f"later bounds, {size}", seconds, peer, peer_seconds, 50)
    seconds, output = timed(lambda: command("ask", "-", question(middle), "--json", text=source))
    agree = abs(json.loads(output)["answers"][0]["upper"] - expected) < 1e-6
    yield Comparison(f"`setbayes ask`, {size}", seconds, peer, peer_seconds, 5, agree)


def perform(task, variables, seed):
    """Returns its own seconds, which leave out the making of the text."""
    source, middle = text(variables, rules(variables, 2 * variables, seed, WIDTH)), variables // 2
    planted = f"\nP(x{middle}) <= 0.3\nP(x{middle} and x{middle + 1}) >= "
    work = {
        "bounds": lambda: sb.bounds(sb.parse(source), question(middle)).status != "open",
        "check with a conflict": lambda: sb.check(sb.parse(source + planted + "0.6")).conflict,
        NEAR_MISS: lambda: sb.check(sb.parse(source + planted + "0.4")).conflict,
        "maximum entropy": lambda: sb.bounds(sb.select(sb.parse(source)), question(middle)).upper,
    }[task]
    seconds, answered = timed(work)
    assert answered
    return seconds


def growth(seed):
    """A ratio of 1 means that ten times the variables take fifteen times as long."""
    for task in "bounds", "check with a conflict", NEAR_MISS, "maximum entropy":
        small, large = (in_own_process(perform, task, size, seed)[1:] for size in (200, 2000))
        note = f"time x{large[0] / small[0]:.1f}, memory x{large[1] / small[1]:.1f}"
        baseline = "15 times the time for 200", 15 * small[0]
        yield Comparison(f"{task}, 2000 variables", large[0], *baseline, 1, None, note)


def scattered(seed, variables=200):
    source = text(variables, rules(variables, 2 * variables, seed))
    seconds, answer = timed(lambda: sb.bounds(sb.parse(source), question(variables // 2)))
    task = f"both bounds, {variables} variables, {2 * variables} scattered statements"
    wanted = float("inf") if answer.status == "open" else 1
    return Comparison(task, seconds, "the default time limit", 60, wanted, None, answer.status)


def comparisons(options):
    yield from growth(options.seed)
    yield from against_whole_tree(options.seed)
    yield scattered(options.seed)


if __name__ == "__main__":
    main(comparisons)
