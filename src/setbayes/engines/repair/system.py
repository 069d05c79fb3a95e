"""Conflicts as one system of equations in the dials, with at most products of two unknowns.

Each group of clauses must hold under a distribution of its own. A group of conditional clauses
may not escape by making all its conditions impossible, so there it is the conditions'
probabilities that sum to 1. Every consistent setting solves the system.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array, Gamble
from setbayes.engines.repair.columns import Columns
from setbayes.engines.repair.dials import Clause, Dial
from setbayes.engines.repair.groups import Group
from setbayes.engines.repair.polynomials import ONE, Equations, Form, Ratio
from setbayes.model.expressions import TRUE, Expr, Term
from setbayes.model.knowledge import Range
from setbayes.model.linearity import as_term


class Mean(NamedTuple):
    """An unknown that stands for a gamble's expectation, divided by `size`."""

    unknown: int
    gamble: Gamble
    size: float


class Block(NamedTuple):
    """The unknowns of one group."""

    columns: Columns
    masses: Array
    means: list[Mean]


class System(Equations):
    """Minimise Σ weights · (z[turned] - stated)². A dial's unknown counts in its `units`."""

    def __init__(self, groups: Sequence[Group]) -> None:
        super().__init__()
        self.dials = list(dict.fromkeys(dial for group in groups for dial in group.dials))
        self.units = np.array([_unit(dial) for dial in self.dials])
        self.stated = np.array([float(dial.stated) for dial in self.dials]) / self.units
        self.weights = np.array([float(dial.weight) for dial in self.dials]) * self.units**2
        self.turned = self.unknowns(len(self.dials), -math.inf, math.inf)
        self.prices = {
            dial: Form.linear([unknown], [unit])
            for dial, unknown, unit in zip(self.dials, self.turned, self.units, strict=True)
        }
        ranges = [claim for group in groups for clause in group.clauses for claim in clause.ranges]
        ends = [end for claim in ranges for end in (claim.low, claim.high) if end is not None]
        self.rarest = min([1.0, *(abs(float(x)) for end in ends for x in (end, 1 - end) if x)])
        self.conditions: dict[int, Array] = {}  # by a condition's unknown, the masses inside it
        self.blocks = [_Builder(self, group).block for group in groups]

    def cost(self, point: Array) -> float:
        return float(self.weights @ (point[self.turned] - self.stated) ** 2)

    def point(self, numbers: Array, masses: Sequence[Array]) -> Array:
        """From the dials' unknowns and each group's masses, of which the last may be missing."""
        point = np.zeros(len(self.lower))
        point[0], point[self.turned] = 1, numbers
        for block, own in zip(self.blocks, masses, strict=True):
            point[block.masses[: len(own)]] = own
        return self.completed(point)


def _unit(dial: Dial) -> float:
    return float(max(abs(end) for end in (*dial.reach, dial.stated) if abs(end) < math.inf)) or 1.0


class _Builder:
    """Adds one group to a system."""

    def __init__(self, system: System, group: Group) -> None:
        self.system, self.group = system, group
        self.block = Block(group.columns, system.unknowns(group.columns.size, 0, 1), [])
        self._means: dict[tuple[Expr, Expr], Form] = {(TRUE, TRUE): ONE}
        self._conditions: dict[Expr, Form] = {}
        for tie in group.columns.ties():
            one, other = (Form.linear(self.block.masses[side], np.ones(len(side))) for side in tie)
            system.require(one - other, equal=True)
        for clause in group.clauses:
            clock.check()
            for claim in clause.ranges:
                self._add_range(claim, clause)
        for events in group.products:
            a, b, c, d = map(self._mean, events)
            system.require(system.product(a, b) - system.product(c, d), equal=True)
        whole = self._conditions.values() if group.is_conditional else [self._measured(TRUE, TRUE)]
        system.require(sum(whole, Form()) - ONE, equal=True)

    def _measured(self, quantity: Expr, given: Expr) -> Form:
        gamble = self.group.gambles[quantity, given]
        values, extremes = self.group.columns.values(gamble), gamble.extremes()
        size, used = float(max(map(abs, extremes))) or 1.0, values.nonzero()[0]
        form = Form.linear(self.block.masses[used], values[used] / size)
        unknown = self.system.define(form, -1 if extremes[0] < 0 else 0, 1)
        self.block.means.append(Mean(unknown, gamble, size))
        return Form.linear([unknown], [size])

    def _mean(self, quantity: Expr, given: Expr = TRUE) -> Form:
        if (quantity, given) not in self._means:
            self._means[quantity, given] = self._measured(quantity, given)
        return self._means[quantity, given]

    def _term(self, term: Term) -> Ratio:
        mass = self._mean(term.given)
        if term.given != TRUE and term.given not in self._conditions:
            self._conditions[term.given] = mass
            [(_, unknown)] = mass
            inside = self.group.columns.values(self.group.gambles[term.given, TRUE]) > 0
            self.system.conditions[unknown] = self.block.masses[inside]
        return Ratio(self._mean(term.quantity, term.given), mass)

    def _add_range(self, claim: Range, clause: Clause) -> None:
        system = self.system
        above, below = system.ratio(as_term(claim.subject) or claim.subject, self._term)
        point = claim.low == claim.high and clause.low is clause.high
        ends = [(1, claim.low, clause.low), (-1, claim.high, clause.high)]
        for sign, end, dial in ends[: 2 - point]:
            if end is not None:
                price = system.prices[dial] if dial else ONE * float(end)
                system.require((above - system.product(price, below)) * sign, equal=point)
