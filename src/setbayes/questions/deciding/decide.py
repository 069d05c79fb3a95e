"""A decision: every criterion side by side, within the time limit."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

from setbayes import clock
from setbayes.compile.space import Space
from setbayes.errors import InputError, OutOfTimeError
from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr
from setbayes.model.knowledge import Act
from setbayes.questions.ask import given
from setbayes.questions.bounds import shown_worlds
from setbayes.questions.check import require_members
from setbayes.questions.deciding.criteria import Kept, Score, Standing, blend, in_turns, reaching
from setbayes.questions.deciding.listed import prospects_of
from setbayes.questions.deciding.prospects import Prospects
from setbayes.results.decision import ActRange, Decision, Grounds, MixedAct
from setbayes.sets.base import CredalSet
from setbayes.sets.image import Peak, Weights, combination

_LARGEST = 10**300  # utility, so that differences stay within floating point


def decide(
    credal: CredalSet,
    acts: Sequence[Act],
    view: Callable[[CredalSet], CredalSet],
    evidence: Expr,
    pessimism: Fraction,
    mixed: bool,
    explain: bool,
) -> Decision:
    """`view` pools or selects from the whole set, and the evidence conditions what it gives."""
    found = _Findings(credal, acts)
    with suppress(OutOfTimeError):
        require_members(credal)
        seen = view(credal)
        if seen.empty:
            return Decision({}, empty=seen.empty)
        require_members(seen)
        found.work(given(seen, evidence), mixed)
    with clock.grace():
        return found.decision(pessimism, mixed, explain)


def _score(peak: Peak) -> Score:
    return Score(peak.low, peak.high, peak.settled)


class _Findings:
    """All that is known so far. It starts from what the utilities alone imply."""

    def __init__(self, credal: CredalSet, acts: Sequence[Act]) -> None:
        self.acts, self.names = acts, [act.name for act in acts]
        self.prospects = Prospects(credal, [act.utility for act in acts])
        self.standings = [Standing(self.prospects, act) for act in self.prospects.acts]
        self.ends: dict[tuple[int, int], Peak] = {}
        self.regrets: dict[int, Peak] = {}
        self.mixes: dict[str, MixedAct] = {}
        space = Space(credal.variables)
        for index, act in enumerate(acts):
            least, most = space.gamble(act.utility).extremes()
            if max(-least, most) > _LARGEST:
                raise InputError(f"act '{act.name}' can pass ±1e300; rescale it", act.place)
            self.ends[index, -1], self.ends[index, 1] = Peak(-least), Peak(most)

    def work(self, credal: CredalSet, mixed: bool) -> None:
        """Each stage leaves time for the later ones, and is taken up again if any is left."""
        self.prospects = prospects_of(credal, self.prospects.quantities)
        self.standings = [Standing(self.prospects, act) for act in self.prospects.acts]
        stages = [self._range, self._compare, self._admit, self._regret]
        tasks = [(stage, act) for stage in stages for act in self.prospects.acts]
        in_turns(tasks, lambda t: f"deciding on {self.names[t[1]]}", lambda t: t[0](t[1]))
        if mixed:
            in_turns(
                ["maximin", "minimax_regret"], "the best randomised act by {}".format, self._mix
            )

    def _range(self, act: int) -> bool:
        for sign in -1, 1:
            peak = self.prospects.end(act, sign)
            self.ends[act, sign] = peak._replace(limit=min(peak.limit, self.ends[act, sign].limit))
        return self.ends[act, -1].settled and self.ends[act, 1].settled

    def _compare(self, act: int) -> bool:
        return self.standings[act].compare()

    def _admit(self, act: int) -> bool:
        return self.standings[act].admit()

    def _regret(self, act: int) -> bool:
        self.regrets[act] = self.prospects.regret({act: 1})
        return self.regrets[act].settled

    def _mix(self, criterion: str) -> bool:
        if criterion == "maximin":
            shares = self.prospects.safest_mix()
            value = -self.prospects.highest(combination([(-1, shares)])).limit
        else:
            shares = self.prospects.least_regretted_mix()
            value = self.prospects.regret(shares).limit
        self.mixes[criterion] = MixedAct(self._named(shares), float(value) + 0.0)
        return True

    def _named(self, shares: Weights) -> dict[str, float]:
        return {self.names[act]: float(shares[act]) for act in sorted(shares)}

    def decision(self, pessimism: Fraction, mixed: bool, explain: bool) -> Decision:
        acts = self.prospects.acts
        best = max(self.ends[act, 1].limit for act in acts)
        regrets = [self.regrets.get(act, Peak(best + self.ends[act, -1].limit)) for act in acts]
        peaks = [(self.ends[act, -1], self.ends[act, 1], regrets[act]) for act in acts]
        kept = self._criteria(peaks, pessimism)
        undecided = {name: self._those(verdicts, None) for name, verdicts in kept.items()}
        return Decision(
            {name: _range(*three) for name, three in zip(self.names, peaks, strict=True)},
            **{name: self._those(verdicts, True) for name, verdicts in kept.items()},  # type: ignore[arg-type]
            pessimism=float(pessimism),
            undecided={name: names for name, names in undecided.items() if names},
            mixes={c: self.mixes.get(c) for c in ("maximin", "minimax_regret")} if mixed else {},
            grounds={self.names[s.act]: self._grounds(s) for s in self.standings if explain},
        )

    def _those(self, verdicts: Kept, wanted: bool | None) -> list[str]:
        return [name for name, kept in zip(self.names, verdicts, strict=True) if kept is wanted]

    def _criteria(
        self, peaks: Sequence[tuple[Peak, Peak, Peak]], pessimism: Fraction
    ) -> Mapping[str, Kept]:
        lowers = [-_score(lower) for lower, _, _ in peaks]
        uppers = [_score(upper) for _, upper, _ in peaks]
        scores = {
            "maximin": lowers,
            "maximax": uppers,
            "minimax_regret": [-_score(regret) for _, _, regret in peaks],
            "hurwicz": [blend(pessimism, *ends) for ends in zip(lowers, uppers, strict=True)],
        }
        kept: dict[str, Kept] = {
            "e_admissible": [standing.admissible for standing in self.standings],
            "e_admissible_in_hull": [standing.in_hull for standing in self.standings],
            "maximal": [standing.maximal for standing in self.standings],
            "pareto": [standing.pareto for standing in self.standings],
        }
        # Inexact scores are blunter than direct comparisons, so those have the last word.
        maximal = kept["maximal"]
        verdicts = zip(reaching(uppers, lowers), maximal, strict=True)
        kept["interval_undominated"] = [direct or verdict for verdict, direct in verdicts]
        for name, score in scores.items():
            kept[name] = [
                False if direct is False and not lower.exact else verdict
                for verdict, direct, (lower, _, _) in zip(
                    reaching(score, score), maximal, peaks, strict=True
                )
            ]
        return kept

    @cached_property
    def _variables(self) -> list[ex.Variable]:
        return [variable for act in self.acts for variable in ex.variables_of(act.utility)]

    def _grounds(self, standing: Standing) -> Grounds:
        worlds, whole = shown_worlds(self.prospects.credal, standing.member, self._variables)
        dominated_by = None if standing.dominated_by is None else self.names[standing.dominated_by]
        return Grounds(
            standing.admissible, worlds, whole, self._named(standing.beaten_by), dominated_by
        )


def _range(lower: Peak, upper: Peak, regret: Peak) -> ActRange:
    """`lower` is the peak of the negated utility."""
    peaks = lower, upper, regret
    errors = [peak.error for peak in peaks if peak.error is not None]
    status = "estimate" if errors else "exact" if all(peak.exact for peak in peaks) else "tight"
    return ActRange(
        float(-lower.limit) + 0.0,
        float(upper.limit) + 0.0,
        max(0.0, float(regret.limit)),
        status if all(peak.settled for peak in peaks) else "open",  # type: ignore[arg-type]
        max(errors, default=None),
    )
