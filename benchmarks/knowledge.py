"""Random consistent knowledge of any size, as text and as matrices over all worlds.

A statement is a clause given a conjunction, on three variables in all. Its interval surrounds the
value under a hidden mixture of four product distributions, so the knowledge has a member.
"""

import math
import random
from fractions import Fraction
from typing import NamedTuple

import numpy as np


class Rule(NamedTuple):
    """A literal is (variable, truth value)."""

    clause: list
    condition: list
    low: Fraction
    high: Fraction

    def __str__(self):
        def joined(word, literals):
            return word.join(f"x{v}" if true else f"not x{v}" for v, true in literals)

        given = " | " + joined(" and ", self.condition) if self.condition else ""
        term = f"P({joined(' or ', self.clause)}{given})"
        if self.low == self.high:
            return f"{term} = {self.low}"
        return f"{term} in [{float(self.low)}, {float(self.high)}]"


def rules(variables, count, seed, width=None, slack=0.05):
    """With a `width`, each rule lies within that many neighbours; with no `slack` it is exact."""
    rng = random.Random(seed)
    tenths = [[rng.randint(1, 9) for _ in range(variables)] for _ in range(4)]

    def chance(literals):
        total = sum(math.prod(t[v] if true else 10 - t[v] for v, true in literals) for t in tenths)
        return Fraction(total, 4 * 10 ** len(literals))

    found, reach = [], width or variables
    for index in range(count):
        start = index * (variables - reach + 1) // count
        literals = [(v, rng.random() < 0.5) for v in rng.sample(range(start, start + reach), 3)]
        given = rng.randrange(3)
        condition, clause = literals[:given], literals[given:]
        low = high = 1 - chance(condition + [(v, not t) for v, t in clause]) / chance(condition)
        if slack:
            low = Fraction(max(0, math.floor(1000 * (low - slack * rng.random()))), 1000)
            high = Fraction(min(1000, math.ceil(1000 * (high + slack * rng.random()))), 1000)
        found.append(Rule(clause, condition, low, high))
    return found


def text(variables, stated):
    return "\n".join([f"var {', '.join(f'x{v}' for v in range(variables))}", *map(str, stated)])


def truth_table(variables):
    """Row v holds variable v's truth in each world, in the product's order of worlds."""
    return np.indices([2] * variables).reshape(variables, -1) == 0


def row_pair(rule, truth):
    """The rule as two rows of A p ≤ 0, given each variable's truth in each column."""
    given = np.all([truth[v] == true for v, true in rule.condition], axis=0)
    holds = np.any([truth[v] == true for v, true in rule.clause], axis=0)
    return given * (float(rule.low) - holds), given * (holds - float(rule.high))


def matrix(variables, stated):
    truth = truth_table(variables)
    return np.array([row for rule in stated for row in row_pair(rule, truth)])
