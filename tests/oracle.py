"""The slow, obvious way: list every world, and pivot a dense tableau in fractions.

It shares only the model with the product.
"""

import itertools
import math
import operator
from fractions import Fraction

from setbayes.model import expressions as ex
from setbayes.model.knowledge import AllOf
from setbayes.model.linearity import as_term

RELATIONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def worlds(variables):
    """Each world as {variable: position of its value}, the last variable changing fastest."""
    ranges = [range(len(variable.values)) for variable in variables]
    return [dict(zip(variables, world, strict=True)) for world in itertools.product(*ranges)]


def evaluate(expr, world):
    parts = [evaluate(operand, world) for operand in expr.operands]
    match expr:
        case ex.Constant():
            return expr.value
        case ex.Is():
            return int(world[expr.variable] in expr.positions)
        case ex.Table():
            index = 0
            for variable in expr.variables:
                index = index * len(variable.values) + world[variable]
            return expr.entries[index]
        case ex.Not():
            return 1 - parts[0]
        case ex.And() | ex.Product() | ex.Named():
            return math.prod(parts)
        case ex.Or():
            return int(any(parts))
        case ex.Xor():
            return sum(parts) % 2
        case ex.Compare():
            return int(RELATIONS[expr.relation](*parts))
        case ex.Sum():
            return sum(map(operator.mul, expr.weights, parts))
        case ex.Quotient():
            return Fraction(parts[0]) / parts[1]
    raise TypeError(expr)


def values(expr, variables):
    """The quantity in each world."""
    return [Fraction(evaluate(expr, world)) for world in worlds(variables)]


def rows(statements, variables):
    """Each end of each range, multiplied out: (coefficients that sum to ≥ 0, strict, condition)."""
    claims, found = [statement.claim for statement in statements], []
    for claim in claims:
        if isinstance(claim, AllOf):
            claims += claim.claims
            continue
        quantity, condition = (values(e, variables) for e in as_term(claim.subject).operands)
        ends = (1, claim.low, claim.low_strict), (-1, claim.high, claim.high_strict)
        for sign, end, strict in ends:
            if end is not None:
                row = [sign * c * (q - end) for q, c in zip(quantity, condition, strict=True)]
                found.append((row, strict, condition))
    return found


def simplex(cost, constraints, cap):
    """max cost·x over x ≥ 0 with row·x ≥ 0 for each constraint and cap·x ≤ 1, by Bland's rule."""
    matrix = [[-entry for entry in row] for row in constraints] + [cap]
    height, width = len(matrix), len(cost)
    table = [
        [*map(Fraction, row), *(Fraction(i == j) for j in range(height)), Fraction(i == height - 1)]
        for i, row in enumerate(matrix)
    ]
    gains = [*map(Fraction, cost), *[Fraction(0)] * (height + 1)]
    basic = list(range(width, width + height))
    while (entering := next((j for j, g in enumerate(gains[:-1]) if g > 0), None)) is not None:
        stops = [(r[-1] / r[entering], basic[i], i) for i, r in enumerate(table) if r[entering] > 0]
        leaving = min(stops)[2]
        pivot = table[leaving] = [entry / table[leaving][entering] for entry in table[leaving]]
        for row in [*table, gains]:
            if row is not pivot and (factor := row[entering]):
                row[:] = [a - factor * b if b else a for a, b in zip(row, pivot, strict=True)]
        basic[leaving] = entering
    return -gains[-1]


def can_be_positive(gamble, constraints):
    return simplex(gamble, [row for row, _, _ in constraints], [1] * len(gamble)) > 0


def is_consistent(statements, variables):
    constraints = rows(statements, variables)
    if not can_be_positive([1] * len(worlds(variables)), constraints):
        return False
    if not all(can_be_positive(row, constraints) for row, strict, _ in constraints if strict):
        return False
    while constraints:
        below = [entry for entry in constraints if not can_be_positive(entry[2], constraints)]
        if len(below) == len(constraints):
            return False
        constraints = below
    return True


def bounds(statements, variables, question):
    """The exact range of a linear question; None where it is undefined."""
    constraints = rows(statements, variables)
    quantity, condition = (values(e, variables) for e in as_term(question).operands)
    if not can_be_positive(condition, constraints):
        return None
    shift = 1 + max(map(abs, quantity))  # a positive objective fills the cap

    def highest(sign):
        cost = [c * (sign * q + shift) for q, c in zip(quantity, condition, strict=True)]
        return simplex(cost, [row for row, _, _ in constraints], condition) - shift

    return -highest(-1), highest(1)


def probabilities(member):
    """A member's probability for each world, exact if it is."""
    support = member.support(member.variables)
    return [support.get(tuple(world.values()), 0) for world in worlds(member.variables)]


def dot(row, point):
    return sum(map(operator.mul, row, point))
