"""A decision: every criterion side by side, within the time limit."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import TypeVar

from setbayes import clock
from setbayes.compile.space import Space
from setbayes.errors import InputError, OutOfTimeError
from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr
from setbayes.model.knowledge import Act
from setbayes.questions.ask import given
from setbayes.questions.bounds import shown_worlds
from setbayes.questions.check import require_members
from setbayes.questions.deciding.criteria import Kept, Peaks, verdicts_of
from setbayes.questions.deciding.listed import prospects_of
from setbayes.questions.deciding.prospects import Prospects
from setbayes.questions.deciding.standing import Standing
from setbayes.results.answers import Status
from setbayes.results.decision import ActRange, Decision, Grounds, MixedAct
from setbayes.sets.base import CredalSet
from setbayes.sets.image import Peak, Weights, combination

T = TypeVar("T")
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


def _in_turns(tasks: Iterable[T], doing: Callable[[T], str], work: Callable[[T], bool]) -> None:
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
        self.prospects = prospects_of(credal, self.prospects.quantities)
        self.standings = [Standing(self.prospects, act) for act in self.prospects.acts]
        stages = [self._range, self._compare, self._admit, self._regret]
        tasks = [(stage, act) for stage in stages for act in self.prospects.acts]
        _in_turns(tasks, lambda t: f"deciding on {self.names[t[1]]}", lambda t: t[0](t[1]))
        if mixed:
            _in_turns(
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
        peaks = [Peaks(self.ends[act, -1], self.ends[act, 1], regrets[act]) for act in acts]
        kept = verdicts_of(peaks, self.standings, pessimism)
        undecided = {name: self._those(verdicts, None) for name, verdicts in kept.items()}
        return Decision(
            {name: _range(own) for name, own in zip(self.names, peaks, strict=True)},
            **{name: self._those(verdicts, True) for name, verdicts in kept.items()},  # type: ignore[arg-type]
            pessimism=float(pessimism),
            undecided={name: names for name, names in undecided.items() if names},
            mixes={c: self.mixes.get(c) for c in ("maximin", "minimax_regret")} if mixed else {},
            grounds={self.names[s.act]: self._grounds(s) for s in self.standings if explain},
        )

    def _those(self, verdicts: Kept, wanted: bool | None) -> list[str]:
        return [name for name, kept in zip(self.names, verdicts, strict=True) if kept is wanted]

    @cached_property
    def _variables(self) -> list[ex.Variable]:
        return [variable for act in self.acts for variable in ex.variables_of(act.utility)]

    def _grounds(self, standing: Standing) -> Grounds:
        worlds, whole = shown_worlds(self.prospects.credal, standing.member, self._variables)
        dominated_by = None if standing.dominated_by is None else self.names[standing.dominated_by]
        return Grounds(
            standing.admissible, worlds, whole, self._named(standing.beaten_by), dominated_by
        )


def _range(peaks: Peaks) -> ActRange:
    errors = [peak.error for peak in peaks if peak.error is not None]
    status: Status = "estimate" if errors else "exact" if all(p.exact for p in peaks) else "tight"
    return ActRange(
        float(-peaks.loss.limit) + 0.0,
        float(peaks.gain.limit) + 0.0,
        max(0.0, float(peaks.regret.limit)),
        status if all(peak.settled for peak in peaks) else "open",
        max(errors, default=None),
    )
