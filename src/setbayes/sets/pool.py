"""The linear pool of sets that are not all convex: Σ weight · (one member of each set).

The weighted sum of the sets' hulls gives safe limits. Where its best member takes a mixture from
some set that no single member can stand in for, that set is cut in two: branch and bound.
"""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from setbayes import clock
from setbayes.engines.distributions import Distribution, Mixture, Number
from setbayes.engines.outcomes import TIGHT, Optimum, Verdict
from setbayes.errors import OutOfTimeError
from setbayes.model.expressions import Expr, term
from setbayes.model.knowledge import Knowledge, Range, Statement
from setbayes.sets.base import CredalSet
from setbayes.sets.blend import Shares, parts_of, sides_of
from setbayes.sets.hull import Hull, is_convex
from setbayes.sets.image import Image
from setbayes.sets.span import seen_through

_STAND_IN = Fraction(TIGHT) / 10  # of a quantity's size: how near an inexact member must come


def linear_pool(knowledge: Knowledge, shares: Shares, kind: str) -> CredalSet:
    relaxed = Hull(knowledge, shares, kind)
    return relaxed if all(is_convex(part) for _, part in shares) else Pool(relaxed)


class Pool(CredalSet):
    def __init__(self, relaxed: Hull) -> None:
        self.relaxed, self.knowledge, self.kind = relaxed, relaxed.knowledge, relaxed.kind
        self._verdict: Verdict | None = None

    def restrict(self, statements: Sequence[Statement]) -> Pool:
        return Pool(self.relaxed.restrict(statements))

    def parts(self) -> Iterator[CredalSet]:
        """One for each way to take a part of every set."""
        relaxed = self.relaxed
        for shares in _choices(relaxed.shares):
            part = linear_pool(self.knowledge, shares, self.kind).restrict(relaxed.statements)
            if part.verdict().consistent:
                yield part

    def verdict(self) -> Verdict:
        def any_member(relaxed: Hull) -> Optimum | None:
            member = relaxed.verdict().member
            return Optimum(0, 0, member, True) if member else None

        if self._verdict is None:
            verdict = self.relaxed.verdict()
            if verdict.consistent:
                found = self._search(any_member, None)
                if found and not found.member:
                    raise clock.expired()
                verdict = replace(verdict, member=found.member if found else None)
            self._verdict = verdict
        return self._verdict

    def maximise(self, question: Expr) -> Optimum | None:
        return self._search(lambda relaxed: relaxed.maximise(question), question)

    def _search(
        self, relax: Callable[[Hull], Optimum | None], question: Expr | None
    ) -> Optimum | None:
        """Best limit first, so the first optimum that real members can give ends the search."""
        stated = [side.quantity for side in sides_of(self.relaxed.statements)]
        quantities = list(dict.fromkeys(stated + (seen_through(question) if question else [])))
        waiting: list[tuple[Number, int, Hull, Optimum]] = []
        turns = itertools.count(0, -1)
        limit: Number = math.inf
        branches = [self.relaxed]
        try:
            while True:
                for branch in branches:
                    if outer := relax(branch):
                        heapq.heappush(waiting, (-outer.limit, next(turns), branch, outer))
                if not waiting:
                    return None
                *_, branch, outer = heapq.heappop(waiting)
                limit = min(limit, outer.limit)
                if outer.member is None:
                    return Optimum(limit)
                found = _realised(branch, outer.member, quantities)
                if isinstance(found, Distribution):
                    value = found.value(question) if question else 0
                    return replace(outer, reached=value, member=found)
                branches = found
        except OutOfTimeError:
            return Optimum(limit)


def _choices(shares: Shares) -> Iterator[Shares]:
    """Unlike `itertools.product`, this does not list a set's parts before it starts."""
    if not shares:
        yield ()
        return
    (weight, first), *others = shares
    for part in first.parts():
        clock.check()
        yield from ([(weight, part), *rest] for rest in _choices(others))


def _realised(
    branch: Hull, member: Distribution, quantities: Sequence[Expr]
) -> Distribution | list[Hull]:
    """A true member with the same expectations, or else two branches that leave this one out."""
    if len(branch.shares) == 1 and not branch.statements:
        return member
    parts: list[tuple[Number, Distribution]] = []
    for index, mixed in enumerate(parts_of(member)):
        weight, credal = branch.shares[index]
        found = mixed if is_convex(credal) else _stand_in(credal, mixed, quantities)
        if isinstance(found, Distribution):
            parts.append((weight, found))
            continue
        before, after = branch.shares[:index], branch.shares[index + 1 :]
        halves = ([*before, (weight, credal.restrict([half])), *after] for half in found)
        return [Hull(branch.knowledge, half, branch.kind, branch.statements) for half in halves]
    return Mixture(parts)


def _stand_in(
    credal: CredalSet, mixed: Mixture, quantities: Sequence[Expr]
) -> Distribution | list[Statement]:
    """A member that agrees with the mixture, or else a cut where its members differ most."""
    image = Image(credal, quantities)
    for _, member in mixed.parts:
        image.meet(member)
    if len(image.points) == 1:
        return image.members[0]
    values = [mixed.expectation(quantity) or 0 for quantity in quantities]
    sizes = [Fraction(image.size(quantity, mixed) or 1) for quantity in quantities]
    slack = _STAND_IN * any(isinstance(value, float) for value in values)
    pins = [
        Statement(Range(term(q), Fraction(value) - slack * size, Fraction(value) + slack * size))
        for q, value, size in zip(quantities, values, sizes, strict=True)
    ]
    if pinned := credal.restrict(pins).verdict().member:
        return pinned
    points = np.array(list(map(image.fractions, range(len(image.points)))))
    least, most = points.min(axis=0), points.max(axis=0)
    widest = ((most - least) / sizes).argmax()
    subject, middle = term(quantities[widest]), (least[widest] + most[widest]) / 2
    return [Statement(Range(subject, None, middle)), Statement(Range(subject, middle))]
