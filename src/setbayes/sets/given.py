"""A set after evidence: each member that allows it, conditioned on it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from setbayes import clock
from setbayes.engines.distributions import Conditioned
from setbayes.engines.outcomes import Optimum, Verdict
from setbayes.model.expressions import Expr, conditioned, term
from setbayes.model.knowledge import AllOf, Claim, Range, Statement
from setbayes.model.wording import show
from setbayes.sets.base import CredalSet, Piece


class Given(CredalSet):
    def __init__(self, before: CredalSet, evidence: Expr) -> None:
        self.before, self.evidence, self.knowledge = before, evidence, before.knowledge
        self.kind = f"{before.kind}, given {show(evidence)}"
        self.is_single = before.is_single
        self._verdict: Verdict | None = None

    def verdict(self) -> Verdict:
        if self._verdict is None:
            verdict = self.before.verdict()
            if member := verdict.member:
                if not member.value(term(self.evidence)):
                    best = self.before.maximise(term(self.evidence))
                    if best and not best.reached and best.limit > 0:
                        raise clock.expired()
                    member = best.member if best and best.reached else None
                verdict = replace(verdict, member=member and Conditioned(member, self.evidence))
            self._verdict = verdict
        return self._verdict

    def maximise(self, question: Expr) -> Optimum | None:
        best = self.before.maximise(conditioned(question, self.evidence))
        return best and replace(
            best, member=best.member and Conditioned(best.member, self.evidence)
        )

    def pieces(self, question: Expr) -> list[Piece] | None:
        return self.before.pieces(conditioned(question, self.evidence))

    def restrict(self, statements: Sequence[Statement]) -> Given:
        translated = [replace(s, claim=self._conditioned(s.claim)) for s in statements]
        return Given(self.before.restrict(translated), self.evidence)

    def _conditioned(self, claim: Claim) -> Claim:
        if isinstance(claim, AllOf):
            return AllOf(tuple(map(self._conditioned, claim.claims)))
        assert isinstance(claim, Range)
        return replace(claim, subject=conditioned(claim.subject, self.evidence))

    def parts(self) -> Iterator[CredalSet]:
        after = (Given(part, self.evidence) for part in self.before.parts())
        return (part for part in after if part.verdict().consistent)
