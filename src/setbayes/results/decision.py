"""Which acts each criterion keeps."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from setbayes.engines.distributions import Number
from setbayes.model.expressions import Value
from setbayes.results.answers import Status, member_blocks, member_json
from setbayes.results.report import Block, Json, Result, Table, digits, span

CRITERIA = {
    "e_admissible": "E-admissible",
    "e_admissible_in_hull": "E-admissible in the hull",
    "maximal": "maximal",
    "pareto": "Pareto-optimal",
    "interval_undominated": "interval-undominated",
    "maximin": "maximin",
    "maximax": "maximax",
    "minimax_regret": "minimax regret",
    "hurwicz": "Hurwicz",
}


class ActRange(NamedTuple):
    """Safe limits on an act's expected utility, and on how far it falls short of the best act."""

    lower: float
    upper: float
    regret: float
    status: Status
    error: float | None = None  # the standard error of an estimate

    def cells(self) -> list[str]:
        """An estimate gets only the digits that it has earned."""
        numbers, status = [self.lower, self.upper, self.regret], str(self.status)
        if self.error:
            numbers = [round(number, -math.floor(math.log10(self.error))) for number in numbers]
            status += f" ± {self.error:.1g}"
        ends = span(*numbers[:2]).strip("[]").split(", ")
        return [ends[0], ends[-1], digits(numbers[2]), status]


class MixedAct(NamedTuple):
    """A randomised act, with its lower expectation or its greatest regret."""

    shares: Mapping[str, float]
    value: float


class Grounds(NamedTuple):
    """Why an act is E-admissible, or not.

    It is best under the distribution in `worlds`: a member if it is admissible, else a mixture
    of members. Or the randomised act `beaten_by` is better under every member.
    """

    admissible: bool | None
    worlds: list[tuple[dict[str, Value], Number]]
    whole: bool  # False if the distribution is shown on only some of the variables
    beaten_by: Mapping[str, float]
    dominated_by: str | None  # an act that is never worse, and better under some member

    def to_json(self) -> Json:
        found = {
            "member" if self.admissible else "mixture": member_json(self.worlds),
            "only_in_hull": bool(self.worlds) and self.admissible is False,
            "beaten_by": dict(self.beaten_by),
            "dominated_by": self.dominated_by,
        }
        return {key: value for key, value in found.items() if value}

    def report(self, act: str) -> list[Block]:
        blocks: list[Block] = []
        if self.beaten_by:
            blocks = [f"{act} is beaten under every member by {_mixture(self.beaten_by)}."]
        elif self.worlds:
            heading = {
                True: f"{act} is best under this member",
                False: f"Only the hull admits {act}: it is best under no member, but under this "
                "mixture of members",
                None: f"{act} is best under this mixture of members",
            }[self.admissible]
            blocks = member_blocks(heading, self.worlds, self.whole)
        if self.dominated_by and [self.dominated_by] != list(self.beaten_by):
            blocks.append(
                f"{act} is not Pareto-optimal: {self.dominated_by} is as good under every "
                "member, and better under some."
            )
        return blocks


def _mixture(shares: Mapping[str, float]) -> str:
    if len(shares) == 1:
        return next(iter(shares))
    return " + ".join(f"{digits(share)} * {name}" for name, share in shares.items())


@dataclass(frozen=True, repr=False)
class Decision(Result):
    """Each criterion lists the acts that it is known to keep, in the order they were given.

    If time ran out, `undecided` has the acts that a criterion is not known to keep or to drop.
    """

    acts: Mapping[str, ActRange]
    e_admissible: list[str] = field(default_factory=list)
    e_admissible_in_hull: list[str] = field(default_factory=list)
    maximal: list[str] = field(default_factory=list)
    pareto: list[str] = field(default_factory=list)
    interval_undominated: list[str] = field(default_factory=list)
    maximin: list[str] = field(default_factory=list)
    maximax: list[str] = field(default_factory=list)
    minimax_regret: list[str] = field(default_factory=list)
    hurwicz: list[str] = field(default_factory=list)
    pessimism: float = 0.5  # Hurwicz's weight on the lower expectation
    undecided: Mapping[str, list[str]] = field(default_factory=dict)
    mixes: Mapping[str, MixedAct | None] = field(default_factory=dict)  # None: time ran out
    grounds: Mapping[str, Grounds] = field(default_factory=dict)
    empty: str | None = None  # why the selection to decide under has no member

    @property
    def mixed(self) -> dict[str, Mapping[str, float]]:
        """For maximin and minimax regret, each act's share in the best randomised act."""
        return {criterion: mix.shares for criterion, mix in self.mixes.items() if mix}

    @property
    def exit_status(self) -> int:
        is_open = any(act.status == "open" for act in self.acts.values())
        return 3 if is_open or self.undecided or None in self.mixes.values() else 0

    def to_json(self) -> Json:
        acts = {
            name: {key: value for key, value in act._asdict().items() if value is not None}
            for name, act in self.acts.items()
        }
        extras = {
            "undecided": dict(self.undecided),
            "mixed": self.mixed,
            "mixed_value": {criterion: mix.value for criterion, mix in self.mixes.items() if mix},
            "explanation": {name: grounds.to_json() for name, grounds in self.grounds.items()},
            "empty": self.empty,
        }
        found: Json = {"acts": acts} | {name: getattr(self, name) for name in CRITERIA}
        return found | {key: value for key, value in extras.items() if value}

    def report(self) -> list[Block]:
        if self.empty:
            return [f"The selection is empty, since {self.empty}. It recommends no act."]
        ranges = [[name, *act.cells()] for name, act in self.acts.items()]
        titles = CRITERIA | {"hurwicz": f"Hurwicz, {digits(self.pessimism)} on the lower end"}
        columns = 3 if self.undecided else 2
        kept = [
            [title, *map(", ".join, (getattr(self, name), self.undecided.get(name, [])))][:columns]
            for name, title in titles.items()
        ]
        blocks: list[Block] = [
            Table(["act", "lower", "upper", "regret", "status"], ranges),
            Table(["criterion", "keeps", "undecided"][:columns], kept),
        ]
        for criterion, mix in self.mixes.items():
            measure = "lower expectation" if criterion == "maximin" else "regret"
            found = mix and f"{_mixture(mix.shares)}, with {measure} {digits(mix.value)}"
            blocks.append(f"Randomised {CRITERIA[criterion]}: {found or 'not found in time'}.")
        if self.exit_status:
            blocks.append(
                "Time ran out. All limits are safe; a longer --time-limit may settle more."
            )
        return blocks + [b for name, grounds in self.grounds.items() for b in grounds.report(name)]
