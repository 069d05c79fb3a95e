"""Constraints that every member meets already, and that make the relaxations much tighter.

Local search does without them, for Newton's method dislikes redundant equations.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from setbayes.compile.factors import Array, Scope
from setbayes.engines.curved.peeling import Cut, mask_of
from setbayes.engines.curved.tables import Link, Tables
from setbayes.solvers.bilinear import ONE, ZERO, Bilinear, Draft

_SMALL_TABLE = 128  # cells


def strengthen(tables: Tables, cuts: Sequence[Cut], vanishing: Array) -> Bilinear:
    """`vanishing` unknowns are positive in the members of interest, but may be as near 0 as any."""
    draft = tables.draft
    if len(vanishing):
        _add_implied(tables, cuts)
    for link in tables.links:
        _add_family(tables, link, both_ways=len(vanishing) > 0)
    _add_covariances(tables)
    for unknown in vanishing:
        _add_magnified(draft, int(unknown))
    return draft.done()


def _add_implied(tables: Tables, cuts: Sequence[Cut]) -> None:
    """What the independences say of each small table, in whatever order it was factored."""
    said = {(*sorted(map(mask_of, s[:2])), mask_of(s[2])) for *_, s in tables.links if s}
    for step, (one, other, given) in itertools.product(tables.peeling.steps, cuts):
        scope = mask_of(step.scope)
        cut = Cut(*sorted([one & scope, other & scope]), given)  # type: ignore[call-arg]
        is_small = tables.space.cells(step.scope) <= _SMALL_TABLE
        if is_small and cut.one and not given & ~scope and cut not in said:
            said.add(cut)
            tables.add_cut(cut)


def _add_family(tables: Tables, link: Link, both_ways: bool) -> None:
    """The link summed over b, and if wanted with the roles of a and b exchanged."""
    draft, (joint, kernel, rest, scopes) = tables.draft, link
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
        (link.scopes[0], link.scopes[1]): link
        for link in tables.links
        if link.scopes and len(link.scopes[0]) == len(link.scopes[2]) == 1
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

    parents = {(link.scopes[2], link.scopes[1]) for link in chained.values() if link.scopes}
    for (own, far), (_, kernel, _, scopes) in chained.items():
        if scopes and ((own, far) in parents or (scopes[2], far) in chained):
            pairs = np.stack(np.broadcast_arrays(kernel[:-1, :-1], kernel[:-1, -1:]), axis=-1)
            slopes = draft.unknowns(pairs.shape[:2], -1, 1)
            draft.equate(slopes, pairs, [1, -1])
            before, after = covariance(scopes[2], far), covariance(own, far)
            parts = draft.unknowns((*after.shape, len(before)), -0.25, 0.25)
            draft.multiply(parts, slopes[:, None], before.T)
            draft.equate(after, parts)


def _add_magnified(draft: Draft, small: int) -> None:
    """A copy, divided by the small unknown, of all that vanishes with it.

    Without it, a conditional probability is free wherever its condition is within tolerance of 0.
    """
    program = draft.done()
    inside = _vanishing_with(program, small)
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


def _vanishing_with(program: Bilinear, small: int) -> Array:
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
