"""Whether two sets are representational variants: the same knowledge in different words."""

import numpy as np

from setbayes.compile.classes import firsts
from setbayes.engines.volume.cone import Cone
from setbayes.errors import InputError
from setbayes.model import expressions as ex
from setbayes.model.embedding import Embedding
from setbayes.selection.partition import Partition
from setbayes.sets.base import CredalSet


def variants(one: CredalSet, f: Embedding, other: CredalSet, g: Embedding) -> bool:
    order = list(f.events)
    first, second = _seen(one, f, order), _seen(other, g, order)
    if first is None or second is None:
        return False
    worlds = sorted({*first[0], *second[0]})
    left, right = (_widened(*seen, worlds) for seen in (first, second))
    return all(cone.within(right) for cone in left) and all(cone.within(left) for cone in right)


def _seen(
    credal: CredalSet, embedding: Embedding, order: list[ex.Variable]
) -> tuple[list[int], list[Cone]] | None:
    """The coarse worlds that stand for anything, and the set on them.

    None if the set is no pull-back: some coarse world reaches into two of its blocks.
    """
    partition = Partition(credal)
    if not partition.shape.exact:
        raise InputError(
            f"{credal.kind} is known only in floating point; compare bounds on its projection"
        )
    numbers, stride = [], 1
    for variable in order:
        numbers += [(stride * at, event) for at, event in enumerate(embedding.events[variable])]
        stride *= len(variable.values)
    blocks = partition.blocks
    number = blocks.space.gamble(ex.weighted_sum(numbers))
    levels = blocks.levels(number)
    cells, level, block = levels.crossed(blocks)
    if cells.count > levels.count:
        return None
    return levels.values(number).tolist(), [c.on(block[firsts(level)]) for c in partition.cones]


def _widened(own: list[int], cones: list[Cone], worlds: list[int]) -> list[Cone]:
    """A coarse world that stands for nothing is impossible."""
    column = {world: index for index, world in enumerate(own)}
    absent = Cone.of([[int(world not in column) for world in worlds]], ["="], len(worlds))
    return [
        cone.on(np.array([column.get(world, 0) for world in worlds])) & absent for cone in cones
    ]
