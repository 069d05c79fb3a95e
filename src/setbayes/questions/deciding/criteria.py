"""The criteria. Each gives every act True (kept), False (dropped) or None (time ran out)."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

import numpy as np

from setbayes import clock
from setbayes.engines.distributions import Distribution, Number
from setbayes.errors import OutOfTimeError
from setbayes.questions.deciding.prospects import Prospects
from setbayes.sets.hull import is_convex
from setbayes.sets.image import Weights

T = TypeVar("T")
Kept = list[bool | None]


class Score(NamedTuple):
    """A number between `low` and `high`. If it is `settled`, a score that overlaps it ties."""

    low: Number
    high: Number
    settled: bool

    def __neg__(self) -> Score:
        return Score(-self.high, -self.low, self.settled)


def blend(share: Number, first: Score, second: Score) -> Score:
    """share · first + (1 - share) · second"""
    if share in (0, 1):
        return first if share else second
    low, high = (share * a + (1 - share) * b for a, b in zip(first[:2], second[:2], strict=True))
    return Score(low, high, first.settled and second.settled)


def reaching(scores: Sequence[Score], bars: Sequence[Score]) -> Kept:
    """The acts whose score reaches the bar of every other act."""
    highest = sorted(range(len(bars)), key=lambda act: bars[act].high, reverse=True)
    floor = max(bar.low for bar in bars)

    def reaches(act: int, score: Score) -> bool | None:
        if score.high < floor:
            return False
        for rival in highest:
            if bars[rival].high <= score.low:
                break
            if rival != act and not (score.settled and bars[rival].settled):
                return None
        return True

    return [reaches(act, score) for act, score in enumerate(scores)]


def in_turns(tasks: Iterable[T], doing: Callable[[T], str], work: Callable[[T], bool]) -> None:
    """Do the work on each task until it says that it is done, or time runs out.

    At first no task may take more than a few fair shares of the time, so that a hard one does not
    keep the others waiting. Those that are cut short then share what is left.
    """
    waiting = list(tasks)
    for shares in 4, 2, 1:
        unfinished = []
        for turn, task in enumerate(waiting):
            if not clock.remaining():
                return
            clock.progress(doing(task))
            done = False
            allowed = clock.remaining() / max(1, (len(waiting) - turn) / shares)
            with suppress(OutOfTimeError), clock.limit(allowed):
                done = work(task)
            unfinished += [task] * (not done)
        waiting = unfinished


class Standing:
    """What is known of how one act stands against the others. `settle` finds out the rest."""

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
        """Settle maximality and Pareto optimality, pair by pair, the likeliest rivals first.

        A rival is cleared by any member under which the act is ahead of it.
        """
        prospects, act = self.prospects, self.act
        prospects.start()
        play = prospects.play + prospects.play[act]
        leads = (prospects.rough[:, [act]] - prospects.rough).max(axis=0) - play
        doubtful = False
        for rival in np.argsort(leads)[: np.count_nonzero(leads <= 0)].tolist():
            if (
                rival == act
                or (prospects.rough[:, act] - prospects.rough[:, rival] > play[rival]).any()
            ):
                continue
            lead = prospects.lead(act, rival)
            if lead.high < 0 or (
                lead.exact and lead.reached < 0 == lead.limit and self._never_level(rival)
            ):
                self.maximal = self.pareto = self.in_hull = self.admissible = False
                self.beaten_by, self.dominated_by = {rival: 1}, rival
                return True
            if lead.low > 0:
                continue
            doubtful |= not lead.settled
            if lead.settled and self.pareto is None:
                back = prospects.lead(rival, act)
                if back.low > back.blur * (not back.exact):
                    self.pareto, self.dominated_by = False, rival
                doubtful |= self.pareto is None and not back.settled
        if not doubtful:
            self.maximal, self.pareto = True, self.pareto is None
        return not doubtful

    def _never_level(self, rival: int) -> bool:
        """Whether strict inequalities keep the act from the tie that it comes ever closer to."""
        level = self.prospects.not_behind(self.act, rival)
        return not self.prospects.credal.restrict([level]).verdict().consistent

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
        self.admissible, self.in_hull = member is not None, True
        self.member = member or self.member
        return True
