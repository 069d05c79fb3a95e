"""What each corner can gain over a member, whatever the rows above it do.

Swap the member's tables for another's one at a time, parents first. Each swap then happens with
the member's own tables below it, which give exact values to the cells of a row, and unknown
tables above it, which only weigh those cells. A corner that is no better in any weighing that
the box allows gains nothing. This is strong where the weights keep their sign, as they do for a
question without evidence.
"""

from collections.abc import Iterator

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.network.passes import Choice, Enclosure, highest
from setbayes.engines.network.query import PAYOFF
from setbayes.engines.network.stages import Box

_BATCH = 2**19  # numbers in the widest stage of one pass

Columns = tuple[int, Array, Array]  # a stage, and pairs of its rows and corners


class Upstream:
    swaps = slice(None, None, -1)  # the stages in the order of the swaps
    blame = 10.0  # for branching: how much a row's own range counts beside its gain

    def gains(self, box: Box, choice: Choice, enclosure: Enclosure) -> list[Array]:
        """[row, corner] per stage: the excess of any member is at most the choice's plus these."""
        gains = [np.zeros(stage.ids.shape) for stage in box]
        for batch in _batches(box, choice):
            found = _upper_expectations(box, choice, batch)
            for index, rows, slots in batch:
                gains[index][rows, slots], found = found[: len(rows)], found[len(rows) :]
        return gains


def _batches(box: Box, choice: Choice) -> Iterator[list[Columns]]:
    """The corners that the member did not pick, in groups that one pass can carry."""
    widest = max(stage.gather.shape[2] * stage.ids.size + stage.gather.size for stage in box)
    room = max(1, _BATCH // widest)
    batch: list[Columns] = []
    left = room
    for index, (stage, picked) in enumerate(zip(box, choice.slots, strict=True)):
        if picked is None:
            continue
        rows, slots = (
            stage.distinct & (np.arange(stage.ids.shape[1]) != picked[:, None])
        ).nonzero()
        while len(rows):
            batch.append((index, rows[:left], slots[:left]))
            rows, slots, left = rows[left:], slots[left:], left - len(batch[-1][1])
            if not left:
                yield batch
                batch, left = [], room
    if batch:
        yield batch


def _upper_expectations(box: Box, choice: Choice, batch: list[Columns]) -> Array:
    """Each corner's advantage, cell by cell, is a column that joins the pass at its stage.

    Below the payoff, whose sign is either, the pass carries each column's negative as well.
    """
    joining = {index: (rows, slots) for index, rows, slots in batch}
    first = batch[0][0]
    sides = 2 if any(stage.node == PAYOFF for stage in box[first:]) else 1
    columns: Array = np.zeros((0, 0))
    for index, stage in enumerate(box[first:], first):
        clock.check()
        if stage.node == PAYOFF:
            payoffs, ends = stage.corners, columns.take(stage.gather, 0)
            columns = np.maximum(payoffs * ends[..., ::2], -payoffs * ends[..., 1::2])
            columns, sides = columns.reshape(-1, columns.shape[-1]), 1
        elif index > first:
            columns = highest(stage, columns)
        if index in joining:
            rows, slots = joining[index]
            values, point = choice.values[index], choice.points[index]
            change = stage.by_row[rows, slots] - point.reshape(len(stage.ids), -1)[rows]
            advantage = (change[:, None] @ values[rows // point.shape[1]]).mT
            new: Array = np.zeros((len(stage.ids), values.shape[2], len(rows), sides))
            new[rows, :, np.arange(len(rows))] = advantage * np.array([1, -1][:sides])
            new = new.reshape(-1, len(rows) * sides)
            columns = np.concatenate([columns, new], 1) if index > first else new
    return columns[0]
