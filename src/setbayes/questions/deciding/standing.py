"""How one act stands against the others: maximal, Pareto-optimal, E-admissible."""

from collections.abc import Iterator

import numpy as np

from setbayes.engines.distributions import Distribution
from setbayes.questions.deciding.prospects import Prospects
from setbayes.sets.hull import is_convex
from setbayes.sets.image import Peak, Weights


class Standing:
    """What is known so far; None is not known yet. `compare` and `admit` find out the rest."""

    def __init__(self, prospects: Prospects, act: int) -> None:
        self.prospects, self.act = prospects, act
        self.maximal: bool | None = None
        self.pareto: bool | None = None
        self.in_hull: bool | None = None
        self.admissible: bool | None = None
        self.member: Distribution | None = None  # or mixture, under which the act is best
        self.beaten_by: Weights = {}  # a randomised act that is better under every member
        self.dominated_by: int | None = None  # an act that is never worse, and sometimes better

    def compare(self) -> bool:
        """Settle maximality and Pareto optimality, pair by pair, and say whether that is done."""
        doubtful = False
        for rival in self._threats():
            lead = self.prospects.lead(self.act, rival)
            if self._is_always_behind(rival, lead):
                self.maximal = self.pareto = self.in_hull = self.admissible = False
                self.beaten_by, self.dominated_by = {rival: 1}, rival
                return True
            if lead.low > 0:
                continue
            doubtful |= not lead.settled
            if lead.settled and self.pareto is None:  # never ahead, so is it ever behind?
                back = self.prospects.lead(rival, self.act)
                if back.low > (0 if back.exact else back.blur):
                    self.pareto, self.dominated_by = False, rival
                doubtful |= self.pareto is None and not back.settled
        if not doubtful:
            self.maximal, self.pareto = True, self.pareto is None
        return not doubtful

    def _threats(self) -> Iterator[int]:
        """The rivals that the act leads under no member met so far, the strongest first."""
        prospects, act = self.prospects, self.act
        prospects.start()
        play = prospects.play + prospects.play[act]
        leads = (prospects.rough[:, [act]] - prospects.rough).max(axis=0) - play
        for rival in np.argsort(leads)[: np.count_nonzero(leads <= 0)].tolist():
            latest = (prospects.rough[:, act] - prospects.rough[:, rival]).max()
            if rival != act and latest <= play[rival]:
                yield rival

    def _is_always_behind(self, rival: int, lead: Peak) -> bool:
        if lead.exact and lead.reached < 0 == lead.limit:  # strict inequalities may bar the tie
            level = self.prospects.not_behind(self.act, rival)
            return not self.prospects.credal.restrict([level]).verdict().consistent
        return lead.high < 0

    def admit(self) -> bool:
        """Settle E-admissibility: on the hull first, where a refusal settles the set too."""
        prospects, act = self.prospects, self.act
        if self.admissible is not None:
            return True
        prospects.start()
        member = prospects.known_favouring(act)
        if not member and self.in_hull is None:
            self.member, beaten_by = prospects.contest(act)
            self.in_hull = self.member is not None
            if not self.in_hull:
                self.admissible, self.beaten_by = False, beaten_by
                return True
        if not member:
            member = self.member if is_convex(prospects.credal) else prospects.favouring(act)
        self.admissible, self.in_hull, self.maximal = member is not None, True, True
        self.member = member or self.member
        return True
