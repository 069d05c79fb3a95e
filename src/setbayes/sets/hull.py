"""Convex hulls, and weighted sums of them. Their members are mixtures, found as columns."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

from setbayes import clock
from setbayes.engines.distributions import Mixture, Number, size_of
from setbayes.engines.outcomes import Optimum, Verdict
from setbayes.errors import OutOfTimeError
from setbayes.model import expressions as ex
from setbayes.model.expressions import ONE, ZERO, Expr
from setbayes.model.knowledge import Knowledge, Statement
from setbayes.model.linearity import as_term
from setbayes.sets.base import CredalSet
from setbayes.sets.blend import Blend, Shares, blend_of
from setbayes.sets.image import before_evidence
from setbayes.sets.polytope import Polytope
from setbayes.sets.span import survives_mixing


def is_convex(credal: CredalSet) -> bool:
    """Whether the set is convex by its very kind."""
    return credal.is_single or isinstance(before_evidence(credal)[0], Polytope | Hull)


def hull(credal: CredalSet) -> CredalSet:
    if is_convex(credal):
        return credal
    return Hull(credal.knowledge, [(ONE, credal)], f"the convex hull of {credal.kind}")


class Hull(CredalSet):
    """Σ weight · (a mixture of that set's members), where the `statements` hold."""

    def __init__(
        self,
        knowledge: Knowledge,
        shares: Shares,
        kind: str,
        statements: Sequence[Statement] = (),
    ) -> None:
        self.knowledge, self.shares, self.kind = knowledge, tuple(shares), kind
        self.statements = tuple(statements)
        self._is_plain = len(shares) == 1 and not statements

    def restrict(self, statements: Sequence[Statement]) -> Hull:
        return Hull(self.knowledge, self.shares, self.kind, [*self.statements, *statements])

    def verdict(self) -> Verdict:
        verdicts = [part.verdict() for _, part in self.shares]
        if failed := [verdict for verdict in verdicts if not verdict.consistent]:
            return failed[0]
        if self._blend is None:
            return Verdict(None, suspects=self.statements)
        common = set.intersection(*(set(verdict.impossible) for verdict in verdicts))
        return Verdict(self._blend.core, tuple(c for c in verdicts[0].impossible if c in common))

    @cached_property
    def _blend(self) -> Blend | None:
        if not all(part.verdict().consistent for _, part in self.shares):
            return None
        return blend_of(self.shares, self.statements)

    def maximise(self, question: Expr) -> Optimum | None:
        term = as_term(question)
        if term is None:
            best = self._on_members(question) if self._is_plain else None
            return best or self._blended(lambda blend: blend.by_cuts(question), math.inf)
        alone = self._is_plain or (term.given == ex.TRUE and not self.statements)
        optima: list[Optimum] = []
        for turn, (_, part) in enumerate(self.shares):
            with clock.limit(clock.remaining() / (len(self.shares) - turn + (not alone))):
                optima += filter(None, [part.maximise(term)])
        if not optima or self._is_plain:
            return next(iter(optima), None)
        if alone:
            return self._summed(optima)
        # A mixture's conditional expectation lies between those of its parts.
        ceiling = max(best.limit for best in optima)
        return self._blended(lambda blend: blend.by_levels(term, ceiling), ceiling)

    def _blended(self, search: Callable[[Blend], Optimum | None], limit: Number) -> Optimum | None:
        try:
            return search(self._blend) if self._blend else None
        except OutOfTimeError:
            return Optimum(limit)

    def _summed(self, optima: Sequence[Optimum]) -> Optimum:
        """Where nothing ties the sets together, each gives its own best."""
        weighted = [(weight, best) for (weight, _), best in zip(self.shares, optima, strict=True)]
        limit = sum((weight * best.limit for weight, best in weighted), ZERO)
        members = [(w, Mixture([(ONE, best.member)])) for w, best in weighted if best.member]
        if len(members) < len(optima):
            return Optimum(limit)
        reached = sum((weight * (best.reached or 0) for weight, best in weighted), ZERO)
        forcing = tuple(dict.fromkeys(statement for best in optima for statement in best.forcing))
        exact = all(best.exact for best in optima)
        return Optimum(limit, reached, Mixture(members), exact, forcing, "summing the sets' optima")

    def _on_members(self, question: Expr) -> Optimum | None:
        """For the plain hull of a set: the set's own optimum, if no mixture can pass it."""
        [(_, credal)] = self.shares
        with suppress(OutOfTimeError), clock.limit(clock.remaining() / 3):
            best = credal.maximise(question)
            if best and size_of(best.limit) < math.inf:
                return best if survives_mixing(credal, question, Fraction(best.limit)) else None
        return None
