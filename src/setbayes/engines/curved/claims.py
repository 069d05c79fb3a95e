"""Statements sorted into the four kinds that the curved engine knows."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from setbayes.compile.faces import ranges_of
from setbayes.compile.space import Space
from setbayes.engines.curved.peeling import Cut, mask_of, scope_of, union
from setbayes.engines.distributions import Distribution
from setbayes.engines.membership import satisfies, separated
from setbayes.model import expressions as ex
from setbayes.model.algebra import cleared
from setbayes.model.expressions import Variable
from setbayes.model.independence import Separation, separations, variables_in
from setbayes.model.knowledge import AllOf, Aspect, Claim, Graph, Independence, Range, Statement
from setbayes.model.linearity import is_linear


class Claims(NamedTuple):
    linear: list[Statement]  # whole statements, or the linear parts of others
    polynomial: list[Range]  # without division
    cuts: list[Cut]  # independences of variables
    events: list[Separation]  # independences that speak of events

    @property
    def bend(self) -> bool:
        return bool(self.polynomial or self.cuts or self.events)

    @property
    def ranges(self) -> list[Range]:
        return [part for s in self.linear for part in ranges_of(s.claim)] + self.polynomial

    def separations(self, space: Space) -> list[Separation]:
        sides = ([tuple(space.variables[v] for v in scope_of(m)) for m in cut] for cut in self.cuts)
        return [*map(Separation._make, sides), *self.events]

    def bent(self, space: Space) -> set[Variable]:
        """The variables of all but the linear claims."""
        aspects = [aspect for separation in self.events for side in separation for aspect in side]
        in_cuts = scope_of(union(cut.scope for cut in self.cuts))
        aspects += [claim.subject for claim in self.polynomial]
        return {*variables_in(aspects), *(space.variables[number] for number in in_cuts)}

    def hold_for(self, member: Distribution) -> bool:
        return all(satisfies(member, claim) for claim in self.ranges) and all(
            separated(member, separation) for separation in self.separations(member.space)
        )


def sorted_claims(statement: Statement, space: Space) -> Claims:
    if is_linear(statement.claim):
        return Claims([statement], [], [], [])
    found = Claims([], [], [], [])
    for claim in atoms(statement.claim):
        if is_linear(claim):
            found.linear.append(replace(statement, claim=claim))
        elif isinstance(claim, Range):
            found.polynomial.append(claim)
        elif isinstance(claim, Graph):
            found.cuts.extend(_graph_cuts(claim, space))
        else:
            assert isinstance(claim, Independence)
            _add_independence(found, claim, space)
    return found


def together(parts: Sequence[Claims]) -> Claims:
    joined = Claims(*([item for part in parts for item in part[kind]] for kind in range(4)))  # type: ignore[arg-type]
    return joined._replace(cuts=_contracted(joined.cuts))


def _contracted(cuts: list[Cut]) -> list[Cut]:
    """X ⊥ Y | Z, W together with X ⊥ W | Z says X ⊥ Y, W | Z, which factors much better."""
    while True:
        sides: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for index, (one, other, given) in enumerate(cuts):
            sides[one].append((index, other, given))
            sides[other].append((index, one, given))
        stronger = (
            (index, Cut(one, other | given & ~fewer, fewer))
            for one, found in sides.items()
            for (index, other, given), (_, between, fewer) in itertools.permutations(found, 2)
            if fewer != given and not fewer & ~given and not given & ~fewer & ~between
        )
        if not (step := next(stronger, None)):
            return cuts
        cuts[step[0]] = step[1]


def atoms(claim: Claim) -> Iterator[Claim]:
    if isinstance(claim, AllOf):
        for part in claim.claims:
            yield from atoms(part)
    elif isinstance(claim, Range):
        yield from cleared(claim)
    else:
        yield claim


def _graph_cuts(graph: Graph, space: Space) -> Iterator[Cut]:
    """Each node from all its non-descendants, so that any childless node can go first."""
    below = {node: 1 << space.number[node] for node, _ in graph.families}
    everything = sum(below.values())
    for node, parents in reversed(graph.families):
        for parent in parents:
            below[parent] |= below[node]
        given = mask_of(space.number[parent] for parent in parents)
        if others := everything & ~below[node] & ~given:
            yield Cut(1 << space.number[node], others, given)


def _add_independence(found: Claims, claim: Independence, space: Space) -> None:
    groups = [[_as_variable(aspect) for aspect in group] for group in claim.groups]
    aspects = [aspect for group in (*groups, claim.given) for aspect in group]
    if len({aspect for aspect in aspects if isinstance(aspect, Variable)}) < len(aspects):
        found.events.extend(separations(claim))
        return
    *masks, given = (mask_of(space.number[v] for v in group) for group in (*groups, claim.given))  # type: ignore[index]
    found.cuts.extend(Cut(m, sum(masks) - m, given) for m in (masks if masks[2:] else masks[:1]))


def _as_variable(aspect: Aspect) -> Aspect:
    """An event about one variable of two values is independent of just what that variable is."""
    event = aspect
    while isinstance(event, ex.Not | ex.Named):
        event = event.operands[0]
    if isinstance(event, ex.Is) and len(event.variable.values) == 2 * len(event.positions) == 2:
        return event.variable
    return aspect
