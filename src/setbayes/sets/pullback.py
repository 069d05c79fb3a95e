"""All distributions whose blocks have probabilities that some coarse set allows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from setbayes.compile.classes import Classes, firsts
from setbayes.compile.factors import Array
from setbayes.engines.distributions import Distribution, Listed
from setbayes.engines.outcomes import Optimum, Verdict
from setbayes.engines.spread import Spread
from setbayes.errors import InputError
from setbayes.model import expressions as ex
from setbayes.model.embedding import Embedding
from setbayes.model.expressions import Expr, Term
from setbayes.model.knowledge import Knowledge, Range, Statement
from setbayes.model.linearity import as_term
from setbayes.sets.base import CredalSet
from setbayes.sets.choose import set_of
from setbayes.sets.derived import Approximate, Derived, unwrapped
from setbayes.sets.estimate import TIE, Estimate
from setbayes.sets.outline import fractions_of, is_exact
from setbayes.sets.points import Points
from setbayes.sets.projection import translated
from setbayes.sets.union import Union

_ROUNDING = 1e-10  # of a block's probability, where that was found in floating point


class PulledBack(Derived):
    """`coarse` has one variable, with a value for each block. `formulas` spells the blocks."""

    def __init__(
        self,
        knowledge: Knowledge,
        blocks: Classes,
        formulas: Callable[[], Sequence[Expr]],
        coarse: CredalSet,
    ) -> None:
        self.knowledge, self.blocks, self.coarse = knowledge, blocks, coarse
        self.formulas, self.empty = formulas, coarse.empty
        self.kind = f"the distributions that agree on {blocks.count} blocks with {coarse.kind}"
        [self._block] = coarse.variables

    def verdict(self) -> Verdict:
        member = self.coarse.verdict().member
        return Verdict(member and Spread(self.blocks, self._masses(member)))

    def _masses(self, member: Distribution) -> Array:
        support = member.support([self._block])
        exact = all(isinstance(mass, Fraction) for mass in support.values())
        masses = np.zeros(self.blocks.count, object if exact else float)
        masses[[block for (block,) in support]] = list(support.values())
        return masses

    def parts(self) -> Iterator[CredalSet]:
        parts = self.coarse.parts()
        return (PulledBack(self.knowledge, self.blocks, self.formulas, part) for part in parts)

    def maximise(self, question: Expr) -> Optimum | None:
        if term := as_term(question):
            return self._highest(term)
        best = self._strict.maximise(question)
        if best and isinstance(self.coarse, Estimate) and (far := self._loose.maximise(question)):
            return replace(best, error=abs(float(far.limit - best.limit)) / TIE)
        return best

    def _highest(self, term: Term) -> Optimum | None:
        """Each block puts its mass on its best world that meets the condition, or steps aside.

        A block that has a world outside the condition steps aside if it would lower the mean.
        That raises the mean, so it is repeated until no more do (Dinkelbach's method).
        """
        space = self.blocks.space
        quantity, condition = space.gamble(term.quantity, term.given), space.gamble(term.given)
        levels = self.blocks.levels(quantity).crossed(self.blocks.levels(condition)).classes
        cells, _, block = levels.crossed(self.blocks)
        values, meets = cells.values(quantity), cells.values(condition).astype(bool)
        by_value = np.argsort(-values, kind="stable")
        inside, outside = (
            order[firsts(block[order])]
            for side in (meets, ~meets)
            for order in [by_value[np.argsort(~side[by_value], kind="stable")]]
        )
        heights = values[inside] * Fraction(1, quantity.denominator)
        table, counted, optional = tuple(heights), meets[inside], ~meets[outside]
        best = None
        while found := self.coarse.maximise(self._mean(table, counted)):
            chosen = np.where(counted, inside, outside)
            member = found.member and self._placed(found.member, cells, chosen)
            best = replace(found, member=member, forcing=())
            if found.reached is None or not found.is_closed(1):
                return replace(best, limit=max(heights[counted]))
            level = min(found.reached, max(heights[counted]))
            if not (lowering := counted & optional & (heights < level)).any():
                break
            counted = counted & ~lowering
        return best

    def _mean(self, table: tuple[Fraction, ...], counted: Array) -> Term:
        given = ex.TRUE if counted.all() else self._block.at(*counted.nonzero()[0].tolist())
        return ex.term(ex.Table((self._block,), table), given)

    def _placed(self, member: Distribution, cells: Classes, chosen: Array) -> Listed:
        """With each block's mass on the example of its chosen cell."""
        masses = Listed.from_array(member.space, self._masses(member))
        kept = chosen[masses.positions([0])[0]]
        positions = {variable: at[kept] for variable, at in cells.examples.items()}
        return Listed(cells.space, positions, masses.weights, masses.total)

    def restrict(self, statements: Sequence[Statement]) -> CredalSet:
        return self._loose.restrict(statements)

    def stated(self) -> CredalSet:
        if isinstance(self.coarse, Estimate):
            raise InputError(f"no rule picks from {self.kind}; pick from the knowledge itself")
        return self._strict

    @cached_property
    def _strict(self) -> CredalSet:
        return self._spelled(loose=False)

    @cached_property
    def _loose(self) -> CredalSet:
        """With each block's probability as wide as its error, so that near ties are ties."""
        return self._spelled(loose=True)

    def _spelled(self, loose: bool) -> CredalSet:
        embedding = Embedding({self._block: self.formulas()})
        coarse, exact = unwrapped(self.coarse)
        plain = replace(self.knowledge, experts=())
        sets = []
        for part in coarse.parts():
            statements: Sequence[Statement] = part.knowledge.statements
            if isinstance(part, Points | Estimate):
                member = part.verdict().member
                assert member
                rounded = not is_exact(member)
                statements, exact = (
                    self._pins(part, member, loose and rounded),
                    exact and not rounded,
                )
            sets.append(set_of(plain.stating(translated(statements, embedding))))
        union = sets[0] if len(sets) == 1 else Union(self.knowledge, sets)
        return union if exact else Approximate(union)

    def _pins(self, point: CredalSet, member: Distribution, loose: bool) -> list[Statement]:
        masses, pins = fractions_of(member), []
        for index in range(self.blocks.count):
            term, mass = ex.term(self._block.at(index)), masses.get((index,), ex.ZERO)
            play = Fraction(_ROUNDING * mass * loose)
            if loose and isinstance(point, Estimate) and (best := point.maximise(term)):
                play += Fraction(TIE * (best.error or 0))
            pins.append(Statement(Range(term, mass - play, mass + play)))
        return pins
