"""Bounds and best guesses."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple

from setbayes.engines.distributions import Distribution, Number
from setbayes.errors import LimitError
from setbayes.model.expressions import Value
from setbayes.model.knowledge import Line
from setbayes.model.numbers import show_fraction
from setbayes.model.wording import show_value
from setbayes.results.report import (
    Block,
    Json,
    Result,
    Table,
    digits,
    finite,
    line_json,
    line_labels,
    span,
)

Status = Literal["exact", "tight", "open", "estimate"]
_SHOWN_WORLDS = 32


Worlds = list[tuple[dict[str, Value], Number]]


def member_json(worlds: Worlds) -> list[Json]:
    return [
        {"world": {name: _plain(value) for name, value in world.items()}, "probability": float(p)}
        for world, p in worlds
    ]


def member_blocks(heading: str, worlds: Worlds, whole: bool) -> list[Block]:
    """A member's likeliest worlds. Unless it is `whole`, it is shown on only some variables."""
    if not worlds:
        return []
    shown = sorted(worlds, key=lambda pair: -pair[1])[:_SHOWN_WORLDS]
    cells = [[*map(show_value, world.values()), digits(p)] for world, p in shown]
    part = "" if whole else ", on the variables that matter most"
    if len(shown) < len(worlds):
        part += f" (the likeliest {len(shown)} of {len(worlds)} worlds)"
    return [f"{heading}{part}:", Table([*shown[0][0], "probability"], cells)]


class Reason(NamedTuple):
    """Why one end is where it is: the lines that force it, and a member that comes to it."""

    lines: tuple[Line, ...]
    worlds: Worlds
    whole: bool
    method: str

    def to_json(self) -> Json:
        lines = list(map(line_json, self.lines))
        return {"lines": lines, "member": member_json(self.worlds), "method": self.method}

    def report(self, claim: str) -> list[Block]:
        blocks: list[Block] = [f"{claim} needs no statement."]
        if self.lines:
            rows = zip(line_labels(self.lines), (line.text for line in self.lines), strict=True)
            blocks = [f"{claim} follows from:", Table(["line", "statement"], list(rows))]
        blocks += member_blocks("The member that comes nearest to it", self.worlds, self.whole)
        return blocks + [f"Found by {self.method}."] * bool(self.method)


def _plain(value: Value) -> bool | str | int | float:
    return float(value) if isinstance(value, Fraction) else value


@dataclass(frozen=True, repr=False)
class Answer(Result):
    """No member lies outside [lower, upper], and the `witnesses` attain `reached`."""

    question: str
    lower: float
    upper: float
    reached: tuple[float | None, float | None]
    status: Status
    witnesses: tuple[Distribution | None, Distribution | None] = field(compare=False)
    fractions: tuple[Fraction, Fraction] | None = None
    pieces: list[tuple[float, float]] | None = None
    error: float | None = None  # the standard error of an estimate
    reasons: tuple[Reason, Reason] | None = None
    selected: Mapping[str, "Answer | str"] = field(default_factory=dict)  # or why there is none

    @property
    def exit_status(self) -> int:
        guesses = [guess for guess in self.selected.values() if isinstance(guess, Answer)]
        return 3 if any(answer.status == "open" for answer in [self, *guesses]) else 0

    def to_json(self) -> Json:
        found: Json = {"question": self.question, **self._ends()}
        found |= {"reached": list(map(finite, self.reached)), "status": self.status}
        if self.fractions:
            found["fractions"] = list(map(show_fraction, self.fractions))
        if self.pieces is not None:
            found["pieces"] = [list(map(finite, piece)) for piece in self.pieces]
        if self.error is not None:
            found["error"] = self.error
        if self.selected:
            found["selected"] = {
                rule: {"empty": guess}
                if isinstance(guess, str)
                else {**guess._ends(), "error": guess.error or 0.0, "status": guess.status}
                for rule, guess in self.selected.items()
            }
        if self.reasons:
            found["explanation"] = {
                "lower": self.reasons[0].to_json(),
                "upper": self.reasons[1].to_json(),
            }
        return found

    def _ends(self) -> Json:
        return {"lower": finite(self.lower), "upper": finite(self.upper)}

    def shown(self) -> tuple[float, float]:
        """The ends for people. A tight end differs from the value reached only in digits that are
        not shown, so that value stands for it, or else 0 if it lies between the two."""
        low, high = self.reached
        if self.status != "tight" or low is None or high is None:
            return self.lower, self.upper
        return low * (not self.lower <= 0 <= low), high * (not high <= 0 <= self.upper)

    def brief(self) -> str:
        """As one cell of a table. An estimate gets only the digits that it has earned."""
        if not self.error:
            return span(*self.shown()) + " (open)" * (self.status == "open")
        places = -math.floor(math.log10(self.error))
        return f"{span(round(self.lower, places), round(self.upper, places))} ± {self.error:.1g}"

    def report(self) -> list[Block]:
        return Answers((self,)).report()

    def notes(self) -> list[Block]:
        blocks: list[Block] = [
            f"{rule} gives no value for {self.question}: {guess}."
            for rule, guess in self.selected.items()
            if isinstance(guess, str)
        ]
        if self.pieces and len(self.pieces) > 1:
            pieces = " or ".join(span(*piece) for piece in self.pieces)
            blocks.append(f"The alternatives give {self.question} the values {pieces}.")
        if self.status == "open":
            low, high = ("nothing yet" if end is None else digits(end) for end in self.reached)
            blocks.append(
                f"{self.question} is open: its limits are safe, and the members found reach "
                f"{low} and {high}. A longer --time-limit may close the gap."
            )
        if self.reasons:
            for reason, sign, end in zip(self.reasons, (">=", "<="), self.shown(), strict=True):
                blocks += reason.report(f"{self.question} {sign} {digits(end)}")
        return blocks


@dataclass(frozen=True, repr=False)
class Answers(Result):
    """Several answers from the same knowledge."""

    answers: tuple[Answer, ...]
    impossible: tuple[str, ...] = ()
    consistent: bool | None = True  # None: time ran out before that was known
    kind: str | None = None  # of the set, where an explanation was asked for
    refusal: LimitError | None = None  # why a rule gave no guess

    def __getitem__(self, index: int) -> Answer:
        return self.answers[index]

    def __len__(self) -> int:
        return len(self.answers)

    @property
    def exit_status(self) -> int:
        if self.refusal or self.consistent is None:
            return 3
        return max((answer.exit_status for answer in self.answers), default=0)

    def to_json(self) -> Json:
        found: Json = {"answers": [answer.to_json() for answer in self.answers]}
        found |= {"consistent": self.consistent, "impossible": list(self.impossible)}
        return (
            found
            | ({"set": self.kind} if self.kind else {})
            | (self.refusal.to_json() if self.refusal else {})
        )

    def report(self) -> list[Block]:
        rules = list(dict.fromkeys(rule for answer in self.answers for rule in answer.selected))
        rows = [_row(answer, rules) for answer in self.answers]
        blocks: list[Block] = [Table(["question", "lower", "upper", *rules, "status"], rows)]
        if self.consistent is None:
            blocks.append("Time ran out before the knowledge was shown to be consistent.")
        if self.kind:
            blocks.append(f"The knowledge is {self.kind}.")
        blocks += impossible_note(self.impossible)
        return blocks + [block for answer in self.answers for block in answer.notes()]


def impossible_note(conditions: tuple[str, ...]) -> list[Block]:
    note = "These conditions have probability 0, so the statements given them say nothing: "
    return [note + "; ".join(conditions) + "."] if conditions else []


def _row(answer: Answer, rules: list[str]) -> list[str]:
    ends = span(*answer.shown()).strip("[]").split(", ")
    if answer.error:
        ends = [answer.brief()]
    status: str = answer.status
    if answer.fractions and any(
        Fraction(end) != f for end, f in zip(ends * 2, answer.fractions, strict=False)
    ):
        spelled = ", ".join(dict.fromkeys(map(show_fraction, answer.fractions)))
        status += f": {spelled}" if len(spelled) <= 24 else ""
    guesses = [answer.selected.get(rule, "") for rule in rules]
    cells = ["none" if isinstance(guess, str) else guess.brief() for guess in guesses]
    return [answer.question, ends[0], ends[-1], *cells, status]
