"""Decisions and audits from their definitions, on unions of small polytopes.

A set is a list of parts, and a part a list of the oracle's rows. Mixtures are found by laying
the parts' cones side by side in one program.
"""

import itertools
import os
from fractions import Fraction

import oracle
from random_knowledge import Generator

import setbayes as sb

SEEDS = range(int(os.environ.get("SETBAYES_SEEDS", "12")))


def random_set(rng, experts, size=2):
    """Consistent text with that many experts, or none; and its parts."""
    generator = Generator(rng, size, numeric=False)
    while True:
        blocks = [
            "; ".join(generator.statement() for _ in range(rng.randint(1, 4)))
            for _ in range(experts or 1)
        ]
        if experts:
            blocks = [f"expert e{index} {{ {block} }}" for index, block in enumerate(blocks)]
        text = "\n".join([generator.declarations(), *blocks])
        credal = sb.parse(text)
        if sb.check(credal).consistent:
            known = credal.knowledge
            own = [known.of_expert(name) for name in known.experts] or [known]
            return text, [oracle.rows(k.statements, k.variables) for k in own]


def minus(one, other):
    return [a - b for a, b in zip(one, other, strict=True)]


def exists(parts, evidence, demands):
    """Whether a mixture with something of each part gives each of `demands(part)` 0 or more."""
    width = len(evidence)

    def placed(index, row):
        return [0] * (index * width) + list(row) + [0] * ((len(parts) - 1 - index) * width)

    rows = [(placed(k, row), strict, None) for k, p in enumerate(parts) for row, strict, _ in p]
    for demand in zip(*map(demands, range(len(parts))), strict=True):
        rows.append(
            (
                [e * g for gamble in demand for e, g in zip(evidence, gamble, strict=True)],
                False,
                None,
            )
        )
    positive = [row for row, strict, _ in rows if strict]
    positive += [placed(k, evidence) for k in range(len(parts))]
    return all(oracle.can_be_positive(row, rows) for row in positive)


def in_set(parts, evidence, demands):
    return any(exists([part], evidence, lambda _: demands) for part in parts)


def in_hull(parts, evidence, demands):
    groups = (g for n in range(len(parts)) for g in itertools.combinations(parts, n + 1))
    return any(exists(group, evidence, lambda _: demands) for group in groups)


def highest(parts, evidence, gamble):
    shift = 1 + max(map(abs, gamble))
    cost = [e * (g + shift) for e, g in zip(evidence, gamble, strict=True)]
    return max(oracle.simplex(cost, [row for row, _, _ in p], evidence) for p in parts) - shift


def decision(parts, evidence, table, pessimism=Fraction(1, 2)):
    """Each act's (lower, upper, regret), and the acts that each criterion keeps."""
    acts = range(len(table))
    lead = [[highest(parts, evidence, minus(a, b)) for b in table] for a in table]
    upper = [highest(parts, evidence, row) for row in table]
    lower = [-highest(parts, evidence, [-entry for entry in row]) for row in table]
    regret = [max(lead[b][a] for b in acts) for a in acts]

    def best(scores):
        return [score == max(scores) for score in scores]

    def catches_up(a, b):
        return lead[a][b] >= 0 and in_set(parts, evidence, [minus(table[a], table[b])])

    gaps = [[minus(a, b) for b in table] for a in table]
    kept = {
        "e_admissible": [in_set(parts, evidence, gaps[a]) for a in acts],
        "e_admissible_in_hull": [in_hull(parts, evidence, gaps[a]) for a in acts],
        "maximal": [all(lead[a][b] > 0 or catches_up(a, b) for b in acts) for a in acts],
        "pareto": [not any(lead[a][b] <= 0 < lead[b][a] for b in acts) for a in acts],
        "interval_undominated": [end >= max(lower) for end in upper],
        "maximin": best(lower),
        "maximax": best(upper),
        "minimax_regret": best([-value for value in regret]),
        "hurwicz": best([pessimism * lower[a] + (1 - pessimism) * upper[a] for a in acts]),
    }
    names = {name: [str(a) for a in acts if flags[a]] for name, flags in kept.items()}
    return list(zip(lower, upper, regret, strict=True)), names
