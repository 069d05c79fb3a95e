"""Which variables a claim speaks of, and which things hang together through them."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from setbayes.model.expressions import Variable
from setbayes.model.independence import variables_in
from setbayes.model.knowledge import (
    AllOf,
    AnyOf,
    BeliefFunction,
    Claim,
    Graph,
    Independence,
    InHull,
    Range,
)

T = TypeVar("T")


def variables_of_claim(claim: Claim) -> tuple[Variable, ...]:
    match claim:
        case Range():
            return variables_in([claim.subject])
        case AllOf(claims) | AnyOf(claims):
            return variables_in(v for part in claims for v in variables_of_claim(part))
        case Independence(groups, given):
            return variables_in(aspect for side in (*groups, given) for aspect in side)
        case Graph(families):
            return tuple(node for node, _ in families)
        case InHull(variables, given):
            return variables_in([*variables, given])
        case BeliefFunction(masses):
            return variables_in(event for event, _ in masses)


def connected(things: Iterable[T], links: Callable[[T], Iterable[Hashable]]) -> list[list[T]]:
    """The things in groups, such that any two that share a link are in one. Order is kept."""
    listed = list(things)
    leader = list(range(len(listed)))
    first: dict[Hashable, int] = {}

    def root(index: int) -> int:
        while leader[index] != index:
            leader[index] = leader[leader[index]]
            index = leader[index]
        return index

    for index, thing in enumerate(listed):
        for link in links(thing):
            leader[root(first.setdefault(link, index))] = root(index)
    groups: dict[int, list[T]] = {}
    for index, thing in enumerate(listed):
        groups.setdefault(root(index), []).append(thing)
    return list(groups.values())
