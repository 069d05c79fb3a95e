"""Linear programs solved exactly.

HiGHS proposes a basis, which is then solved and checked in whole numbers. If it falls short,
HiGHS gets the errors magnified and proposes again (iterative refinement). What even that
cannot mend is finished by exact simplex pivots.
"""

import itertools
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from setbayes import clock
from setbayes.solvers import rational
from setbayes.solvers.highs import DUAL, PRIMAL, Array, Columns, LinearProgram
from setbayes.solvers.rational import Vector

_REFINEMENTS = 12
_HUGE = 10**9  # magnified numbers are cut off here, where HiGHS still copes
_STALL = 40  # pivots without progress, before Bland's rule ensures an end


class Vertex(NamedTuple):
    """An optimum with its proof: every column's gain, cost + Aᵀy, is at most 0."""

    value: Fraction
    point: Vector
    multipliers: Vector
    gains: Array  # over the multipliers' denominator


def floats(numerators: Array, denominators: Array | int) -> Array:
    """Quotients of whole numbers of any length."""
    return np.asarray(numerators / denominators, float)


class _Basis:
    """Basic columns of [-I | A], in which the slacks come first, and solves with them."""

    def __init__(self, program: "ExactProgram", basic: Array) -> None:
        height = program.height
        self.program, self.basic = program, basic
        self.slack_rows, self.columns = basic[basic < height], basic[basic >= height] - height
        tight = np.ones(height, bool)
        tight[self.slack_rows] = False
        self.tight_rows = tight.nonzero()[0]
        rank = np.full(program.width, -1)
        rank[self.columns] = np.arange(len(self.columns))
        ranks = rank[program.columns]
        inside = ranks >= 0
        self.entries = program.rows[inside], ranks[inside], program.values[inside]
        rows, ranks, values = self.entries
        core = tight[rows]
        self.core = (tight.cumsum() - 1)[rows[core]], ranks[core], values[core]

    def point(self, right: Array) -> Vector | None:
        """The values of all slacks and columns, if the basic ones must make up `right`."""
        solved = rational.solve(*self.core, right[self.tight_rows])
        if solved is None:
            return None
        rows, ranks, values = self.entries
        point = np.zeros(self.program.height + self.program.width, object)
        point[: self.program.height] = right * -solved.denominator
        np.add.at(point, rows, values * solved.numerators[ranks])
        point[self.program.height + self.columns] = solved.numerators
        return Vector(point, solved.denominator)

    def prices(self, cost: Array) -> tuple[Vector, Array]:
        """The multipliers at which no basic column gains, and the gains of all."""
        program, height = self.program, self.program.height
        multipliers = np.zeros(height, object)
        multipliers[self.slack_rows] = cost[self.slack_rows]
        right = -cost[height + self.columns]
        if multipliers.any():
            rows, ranks, values = self.entries
            np.subtract.at(right, ranks, values * multipliers[rows])
        solved = rational.solve(self.core[1], self.core[0], self.core[2], right)
        assert solved  # `point` has shown the basis to be regular
        multipliers *= solved.denominator
        multipliers[self.tight_rows] = solved.numerators
        gains = cost * solved.denominator
        gains[:height] -= multipliers
        used = multipliers.astype(bool)[program.rows]
        products = program.values[used] * multipliers[program.rows[used]]
        np.add.at(gains, height + program.columns[used], products)
        return Vector(multipliers, solved.denominator), gains


class ExactProgram:
    """Maximise cost·x over x ≥ 0 with A x ≥ right, or = right on the `equal` rows.

    All data are Python integers, and `scales` holds a typical size of each row's entries. The
    program must be feasible and bounded: `relax` adds columns that make any program feasible.
    """

    def __init__(self, right: Sequence[int], equal: Sequence[bool], scales: Sequence[int]) -> None:
        self.right, self.scales = np.array(right, object), np.array(scales, object)
        self.height, self.width = len(right), 0
        self.rows = self.columns = np.zeros(0, np.intp)
        self.values = np.zeros(0, object)
        self.fixed = np.array(equal, bool)  # the slacks and columns that are held at 0
        self.multipliers = np.zeros(self.height)  # of the scaled rows, in the latest estimate
        lower = floats(self.right.clip(-_HUGE * self.scales, _HUGE * self.scales), self.scales)
        self._highs = LinearProgram(lower, np.where(self.fixed, lower, np.inf))
        self._method = DUAL
        self._rejected: dict[bytes, Array] = {}

    def add(self, rows: Array, columns: Array, values: Array, width: int) -> Array:
        """Add `width` columns with these entries, and return their numbers."""
        self._highs.add(Columns.of(rows, columns, floats(values, self.scales[rows]), width))
        self.rows = np.concatenate([self.rows, rows])
        self.columns = np.concatenate([self.columns, columns + self.width])
        self.values = np.concatenate([self.values, values])
        self.fixed = np.concatenate([self.fixed, np.zeros(width, bool)])
        self.width += width
        return np.arange(self.width - width, self.width)

    def relax(self, rows: Array) -> Array:
        """Add columns that make up for any shortfall in these rows."""
        both = np.concatenate([rows, rows[self.fixed[rows]]])
        values = self.scales[both]
        values[len(rows) :] *= -1
        return self.add(both, np.arange(len(both)), values, len(both))

    def retire(self, columns: Array) -> None:
        """Hold these columns at 0 from now on."""
        self.fixed[self.height + columns] = True
        self._highs.bound(columns, np.zeros(len(columns)), np.zeros(len(columns)))

    def remove(self, columns: Array) -> None:
        """Delete columns that are not basic. Later ones move up."""
        kept = np.ones(self.width, bool)
        kept[columns] = False
        inside = kept[self.columns]
        self.rows, self.values = self.rows[inside], self.values[inside]
        self.columns = (kept.cumsum() - 1)[self.columns[inside]]
        self.fixed = np.delete(self.fixed, self.height + columns)
        self.width -= len(columns)
        self._highs.remove(columns)
        self._rejected.clear()

    def estimate(self, cost: Array) -> Array | None:
        """An optimal point in floating point, for float costs; None if HiGHS finds none."""
        if not self._run(cost):
            return None
        point, self.multipliers = self._highs.solution()
        return point

    def _run(self, cost: Array) -> bool:
        method, self._method = self._method, PRIMAL  # later solves start from a feasible basis
        if self._highs.maximise(cost, method):
            return True
        self._highs.forget_basis()
        return self._highs.maximise(cost, DUAL)

    def maximise(self, cost: Array, ceiling: Fraction | None = None) -> Vertex:
        """A point that reaches a known `ceiling` needs no proof, and gets zeros for one."""
        height = self.height
        self._run(floats(cost, max(map(abs, cost), default=0) or 1))
        proposed = self._highs.basis()
        basic = np.arange(height) if proposed is None else self._numbered(proposed)
        # If HiGHS stands by a basis that was mended before, go on from the mended one.
        key = np.sort(basic).tobytes()
        basic = self._rejected.get(key, basic)
        cost = np.concatenate([np.zeros(height, object), cost])
        stalled, last_value, regular = 0, None, np.arange(height)
        for attempt in itertools.count():
            clock.check()
            basis = _Basis(self, basic)
            point = basis.point(self.right)
            if point is None:
                basic = regular
                continue
            regular = basic
            errors = np.where(self.fixed, point.numerators, np.minimum(point.numerators, 0))
            feasible = not errors.any()
            value = Fraction(sum(cost[basic] * point.numerators[basic]), point.denominator)
            if feasible and ceiling is not None and value >= ceiling:
                multipliers, gains = Vector(np.zeros(height, object), 1), np.zeros_like(cost)
            else:
                multipliers, gains = basis.prices(cost)
            if feasible and not (gains[~self.fixed] > 0).any():
                if attempt:
                    self._rejected = {key: basic}
                columns = Vector(point.numerators[height:], point.denominator)
                return Vertex(value, columns, multipliers, gains[height:])
            if attempt < _REFINEMENTS:
                refined = self._refined(basic, point, errors, gains)
                if refined is not None and set(refined) != set(basic):
                    basic = refined
                    continue
            if not feasible:  # first shrink the sum of the errors
                gains = basis.prices(-np.sign(errors))[1]
            stalled, last_value = stalled + 1 if value == last_value else 0, value
            basic = self._pivoted(basis, point.numerators, gains, cautious=stalled > _STALL)
        raise AssertionError

    def _numbered(self, proposed: Array) -> Array:
        return np.where(proposed < 0, -1 - proposed, proposed + self.height)

    def _units(self) -> Array:
        """The size of one unit of each slack and column."""
        return np.concatenate([self.scales, np.ones(self.width, object)])

    def _refined(self, basic: Array, point: Vector, errors: Array, gains: Array) -> Array | None:
        """Solve for the correction to the point, with its worst error and best gain scaled to 1."""
        height, units = self.height, self._units()
        wrong = errors.nonzero()[0]
        worst = max(map(Fraction, abs(errors[wrong]), units[wrong]), default=point.denominator)
        lower = _magnified(-point.numerators * worst.denominator, units * worst.numerator)
        gains = np.where(self.fixed, 0, gains * units)
        best = max(gains) if max(gains) > 0 else max(1, -min(gains))
        highs = LinearProgram(np.zeros(height), np.zeros(height))
        slacks = np.arange(height)
        columns = Columns.of(
            np.concatenate([slacks, self.rows]),
            np.concatenate([slacks, self.columns + height]),
            np.concatenate([-np.ones(height), floats(self.values, self.scales[self.rows])]),
            height + self.width,
        )
        highs.add(
            columns, np.where(lower > -_HUGE, lower, -np.inf), np.where(self.fixed, lower, np.inf)
        )
        highs.start_from(basic)
        found = highs.maximise(_magnified(gains, best), DUAL if len(wrong) else PRIMAL)
        proposed = highs.basis() if found else None
        return None if proposed is None else np.where(proposed < 0, -1 - proposed, proposed)

    def _pivoted(self, basis: _Basis, point: Array, gains: Array, cautious: bool) -> Array:
        """One step of the primal simplex method."""
        gaining = ((gains > 0) & ~self.fixed).nonzero()[0]
        assert len(gaining), "the program is infeasible"
        entering = gaining[0 if cautious else (gains * self._units())[gaining].argmax()]
        column = np.zeros(self.height, object)
        if entering < self.height:
            column[entering] = -1
        else:
            entries = self.columns == entering - self.height
            column[self.rows[entries]] = self.values[entries]
        direction = basis.point(column)
        assert direction
        # A basic value falls at its rate, and stops the step when it comes to 0.
        stops = [
            (Fraction(point[index], rate), index)
            for index in basis.basic.tolist()
            if (rate := direction.numerators[index])
            and (point[index] * rate > 0 or (not point[index] and (rate > 0 or self.fixed[index])))
        ]
        assert stops, "the program is unbounded"
        return np.where(basis.basic == min(stops)[1], entering, basis.basic)


def _magnified(numerators: Array, denominators: Array | int) -> Array:
    limit = np.array(denominators * _HUGE, object)
    return floats(np.minimum(np.maximum(numerators, -limit), limit), denominators)
