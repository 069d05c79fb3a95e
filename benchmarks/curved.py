"""Knowledge with independences: against SCIP on all worlds, a long chain, and LCN's files."""

import csv
import json
import math
import random
import statistics
from functools import partial

import setbayes as sb
from benchmarks import curved_knowledge as curved
from benchmarks.timing import Comparison, command, in_own_process, main, timed

PEER_SECONDS = 5  # for each end; a run that is cut off counts as that, so ratios are at least


def hard_questions(make, seed, sizes):
    """For each size, a question on which dropping the independences loosens an end."""
    rng = random.Random(seed)
    for variables in sizes:
        while True:
            knowledge = make(variables, rng.randrange(10**9))
            asked = curved.random_question(variables, rng)
            text = curved.question_text(*asked)
            seconds, answer = timed(lambda k=knowledge, t=text: sb.bounds(sb.parse(str(k)), t))
            loose = sb.bounds(sb.parse(knowledge.linear_text), text)
            if max(answer.lower - loose.lower, loose.upper - answer.upper) > 1e-4:
                yield knowledge, asked, seconds, answer
                break


def scip_ends(knowledge, asked):
    """For each end: the seconds, and (the limit, whether it closed)."""
    for sense in "minimize", "maximize":
        yield timed(partial(curved.scip_on_all_worlds, knowledge, *asked, sense, PEER_SECONDS))


def against_scip(make, name, seed):
    ours, theirs, closed, agree = [], [], [0, 0], True
    for knowledge, asked, seconds, answer in hard_questions(make, seed, [8, 9, 10, 11, 12] * 2):
        ends = list(scip_ends(knowledge, asked))
        ours.append(seconds)
        theirs.append(sum(took for took, _ in ends))
        (low, low_closed), (high, high_closed) = (found for _, found in ends)
        closed[0] += answer.status != "open"
        closed[1] += low_closed and high_closed
        agree &= low - 1e-4 <= answer.reached[0] and answer.reached[1] <= high + 1e-4
        agree &= not low_closed or abs(low - answer.lower) < 1e-3
        agree &= not high_closed or abs(high - answer.upper) < 1e-3
    note = f"of {len(ours)} questions we closed {closed[0]}, SCIP {closed[1]}"
    medians = statistics.median(ours), "SCIP on all worlds", statistics.median(theirs)
    return Comparison(f"both bounds, 8 to 12 variables, {name}", *medians, 20, agree, note)


def chain_status(seed):
    rng = random.Random(seed)
    text = curved.question_text([(rng.randrange(25, 50), True)], [(rng.randrange(25), True)])
    return sb.bounds(sb.parse(str(curved.chain(50, seed))), text).status


def chain(seed):
    seconds, status, megabytes = in_own_process(chain_status, seed)
    task = "a conditional on a chain of 50 with a statement across it"
    wanted, note = math.inf if status == "open" else 1, f"{status}, {megabytes} MB"
    return Comparison(task, seconds, "the default time limit", 60, wanted, None, note)


def logical_networks(folder):
    with open(folder / "answers.csv") as file:
        rows = [row for row in csv.DictReader(file) if row["lower"] or row["upper"]]
    wrong, ours, theirs = 0, [], []
    for row in rows:
        path = folder / row["file"]
        seconds, answer = timed(lambda p=path, q=row["question"]: sb.bounds(sb.read(p), q))
        ends = zip(
            (row["lower"], row["upper"]), (answer.lower, answer.upper), answer.reached, strict=True
        )
        wrong += any(
            known
            and (reached is None or max(abs(x - float(known)) for x in (safe, reached)) > 1e-5)
            for known, safe, reached in ends
        )
        if row["lcn_cpu_seconds"] and len(sb.read(path).variables) >= 8:
            ours.append(seconds)
            theirs.append(float(row["lcn_cpu_seconds"]))
    least = min(peer / own for own, peer in zip(ours, theirs, strict=True))
    note = f"{len(rows) - wrong} of {len(rows)} rows right; least ratio {least:.0f}"
    medians = statistics.median(ours), "LCN, as recorded", statistics.median(theirs)
    return Comparison("LCN files of 8 or more variables", *medians, 100, not wrong, note)


def by_command(seed):
    ours, theirs, agree = [], [], True
    for knowledge, asked, _, answer in hard_questions(curved.with_graph, seed, [9, 10, 11]):
        arguments = "ask", "-", curved.question_text(*asked), "--json"
        seconds, output = timed(lambda a=arguments, k=knowledge: command(*a, text=str(k)))
        ours.append(seconds)
        theirs.append(sum(seconds for seconds, _ in scip_ends(knowledge, asked)))
        agree &= abs(json.loads(output)["answers"][0]["reached"][1] - answer.reached[1]) < 1e-5
    medians = statistics.median(ours), "SCIP on all worlds", statistics.median(theirs)
    return Comparison("`setbayes ask`, a graph on 9 to 11 variables", *medians, 2, agree)


def comparisons(options):
    sb.bounds(sb.parse("P(a) * P(b) = 0.2"), "P(a)")  # loads the modules, as SCIP is loaded
    yield against_scip(curved.with_graph, "a graph with statements across it", options.seed)
    yield against_scip(curved.with_independences, "four independences", options.seed)
    yield by_command(options.seed)
    yield chain(options.seed)
    if options.data:
        yield logical_networks(options.data / "lcn")


if __name__ == "__main__":
    main(comparisons)
