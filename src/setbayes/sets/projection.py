"""A set seen through an embedding: projected to the coarse space, or translated to the fine."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from setbayes.compile.faces import ranges_of
from setbayes.compile.factors import Gamble
from setbayes.compile.space import Space
from setbayes.engines.distributions import Distribution, Number, World
from setbayes.engines.outcomes import Optimum, Verdict
from setbayes.model.embedding import Embedding
from setbayes.model.expressions import TRUE, Expr, Variable
from setbayes.model.knowledge import AllOf, AnyOf, Claim, Knowledge, Range, Statement
from setbayes.model.linearity import is_linear
from setbayes.sets.base import CredalSet, Piece
from setbayes.sets.derived import Approximate, Derived, unwrapped
from setbayes.sets.outline import outline
from setbayes.sets.points import Points
from setbayes.sets.union import Union


def translated(statements: Sequence[Statement], embedding: Embedding) -> list[Statement]:
    """Corners and masses are said by their faces, which any formulas can take."""

    def by_faces(claim: Claim) -> Claim:
        if isinstance(claim, AllOf | AnyOf):
            return replace(claim, claims=tuple(map(by_faces, claim.claims)))
        unusual = is_linear(claim) and not isinstance(claim, Range)
        return AllOf(tuple(ranges_of(claim))) if unusual else claim

    return [replace(s, claim=embedding.claim(by_faces(s.claim))) for s in statements]


class Image(Distribution):
    """A fine distribution, summed over what each coarse world stands for."""

    def __init__(self, space: Space, fine: Distribution, embedding: Embedding) -> None:
        self.space, self.fine, self.embedding = space, fine, embedding

    def mean(self, gamble: Gamble) -> Number:
        return self.listed_on(v for scope in gamble.scopes for v in scope).mean(gamble)

    def expectation(self, quantity: Expr, given: Expr = TRUE) -> Number | None:
        return self.fine.expectation(self.embedding.expr(quantity), self.embedding.expr(given))

    def support(self, variables: Sequence[Variable]) -> dict[World, Number]:
        worlds = itertools.product(*(range(len(variable.values)) for variable in variables))
        masses = map(self.fine.expectation, self.embedding.worlds(variables))
        return {world: mass for world, mass in zip(worlds, masses, strict=True) if mass}


class Projected(Derived):
    """The images of all members. A question is put to the fine set in its own words."""

    def __init__(self, fine: CredalSet, embedding: Embedding) -> None:
        self.fine, self.embedding = fine, embedding
        self.knowledge, self.empty = Knowledge(tuple(embedding.events)), fine.empty
        self.kind = f"the projection of {fine.kind}"
        self._space = Space(self.variables)

    def _image(self, member: Distribution | None) -> Distribution | None:
        return member and Image(self._space, member, self.embedding)

    def verdict(self) -> Verdict:
        return Verdict(self._image(self.fine.verdict().member))

    def maximise(self, question: Expr) -> Optimum | None:
        best = self.fine.maximise(self.embedding.expr(question))
        return best and replace(best, member=self._image(best.member))

    def pieces(self, question: Expr) -> list[Piece] | None:
        return self.fine.pieces(self.embedding.expr(question))

    def restrict(self, statements: Sequence[Statement]) -> Projected:
        return Projected(self.fine.restrict(translated(statements, self.embedding)), self.embedding)

    def parts(self) -> Iterator[CredalSet]:
        return (Projected(part, self.embedding) for part in self.fine.parts())

    def stated(self) -> CredalSet:
        fine, exact = unwrapped(self.fine)
        if isinstance(fine, Points):
            images = [Image(self._space, member, self.embedding) for member in fine.members]
            return Points(self.knowledge, images, self.kind)
        parts = [outline(Projected(p, self.embedding), p.knowledge) for p in fine.parts()]
        union = Union(self.knowledge, parts) if parts[1:] else parts[0]
        return union if exact else Approximate(union)
