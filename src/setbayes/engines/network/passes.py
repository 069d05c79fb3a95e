"""The passes over the stages: for one member, for better ones, and for a whole box.

The payoff's stage holds payoff - level, so the last stage gives a member's *excess*,
E[(payoff - level) · evidence]. That is positive just if the question's value passes the level.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.network.query import PAYOFF
from setbayes.engines.network.stages import Box, Stage

NOISE = 1e-13  # of E|excess|: more than rounding adds to any bound


class Choice(NamedTuple):
    """A member. Each list has an entry per stage."""

    points: list[Array]  # [old, new, value]
    slots: list[Array | None]  # the corner of each row; None for the centres
    values: list[Array]  # [old, value, rest]: what the stages before make of each cell
    excess: float


class Enclosure(NamedTuple):
    """What the members of a box can make of each cell: per stage, [old, value, rest] of each."""

    highs: list[Array]
    lows: list[Array]
    limit: float  # on the excess
    noise: float


def weights(box: Box, points: Sequence[Array]) -> list[Array]:
    """[old, new, rest] per stage: how much each cell after it counts in the excess."""
    flat: Array = np.ones(1)
    found = []
    for stage, point in zip(box[::-1], points[::-1], strict=True):
        found.append(flat.reshape(*point.shape[:2], -1))
        flat = np.bincount(stage.gather.ravel(), (point.mT @ found[-1]).ravel())
    return found[::-1]


def swept(box: Box, points: Sequence[Array] | None = None) -> Choice:
    """A member at least as good as the one at `points`; without them, the centre.

    Stage by stage, every row takes its best corner given all the other stages.
    """
    clock.check()
    counted = points and weights(box, points)
    flat, chosen = np.ones(1), Choice([], [], [], 0.0)
    for index, stage in enumerate(box):
        values, slots = flat[stage.gather], None
        if stage.is_settled:
            point = stage.corners[:, :, 0]
        elif counted:
            slopes = counted[index] @ values.mT
            slots = (stage.corners @ slopes[..., None]).argmax(2).ravel()
            point = stage.by_row[np.arange(len(slots)), slots].reshape(slopes.shape)
        else:
            point = stage.centre
        chosen.points.append(point)
        chosen.slots.append(slots)
        chosen.values.append(values)
        flat = (point @ values).ravel()
    return chosen._replace(excess=float(flat[0]))


def climbed(box: Box, points: Sequence[Array], noise: float) -> Choice:
    """A member that no change in a single table improves."""
    choice = swept(box, points)
    while (better := swept(box, choice.points)).excess > choice.excess + noise:
        choice = better
    return better


def highest(stage: Stage, columns: Array) -> Array:
    """For each column of [cell, column], the stage's result if every cell picks its own corner.

    Truly the cells of a row share one, so this is an upper bound.
    """
    old, new, count, size = stage.corners.shape
    before = columns.take(stage.gather, 0).reshape(old, size, -1)
    after = stage.corners.reshape(old, -1, size) @ before
    if count > 1:
        after = after.reshape(old * new, count, -1).max(1)
    return after.reshape(-1, columns.shape[1])


def enclosed(box: Box) -> Enclosure:
    clock.check()
    columns = np.array([[1.0, -1.0, 1.0]])  # the highest, minus the lowest, the highest absolute
    highs, lows = [], []
    for stage in box:
        highs.append(columns[:, 0][stage.gather])
        lows.append(-columns[:, 1][stage.gather])
        if stage.node == PAYOFF:
            high, low = (stage.corners[..., 0] * end[-1] for end in (highs, lows))
            high, low = np.maximum(high, low).ravel(), np.minimum(high, low).ravel()
            columns = np.stack([high, -low, np.maximum(high, -low)], 1)
        else:
            columns = highest(stage, columns)
    return Enclosure(highs, lows, float(columns[0, 0]), NOISE * float(columns[0, 2]))
