"""Random consistent knowledge that is not convex, and SCIP on all of its worlds.

Every interval surrounds the value under one hidden Bayesian network, so there is a member.
"""

import math
import random
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pyscipopt

from benchmarks.knowledge import Rule, row_pair, text, truth_table


class Curved(NamedTuple):
    """Each of the `separations` is (a variable, those it is independent of, those given)."""

    variables: int
    rules: list
    separations: list
    lines: list  # the separations in the language

    @property
    def linear_text(self):
        return text(self.variables, self.rules)

    def __str__(self):
        return "\n".join([self.linear_text, *self.lines])


class Network:
    def __init__(self, parents, rng):
        self.parents, self.rng = parents, rng
        self.tables = [
            np.array([rng.uniform(0.1, 0.9) for _ in range(2 ** len(own))]).reshape([2] * len(own))
            for own in parents
        ]

    def chance(self, literals):
        operands = []
        for node, (own, table) in enumerate(zip(self.parents, self.tables, strict=True)):
            operands += [np.stack([table, 1 - table]), [node, *own]]
        for node, true in literals:
            operands += [np.array([true, not true], float), [node]]
        return float(np.einsum(*operands, [], optimize="greedy"))

    def rule(self, clause, condition, slack):
        fails = self.chance(condition + [(node, not true) for node, true in clause])
        return self.around(clause, condition, 1 - fails / self.chance(condition), slack)

    def around(self, clause, condition, value, slack):
        low = max(0, math.floor(1000 * (value - slack * self.rng.random())))
        high = min(1000, math.ceil(1000 * (value + slack * self.rng.random())))
        return Rule(clause, condition, Fraction(low, 1000), Fraction(high, 1000))

    def rows(self):
        for node, (own, table) in enumerate(zip(self.parents, self.tables, strict=True)):
            for values in np.ndindex(table.shape):
                condition = [(parent, not value) for parent, value in zip(own, values, strict=True)]
                yield self.around([(node, True)], condition, table[values], 0.1)

    def across(self, size=2):
        """A statement on any variables, whatever the graph says of them."""
        literals = random_literals(len(self.parents), size, self.rng)
        given = self.rng.randrange(size)
        return self.rule(literals[given:], literals[:given], 0.03)

    def graph(self):
        arcs = [f"x{parent} -> x{node}" for node, own in enumerate(self.parents) for parent in own]
        return "graph " + ", ".join(arcs)

    def separations(self):
        found = [
            (v, [u for u in range(v) if u not in own], own) for v, own in enumerate(self.parents)
        ]
        return [separation for separation in found if separation[1]]


def random_literals(variables, count, rng):
    return [(node, rng.random() < 0.5) for node in rng.sample(range(variables), count)]


def random_network(variables, rng):
    counts = [min(node, rng.randint(1, 2)) for node in range(variables)]
    return Network([rng.sample(range(node), count) for node, count in enumerate(counts)], rng)


def with_graph(variables, seed):
    """A graph with an interval on each row of its tables, and two statements across it."""
    network = random_network(variables, random.Random(seed))
    rules = [*network.rows(), network.across(), network.across()]
    return Curved(variables, rules, network.separations(), [network.graph()])


def with_independences(variables, seed):
    """A few small independences among twice as many scattered statements as variables."""
    rng = random.Random(seed)
    network = random_network(variables, rng)
    chosen = rng.sample(network.separations(), 4)
    chosen = [(node, rng.sample(others, 1), own) for node, others, own in chosen]
    lines = [
        f"x{node} independent of x{other} given {', '.join(f'x{parent}' for parent in own)}"
        for node, [other], own in chosen
    ]
    rules = [*network.rows(), *(network.across() for _ in range(variables // 2))]
    return Curved(variables, rules, chosen, lines)


def chain(variables, seed):
    """With one statement about two variables that lie far apart."""
    rng = random.Random(seed)
    network = Network([[node - 1] if node else [] for node in range(variables)], rng)
    near, far = rng.randrange(variables // 4), variables - 1 - rng.randrange(variables // 4)
    rules = [*network.rows(), network.rule([(near, True), (far, True)], [], 0.01)]
    return Curved(variables, rules, network.separations(), [network.graph()])


def random_question(variables, rng):
    """(event, condition): the probability of one literal, of two, or of one given another."""
    first, second = random_literals(variables, 2, rng)
    return rng.choice([([first], []), ([first, second], []), ([first], [second])])


def question_text(event, condition):
    sides = [
        " and ".join("not " * (not true) + f"x{v}" for v, true in s) for s in (event, condition)
    ]
    return f"P({' | '.join(filter(None, sides))})"


def scip_on_all_worlds(knowledge, event, condition, sense, seconds):
    """SCIP's limit, and whether it closed the gap to 1e-6, with an unknown for every world."""
    truth, model = truth_table(knowledge.variables), pyscipopt.Model()
    model.hideOutput()
    model.setParams({"limits/time": seconds, "limits/absgap": 1e-6})
    worlds = np.array([model.addVar(ub=1) for _ in truth[0]])
    masses = {}

    def mass(literals):
        key = frozenset(literals)
        if key not in masses:
            masses[key] = model.addVar(ub=1)
            inside = np.all([truth[0] | True, *(truth[v] == true for v, true in key)], axis=0)
            model.addCons(masses[key] == pyscipopt.quicksum(worlds[inside]))
        return masses[key]

    model.addCons(mass([]) == 1)
    for row in (row for rule in knowledge.rules for row in row_pair(rule, truth)):
        model.addCons(pyscipopt.quicksum(worlds[row != 0] * row[row != 0]) <= 0)
    for node, others, given in knowledge.separations:
        for values in np.ndindex(*[2] * len(others + given)):
            rest = list(zip(others + given, map(bool, values), strict=True))
            own, parents = [(node, True)], rest[len(others) :]
            model.addCons(mass(own + rest) * mass(parents) == mass(own + parents) * mass(rest))
    value = model.addVar(ub=1)
    model.addCons(value * (mass(condition) if condition else 1) == mass(event + condition))
    model.setObjective(value, sense)
    model.optimize()
    return model.getDualbound(), model.getStatus() in ("optimal", "gaplimit")
