"""Brute force for knowledge that is not linear: test every claim on a large pool of distributions.

A pool has a distribution in each line and a world in each column. Only the model is shared with
the product.
"""

import itertools
import math
import random
from functools import cache

import numpy as np
from oracle import values

from setbayes.model import expressions as ex
from setbayes.model.knowledge import AllOf, Graph, Independence

NAMES = ["a", "b", "c", "d"]
ROUND = "0", "0.1", "0.2", "0.25", "0.4", "0.5", "0.7", "0.9", "1"
RARE = "0", "1e-12", "1e-9", "3e-7", "0.25", "0.5", "0.999999", "1"


def value(question, pool, variables):
    """NaN where it is undefined."""
    if isinstance(question, ex.Term):
        quantity, given = (np.array(values(e, variables), float) for e in question.operands)
        return quotient(pool @ (quantity * given), pool @ given)
    parts = [value(operand, pool, variables) for operand in question.operands]
    if isinstance(question, ex.Constant):
        return np.full(len(pool), float(question.value))
    if isinstance(question, ex.Sum):
        return sum(float(w) * part for w, part in zip(question.weights, parts, strict=True))
    return quotient(*parts) if isinstance(question, ex.Quotient) else math.prod(parts)


def quotient(above, below):
    return above / np.where(below == 0, np.nan, below)


def holds(claim, pool, variables, play):
    """For claims without division. A strict one must hold by a margin if `play` is very small."""
    if isinstance(claim, AllOf):
        return np.all([holds(part, pool, variables, play) for part in claim.claims], axis=0)
    if isinstance(claim, Graph):
        order = [node for node, _ in claim.families]
        parts = [
            Independence(((node,), tuple(v for v in order[:i] if v not in parents)), parents)
            for i, (node, parents) in enumerate(claim.families)
        ]
        return holds(AllOf(tuple(parts)), pool, variables, play)
    if isinstance(claim, Independence):
        return factorises(claim, pool, variables, play)
    found, kept = value(claim.subject, pool, variables), np.ones(len(pool), bool)
    size = np.max([np.abs(value(t, pool, variables)) for t in ex.terms_of(claim.subject)], axis=0)
    for sign, end, strict in (1, claim.low, claim.low_strict), (-1, claim.high, claim.high_strict):
        if end is not None:
            room = sign * (found - float(end))
            kept &= (
                room > (1e-14 * size if play < 1e-12 else 0) if strict else ~(room < -play * size)
            )
    return kept


def factorises(claim, pool, variables, play):
    def events(aspects, only_true=False):
        choices = [
            [aspect.at(i) for i in range(len(aspect.values))]
            if isinstance(aspect, ex.Variable)
            else [aspect, ex.negation(aspect)][: 2 - only_true]
            for aspect in aspects
        ]
        return [np.array(values(ex.And(c), variables), float) for c in itertools.product(*choices)]

    kept = np.ones(len(pool), bool)
    for given in events(claim.given, only_true=True):
        inside = quotient(pool * given, (pool @ given)[:, None])
        for parts in itertools.product(*map(events, claim.groups)):
            joint, product = inside @ math.prod(parts), math.prod(inside @ part for part in parts)
            kept &= ~(np.abs(joint - product) > play * np.maximum(joint, product))
    return kept


def members(knowledge, pool, play):
    for statement in knowledge.statements:
        pool = pool[holds(statement.claim, pool, knowledge.variables, play)]
    return pool


@cache
def pool_of(size, count=30_000):
    """Bayesian networks of random shapes on true/false variables, with round numbers."""
    rng, truths = np.random.default_rng(size), np.indices([2] * size).reshape(size, -1)
    numbers = np.array([0, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9, 1])
    batches = []
    for _ in range(count // 100):
        order, batch = rng.permutation(size), np.ones((100, 2**size))
        for rank, node in enumerate(order):
            parents = order[:rank][rng.random(rank) < 0.4]
            rows = truths[parents].T @ 2 ** np.arange(len(parents))
            chances = rng.choice(numbers, (100, 2 ** len(parents)))[:, rows]
            batch *= np.where(truths[node] == 0, chances, 1 - chances)
        batches.append(batch)
    return np.vstack(batches)


class Generator:
    """Writes knowledge that bends, on true/false variables."""

    def __init__(self, seed, numbers=ROUND):
        self.rng, self.numbers = random.Random(seed), numbers
        self.names = NAMES[: self.rng.choice([2, 3, 3, 4])]

    def event(self, names=None):
        rng, names = self.rng, names or self.names
        picked = rng.sample(names, min(len(names), rng.choice([1, 1, 2])))
        literals = [rng.choice(["", "not "]) + name for name in picked]
        return f" {rng.choice(['and', 'or', 'xor'])} ".join(literals)

    def term(self):
        if self.rng.random() < 0.6:
            return f"P({self.event()})"
        first, *others = self.rng.sample(self.names, len(self.names))
        return f"P({first} | {self.event(others)})"

    def linear(self):
        low, high = sorted(self.rng.sample(self.numbers, 2), key=float)
        shapes = [f"in [{low}, {high}]"] * 4 + [f"= {low}", f"<= {high}", f"> {low}", f">= {low}"]
        return f"{self.term()} {self.rng.choice(shapes)}"

    def bending(self):
        rng = self.rng
        one, two, *rest = names = rng.sample(self.names, len(self.names))
        given = f" given {rng.choice([rest[0], f'not {rest[0]}'])}" if rest else ""
        return rng.choice(
            [
                f"{one} independent of {two}",
                f"{one} independent of {two}{given}",
                f"{one} independent of {', '.join([two, *rest[1:]])}{given}",
                f"independent {', '.join(names[:3])}",
                f"({one} or {two}) independent of {(rest or [f'({one} xor {two})'])[0]}",
                f"P({one} | {two}) >= P({one} | not {two}) + {rng.choice(self.numbers[:4])}",
                f"{self.term()} * {self.term()} {rng.choice(['<=', '>=', '='])} 0.2",
            ]
        )

    def graph(self):
        arcs = [f"{a} -> {b}" for a, b in itertools.combinations(self.names, 2)]
        return "graph " + ", ".join([*self.rng.sample(arcs, len(self.names) - 1), *self.names])

    def text(self):
        rng = self.rng
        bending = [self.graph() if rng.random() < 0.35 else self.bending()]
        bending += [self.bending()] * (rng.random() < 0.3)
        linear = [self.linear() for _ in range(rng.randint(1, len(self.names) + 1))]
        return "\n".join([f"var {', '.join(self.names)}", *linear, *bending])

    def question(self):
        shapes = ["{}"] * 5 + ["{} - {}", "{} * {}", "{} / ({} + 0.5)"]
        return self.rng.choice(shapes).format(self.term(), self.term())
