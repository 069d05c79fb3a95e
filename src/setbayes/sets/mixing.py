"""The best mixture of members, with members generated as columns.

This one routine restricts hulls and pools, audits odds, and mixes acts. A game is solved on the
members met so far. Its stakes combine the rows into one direction, and the sets' highest members
in that direction either improve the game or prove a limit on it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.distributions import Distribution, Mixture, Number
from setbayes.model.expressions import ZERO, term
from setbayes.model.knowledge import Range, Statement
from setbayes.sets.image import Image, Peak, Weights, combination
from setbayes.solvers.games import Game, RoughGame, Strategies, solve_exactly

Blocks = Sequence[tuple[Fraction, Image]]  # images through the same quantities; weights sum to 1

_ROUGH = 1e-9  # of the game's entries: floating point sees no progress below this


class Mix(NamedTuple):
    """The mixture `member` gives the game the value `reached`, and none exceeds `limit`.

    The limit comes from the sets' peaks in `direction`; `exact`, `play` and `blur` are theirs.
    A search that only had to show the limit to be negative may end without a member.
    """

    limit: Number
    direction: Weights
    exact: bool
    play: Number
    blur: Number
    reached: Number = -math.inf
    member: Distribution | None = None

    @property
    def is_negative(self) -> bool:
        return self.limit + self.play < 0


def best_mixture(
    blocks: Blocks,
    goals: Sequence[Weights],
    rules: Sequence[Weights] = (),
    floor: Fraction = ZERO,
    sign_only: bool = False,
) -> Mix:
    """Maximise the least of the goals over Σ weight · (a mixture of the block's members).

    The rules are kept at or above `floor`, as some mixture of the members met so far must do.
    With `sign_only`, the search ends at 0, or at a negative limit that is half the best or more.
    """
    search = _Search(blocks, [*goals, *rules], Game(len(goals), floor, [w for w, _ in blocks]))
    columns = search.roughly(sign_only)
    if sign_only and search.best.is_negative:
        return search.best
    return search.exactly(search.columns if rules else columns, sign_only)


def admitting(blocks: Blocks, rows: Sequence[Weights]) -> tuple[bool, Mix]:
    """Whether some mixture makes every row 0 or more, as nearly as the sets can tell."""
    mix = best_mixture(blocks, rows, sign_only=True)
    if mix.exact and mix.reached < 0 < mix.limit:  # members a hair from an edge cannot tell
        closed = best_mixture([(weight, _Closure(image)) for weight, image in blocks], rows)
        mix = mix._replace(limit=closed.limit, direction=closed.direction)
    if mix.is_negative or mix.reached >= 0 or not mix.exact or mix.limit > 0:
        return not mix.is_negative, mix
    # A limit of 0 that strict inequalities keep from being reached: only members at their
    # block's very limit could be mixed in, so look among those.
    faces, is_level = [], True
    for weight, image in blocks:
        limit = Fraction(image.highest(mix.direction).limit)
        is_level &= image.highest(combination([(-1, mix.direction)])).limit == -limit
        claim = Range(term(image.quantity(mix.direction)), limit)
        faces.append((weight, Image(image.credal.restrict([Statement(claim)]), image.quantities)))
    if is_level:  # every member is at that limit, so the stakes exclude none
        return True, mix
    if not all(face.credal.verdict().consistent for _, face in faces):
        return False, mix
    admitted, narrower = admitting(faces, rows)
    return admitted, narrower if admitted else mix


class _Closure(Image):
    """An image with the edges that its members approach."""

    def __init__(self, image: Image) -> None:
        super().__init__(image.credal, image.quantities)
        self.image = image

    def _highest(self, weights: Weights) -> Peak:
        peak = self.image.highest(weights)
        if peak.point is None:
            return peak
        point = self.meet(self.image.members[peak.point].edge())
        reached = self.value(point, weights)
        return peak._replace(reached=reached, point=point, blur=peak.blur * (reached < peak.limit))


Column = tuple[int, int]  # a block, and a point of its image


class _Search:
    def __init__(self, blocks: Blocks, rows: Sequence[Weights], game: Game) -> None:
        self.blocks, self.rows, self.game = blocks, rows, game
        self.best = Mix(math.inf, {}, False, 0, 0)
        for _, image in blocks:
            image.start()

    @property
    def columns(self) -> list[Column]:
        return [(b, p) for b, (_, im) in enumerate(self.blocks) for p in range(len(im.points))]

    def roughly(self, sign_only: bool) -> list[Column]:
        """Generate columns in floating point while that helps, and return those in use."""
        rows = np.zeros((len(self.rows), len(self.blocks[0][1].quantities)))
        for dense, row in zip(rows, self.rows, strict=True):
            dense[list(row)] = list(row.values())
        columns = self.columns
        matrix = rows @ np.vstack([image.rough for _, image in self.blocks]).T
        game = RoughGame(self.game, matrix, [block for block, _ in columns])
        while plan := game.solve():
            used = [c for c, share in zip(columns, plan.shares, strict=True) if share > 0]
            noise = _ROUGH * game.scales[0]
            if sign_only and plan.value > -noise:
                return self._completed(used)
            self._price(plan)
            new = sorted(set(self.columns) - set(columns))
            if not new or self._is_done(plan.value, sign_only, noise):
                return self._completed(used + new)
            for block, point in new:
                game.add(rows @ self.blocks[block][1].rough[point], block)
            columns += new
        return self.columns

    def _completed(self, columns: list[Column]) -> list[Column]:
        """With a column for every block, however small its weight."""
        missing = set(range(len(self.blocks))) - {block for block, _ in columns}
        return columns + [(block, 0) for block in missing]

    def exactly(self, columns: list[Column], sign_only: bool) -> Mix:
        entries = [self._entries(column) for column in columns]
        while True:
            matrix = np.array(entries, object).T
            plan = solve_exactly(self.game, matrix, [block for block, _ in columns])
            if self._is_done(plan.value, sign_only):
                break
            new = [column for column in self._price(plan) if column not in columns]
            if not new or self._is_done(plan.value, sign_only):
                break
            columns, entries = columns + new, entries + [self._entries(c) for c in new]
        return self.best._replace(reached=plan.value, member=self._mixture(columns, plan.shares))

    def _entries(self, column: Column) -> list[Fraction]:
        block, point = column
        return [self.blocks[block][1].value(point, row) for row in self.rows]

    def _price(self, plan: Strategies) -> list[Column]:
        """Each block's best reply to the stakes. Any stakes give a limit; the least is kept."""
        direction = combination(zip(plan.stakes, self.rows, strict=True))
        peaks = [image.highest(direction) for _, image in self.blocks]

        def total(field: str) -> Number:
            weighted = zip(self.game.weights, peaks, strict=True)
            return sum((weight * getattr(peak, field) for weight, peak in weighted), ZERO)

        limit = total("limit") - self.game.floor * sum(plan.stakes[self.game.goals :])
        if limit < self.best.limit:
            exact = all(peak.exact for peak in peaks)
            self.best = Mix(limit, direction, exact, total("play"), total("blur"))
        if not self.best.is_negative and not all(peak.settled for peak in peaks):
            raise clock.expired()
        return [(block, peak.point) for block, peak in enumerate(peaks) if peak.point is not None]

    def _is_done(self, value: Fraction, sign_only: bool, noise: float = 0) -> bool:
        if sign_only and (value >= 0 or self.best.limit + self.best.play < value / 2):
            return True
        return self.best.limit - value <= self.best.blur + noise

    def _mixture(self, columns: Sequence[Column], shares: Array) -> Distribution:
        """A mixture with one part per block, which is again a mixture: of that block's members."""
        outer: list[tuple[Number, Distribution]] = []
        for block, (weight, image) in enumerate(self.blocks):
            inner: list[tuple[Number, Distribution]] = [
                (share / weight, image.members[point])
                for (owner, point), share in zip(columns, shares, strict=True)
                if owner == block and share
            ]
            outer.append((weight, Mixture(inner)))
        return Mixture(outer)
