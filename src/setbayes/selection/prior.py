"""Least cross-entropy: the member that is nearest to a prior."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from setbayes import limits
from setbayes.compile.factors import Array, Factor
from setbayes.compile.space import Space
from setbayes.engines.distributions import NEVER, Distribution, Factored, Number, World
from setbayes.errors import InputError, Place
from setbayes.model import expressions as ex
from setbayes.model.embedding import Embedding
from setbayes.model.expressions import Variable
from setbayes.model.knowledge import Graph, Knowledge, Range, Statement
from setbayes.model.linearity import conjuncts
from setbayes.model.wording import cite, show
from setbayes.selection.entropy import maxent
from setbayes.selection.partition import Partition
from setbayes.sets.base import CredalSet
from setbayes.sets.points import Empty, Points
from setbayes.sets.projection import Projected
from setbayes.sets.span import only_member

_NAMED_ZEROS = 512  # of one table: beyond that they are tested, and named, as a whole

Logs = tuple[Sequence[Variable], Array]  # an axis for each variable, and NEVER for a zero


def logs_of(variables: Sequence[Variable], weights: Mapping[World, Number]) -> Logs:
    table = np.full([len(variable.values) for variable in variables], NEVER)
    for world, weight in weights.items():
        if weight:
            above, below = weight.as_integer_ratio()
            table[world] = math.log(above) - math.log(below)
    return variables, table


@dataclass(frozen=True, eq=False)
class Weights:
    """A prior as a product of tables. It is uniform in the variables that none of them holds."""

    tables: Sequence[Logs]

    def __call__(self, space: Space) -> list[Factor]:
        factors = []
        for variables, table in self.tables:
            numbers = [space.number[variable] for variable in variables]
            factors.append(Factor(tuple(sorted(numbers)), table.transpose(np.argsort(numbers))))
        return factors


def weights_of(prior: CredalSet, knowledge: Knowledge, place: Place) -> Weights:
    """The one member of a set, on the variables that it shares with the knowledge."""
    own = {variable.name: variable for variable in knowledge.variables}
    shared = [variable for variable in prior.variables if variable.name in own]
    if not shared:
        raise InputError("the prior shares no variable with the knowledge; rename them", place)
    for variable in shared:
        if set(map(repr, variable.values)) != set(map(repr, own[variable.name].values)):
            raise InputError(f"{variable.name} has other values in the prior; match them", place)
    tables = None if isinstance(prior, Points) else _network_tables(prior.knowledge)
    if not tables:
        tables = [logs_of(shared, _only_member(prior, place).support(shared))]
    elif len(shared) < len(prior.variables):
        space = Space(prior.variables)
        tables = [logs_of(shared, Factored(space, Weights(tables)(space)).support(shared))]

    def reordered(variables: Sequence[Variable], table: Array) -> Logs:
        axes = ([v.values.index(value) for value in own[v.name].values] for v in variables)
        return [own[variable.name] for variable in variables], table[np.ix_(*axes)]

    return Weights([reordered(*table) for table in tables])


def _only_member(prior: CredalSet, place: Place) -> Distribution:
    if not prior.verdict().consistent:
        raise InputError("the prior is inconsistent; run check on it", place)
    if not (member := only_member(prior, limits.TABLE_CELLS)):
        raise InputError(
            "the prior must be a single distribution, and this one leaves some probability open; "
            "add statements that fix it, or give a table of counts",
            place,
        )
    return member


def _network_tables(knowledge: Knowledge) -> list[Logs] | None:
    """If a graph holds all variables and statements fix all its tables, those tables."""
    claims = [statement.claim for statement in knowledge.statements]
    graph = next((claim for claim in claims if isinstance(claim, Graph)), None)
    if knowledge.experts or not graph or len(graph.families) < len(knowledge.variables):
        return None
    fixed = {
        (claim.subject.quantity, conjuncts(claim.subject.given)): claim.low
        for claim in claims
        if isinstance(claim, Range) and isinstance(claim.subject, ex.Term)
        if claim.low is not None and claim.low == claim.high
    }
    tables = []
    for node, parents in graph.families:
        entries: dict[World, Number] = {}
        for case in itertools.product(*(range(len(parent.values)) for parent in parents)):
            given = frozenset(map(Variable.at, parents, case))
            row = [fixed.get((node.at(at), given)) for at in range(len(node.values))]
            if row.count(None) > 1:
                return None
            rest = 1 - sum(filter(None, row), Fraction(0))
            entries |= {(*case, at): rest if p is None else p for at, p in enumerate(row)}
        tables.append(logs_of([*parents, node], entries))
    return tables if len(fixed) == len(claims) - 1 else None


def nearest(credal: CredalSet, prior: Weights) -> CredalSet:
    picked = maxent(credal, prior)
    return _excluded(credal, prior) or picked if picked.empty else picked


def _excluded(credal: CredalSet, prior: Weights) -> Empty | None:
    """The lines and the zeros that do not fit together, if that is why nothing is picked."""
    zeros: dict[Statement, str] = {}
    for variables, table in prior.tables:
        cells = np.argwhere(table < NEVER / 2).tolist()
        events = [
            ex.world_formula(dict(zip(variables, c, strict=True))) for c in cells[:_NAMED_ZEROS]
        ]
        named = {ex.term(event): f"P({show(event)}) = 0" for event in events}
        if cells[_NAMED_ZEROS:]:
            anywhere = ex.Table(tuple(variables), tuple(map(int, table.ravel() < NEVER / 2)))
            named = {ex.term(anywhere): f"{len(cells)} zeros, such as P({show(events[0])}) = 0"}
        zeros |= {Statement(Range(term, ex.ZERO, ex.ZERO)): text for term, text in named.items()}
    verdict = credal.restrict(list(zeros)).verdict() if zeros else None
    if not verdict or verdict.consistent:
        return None
    blamed = [zeros[s] for s in verdict.suspects if s in zeros] or list(zeros.values())
    lines = [s for s in verdict.suspects if s not in zeros] or credal.knowledge.statements
    listed = ", ".join(blamed[:8]) + f" and {len(blamed) - 8} more" * bool(blamed[8:])
    return Empty(
        credal.knowledge,
        f"the prior's zeros exclude every member: {cite(lines)} cannot hold with {listed}; "
        "give some of those worlds a small count, or loosen the statements",
    )


def nearest_on_blocks(credal: CredalSet, prior: Weights) -> CredalSet:
    """Between blocks the nearest member is the one nearest to the blocks' own prior weights."""
    partition = Partition(credal)
    picked = nearest(credal, prior)
    if picked.empty:
        return picked
    blocks = Embedding({partition.variable: partition.formulas()})
    return partition.pulled_back(Projected(picked, blocks).stated())
