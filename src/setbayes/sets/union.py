"""The union of listed sets, and what any union needs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from setbayes import clock
from setbayes.engines.distributions import Distribution
from setbayes.engines.outcomes import Optimum, Verdict
from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr
from setbayes.model.knowledge import AllOf, AnyOf, Claim, InHull, Knowledge, Range, Statement
from setbayes.sets.base import CredalSet, Piece, merged


class Union(CredalSet):
    """Such as the experts'."""

    def __init__(
        self, knowledge: Knowledge, sets: Sequence[CredalSet], unanimous: bool = False
    ) -> None:
        """If `unanimous`, one set without members makes the whole inconsistent."""
        self.knowledge, self.sets, self.unanimous = knowledge, tuple(sets), unanimous
        self.kind = f"a union of {len(sets)} {'experts' if unanimous else 'sets'}"

    @cached_property
    def _verdict(self) -> Verdict:
        verdicts = [part.verdict() for part in self.sets]
        failed = [verdict for verdict in verdicts if not verdict.consistent]
        members = [verdict.member for verdict in verdicts if verdict.member]
        if failed and self.unanimous:
            return failed[0]
        if not members:
            return Verdict(
                None, suspects=tuple(dict.fromkeys(s for v in failed for s in v.suspects))
            )
        return Verdict(members[0], impossible_in(self, members))

    def verdict(self) -> Verdict:
        return self._verdict

    def maximise(self, question: Expr) -> Optimum | None:
        found = []
        for turn, part in enumerate(self.sets):
            with clock.limit(clock.remaining() / min(len(self.sets) - turn, 4)):
                found.append(part.maximise(question))
        optima = [optimum for optimum in found if optimum]
        forcing = self.knowledge.statements if len(optima) < len(found) else None
        return greatest(optima, forcing, f"the best of {len(found)} sets") if optima else None

    def pieces(self, question: Expr) -> list[Piece] | None:
        found = [part.pieces(question) or piece_of(part, question) for part in self.sets]
        return merged(piece for pieces in found for piece in pieces)

    def restrict(self, statements: Sequence[Statement]) -> Union:
        return Union(self.knowledge, [part.restrict(statements) for part in self.sets])

    def parts(self) -> Iterator[CredalSet]:
        return (part for s in self.sets if s.verdict().consistent for part in s.parts())


def greatest(optima: Sequence[Optimum], forcing: tuple[Statement, ...] | None, how: str) -> Optimum:
    inner = max(
        optima, key=lambda optimum: -math.inf if optimum.reached is None else optimum.reached
    )
    errors = [optimum.error for optimum in optima if optimum.error is not None]
    return Optimum(
        max(optimum.limit for optimum in optima),
        inner.reached,
        inner.member,
        all(optimum.exact for optimum in optima),
        tuple(dict.fromkeys(s for o in optima for s in o.forcing)) if forcing is None else forcing,
        f"{how}, each by {inner.method}" if inner.method else how,
        max(errors, default=None),
    )


def piece_of(credal: CredalSet, question: Expr) -> list[Piece]:
    low, high = credal.maximise(ex.negative(question)), credal.maximise(question)
    clock.check()
    return [(-low.limit, high.limit)] if low and high else []


def _conditions(claim: Claim) -> Iterable[Expr]:
    if isinstance(claim, AllOf | AnyOf):
        return [condition for part in claim.claims for condition in _conditions(part)]
    if isinstance(claim, Range):
        return [term.given for term in ex.terms_of(claim.subject)]
    return [claim.given] if isinstance(claim, InHull) else []


def impossible_in(union: CredalSet, members: Sequence[Distribution]) -> tuple[Expr, ...]:
    """The statements' conditions to which no member of the whole union gives any probability."""
    found, members = [], list(members)
    for condition in dict.fromkeys(
        c for s in union.knowledge.statements for c in _conditions(s.claim)
    ):
        if not any(member.expectation(condition) for member in members):
            best = union.maximise(ex.term(condition))
            if best and best.member and best.reached:
                members.append(best.member)
            elif best and best.limit <= 0:
                found.append(condition)
    return tuple(found)
