"""Unions of sets: of experts' sets, and of the ways to settle either/or statements."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from setbayes import clock
from setbayes.engines.distributions import Distribution, size_of
from setbayes.engines.outcomes import TIGHT, Optimum, Verdict
from setbayes.errors import OutOfTimeError
from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr
from setbayes.model.knowledge import AllOf, AnyOf, Claim, InHull, Knowledge, Range, Statement
from setbayes.sets.base import CredalSet, Piece, merged
from setbayes.sets.branching import Appraisal, Branch, Build, Search
from setbayes.sets.polytope import Polytope


class Union(CredalSet):
    """The union of listed sets, such as the experts'."""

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
        return Verdict(members[0], _impossible(self, members))

    def verdict(self) -> Verdict:
        return self._verdict

    def maximise(self, question: Expr) -> Optimum | None:
        found = []
        for turn, part in enumerate(self.sets):
            with clock.limit(clock.remaining() / min(len(self.sets) - turn, 4)):
                found.append(part.maximise(question))
        optima = [optimum for optimum in found if optimum]
        forcing = self.knowledge.statements if len(optima) < len(found) else None
        return _greatest(optima, forcing, f"the best of {len(found)} sets") if optima else None

    def pieces(self, question: Expr) -> list[Piece] | None:
        found = [part.pieces(question) or _piece(part, question) for part in self.sets]
        return merged(piece for pieces in found for piece in pieces)

    def restrict(self, statements: Sequence[Statement]) -> Union:
        return Union(self.knowledge, [part.restrict(statements) for part in self.sets])

    def parts(self) -> Iterator[CredalSet]:
        return (part for s in self.sets if s.verdict().consistent for part in s.parts())


class Alternatives(CredalSet):
    """Knowledge with either/or statements. `build` makes the sets of knowledge without any."""

    kind = "a union of alternatives"

    def __init__(self, knowledge: Knowledge, build: Build) -> None:
        self.knowledge, self.build = knowledge, build
        self.root = Branch(knowledge, build, knowledge.statements, None)
        self._verdict: Verdict | None = None

    def _own(self, statements: set[Statement]) -> tuple[Statement, ...]:
        return tuple(s for s in self.knowledge.statements if s in statements)

    def verdict(self) -> Verdict:
        if self._verdict is None:
            search = Search(_any_member, lambda limit: False)
            if found := next(search.leaves(self.root), None):
                members = found[1].members
                self._verdict = Verdict(members[0], _impossible(self, members))
            else:
                bets = self.root.relaxed.verdict().bets
                self._verdict = Verdict(None, suspects=self._own(search.reasons), bets=bets)
        return self._verdict

    def maximise(self, question: Expr) -> Optimum | None:
        return self._best_leaf(question)[0]

    def _best_leaf(self, question: Expr) -> tuple[Optimum | None, Branch | None]:
        found: list[tuple[Optimum, Branch]] = []
        exact = True

        def appraise(relaxed: CredalSet) -> Appraisal[Optimum] | None:
            nonlocal exact
            best = relaxed.maximise(question)
            if best is None:
                return None
            exact &= best.exact
            reasons = (
                best.forcing if isinstance(relaxed, Polytope) else relaxed.knowledge.statements
            )
            return Appraisal(best.limit, [best.member] if best.member else [], reasons, best)

        search = Search(appraise, lambda limit: bool(found) and limit <= found[-1][0].limit)
        unexplored = []
        try:
            for leaf, appraisal in search.leaves(self.root):
                found.append((replace(appraisal.details, limit=appraisal.limit), leaf))
        except OutOfTimeError:
            outer = self.root.relaxed.maximise(question) if search.unexplored is None else None
            unexplored = [Optimum(outer.limit if outer else search.unexplored or 0)]
            search.reasons, exact = set(self.knowledge.statements), False
        if not found and not unexplored:
            return None, None
        optima = [optimum for optimum, _ in found] + unexplored
        best = _greatest(optima, self._own(search.reasons), "branch and bound on the alternatives")
        return replace(best, exact=exact), found[-1][1] if found else None

    def pieces(self, question: Expr) -> list[Piece] | None:
        """From the top down: the best leaf below all pieces so far adds its whole range."""
        found: list[Piece] = []
        below = self
        while True:
            best, leaf = below._best_leaf(question)
            if best is None:
                return merged(found)
            clock.check()
            assert leaf
            own = [
                s for s in leaf.settled if s not in below.knowledge.statements[-1:] or below is self
            ]
            found += _piece(self.build(self.knowledge.stating(own)), question)
            low, high = min(low for low, _ in found), max(high for _, high in found)
            if low == -math.inf:
                return merged(found)
            margin = (
                0
                if isinstance(low, Fraction)
                else 2 * TIGHT * size_of(low, high if high < math.inf else 1)
            )
            below = self.restrict(
                [Statement(Range(question, None, Fraction(low - margin), high_strict=True))]
            )

    def restrict(self, statements: Sequence[Statement]) -> Alternatives:
        return Alternatives(
            self.knowledge.stating([*self.knowledge.statements, *statements]), self.build
        )

    def parts(self) -> Iterator[CredalSet]:
        waiting = [self.root]
        while waiting:
            clock.check()
            branch = waiting.pop()
            if not branch.relaxed.verdict().consistent:
                continue
            if branch.pending:
                waiting += reversed(branch.split(branch.pending[0]))
            else:
                yield branch.relaxed


def _any_member(relaxed: CredalSet) -> Appraisal[None]:
    member = relaxed.verdict().member
    return Appraisal(0, [member] if member else [], (), None)


def _greatest(
    optima: Sequence[Optimum], forcing: tuple[Statement, ...] | None, how: str
) -> Optimum:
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


def _piece(credal: CredalSet, question: Expr) -> list[Piece]:
    low, high = credal.maximise(ex.negative(question)), credal.maximise(question)
    clock.check()
    return [(-low.limit, high.limit)] if low and high else []


def _conditions(claim: Claim) -> Iterable[Expr]:
    if isinstance(claim, AllOf | AnyOf):
        return [condition for part in claim.claims for condition in _conditions(part)]
    if isinstance(claim, Range):
        return [term.given for term in ex.terms_of(claim.subject)]
    return [claim.given] if isinstance(claim, InHull) else []


def _impossible(union: CredalSet, members: Sequence[Distribution]) -> tuple[Expr, ...]:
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
