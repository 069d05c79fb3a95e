"""Matrix games with side conditions, in floating point and exactly.

Each column belongs to a block, and the shares of a block's columns sum to its weight. The shares
are chosen to maximise the least of the first `goals` rows, while the other rows stay at or above
`floor`. The stakes are the rows' multipliers; those of the goals sum to 1.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from setbayes.solvers.exact_lp import ExactProgram
from setbayes.solvers.highs import Array, Columns, LinearProgram

_OUTGROWN = 1e3  # times a row's scale: a column this large has the rows scaled afresh


class Game(NamedTuple):
    goals: int
    floor: Fraction
    weights: Sequence[Fraction]


class Strategies(NamedTuple):
    value: Fraction
    shares: Array
    stakes: Array


class RoughGame:
    """In floating point. It takes columns as they come, and keeps its basis."""

    def __init__(self, game: Game, matrix: Array, blocks: Sequence[int]) -> None:
        self.game, self.matrix, self.blocks = game, matrix, list(blocks)
        self._build()

    def _build(self) -> None:
        goals, weights = self.game.goals, np.array(self.game.weights, float)
        self.scales = np.abs(self.matrix).max(axis=1)
        self.scales[:goals] = self.scales[:goals].max()
        self.scales[self.scales == 0] = 1
        floors = np.maximum(float(self.game.floor) / self.scales, -2 * _OUTGROWN)
        floors[:goals] = 0
        self._lp = LinearProgram(
            np.concatenate([floors, weights]), np.concatenate([floors + np.inf, weights])
        )
        value = Columns(np.array([0, goals]), np.arange(goals), -np.ones(goals))
        self._lp.add(value, np.array([-np.inf]))
        self._load(self.matrix, self.blocks)

    def _load(self, matrix: Array, blocks: Sequence[int]) -> None:
        owners = np.arange(len(self.game.weights))[:, None] == blocks
        dense = np.vstack([matrix / self.scales[:, None], owners])
        rows, columns = dense.nonzero()
        self._lp.add(Columns.of(rows, columns, dense[rows, columns], len(blocks)))

    def add(self, column: Array, block: int) -> None:
        self.matrix = np.column_stack([self.matrix, column])
        self.blocks.append(block)
        if (np.abs(column) > _OUTGROWN * self.scales).any():
            self._build()
        else:
            self._load(column[:, None], [block])

    def solve(self) -> Strategies | None:
        """None if HiGHS finds no optimum."""
        if not self._lp.maximise(np.eye(1, self._lp.width)[0]):
            return None
        point, multipliers = self._lp.solution()
        stakes = np.array([_simple(y) for y in multipliers[: len(self.scales)].clip(0)], object)
        stakes *= [Fraction(scale) for scale in self.scales[0] / self.scales]
        total = sum(stakes[: self.game.goals])
        if not total:
            return None
        return Strategies(Fraction(point[0] * self.scales[0]), point[1:], stakes / total)


def _simple(number: float) -> Fraction:
    """The small fraction that the number seems to stand for, or else its first 40 bits."""
    small = Fraction(number).limit_denominator(1000) if number else Fraction(0)
    return small if abs(small - number) < 1e-11 else Fraction(round(number * 2**40), 2**40)


def solve_exactly(game: Game, matrix: Array, blocks: Sequence[int]) -> Strategies:
    """For a matrix of fractions, some mixture of whose columns keeps to the floor."""
    goals, (height, width) = game.goals, matrix.shape
    matrix = matrix.copy()
    matrix[goals:] -= game.floor  # the shares sum to 1
    # Each column is made whole by a factor of its own. All these factors are of one length.
    factors = [math.lcm(*(entry.denominator for entry in column)) for column in matrix.T]
    bits = max(factors).bit_length()
    units = np.array([factor << (bits - factor.bit_length()) for factor in factors], object)
    whole = np.frompyfunc(int, 1, 1)(matrix * units)
    scales = np.abs(whole).max(axis=1).clip(1)
    scale = scales[:goals] = scales[:goals].max()

    common = math.lcm(*(weight.denominator for weight in game.weights))
    dense = np.zeros((height + len(game.weights), width + 2), object)
    dense[:height, :width] = whole
    dense[height + np.array(blocks), np.arange(width)] = units * common
    dense[:goals, width:] = -scale, scale  # the value, as a difference
    totals = [int(weight * common) << bits for weight in game.weights]
    lp = ExactProgram(
        [0] * height + totals,
        [False] * height + [True] * len(totals),
        [*scales, *[common << bits] * len(totals)],
    )
    rows, columns = dense.nonzero()
    lp.add(rows, columns, dense[rows, columns], width + 2)
    best = lp.maximise(np.array([0] * width + [1, -1], object))
    shares = best.point.numerators[:width] * units * Fraction(1, best.point.denominator << bits)
    stakes = best.multipliers.numerators[:height] * Fraction(scale, best.multipliers.denominator)
    return Strategies(best.value * Fraction(scale, 1 << bits), shares, stakes)
