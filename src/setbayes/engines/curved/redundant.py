"""Constraints that every member meets already, and that make the relaxations much tighter.

Local search does without them, for Newton's method dislikes redundant equations.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from setbayes.compile.factors import Array, Scope
from setbayes.compile.space import Space
from setbayes.engines.curved.peeling import Cut, mask_of
from setbayes.engines.curved.tables import Link, Tables
from setbayes.solvers.bilinear import ONE, ZERO, Bilinear, Draft
from setbayes.solvers.exact_lp import floats

_SMALL_TABLE = 128  # cells


def strengthen(tables: Tables, cuts: Sequence[Cut], positive: Array, vanishing: Array) -> Bilinear:
    """`positive` unknowns are so in the members of interest; `vanishing` ones come near 0."""
    draft = tables.draft
    if len(vanishing):
        _add_implied(tables, cuts)
    for link in tables.links:
        _add_family(tables, link, both_ways=len(vanishing) > 0)
        if link.joint.size <= _SMALL_TABLE:
            _add_transferred(tables, link)
    _add_covariances(tables)
    _add_cancelled(draft, positive)
    for unknown in vanishing:
        _add_magnified(draft, int(unknown))
    return draft.done()


def _add_transferred(tables: Tables, link: Link) -> None:
    """A row on one side of an independence holds also given each value of the other side."""
    scope, places = link.cells or _cells_of(tables.space, link)
    shape = [tables.space.sizes[variable] for variable in scope]
    for row in tables.peeling.rows:
        if len(row.gamble.factors) != 1 or not set(scope).issuperset(row.gamble.scopes[0]):
            continue
        table = row.gamble.factors[0].over(scope) + row.gamble.constant
        values = np.broadcast_to(table, shape).ravel()
        cases = np.unique(places[2, values.nonzero()[0]])
        if len(cases) != 1 or cases[0] < 0:
            continue
        inside, joint = places[2] == cases[0], link.joint[:, :, cases[0]]
        for own, lines in zip(places[:2, inside], (joint.T, joint), strict=True):
            weights = np.zeros(len(lines.T), object)
            weights[own] = values[inside]
            if (weights[own] == values[inside]).all():
                weights = floats(weights, abs(weights).max())
                tables.draft.require(lines, weights, row.relation == "=")


def _cells_of(space: Space, link: Link) -> tuple[Scope, Array]:
    assert link.scopes
    order = [variable for side in link.scopes for variable in side]
    places = np.indices(link.joint.shape).reshape(3, *(space.sizes[v] for v in order))
    return tuple(sorted(order)), places.transpose(0, *np.argsort(order) + 1).reshape(3, -1)


def _add_cancelled(draft: Draft, positive: Array) -> None:
    """If x · m = y · m and m is positive, then x = y: a conditional probability is its kernel."""
    program, first = draft.done(), dict[tuple[int, int], int]()
    for one, other in (program.left, program.right), (program.right, program.left):
        kept = np.isin(one, positive)
        for result, mass, factor in np.stack([program.result, one, other])[:, kept].T.tolist():
            if (same := first.setdefault((result, mass), factor)) != factor:
                draft.require([same, factor], [1, -1], equal=True)


def _add_implied(tables: Tables, cuts: Sequence[Cut]) -> None:
    """What the independences say of each small table, in whatever order it was factored."""
    said = {(*sorted(map(mask_of, s[:2])), mask_of(s[2])) for *_, s, _ in tables.links if s}
    for step, (one, other, given) in itertools.product(tables.peeling.steps, cuts):
        scope = mask_of(step.scope)
        cut = Cut(*sorted([one & scope, other & scope]), given)  # type: ignore[call-arg]
        is_small = tables.space.cells(step.scope) <= _SMALL_TABLE
        if is_small and cut.one and not given & ~scope and cut not in said:
            said.add(cut)
            tables.add_cut(cut)


def _add_family(tables: Tables, link: Link, both_ways: bool) -> None:
    """The link summed over b, and if wanted with the roles of a and b exchanged."""
    draft, (joint, kernel, rest, scopes, _) = tables.draft, link
    if scopes and not scopes[2]:
        return
    if scopes:
        one, _, given = scopes
        family = tables.arranged(tuple(sorted(one + given)), one, given)
        masses = tables.arranged(given, given)
    else:
        family, masses = draft.sums(np.moveaxis(joint, 1, -1)), draft.sums(rest.T)
    draft.multiply(family, kernel, masses)
    if both_ways:
        reverse = tables.kernel(rest.shape, scopes and scopes[1:])
        draft.multiply(joint, reverse, family[:, None])
        draft.multiply(rest, reverse, masses)


def _add_covariances(tables: Tables) -> None:
    """Along a chain, each step multiplies the covariance with a distant variable by less than 1.

    The tables alone show that only once every kernel's range has been split finely.
    """
    draft = tables.draft
    chained = {
        (link.scopes[0], (far,)): link
        for link in tables.links
        if link.scopes and len(link.scopes[0]) == len(link.scopes[2]) == 1
        for far in link.scopes[1]
    }
    covariances: dict[tuple[Scope, Scope], Array] = {}

    def covariance(near: Scope, far: Scope) -> Array:
        """For all values but the last, whose covariance follows from the others."""
        if (near, far) not in covariances:
            joint = tables.arranged(tuple(sorted(near + far)), near, far)[:-1, :-1]
            apart = draft.unknowns(joint.shape)
            draft.multiply(
                apart, tables.arranged(near, near)[:-1, None], tables.arranged(far, far)[:-1]
            )
            covariances[near, far] = draft.unknowns(joint.shape, -0.25, 0.25)
            draft.equate(joint, np.stack([apart, covariances[near, far]], axis=-1))
        return covariances[near, far]

    parents = {(link.scopes[2], far) for (_, far), link in chained.items() if link.scopes}
    for (own, far), (_, kernel, _, scopes, _) in chained.items():
        if scopes and ((own, far) in parents or (scopes[2], far) in chained):
            pairs = np.stack(np.broadcast_arrays(kernel[:-1, :-1], kernel[:-1, -1:]), axis=-1)
            slopes = draft.unknowns(pairs.shape[:2], -1, 1)
            draft.equate(slopes, pairs, [1, -1])
            before, after = covariance(scopes[2], far), covariance(own, far)
            parts = draft.unknowns((*after.shape, len(before)), -0.25, 0.25)
            draft.multiply(parts, slopes[:, None], before.T)
            draft.equate(after, parts)
            if (own, far) not in parents:
                _add_lifts(tables, own, far, after)


def _add_lifts(tables: Tables, near: Scope, far: Scope, covariance: Array) -> None:
    """At the end of a chain: P(near | far) = P(near) + a lift, as small as the covariance."""
    draft, joint = tables.draft, tables.arranged(tuple(sorted(near + far)), near, far)
    whole, lifts = draft.unknowns((2, *joint.shape), -1, 1)
    draft.equate(whole[:-1, :-1], covariance[..., None])
    for lines in whole, whole.T:
        draft.require(lines, 1, equal=True)
    conditionals, own = draft.unknowns(joint.shape), tables.arranged(near, near)[:, None]
    draft.equate(conditionals, np.stack(np.broadcast_arrays(own, lifts), axis=-1))
    draft.multiply([joint, whole], [conditionals, lifts], tables.arranged(far, far))


def _add_magnified(draft: Draft, small: int) -> None:
    """A copy, divided by the small unknown, of all that vanishes with it.

    Without it, a conditional probability is free wherever its condition is within tolerance of 0.
    """
    program = draft.done()
    inside = vanishing_with(program, small)
    others = inside.copy()
    others[[ZERO, small]] = False
    copies = np.full(program.width, ZERO)
    lows = np.where(program.box.low[others] >= 0, 0, -np.inf)
    copies[others], copies[small] = draft.unknowns((len(lows),), lows, np.inf), ONE
    draft.multiply(others.nonzero()[0], copies[others], small)
    whole = np.bincount(program.rows, ~inside[program.columns], program.height) == 0
    kept = whole[program.rows]
    rows = (whole.cumsum() - 1)[program.rows[kept]]
    draft.require_entries(
        rows, copies[program.columns[kept]], program.values[kept], program.equal[whole]
    )
    for one, other in (program.left, program.right), (program.right, program.left):
        kept = inside[program.result] & inside[other]
        draft.multiply(copies[program.result[kept]], one[kept], copies[other[kept]])


def vanishing_with(program: Bilinear, small: int) -> Array:
    """The unknowns that the rows and products keep within a multiple of the small one."""
    inside = np.zeros(program.width, bool)
    inside[[ZERO, small]] = True
    rows, columns, equal = program.rows, program.columns, program.equal[program.rows]
    signed, bounded = program.box.low[columns] < 0, program.box.high - program.box.low < np.inf
    count = 0
    while count < (count := inside.sum()):
        outside = ~inside[columns]
        for sign, holds in (1, True), (-1, equal):
            rising = outside & (signed | (sign * program.values > 0))
            inside[columns[holds & (np.bincount(rows, rising)[rows] == 0)]] = True
        inside[columns[equal & (np.bincount(rows, outside)[rows] == 1)]] = True
        inside[ONE] = False
        for one, other in (program.left, program.right), (program.right, program.left):
            inside[program.result[bounded[one] & inside[other]]] = True
    return inside
