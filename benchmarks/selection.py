"""The centroid beside hopsy, the partition beside the pairwise method, and the other rules.

hopsy would take minutes, so each of its walks runs briefly. Its standard error is measured across
independent chains, and its time is scaled by the square of that over the error wanted.
"""

import itertools
import json
import math
import time
import warnings

import numpy as np
from scipy.optimize import linprog, minimize

import setbayes as sb
from benchmarks.knowledge import matrix, rules, text
from benchmarks.linear import QUESTION, event
from benchmarks.timing import Comparison, command, in_own_process, main, timed

ERROR = 1e-4  # of the width of the bounds
CHAINS, WALK_SECONDS = 16, 4
WALKS = "UniformCoordinateHitAndRunProposal", "UniformHitAndRunProposal", "BilliardWalkProposal"


def hopsy_walks(rows, cost, seed):
    """For each walk on the rounded polytope: its name, mean, standard error and seconds."""
    warnings.simplefilter("ignore")
    import hopsy

    size = len(cost)  # the last probability is 1 less the others
    faces = np.vstack([rows, -np.eye(size)])
    plain = hopsy.Problem(faces[:, :-1] - faces[:, -1:], -faces[:, -1])
    for walk, problem in itertools.product(WALKS, [plain, hopsy.round(plain, simplify=False)]):
        start = hopsy.compute_chebyshev_center(problem).ravel()
        chains = [
            hopsy.MarkovChain(problem, getattr(hopsy, walk), starting_point=start)
            for _ in range(CHAINS)
        ]
        rngs = [hopsy.RandomNumberGenerator(seed, stream) for stream in range(CHAINS)]
        thinning, means, started = 1 if "Billiard" in walk else size, [], time.perf_counter()
        while (seconds := time.perf_counter() - started) < WALK_SECONDS or len(means) < 2:
            points = hopsy.sample(chains, rngs, 100, thinning)[1]
            means.append((points @ (cost[:-1] - cost[-1])).mean(axis=1) + cost[-1])
        kept = means[len(means) // 4 + 1 :]  # the rest is burn-in, which is not charged
        each = np.mean(kept, axis=0)
        error = each.std(ddof=1) / math.sqrt(CHAINS)
        yield walk, each.mean(), error, seconds * len(kept) / len(means)


def centroid(variables, seed):
    stated = rules(variables, variables, seed)
    source = text(variables, stated)

    def ours(error=ERROR):
        return sb.ask(sb.parse(source), QUESTION, select="centroid", error=error, seed=seed)[0]

    ours(0.01)  # loads the compiled loops, as hopsy is loaded
    seconds, answer = timed(ours)
    wanted, guess = ERROR * (answer.upper - answer.lower), answer.selected["centroid"]
    walks = hopsy_walks(matrix(variables, stated), event(variables), seed)
    walk, mean, error, took = min(walks, key=lambda found: found[3] * found[2] ** 2)
    peer, theirs = f"hopsy's {walk}, extrapolated", took * (error / wanted) ** 2
    agree, size = abs(mean - guess.lower) < 5 * (error + wanted), f"{2**variables} worlds"
    yield Comparison(f"centroid to 1e-4, {size}", seconds, peer, theirs, 50, bool(agree))
    options = "--select", "centroid", "--error", ERROR, "--seed", seed, "--json"
    seconds, output = timed(lambda: command("ask", "-", QUESTION, *options, text=source))
    same = json.loads(output)["answers"][0]["selected"]["centroid"]["lower"] == guess.lower
    yield Comparison(f"`setbayes ask --select centroid`, {size}", seconds, peer, theirs, 2, same)


def pairwise_blocks(rows):
    """Two worlds share a block if raising both columns to the larger leaves the set as it is."""
    zeros, total = np.zeros(len(rows)), np.ones((1, rows.shape[1]))

    def is_implied(row):
        return linprog(-row, rows, zeros, total, [1]).fun > -1e-9

    leaders = []
    for world in range(rows.shape[1]):
        for leader in leaders:
            raised = rows.copy()
            raised[:, [world, leader]] = rows[:, [world, leader]].max(axis=1, keepdims=True)
            if all(map(is_implied, raised[(raised != rows).any(axis=1)])):
                break
        else:
            leaders.append(world)
    return len(leaders)


def partition(variables, seed):
    stated = rules(variables, 2 * variables, seed)
    source = text(variables, stated)
    theirs, count = timed(lambda: pairwise_blocks(matrix(variables, stated)))
    peer, size = "the pairwise method, stopping early", f"{2**variables} worlds"
    seconds, found = timed(lambda: sb.describe(sb.parse(source), partition=True), 3)
    yield Comparison(
        f"partition, {size}", seconds, peer, theirs, 100, len(found.partition) == count
    )
    seconds, output = timed(lambda: command("describe", "-", "--partition", "--json", text=source))
    agree = len(json.loads(output)["partition"]) == count
    yield Comparison(f"`setbayes describe --partition`, {size}", seconds, peer, theirs, 2, agree)
    for rule in "maxent-invariant", "centroid-invariant":
        seconds, _ = timed(lambda r=rule: sb.ask(sb.parse(source), QUESTION, select=r), 3)
        yield Comparison(f"{rule}, {size}", seconds, "that partition alone", theirs, 2)


def by_slsqp(loss, rows):
    size = rows.shape[1]
    constraints = [
        {"type": "ineq", "fun": lambda p: -rows @ p, "jac": lambda p: -rows},
        {"type": "eq", "fun": lambda p: p.sum() - 1},
    ]
    options = {"bounds": [(1e-12, 1)] * size, "constraints": constraints, "tol": 1e-12}
    return minimize(
        loss, np.full(size, 1 / size), method="SLSQP", options={"maxiter": 500}, **options
    ).x


def prior(variables, seed):
    stated = rules(variables, variables, seed)
    weights = np.random.default_rng(seed).integers(1, 100, 2**variables)
    seconds, answer = timed(
        lambda: sb.ask(sb.parse(text(variables, stated)), QUESTION, prior=weights)[0], 3
    )
    theirs, point = timed(
        lambda: by_slsqp(lambda p: p @ np.log(p / weights), matrix(variables, stated))
    )
    agree = abs(point @ event(variables) - answer.selected["maxent"].lower) < 1e-4
    task = f"least cross-entropy, {2**variables} worlds"
    return Comparison(task, seconds, "scipy's SLSQP", theirs, 2, bool(agree))


def likelihoods(seed, size=30):
    """Each world has a lower bound, or an interval, whose middles do not sum to 1."""
    lows = np.random.default_rng(seed).integers(1, 1500 // size, size) / 1000
    lows = np.round(lows / max(1, 1.2 * lows.sum()), 4)
    highs, middles = lows + 0.1, lows + 0.05
    samples = middles * (1 - middles) / 0.01
    models = {
        "likelihood-count": (lows * 0 + 1, lambda p: -lows @ np.log(p)),
        "likelihood-interval": (
            highs,
            lambda p: -samples @ (middles * np.log(p) + (1 - middles) * np.log(1 - p)),
        ),
    }
    for rule, (tops, loss) in models.items():
        lines = [f"P(w = {w}) in [{lows[w]:.4f}, {tops[w]:.4f}]" for w in range(size)]
        source = "\n".join([f"var w: 0..{size - 1}", *lines])
        rows = np.vstack([lows[:, None] - np.eye(size), np.eye(size) - tops[:, None]])
        seconds, answer = timed(lambda s=source, r=rule: sb.ask(sb.parse(s), "P(w = 0)", select=r))
        theirs, point = timed(lambda f=loss, r=rows: by_slsqp(f, r))
        agree = abs(point[0] - answer[0].selected[rule].lower) < 1e-4
        yield Comparison(
            f"{rule}, {size} statements", seconds, "scipy's SLSQP", theirs, None, bool(agree)
        )


def many_classes():
    lines = (f"P(x{v}) in [0.{v % 4 + 2}, 0.{v % 4 + 3}]" for v in range(16))
    return sb.bounds(sb.select(sb.parse("\n".join(lines)), "centroid"), QUESTION).status


def comparisons(options):
    seed = options.seed
    for variables in 6, 8:
        yield from centroid(variables, seed)
    yield from partition(6, seed)
    yield prior(8, seed)
    yield from likelihoods(seed)
    seconds, status, megabytes = in_own_process(many_classes)
    limit, note = ("the default time limit", 60), f"{status}, {megabytes} MB"
    yield Comparison("centroid, 65,536 classes", seconds, *limit, 1, None, note)
    seconds, output = timed(lambda: command("principles", "--json"))
    yield Comparison(
        "`setbayes principles`", seconds, *limit, 1, None, f"{len(json.loads(output))} rules"
    )


if __name__ == "__main__":
    main(comparisons)
