"""Bounds on random small credal networks, against trying every corner of every row."""

import itertools
import math
import random

import curved_oracle
import numpy as np
import pytest

import setbayes as sb
from setbayes.api.arguments import as_question
from setbayes.engines.network import ascent, hulls, polytree, stages, system
from setbayes.sets.network import Network

MOST_MEMBERS = 4096

# Small networks never reach most of the engine, so each variant moves a threshold.
VARIANTS = {
    "as shipped": [],
    "search": [(system, "_FEW_MESSAGES", 0), (system, "_MANY_MESSAGES", 0)],
    "both searches": [
        (system, "_FEW_MESSAGES", 0),
        (ascent, "_FIRST", 0),
        (ascent, "_COMPILED", 1e-9),
    ],
    "thinned": [
        (system, "_FEW_MESSAGES", 0),
        (system, "_GLANCE", 0),
        (polytree, "_MANY_CHOICES", 0),
        (hulls, "FEW", 0),
    ],
    "forgetting": [(system, "_FEW_MESSAGES", 0), (stages, "NUMBERS", 30)],
}


def random_corner(rng, size):
    weights = [rng.choice([0, 1, 2, 3, 5, 8, 8, 10**6]) for _ in range(size)]
    return weights if any(weights) else random_corner(rng, size)


def random_network(rng):
    """Its text, and every joint distribution that takes a corner in each row."""
    sizes = [rng.choice([2, 2, 3]) for _ in range(rng.randint(2, 5))]
    parents = [rng.sample(range(n), rng.randint(0, min(n, 2))) for n in range(len(sizes))]
    lines = [f"var v{n}: 0..{size - 1}" for n, size in enumerate(sizes)]
    lines += [f"graph v{p} -> v{n}" for n, above in enumerate(parents) for p in above]
    lines += [f"graph v{n}" for n in range(len(sizes))]
    worlds = np.indices(sizes).reshape(len(sizes), -1)
    rows = [
        (n, dict(zip(above, case, strict=True)))
        for n, above in enumerate(parents)
        for case in itertools.product(*(range(sizes[p]) for p in above))
    ]
    pool = np.ones((1, math.prod(sizes)))
    for n, case in rng.sample(rows, len(rows)):
        count = min(rng.randint(1, 3), MOST_MEMBERS // len(pool))
        corners = [random_corner(rng, sizes[n]) for _ in range(count)]
        listed = (", ".join(f"{w}/{sum(corner)}" for w in corner) for corner in corners)
        given = " | " * bool(case) + " and ".join(f"v{p} = {x}" for p, x in case.items())
        lines.append(f"P(v{n}{given}) in hull {{{', '.join(f'({c})' for c in listed)}}}")
        inside = np.all([worlds[0] >= 0, *(worlds[p] == x for p, x in case.items())], axis=0)
        factors = [np.where(inside, np.array(c)[worlds[n]] / sum(c), 1) for c in corners]
        pool = np.vstack([pool * factor for factor in factors])
    return "\n".join(lines), pool, sizes


def random_question(rng, sizes):
    def atom():
        node = rng.randrange(len(sizes))
        return f"v{node} {rng.choice(['=', '=', '!='])} {rng.randrange(sizes[node])}"

    def formula():
        return rng.choice([atom(), atom(), f"{atom()} and {atom()}", f"{atom()} or {atom()}"])

    given = rng.choice(["", f" | {formula()}", f" | {formula()}"])
    return rng.choice([f"P({formula()}{given})"] * 3 + [f"E(v0 - 2 * v1{given})"])


def compare(seed, closes=True):
    rng = random.Random(seed)
    text, pool, sizes = random_network(rng)
    kb = sb.parse(text)
    assert isinstance(kb, Network)
    for asked in (random_question(rng, sizes) for _ in range(3)):
        question = as_question(asked, kb.knowledge).subject
        values = curved_oracle.value(question, pool, kb.variables)
        if np.isnan(values).all():
            with pytest.raises(sb.UndefinedError):
                sb.bounds(kb, asked)
            continue
        answer, ends = sb.bounds(kb, asked), (np.nanmin(values), np.nanmax(values))
        size = 1e-11 * max(map(abs, ends)) + 1e-14 * asked.startswith("E")
        assert answer.lower <= ends[0] + size and answer.upper >= ends[1] - size
        assert answer.status != "open" or not closes
        if answer.status != "open":
            assert (answer.lower, answer.upper) == pytest.approx(ends, abs=2e5 * size)
        for witness, reached in zip(answer.witnesses, answer.reached, strict=True):
            if witness:
                [value] = curved_oracle.value(question, witness.array()[None], kb.variables)
                assert value == pytest.approx(reached, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("variant", VARIANTS)
def test_random_networks(variant, monkeypatch):
    for setting in VARIANTS[variant]:
        monkeypatch.setattr(*setting)
    for seed in range(80):
        compare(f"{variant} {seed}", closes=variant != "forgetting")
