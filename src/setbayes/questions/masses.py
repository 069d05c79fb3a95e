"""A set's lower probabilities, their Möbius transform, and whether they give the set back.

An event is a number whose bits say which *atoms* it holds: blocks, or on a curved set worlds.
"""

import random
from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from setbayes import clock
from setbayes.compile.classes import Classes, show_count
from setbayes.compile.factors import Array
from setbayes.compile.rows import Row
from setbayes.compile.space import Space
from setbayes.engines.distributions import Distribution, Listed, Mixture
from setbayes.engines.membership import satisfies
from setbayes.engines.volume.cone import Cone
from setbayes.errors import LimitError
from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr
from setbayes.model.knowledge import Knowledge, Range, Statement
from setbayes.model.wording import show
from setbayes.results.description import Focal, Masses
from setbayes.selection.naming import formulas_of
from setbayes.selection.partition import Partition
from setbayes.sets.base import CredalSet
from setbayes.sets.outline import bending
from setbayes.sets.points import Points
from setbayes.sets.polytope import Polytope

MOST_ATOMS = 12
_ROUNDING = 1e-9  # of a lower probability that was found in floating point
_CLEARLY = 1e-3  # a distribution that breaks a statement by this share is surely no member
_PROBES = 24


def masses_of(credal: CredalSet, blocks: Callable[[], Partition]) -> Masses:
    """Mass moves freely within a block, so only unions of possible blocks have any of their own."""
    if bending(credal.knowledge) and not isinstance(credal, Points):
        return _of_curved(credal)
    partition = blocks()
    atoms = partition.possible.nonzero()[0]
    subsets = _subsets(len(atoms), "blocks")
    events = [partition.variable.at(*atoms[subset].tolist()) for subset in subsets]
    lower, doubt = _lower(partition.coarse(), events)
    whole = _core(lower, subsets).within([cone.on(atoms) for cone in partition.cones])
    if not partition.shape.exact:
        lower, doubt = lower.astype(float), _ROUNDING * lower.astype(float)
    return _transformed(lower, doubt, whole, _namer(partition.blocks, atoms, partition.shape.rows))


def _of_curved(credal: CredalSet) -> Masses:
    known = credal.knowledge
    subsets = _subsets(known.worlds, "worlds")
    worlds = Classes.of(Space(known.variables), []).by_values(range(len(known.variables)))
    name = _namer(worlds, np.arange(worlds.count), [])
    events = [name(event) for event in range(len(subsets))]
    lower, doubt = _lower(credal, events)
    whole = None
    if sum(lower[1 << np.arange(known.worlds)]) >= 1 - _ROUNDING:
        whole = True  # the core is a single point
    elif not all(_is_member(probe, known) for probe in _probes(known, events, lower - doubt)):
        whole = False
    return _transformed(lower, doubt, whole, name)


def _subsets(count: int, atoms: str) -> Array:
    if count > MOST_ATOMS:
        raise LimitError(
            f"the set has {show_count(count)} {atoms}, and every event made of them needs a bound; "
            f"the limit is {MOST_ATOMS}, so describe a set on fewer variables"
        )
    return np.arange(2**count)[:, None] >> np.arange(count) & 1 > 0


def _lower(credal: CredalSet, events: Sequence[Expr]) -> tuple[Array, Array]:
    """Each event's lower probability, and how far off it may be."""
    lower, doubt = np.full(len(events), ex.ZERO), np.zeros(len(events))
    for index, event in enumerate(events[1:], 1):
        clock.progress(f"the lower probability of event {index} of {len(events) - 1}")
        best = credal.maximise(ex.negative(ex.term(event)))
        clock.check()
        assert best and best.reached is not None
        lower[index] = -best.limit if best.exact else -float(best.reached)
        if not best.exact:
            doubt[index] = best.limit - best.reached + _ROUNDING * lower[index]
    return lower, doubt


def _over_subsets(values: Array, sign: int) -> Array:
    """For each event, the sum over its subsets, each times sign^(the atoms it leaves out)."""
    values = values.copy()
    for atom in range(len(values).bit_length() - 1):
        halves = values.reshape(-1, 2, 1 << atom)
        halves[:, 1] += sign * halves[:, 0]
    return values


def _transformed(
    lower: Array, doubt: Array, whole: bool | None, name: Callable[[int], Expr]
) -> Masses:
    masses = _over_subsets(lower, -1)
    focal = sorted((abs(masses) > _over_subsets(doubt, 1)).nonzero()[0].tolist(), key=int.bit_count)
    listed = [Focal(show(name(event)), masses[event], lower[event]) for event in focal]
    return Masses(listed, all(masses[focal] > 0), whole)


def _namer(blocks: Classes, atoms: Array, rows: Sequence[Row]) -> Callable[[int], Expr]:
    def name(event: int) -> Expr:
        outside = np.ones(blocks.count, np.intp)
        outside[atoms] = ~event >> np.arange(len(atoms)) & 1
        if outside.all() or not outside.any():
            return ex.TRUE if event else ex.FALSE
        return formulas_of(blocks.merged(outside), rows)[0]

    return name


def _core(lower: Array, subsets: Array) -> Cone:
    """All that gives each event its lower probability. An event that gains nothing from one of
    its atoms, beyond that atom's own, needs no row."""
    rows = []
    for event, (bound, subset) in enumerate(zip(lower, subsets, strict=True)):
        bits = [1 << int(atom) for atom in subset.nonzero()[0]]
        if bound and not (bits[1:] and any(lower[event ^ b] + lower[b] == bound for b in bits)):
            rows.append(subset.astype(int).astype(object) * bound.denominator - bound.numerator)
    return Cone.of(rows, [">="] * len(rows), subsets.shape[1])


def _probes(known: Knowledge, events: Sequence[Expr], lower: Array) -> list[Distribution]:
    """Corners of the core, and points between them."""
    bounds = zip(events, map(Fraction, lower), strict=True)
    core = Polytope(
        known.stating(Statement(Range(ex.term(e), low)) for e, low in bounds if low > 0)
    )
    rng = random.Random(0)
    goals = (
        ex.Table(known.variables, tuple(rng.randrange(100) for _ in range(known.worlds)))
        for _ in range(_PROBES)
    )
    corners = [b.member for goal in goals if (b := core.maximise(ex.term(goal))) and b.member]
    return [Mixture.evenly(corners[start : start + 2]) for start in range(len(corners))]


def _is_member(probe: Distribution, known: Knowledge) -> bool:
    rounded = Listed.from_array(probe.space, probe.array())  # so that the tolerance applies
    views = [known.of_expert(name) for name in known.experts] or [known]
    return any(all(satisfies(rounded, s.claim, _CLEARLY) for s in v.statements) for v in views)
