"""Whether one distribution satisfies a claim: exactly if it is exact, else to a tolerance."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from setbayes import clock
from setbayes.compile.faces import ranges_of
from setbayes.compile.factors import Array, Gamble
from setbayes.compile.space import Space
from setbayes.engines.distributions import Distribution, Factored, Number, size_of
from setbayes.model.algebra import cleared
from setbayes.model.expressions import Term, Variable, is_formula, terms_of
from setbayes.model.independence import Separation, separations, variables_in
from setbayes.model.knowledge import AllOf, AnyOf, Aspect, Claim, Graph, Independence, Range

TOLERANCE = 1e-9  # of the claim's own size


def satisfies(member: Distribution, claim: Claim, tolerance: float = TOLERANCE) -> bool:
    match claim:
        case AllOf(claims):
            return all(satisfies(member, part, tolerance) for part in claims)
        case AnyOf(claims):
            return any(satisfies(member, part, tolerance) for part in claims)
        case Independence() | Graph():
            return all(separated(member, part, tolerance) for part in separations(claim))
    return all(_within(member, part, tolerance) for r in ranges_of(claim) for part in cleared(r))


def _within(member: Distribution, claim: Range, tolerance: float) -> bool:
    value = member.value(claim.subject)
    if value is None:  # multiplied out, the claim reads 0 ≤ 0
        return not (claim.low_strict or claim.high_strict)
    for sign, end, strict in (1, claim.low, claim.low_strict), (-1, claim.high, claim.high_strict):
        if end is None or (room := sign * (value - end)) > 0:
            continue
        if strict or (room and isinstance(value, Fraction)):
            return False
        if room and -room > tolerance * _size(member, claim):
            return False
    return True


def _size(member: Distribution, claim: Range) -> float:
    """How large the numbers are that cancel in the claim."""
    return size_of(*(_absolute(member, term) for term in terms_of(claim.subject)))


def _absolute(member: Distribution, term: Term) -> Number | None:
    if is_formula(term.quantity):
        return member.value(term)
    factors, constant, denominator = member.space.gamble(term.quantity, term.given)
    absolute = Gamble(tuple(f.mapped(np.abs) for f in factors), abs(constant), denominator)
    return member.mean(absolute) / member.mean(member.space.gamble(term.given))


def separated(member: Distribution, separation: Separation, tolerance: float = TOLERANCE) -> bool:
    """Whether P(a, b, c) P(c) = P(a, c) P(b, c) for all values of the sides and the condition."""
    clock.check()
    if isinstance(member, Factored):
        separation = _nearest(member, separation)
    if not separation.other:
        return True
    variables = variables_in(aspect for side in separation for aspect in side)
    support = member.support(variables)
    numbers = [member.space.number[variable] for variable in variables]
    worlds = dict(zip(numbers, np.array(list(support)).T, strict=True))
    sides = (_joint_values(member.space, side, worlds, len(support)) for side in separation)
    events = [i for i, aspect in enumerate(separation.given) if not isinstance(aspect, Variable)]
    tables: dict[Any, dict[Any, Any]] = defaultdict(lambda: defaultdict(int))
    for mass, one, other, given in zip(support.values(), *sides, strict=True):
        if all(given[index] for index in events):
            tables[given][one, other] += mass
    return all(_is_product(table, tolerance) for table in tables.values())


def _joint_values(
    space: Space, aspects: Sequence[Aspect], worlds: dict[int, Array], count: int
) -> list[tuple[int, ...]]:
    columns = []
    for aspect in aspects:
        if isinstance(aspect, Variable):
            columns.append(worlds[space.number[aspect]].tolist())
        else:
            factor = space.factor(aspect)
            truths = factor.at(space.completed(worlds, factor.scope))
            columns.append(np.broadcast_to(truths, count).tolist())
    return list(zip(*columns, strict=True)) if columns else [()] * count


def _is_product(table: dict[Any, Any], tolerance: float) -> bool:
    rows: dict[Any, Any] = defaultdict(int)
    columns: dict[Any, Any] = defaultdict(int)
    for (one, other), mass in table.items():
        rows[one] += mass
        columns[other] += mass
    total = sum(rows.values())
    play = 0 if isinstance(total, Fraction) else tolerance
    return len(table) == len(rows) * len(columns) and all(
        abs(mass - rows[one] / total * columns[other]) <= play * mass
        for (one, other), mass in table.items()
    )


def _nearest(member: Factored, separation: Separation) -> Separation:
    """Without the variables of the other side that the member's own factors screen off."""
    one, other, given = separation
    if not all(isinstance(aspect, Variable) for aspect in (*other, *given)):
        return separation
    space = member.space
    scopes = [factor.scope for factor in member.factors]
    scopes += [(*helper.scope, number) for number, helper in list(space.helpers.items())]
    near: dict[int, set[int]] = defaultdict(set)
    for scope in scopes:
        for variable in scope:
            near[variable].update(scope)
    screens = {space.number[variable] for variable in variables_in([*other, *given])}
    waiting = [space.number[variable] for variable in variables_in(one)]
    reached = set(waiting)
    while waiting:
        found = near[waiting.pop()] - reached
        reached |= found
        waiting += found - screens
    kept = (variable for variable in variables_in(other) if space.number[variable] in reached)
    return Separation(one, tuple(kept), given)
