"""The coarsest partition: the classes between which mass can move freely."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from setbayes import clock
from setbayes.compile.classes import firsts, numbered
from setbayes.compile.factors import Array
from setbayes.engines.volume.cone import Body, Cone
from setbayes.solvers.exact_lp import ExactProgram


class Blocks(NamedTuple):
    labels: Array  # the block of each class
    cones: list[Cone]  # the same set, with a column for each block


def coarsest(cones: Sequence[Cone], sizes: Array) -> Blocks:
    """For the union of cones that have members."""
    if not cones[1:] and (blocks := _by_facets(cones[0])):
        return blocks
    labels = _by_pairs(cones, sizes)
    return Blocks(labels, [cone.on(firsts(labels)) for cone in cones])


def _refined(labels: Array, row: Array) -> Array:
    return numbered(zip(labels.tolist(), row.tolist(), strict=True))


def needed(cone: Cone) -> tuple[Array, Array]:
    """For the cone of a body: blocks, and rows that suffice for its closure and respect them.

    Two columns share a block when they are equal in all equalities and facets. A row that would
    split no block found so far needs no test; any other takes one linear program.
    """
    labels = np.zeros(cone.width, np.intp)
    for row in cone.rows[cone.equal]:
        labels = _refined(labels, row)
    kept = np.ones(len(cone.rows), bool)
    tests = [_Redundancy(face) for face in (cone.sample(), cone) if face]
    for index in (~cone.equal).nonzero()[0].tolist():
        finer = _refined(labels, cone.rows[index])
        if finer.max() > labels.max():
            clock.progress(f"testing whether row {index + 1} of {len(kept)} is needed")
            if any(test.can_break(index, kept) for test in tests):
                labels = finer
            else:
                kept[index] = False
    return labels, kept


class _Redundancy:
    """One program for all tests, in which a row is switched off by a column that makes it up."""

    def __init__(self, cone: Cone) -> None:
        self.cone = cone
        self.program: ExactProgram | None = None  # made when it is first needed
        self.off: dict[int, Array] = {}

    def can_break(self, index: int, kept: Array) -> bool:
        """Whether the other kept rows allow this one to be negative."""
        program = self.program = self.program or self.cone.program()
        wanted = {index, *(~kept).nonzero()[0].tolist()}
        for row in self.off.keys() - wanted:
            program.retire(self.off.pop(row))
        for row in wanted - self.off.keys():
            self.off[row] = program.relax(np.array([row]))
        cost = np.zeros(program.width, object)
        cost[: self.cone.width] = -self.cone.rows[index]
        return program.maximise(cost).value > 0


def _by_facets(whole: Cone) -> Blocks | None:
    """None if a strict row cuts off less than a facet, for such a row has many wordings."""
    body = whole.body
    assert body
    cone = body.cone
    labels, kept = needed(cone)
    for index in (~kept & cone.strict).nonzero()[0]:
        if not cone.only(kept).within([cone.only(np.array([index]))]):
            return None
    blocks = cone.only(kept).on(firsts(labels))
    everywhere = np.full(whole.width, blocks.width)  # the impossible classes are one more block
    everywhere[body.live] = labels
    if not body.live.all():
        rows = np.column_stack([blocks.rows, np.zeros(len(blocks.rows), object)])
        last = np.array([0] * blocks.width + [1], object)
        blocks = Cone(rows, blocks.equal, blocks.strict) & Cone.of([last], ["="], len(last))
    return Blocks(everywhere, [blocks])


def _by_pairs(cones: Sequence[Cone], sizes: Array) -> Array:
    """Try each class against one class of each block that it might belong to."""
    bodies = [cone.body for cone in cones if cone.body]
    top = max(body.dimension(sizes) for body in bodies)
    # Moving mass must not lift a part of the highest dimension out of its own plane.
    kinds = np.zeros(len(sizes), np.intp)
    for body in bodies:
        if body.dimension(sizes) == top:
            kinds = _refined(kinds, _planes(body))
    leaders = np.arange(len(sizes))
    for one in range(len(sizes)):
        clock.progress(f"placing class {one + 1} of {len(sizes)} in its block")
        rivals = np.unique(leaders[:one][kinds[:one] == kinds[one]])
        leaders[one] = next((other for other in rivals if _free(cones, one, other)), one)
    return numbered(leaders.tolist())


def _planes(body: Body) -> Array:
    labels = np.full(len(body.live), -1)
    labels[body.live] = numbered(map(tuple, body.cone.rows[body.cone.equal].T.tolist()))
    return labels


def _free(cones: Sequence[Cone], one: int, other: int) -> bool:
    """Whether the union holds whatever comes of a member by moving mass between two classes.

    Two more columns are the masses on the move: each counts in one class before, and in the
    other after.
    """
    stay = np.arange(cones[0].width)
    after = [cone.on(np.append(stay, [other, one])) for cone in cones]
    before = (cone.on(np.append(stay, [one, other])) for cone in cones)
    return all(
        cone.within([after[index], *after[:index], *after[index + 1 :]])
        for index, cone in enumerate(before)
    )
