"""The rules by name. Their methods are imported only when they are used."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from setbayes.errors import InputError
from setbayes.sets.base import CredalSet
from setbayes.sets.derived import Approximate, unwrapped

if TYPE_CHECKING:
    from setbayes.selection.prior import Weights

Rule = Callable[[CredalSet], CredalSet]

NAMES = (
    "maxent",
    "centroid",
    "maxent-invariant",
    "centroid-invariant",
    "likelihood-interval",
    "likelihood-count",
)
ERROR, SEED = 1e-3, 0


@dataclass(frozen=True)
class NamedRule:
    """One of `NAMES`. The centroid uses `error` and `seed`, and maximum entropy the `prior`."""

    name: str
    error: float = ERROR
    seed: int = SEED
    prior: Weights | None = None

    def __post_init__(self) -> None:
        if self.name not in NAMES:
            raise InputError(f"there is no rule '{self.name}'; choose from: {', '.join(NAMES)}")

    def __call__(self, credal: CredalSet) -> CredalSet:
        credal, exact = unwrapped(credal)
        picked = self._pick(credal)
        return picked if exact else Approximate(picked)

    def _pick(self, credal: CredalSet) -> CredalSet:
        family, _, variant = self.name.partition("-")
        if family == "likelihood":
            from setbayes.selection.likelihood import intervals, likeliest, shares

            return likeliest(intervals if variant == "interval" else shares, credal)
        if family == "maxent" and self.prior:
            from setbayes.selection.prior import nearest, nearest_on_blocks

            return (nearest_on_blocks if variant else nearest)(credal, self.prior)
        if variant:
            from setbayes.selection.partition import on_blocks

            return on_blocks(NamedRule(family, self.error, self.seed), credal)
        if family == "centroid":
            from setbayes.selection.centroid import centroid

            return centroid(credal, self.error, self.seed)
        from setbayes.selection.entropy import maxent

        return maxent(credal)
