"""The size and shape of a set."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from setbayes.compile.classes import show_count
from setbayes.engines.distributions import Number
from setbayes.errors import LimitError
from setbayes.model.numbers import show_fraction
from setbayes.results.report import Block, Json, Result, Table, digits

_SHOWN_ROWS = 200
_SHOWN_COLUMNS = 12


class PartitionBlock(NamedTuple):
    formula: str
    worlds: int
    possible: bool


class Focal(NamedTuple):
    """An event with a nonzero term in the Möbius transform of the lower probabilities."""

    event: str
    mass: Number
    lower: Number


class Masses(NamedTuple):
    focal: Sequence[Focal]
    belief_function: bool
    equals_its_core: bool | None  # None: not decided, which happens only on curved sets


class Corners(NamedTuple):
    worlds: Sequence[str]
    points: Sequence[Sequence[Fraction]]


def _count(count: int | None) -> int | str | None:
    """Readers of JSON refuse whole numbers of thousands of digits."""
    return show_count(count) if count and count.bit_length() > 10_000 else count


def _number(number: Number) -> str:
    spelled = show_fraction(number) if isinstance(number, Fraction) else ""
    plain = digits(number)
    return spelled if spelled and Fraction(plain) != number and len(spelled) <= 15 else plain


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], count: int) -> list[Block]:
    more = [f"These are the first {len(rows)} of {count}; --json gives all."] * (count > len(rows))
    return [Table(header, rows), *more]


@dataclass(frozen=True, repr=False)
class Description(Result):
    """What was not asked for, or cannot be had, is None."""

    kind: str
    variables: int
    statements: int
    worlds: int
    independences: Sequence[str]
    dimension: int | None = None
    why_no_dimension: str = ""
    partition: Sequence[PartitionBlock] | None = None
    corners: Corners | None = None
    masses: Masses | None = None
    refusal: LimitError | None = None  # why something that was asked for is missing

    @property
    def vertices(self) -> Sequence[Sequence[Fraction]] | None:
        return self.corners and self.corners.points

    @property
    def exit_status(self) -> int:
        return 3 if self.refusal else 0

    def to_json(self) -> Json:
        found: Json = {"set": self.kind, "variables": self.variables, "statements": self.statements}
        found |= {"worlds": _count(self.worlds), "dimension": _count(self.dimension)}
        found["independences"] = list(self.independences)
        if self.partition:
            found["partition"] = [
                b._asdict() | {"worlds": _count(b.worlds)} for b in self.partition
            ]
        if self.corners:
            found["vertices"] = [list(map(float, point)) for point in self.corners.points]
            found["vertex_fractions"] = [list(map(show_fraction, p)) for p in self.corners.points]
        if self.masses:
            found |= self.masses._asdict()
            found["masses"] = [
                {"event": event, "mass": float(mass), "lower": float(lower)}
                for event, mass, lower in found.pop("focal")
            ]
        return found | (self.refusal.to_json() if self.refusal else {})

    def report(self) -> list[Block]:
        counts = [self.variables, self.statements, self.worlds, self.dimension]
        cells = ["unknown" if count is None else show_count(count) for count in counts]
        blocks: list[Block] = [f"The knowledge is {self.kind}."]
        blocks.append(Table(["variables", "statements", "worlds", "dimension"], [cells]))
        if self.why_no_dimension:
            blocks.append(f"The dimension is not worked out, since {self.why_no_dimension}.")
        if self.independences:
            rows = [[text] for text in self.independences[:_SHOWN_ROWS]]
            blocks += _table(["independence statements"], rows, len(self.independences))
        if self.partition:
            rows = [
                [formula + " (impossible)" * (not possible), show_count(worlds)]
                for formula, worlds, possible in self.partition[:_SHOWN_ROWS]
            ]
            blocks += _table(["block", "worlds"], rows, len(self.partition))
        blocks += _corners_report(self.corners) if self.corners else []
        return blocks + (_masses_report(self.masses) if self.masses else [])


def _corners_report(corners: Corners) -> list[Block]:
    worlds, points = corners
    if len(worlds) <= _SHOWN_COLUMNS:
        return _table(worlds, [list(map(_number, p)) for p in points[:_SHOWN_ROWS]], len(points))
    rows = [
        ["; ".join(f"P({w}) = {_number(p)}" for w, p in zip(worlds, point, strict=True) if p)]
        for point in points[:_SHOWN_ROWS]
    ]
    return _table(["corner"], rows, len(points))


def _masses_report(masses: Masses) -> list[Block]:
    rows = [[event, _number(m), _number(lower)] for event, m, lower in masses.focal[:_SHOWN_ROWS]]
    belief = "are a belief function"
    if not masses.belief_function:
        belief = "are not a belief function, for some mass is negative"
    core = {
        True: "They give the set back.",
        False: "They do not give the set back: they allow distributions that it rules out.",
        None: "Whether they give this curved set back was not decided.",
    }
    return [
        *_table(["event", "mass", "lower probability"], rows, len(masses.focal)),
        f"The lower probabilities {belief}. {core[masses.equals_its_core]}",
    ]
