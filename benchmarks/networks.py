"""Credal networks: CREPO beside CREMA's published times, and networks with loops beside pyAgrum."""

import csv
import json
import math
import re
import statistics

import setbayes as sb
from benchmarks.timing import Comparison, command, in_own_process, main, timed

EPSILON = 0.05
SAMPLING_SECONDS = 5


def rows_of(folder):
    with open(folder / "answers.csv") as file:
        return list(csv.DictReader(file))


def is_right(answer, row):
    gaps = answer["lower"] - float(row["lower"]), answer["upper"] - float(row["upper"])
    return answer["status"] != "open" and max(map(abs, gaps)) <= 1e-6


def crepo(folder):
    """Each row's time runs from its file to both bounds."""
    rows, ours, right = rows_of(folder), [], 0
    for row in rows:
        path, question = folder / row["file"], row["question"]
        seconds, answer = timed(lambda p=path, q=question: sb.bounds(sb.read(p), q))
        ours.append(seconds)
        right += is_right(answer.to_json(), row)
    theirs = statistics.median(
        float(r["crema_exact_ms"]) / 1000 for r in rows if r["crema_exact_ms"]
    )
    peer, note = "CREMA, published for other hardware", f"{right} of {len(rows)} rows right"
    median = statistics.median(ours)
    yield Comparison("CREPO, median query", median, peer, theirs, 100, right == len(rows), note)
    yield Comparison("CREPO, slowest query", max(ours), "one second", 1, 1)
    row = rows[ours.index(statistics.median_low(ours))]
    seconds, output = timed(
        lambda: command("ask", folder / row["file"], row["question"], "--json"), 5
    )
    agree = is_right(json.loads(output)["answers"][0], row)
    yield Comparison("CREPO, `setbayes ask` on that query", seconds, peer, theirs, None, agree)


def our_answer(path, question):
    return sb.bounds(sb.read(path, epsilon=EPSILON), question).to_json()


def by_pyagrum(path, question):
    """By loopy propagation where all variables have two values, and else by Monte Carlo."""
    import pyagrum

    lower, upper = pyagrum.loadBN(str(path)), pyagrum.loadBN(str(path))
    for node in lower.nodes():
        table = (1 - EPSILON) * lower.cpt(node).toarray()
        lower.cpt(node).fillWith(table.ravel().tolist())
        upper.cpt(node).fillWith((table + EPSILON).ravel().tolist())
    network = pyagrum.CredalNet(lower, upper)
    network.intervalToCredal()
    if binary := lower.maxVarDomainSize() == 2:
        network.computeBinaryCPTMinMax()
    engine = (pyagrum.CNLoopyPropagation if binary else pyagrum.CNMonteCarloSampling)(network)
    (target, value), *evidence = re.findall(r'(\w+) = "?([^\s")|]+)', question)
    for name, seen in evidence:
        engine.addEvidence(name, seen)
    engine.setMaxTime(SAMPLING_SECONDS)
    engine.makeInference()
    position = lower.variable(target).index(value)
    return engine.marginalMin(target)[position], engine.marginalMax(target)[position]


def peer_result(path, question, reached):
    """Its seconds, and how far it is from the best values that members reach."""
    try:
        seconds, (low, high), _ = in_own_process(by_pyagrum, path, question)
    except Exception:  # it cannot read some files, and dies on others
        return math.nan, "pyAgrum fails"
    if low > high:
        return seconds, f"pyAgrum returns [{low:g}, {high:g}]"
    return seconds, f"pyAgrum's error {max(abs(low - reached[0]), abs(high - reached[1])):.2g}"


def with_loops(folder):
    closed, widest, peak, agree = 0, 0, 0, True
    rows = rows_of(folder)
    for row in rows:
        path, question = folder / row["file"], row["question"]
        seconds, answer, megabytes = in_own_process(our_answer, path, question)
        low, high = (math.nan if end is None else end for end in answer["reached"])
        gap = max(low - answer["lower"], answer["upper"] - high)
        if row["state"] == "closed":
            agree = is_right(answer, row)
        elif row["state"] == "reached":
            agree = answer["lower"] - 1e-8 <= float(row["lower"])
            agree &= float(row["upper"]) <= answer["upper"] + 1e-8
        else:
            agree = None
        closed += answer["status"] != "open"
        widest, peak = max(widest, gap), max(peak, megabytes)
        theirs, error = peer_result(path, question, (low, high))
        note = f"{answer['status']}, gap {gap:.1g}; {error}"
        task = f"{path.stem}, " + ("root given leaf" if "|" in question else "leaf")
        yield Comparison(task, seconds, "pyAgrum", theirs, None, agree, note)
    met = closed >= 20 and widest < 0.02 and peak < 2000
    note = f"{closed} of {len(rows)} closed, widest gap {widest:.2g}, at most {peak} MB"
    yield Comparison("networks with loops", math.nan, "", math.nan, None, met, note)


def comparisons(options):
    if options.data:
        sb.bounds(sb.parse("graph a -> b; P(a) = 0.5"), "P(b)")  # loads the modules
        yield from crepo(options.data / "crepo")
        yield from with_loops(options.data / "bif")


if __name__ == "__main__":
    main(comparisons)
