"""What acts may bring under a set, and how they compare, found through the seam alone."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from setbayes.compile.factors import Array
from setbayes.engines.distributions import Distribution, Number
from setbayes.model.expressions import ONE, Expr, term
from setbayes.model.knowledge import Range, Statement
from setbayes.sets.base import CredalSet
from setbayes.sets.hull import is_convex
from setbayes.sets.image import Image, Peak, Weights, combination
from setbayes.sets.mixing import admitting, best_mixture
from setbayes.solvers.rational import Vector

_ROUNDING = 1e-12  # of the largest expectation: covers the errors of floating point
_NEW_RIVALS = 8  # at most, added at a time to the statements that an act is best


class Contest(NamedTuple):
    """An act against all others over the hull: a mixture under which it is best, if any is.

    If none is, the randomised act `beaten_by` does better under every member.
    """

    mixture: Distribution | None
    beaten_by: Weights


class Prospects(Image):
    """The image of a set through the acts' utilities. Acts are known by their index."""

    def __init__(self, credal: CredalSet, utilities: Sequence[Expr]) -> None:
        super().__init__(credal, utilities)
        self.acts = range(len(utilities))
        self.play = np.zeros(len(utilities))  # within which an act's expectation is uncertain

    def end(self, act: int, sign: int) -> Peak:
        """The act's upper expectation, or for the sign -1 its lower one, negated."""
        peak = self.highest({act: sign})
        self.play[act] = max(self.play[act], peak.play)
        return peak

    def lead(self, act: int, rival: int) -> Peak:
        """The most by which the act is ahead of the rival under any member."""
        return self.highest({act: 1, rival: -1})

    def not_behind(self, act: int, rival: int, slack: Number = 0) -> Statement:
        return Statement(Range(term(self.quantity({act: 1, rival: -1})), -Fraction(slack)))

    def known_favouring(self, act: int) -> Distribution | None:
        """Among the members met so far, one under which the act is best."""
        behind = (self.rough - self.play).max(axis=1) - (self.rough[:, act] + self.play[act])
        for point in (behind <= 0).nonzero()[0]:
            if not self._ahead(act, point):
                return self.members[point]
        return None

    def _ahead(self, act: int, point: int) -> list[int]:
        """The rivals that are better at a point, best first. Rounding keeps order, but not ties."""
        near = (self.rough[point] >= self.rough[point, act]).nonzero()[0].tolist()
        leads = {r: self.value(point, {r: 1, act: -1}) for r in near if r != act}
        rivals = [r for r, lead in leads.items() if lead > self.play[act] + self.play[r]]
        return sorted(rivals, key=leads.__getitem__, reverse=True)

    def favouring(self, act: int) -> Distribution | None:
        """A member under which the act is best. Rivals are stated only once they get in the way."""
        if self.is_complete:
            return self.known_favouring(act)
        stated: dict[int, Statement] = {}
        point = int((self.rough[:, act] - self.rough.max(axis=1)).argmax())
        while rivals := [rival for rival in self._ahead(act, point) if rival not in stated]:
            for rival in rivals[:_NEW_RIVALS]:
                stated[rival] = self.not_behind(act, rival, self.play[act] + self.play[rival])
            member = self.credal.restrict(list(stated.values())).verdict().member
            if member is None:
                return None
            point = self.meet(member)
        return self.members[point]

    def contest(self, act: int) -> Contest:
        rows = [{act: 1, rival: -1} for rival in self.acts if rival != act]
        admitted, mix = admitting([(ONE, self)], rows)
        mixture = mix.member if admitted else None
        if mixture and mix.reached < 0 and mix.exact and is_convex(self.credal):
            mixture = self.favouring(act)  # a hair from a strict inequality, only this can tell
        return Contest(mixture, combination([(1, {act: 1}), (-1, mix.direction)]))

    def safest_mix(self) -> Weights:
        """The randomised act with the greatest lower expectation."""
        mix = best_mixture([(ONE, self)], [{act: -1} for act in self.acts])
        return combination([(-1, mix.direction)])

    def _known_leads(self, choice: Weights) -> Array:
        """Each act's greatest lead over the choice under the members met, in floating point."""
        return (self.rough - self._terms(choice).sum(axis=1, keepdims=True)).max(axis=0)

    def ceilings(self, choice: Weights, level: Number) -> Array:
        """For each act, a limit on its lead over the choice. Any below `level` is good enough."""
        if self.is_complete:
            return self._known_leads(choice) + _ROUNDING * np.abs(self.rough).max()
        worst = self.highest(combination([(-1, choice)])).limit
        return np.array([self.end(act, 1).limit + worst for act in self.acts], object)

    def regret(self, choice: Weights) -> Peak:
        """The most that a randomised act falls short of the best act, under any member."""

        def lead(rival: int) -> Peak:
            return self.highest(combination([(1, {rival: 1}), (-1, choice)]))

        self.start()
        leads = [lead(int(self._known_leads(choice).argmax()))]
        ceilings = self.ceilings(choice, leads[0].low)
        for rival in np.argsort(-ceilings, kind="stable").tolist():
            if ceilings[rival] <= max(peak.limit for peak in leads):
                break
            leads.append(lead(rival))
        best = max(leads, key=lambda peak: peak.reached)
        doubtful = [peak for peak in leads if peak.high >= best.low]
        return best._replace(
            limit=max(peak.limit for peak in leads),
            exact=all(peak.exact for peak in doubtful),
            settled=all(peak.settled for peak in doubtful),
        )

    def least_regretted_mix(self) -> Weights:
        """The randomised act whose greatest regret is least."""
        return best_mixture([(ONE, _Regrets(self))], [{act: 1} for act in self.acts]).direction


class _Regrets(Image):
    """Each member as the point of the acts' regrets under it."""

    def __init__(self, prospects: Prospects) -> None:
        super().__init__(prospects.credal, prospects.quantities)
        self.prospects = prospects
        self._adopted: list[int] = []
        self._adopt()

    def _adopt(self) -> None:
        """Take over every member that has been met since."""
        for point in range(len(self._adopted), len(self.prospects.points)):
            values, denominator = self.prospects.points[point]
            regrets = Vector(values.max() - values, denominator)
            self._adopted.append(self._place(regrets, self.prospects.members[point]))

    def _highest(self, weights: Weights) -> Peak:
        peak = self.prospects.regret(weights)
        self._adopt()
        return peak if peak.point is None else peak._replace(point=self._adopted[peak.point])
