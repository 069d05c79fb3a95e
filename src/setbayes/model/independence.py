"""Graphs and mutual independence as plain statements between two sides."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from setbayes.model.expressions import Variable, variables_of
from setbayes.model.knowledge import Aspect, Graph, Independence


class Separation(NamedTuple):
    """`one` is independent of `other`, each taken jointly, given `given`."""

    one: tuple[Aspect, ...]
    other: tuple[Aspect, ...]
    given: tuple[Aspect, ...]


def variables_in(aspects: Iterable[Aspect]) -> tuple[Variable, ...]:
    found = ([a] if isinstance(a, Variable) else variables_of(a) for a in aspects)
    return tuple(dict.fromkeys(variable for variables in found for variable in variables))


def separations(claim: Independence | Graph) -> Iterator[Separation]:
    """Separations that together say just what the claim says: each part from all before it."""
    before: tuple[Aspect, ...] = ()
    if isinstance(claim, Independence):
        for group in claim.groups:
            if before:
                yield Separation(group, before, claim.given)
            before += group
        return
    for node, parents in claim.families:
        if others := tuple(earlier for earlier in before if earlier not in parents):
            yield Separation((node,), others, parents)
        before += (node,)
