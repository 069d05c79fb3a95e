"""The size and shape of a set."""

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from setbayes import clock
from setbayes.compile.classes import TooManyClassesError, show_count
from setbayes.engines.linear.dimension import plain_dimension
from setbayes.errors import InputError, LimitError, OutOfTimeError
from setbayes.model import expressions as ex
from setbayes.model.embedding import Embedding
from setbayes.model.knowledge import Graph, Independence, Knowledge
from setbayes.model.wording import show, show_claim, show_name
from setbayes.questions.check import require_members
from setbayes.questions.masses import masses_of
from setbayes.results.description import Corners, Description, PartitionBlock
from setbayes.selection.partition import Partition
from setbayes.selection.shape import shape_of
from setbayes.sets.base import CredalSet
from setbayes.sets.estimate import Estimate
from setbayes.sets.outline import bending, leaves
from setbayes.sets.points import Points
from setbayes.sets.polytope import Polytope

_QUICK_CLASSES, _QUICK_PARTS, _QUICK_SECONDS = 2**16, 64, 5  # spent on the dimension alone
MOST_CORNERS, MOST_CORNER_WORLDS = 20_000, 256


def describe(credal: CredalSet, partition: bool, vertices: bool, masses: bool) -> Description:
    """Whatever is asked for comes first, and the dimension if it is then cheap."""
    known = credal.knowledge
    counts = len(known.variables), len(known.statements), known.worlds
    found = Description(credal.kind, *counts, list(_independences(known)))
    try:
        require_members(credal)
    except OutOfTimeError as error:
        return replace(found, refusal=error)
    blocks = cache(lambda: Partition(credal))
    wishes: list[tuple[bool, str, Callable[[], Any]]] = [
        (partition, "partition", lambda: _blocks(blocks())),
        (vertices, "corners", lambda: _corners(known, blocks)),
        (masses, "masses", lambda: masses_of(credal, blocks)),
    ]
    for name, work in ((name, work) for wanted, name, work in wishes if wanted):
        try:
            found = replace(found, **{name: work()})
        except LimitError as error:
            found = replace(found, refusal=LimitError(f"no {name}: {error.message}"))
    if found.partition or found.corners:
        return replace(found, dimension=blocks().shape.dimension)
    return _with_dimension(found, credal)


def _with_dimension(found: Description, credal: CredalSet) -> Description:
    if isinstance(credal, Points | Estimate):
        return replace(found, dimension=0)
    if bending(credal.knowledge):
        return replace(found, why_no_dimension="the set is curved")
    clock.progress("finding the dimension")
    try:
        return replace(found, dimension=_dimension(credal))
    except OutOfTimeError as error:
        return replace(found, refusal=error)
    except (LimitError, InputError) as error:
        return replace(found, why_no_dimension=error.message.partition(";")[0])


def _dimension(credal: CredalSet) -> int:
    try:
        return shape_of(credal, _QUICK_CLASSES, _QUICK_PARTS).dimension
    except TooManyClassesError:
        if isinstance(credal, Polytope):
            with suppress(LimitError), clock.limit(_QUICK_SECONDS):
                dimension = plain_dimension(credal.system.space, credal.system.rows)
                if dimension is not None:
                    return dimension
        raise


def _independences(knowledge: Knowledge) -> Iterator[str]:
    for statement in knowledge.statements:
        if any(isinstance(claim, Independence | Graph) for claim in leaves(statement.claim)):
            text = show_claim(statement.claim)
            yield f"expert {show_name(statement.expert)} {{ {text} }}" if statement.expert else text


def _blocks(partition: Partition) -> list[PartitionBlock]:
    formulas = map(show, partition.formulas())
    return list(map(PartitionBlock, formulas, partition.blocks.sizes, partition.possible.tolist()))


def _corners(knowledge: Knowledge, blocks: Callable[[], Partition]) -> Corners:
    """Of the closure, and for a union those of its parts.

    A corner gives the blocks the probabilities of one of their corners, each on a single world.
    """
    if knowledge.worlds > MOST_CORNER_WORLDS:
        raise LimitError(
            f"there are {show_count(knowledge.worlds)} worlds, and corners are listed for at most "
            f"{MOST_CORNER_WORLDS}; declare fewer variables, or use --partition"
        )
    partition = blocks()
    labels = partition.blocks.of_worlds()
    points: set[tuple[Fraction, ...]] = set()
    for corner in dict.fromkeys(corner for cone in partition.cones for corner in cone.corners()):
        choices = [(labels == block).nonzero()[0] for block, mass in enumerate(corner) if mass]
        if len(points) + math.prod(map(len, choices)) > MOST_CORNERS:
            raise LimitError(f"the set has over {MOST_CORNERS} corners; describe a smaller one")
        for worlds in itertools.product(*choices):
            point = np.full(len(labels), ex.ZERO)
            point[list(worlds)] = [Fraction(mass, sum(corner)) for mass in corner if mass]
            points.add(tuple(point))
    names = list(map(show, Embedding({}).worlds(knowledge.variables)))
    return Corners(names, sorted(points, reverse=True))
