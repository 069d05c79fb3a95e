"""The union of the ways to settle either/or statements."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from setbayes import clock
from setbayes.engines.distributions import size_of
from setbayes.engines.outcomes import TIGHT, Optimum, Verdict
from setbayes.errors import OutOfTimeError
from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr
from setbayes.model.knowledge import Knowledge, Range, Statement
from setbayes.model.linearity import as_term
from setbayes.model.links import connected, variables_of_claim
from setbayes.sets.base import CredalSet, Piece, merged
from setbayes.sets.branching import Appraisal, Branch, Build, Search, has_alternatives
from setbayes.sets.polytope import Polytope
from setbayes.sets.union import greatest, impossible_in, piece_of

_MOST_PIECES = 20_000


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
                self._verdict = Verdict(members[0], impossible_in(self, members))
            else:
                bets = self.root.relaxed.verdict().bets
                self._verdict = Verdict(None, suspects=self._own(search.reasons), bets=bets)
        return self._verdict

    def apart(self, summands: Sequence[Expr] = ()) -> list[tuple[Alternatives, list[Expr]]]:
        """The statements and summands in groups that share no variable, each with alternatives.

        What hangs together with no alternative goes with the first group.
        """

        def links(thing: Statement | Expr) -> Iterable[ex.Variable]:
            return (
                ex.variables_of(thing)
                if isinstance(thing, Expr)
                else variables_of_claim(thing.claim)
            )

        things: list[Statement | Expr] = [*self.knowledge.statements, *summands]
        choosing, rest = [], []
        for group in connected(things, links):
            if any(isinstance(s, Statement) and has_alternatives(s.claim) for s in group):
                choosing.append(group)
            else:
                rest += group
        if not choosing[1:]:
            return [(self, list(summands))]
        choosing[0] += rest
        return [
            (
                Alternatives(
                    self.knowledge.stating(s for s in group if isinstance(s, Statement)), self.build
                ),
                [summand for summand in group if isinstance(summand, Expr)],
            )
            for group in choosing
        ]

    def _sums(self, question: Expr) -> list[tuple[Alternatives, ex.Term]] | None:
        """If the question is a sum over several groups: each of them with its share."""
        term = as_term(question)
        total = (
            ex.weighted_sum([(1, ex.unnamed(term.quantity))])
            if term and term.given == ex.TRUE
            else None
        )
        if not isinstance(total, ex.Sum) or not total.operands[1:]:
            return None
        summands = [
            ex.Sum((part,), (weight,))
            for part, weight in zip(total.operands, total.weights, strict=True)
        ]
        shares = [
            (group, ex.term(ex.weighted_sum((1, s) for s in own)))
            for group, own in self.apart(summands)
        ]
        return shares if shares[1:] else None

    def maximise(self, question: Expr) -> Optimum | None:
        with suppress(OutOfTimeError):
            if (shares := self._sums(question)) and self.verdict().consistent:
                return self._summed(shares, question)
        return self._best_leaf(question)[0]

    def _summed(
        self, shares: Sequence[tuple[Alternatives, Expr]], question: Expr
    ) -> Optimum | None:
        """The groups' best leaves together make the best leaf."""
        optima, settled = [], []
        for turn, (group, share) in enumerate(shares):
            with clock.limit(clock.remaining() / min(len(shares) - turn, 4)):
                best, leaf = group._best_leaf(share)
            if not best or not leaf:
                raise clock.expired()
            optima.append(best)
            settled += leaf.settled
        found = self.build(self.knowledge.stating(settled)).maximise(question)
        return found and replace(
            found,
            limit=sum(best.limit for best in optima),
            exact=found.exact and all(best.exact for best in optima),
            forcing=self._own({statement for best in optima for statement in best.forcing}),
            method=f"settling {len(shares)} groups of alternatives apart, then by {found.method}",
        )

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
        best = greatest(optima, self._own(search.reasons), "branch and bound on the alternatives")
        return replace(best, exact=exact), found[-1][1] if found else None

    def pieces(self, question: Expr) -> list[Piece] | None:
        """From the top down: the best leaf below all pieces so far adds its whole range."""
        found: list[Piece] = []
        if shares := self._sums(question):
            return _added(group.pieces(share) for group, share in shares)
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
            found += piece_of(self.build(self.knowledge.stating(own)), question)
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


def _added(summands: Iterable[list[Piece] | None]) -> list[Piece] | None:
    """All sums of one value from each; None if they fall into too many pieces."""
    total: list[Piece] = [(ex.ZERO, ex.ZERO)]
    for pieces in summands:
        clock.check()
        if pieces is None or len(total) * len(pieces) > _MOST_PIECES:
            return None
        total = merged((a + low, b + high) for a, b in total for low, high in pieces)
    return total


def _any_member(relaxed: CredalSet) -> Appraisal[None]:
    member = relaxed.verdict().member
    return Appraisal(0, [member] if member else [], (), None)
