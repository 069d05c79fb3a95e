"""Random trials of the principles: small closed polytopes, as text that users can run."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from setbayes.model.numbers import show_number

Event = tuple[int, ...]  # worlds, counted from 0
Spelling = Callable[[Event], str]


class Limit(NamedTuple):
    """low ≤ P(event | given) ≤ high"""

    event: Event
    given: Event | None
    low: Fraction | None
    high: Fraction | None

    def term(self, spell: Spelling) -> str:
        condition = f" | {spell(self.given)}" if self.given else ""
        return f"P({spell(self.event)}{condition})"

    def text(self, spell: Spelling) -> str:
        term = self.term(spell)
        low, high = (show_number(end or 0) for end in (self.low, self.high))
        if self.low is None or self.high is None:
            return f"{term} <= {high}" if self.low is None else f"{term} >= {low}"
        return f"{term} = {low}" if low == high else f"{term} in [{low}, {high}]"


def among(name: str) -> Spelling:
    def spell(event: Event) -> str:
        values = ", ".join(str(world + 1) for world in sorted(event))
        return f"{name} = {values}" if len(event) == 1 else f"{name} in {{{values}}}"

    return spell


def events(size: int) -> list[Event]:
    """All but the empty and the sure one, smallest first."""
    return [e for count in range(1, size) for e in itertools.combinations(range(size), count)]


class Sketch(NamedTuple):
    """Statements on one variable."""

    size: int
    limits: Sequence[Limit]

    def lines(self, spell: Spelling) -> list[str]:
        return [limit.text(spell) for limit in self.limits]

    def text(self, name: str) -> str:
        return "\n".join([f"var {name}: 1..{self.size}", *self.lines(among(name))])


class Draw:
    """Sketches that grow with the number of the trial, so that the first failure is small."""

    def __init__(self, rng: random.Random, trial: int) -> None:
        self.rng, self.growth = rng, min(3, trial // 4)
        # Some trials keep to the wording that a likelihood rule can read.
        self.style = ["any", "any", "interval", "count"][trial % 4]

    def sketch(self, most: int = 5) -> Sketch:
        """Its statements surround a hidden member, so they are consistent."""
        rng = self.rng
        size = rng.randint(2, min(most, 3 + self.growth))
        cuts = sorted(rng.sample(range(1, 20), size - 1))
        hidden = [Fraction(b - a, 20) for a, b in itertools.pairwise([0, *cuts, 20])]
        count = rng.randint(1, 1 + self.growth)
        if self.style == "count":
            worlds = rng.sample(range(size), min(size, count + 1))
            return Sketch(size, [Limit((w,), None, hidden[w] / 2, None) for w in sorted(worlds)])
        return Sketch(size, [self._limit(hidden) for _ in range(count)])

    def _limit(self, hidden: Sequence[Fraction]) -> Limit:
        rng = self.rng
        event = rng.choice(events(len(hidden)))
        wider = [other for other in events(len(hidden)) if {*other} > {*event}]
        given = rng.choice(wider) if wider and self.growth and rng.random() < 0.25 else None
        value = sum(hidden[w] for w in event) / Fraction(sum(hidden[w] for w in given or ()) or 1)
        low = Fraction(max(0, math.floor(10 * value) - rng.randrange(2)), 10)
        high = Fraction(min(10, math.floor(10 * value) + rng.randrange(1, 3)), 10)
        ends = [(low, high), (low, None), (None, high), (value, value)]
        return Limit(event, given, *(ends[0] if self.style == "interval" else rng.choice(ends)))

    def questions(self, size: int) -> list[Event]:
        """Each world, and some larger events."""
        larger = [event for event in events(size) if 1 < len(event) < size - 1]
        return [*events(size)[:size], *self.rng.sample(larger, min(3, len(larger)))]

    def splitting(self, size: int) -> list[Event]:
        """The fine worlds that each of so many coarse ones stands for."""
        ends = itertools.accumulate(self.rng.choice([1, 1, 2]) for _ in range(size))
        return [tuple(range(start, stop)) for start, stop in itertools.pairwise([0, *ends])]
