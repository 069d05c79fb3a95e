"""The criteria. Each gives every act True (kept), False (dropped) or None (time ran out)."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from setbayes.engines.distributions import Number
from setbayes.questions.deciding.standing import Standing
from setbayes.sets.image import Peak

Kept = list[bool | None]


class Peaks(NamedTuple):
    """The suprema of an act's negated utility, of its utility, and of its regret."""

    loss: Peak
    gain: Peak
    regret: Peak


class Score(NamedTuple):
    """A number between `low` and `high`. If it is `settled`, a score that overlaps it ties."""

    low: Number
    high: Number
    settled: bool

    def __neg__(self) -> Score:
        return Score(-self.high, -self.low, self.settled)


def verdicts_of(
    peaks: Sequence[Peaks], standings: Sequence[Standing], pessimism: Fraction
) -> dict[str, Kept]:
    lowers, uppers = [-_score(p.loss) for p in peaks], [_score(p.gain) for p in peaks]
    scores = {
        "maximin": lowers,
        "maximax": uppers,
        "minimax_regret": [-_score(p.regret) for p in peaks],
        "hurwicz": [_weighed(pessimism, *ends) for ends in zip(lowers, uppers, strict=True)],
    }
    # Inexact scores are blunter than direct comparisons, so those have the last word.
    maximal = [standing.maximal for standing in standings]
    blunt = [p.loss.settled and not p.loss.exact for p in peaks]
    kept: dict[str, Kept] = {
        "e_admissible": [standing.admissible for standing in standings],
        "e_admissible_in_hull": [standing.in_hull for standing in standings],
        "maximal": maximal,
        "pareto": [standing.pareto for standing in standings],
        "interval_undominated": [
            maximal[act] or verdict for act, verdict in enumerate(_reaching(uppers, lowers))
        ],
    }
    for name, score in scores.items():
        verdicts = enumerate(_reaching(score, score))
        kept[name] = [False if blunt[a] and maximal[a] is False else v for a, v in verdicts]
    return kept


def _score(peak: Peak) -> Score:
    return Score(peak.low, peak.high, peak.settled)


def _weighed(share: Number, first: Score, second: Score) -> Score:
    """share · first + (1 - share) · second"""
    if share in (0, 1):
        return first if share else second
    low, high = (share * a + (1 - share) * b for a, b in zip(first[:2], second[:2], strict=True))
    return Score(low, high, first.settled and second.settled)


def _reaching(scores: Sequence[Score], bars: Sequence[Score]) -> Kept:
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
