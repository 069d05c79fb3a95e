"""Repairs of random small knowledge, against a general minimiser over all worlds."""

import random
import re

import numpy as np
import oracle
import pytest
from random_knowledge import Generator
from scipy.optimize import minimize

import setbayes as sb
from setbayes.model.linearity import as_term


def least_found(kb, starts=8):
    """The distance to the numbers that some positive distribution gives. It is convex without
    conditionals, and with them this is only an upper limit."""
    claims = [statement.claim for statement in kb.knowledge.statements]
    quantities, conditions = (
        np.array(
            [oracle.values(as_term(c.subject).operands[i], kb.variables) for c in claims], float
        )
        for i in (0, 1)
    )
    low = np.array([-np.inf if claim.low is None else claim.low for claim in claims], float)
    high = np.array([np.inf if claim.high is None else claim.high for claim in claims], float)
    weights = np.array([statement.weight for statement in kb.knowledge.statements], float)

    def distance(point):
        values = (quantities * conditions) @ point / (conditions @ point)
        return weights @ (values - values.clip(low, high)) ** 2

    if not conditions.any(axis=1).all():
        return np.inf
    points = np.random.default_rng(0).uniform(0.05, 1, (starts, len(conditions.T)))
    box = [(1e-9, 1)] * len(conditions.T)
    return min(minimize(distance, point, bounds=box, tol=1e-13).fun for point in points)


def compare(seed, rare=0.0):
    rng = random.Random(seed)
    generator = Generator(rng, size=rng.randint(2, 3), numeric=False, rare=rare)
    notes = ["", "", "", " @weight 3", " @weight 0.5"]
    lines = [generator.statement() + rng.choice(notes) for _ in range(rng.randint(2, 5))]
    text = "\n".join([generator.declarations(), *lines])
    kb = sb.parse(text)
    try:
        repair = sb.repair(kb)
    except sb.UnrepairableError as error:
        assert not oracle.is_consistent(kb.knowledge.statements, kb.variables)
        assert least_found(kb) == np.inf or re.search(" [-<>] ", str(error))  # no number can help
        return None
    repaired = sb.parse(repair.rewritten(text))
    assert oracle.is_consistent(repaired.knowledge.statements, kb.variables)
    assert bool(repair.changes) != oracle.is_consistent(kb.knowledge.statements, kb.variables)
    if repair.changes and " - " not in text:
        assert repair.distance <= least_found(kb) * (1 + 1e-4) + 1e-9 or not repair.least
        assert repair.least or "|" in text or "<" in text or ">" in text
    return repair.least


@pytest.mark.parametrize("first", range(0, 90, 30))
def test_random_knowledge(first):
    proved = [compare(seed) for seed in range(first, first + 30)]
    assert proved.count(True) > 15
