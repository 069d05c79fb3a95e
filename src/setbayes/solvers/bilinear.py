"""Programs of linear rows and products of two unknowns, and the draft that one is built in."""

import math
from typing import Any, NamedTuple

import numpy as np

from setbayes.solvers.highs import Array

ZERO, ONE = 0, 1  # the first two unknowns of every program are these constants


class Box(NamedTuple):
    low: Array
    high: Array

    @property
    def scales(self) -> Array:
        """How large each unknown can be; 1 for one that is unbounded or 0."""
        sizes = np.maximum(np.abs(self.low), np.abs(self.high))
        return np.where((sizes > 0) & (sizes < np.inf), sizes.clip(1e-300), 1.0)

    def within(self, unknowns: Any, low: Any = -np.inf, high: Any = np.inf) -> "Box":
        box = Box(self.low.copy(), self.high.copy())
        box.low[unknowns] = np.maximum(box.low[unknowns], low)
        box.high[unknowns] = np.minimum(box.high[unknowns], high)
        return box


class Bilinear(NamedTuple):
    """Each row says Σ value · x[column] ≥ 0, or = 0; and x[result] = x[left] · x[right].

    Once the `left` unknowns are fixed the program is linear. `switches` may be taken as 0 or 1.
    """

    box: Box
    rows: Array
    columns: Array
    values: Array
    equal: Array
    result: Array
    left: Array
    right: Array
    switches: Array

    @property
    def width(self) -> int:
        return len(self.box.low)

    @property
    def height(self) -> int:
        return len(self.equal)

    def misses(self, point: Array) -> Array:
        """How far the point is from meeting each product."""
        return np.abs(point[self.result] - point[self.left] * point[self.right])


class Draft:
    """Unknowns are numbers, handed around in arrays of any shape. They are only ever added."""

    def __init__(self, start: Bilinear | None = None) -> None:
        none, ends = np.zeros(0, np.intp), np.array([0.0, 1.0])
        start = start or Bilinear(
            Box(ends, ends), none, none, np.zeros(0), np.zeros(0, bool), none, none, none, none
        )
        self.width, self.height = start.width, start.height
        self._bounds: list[tuple[Array, ...]] = [start.box]
        self._entries = [(start.rows, start.columns, start.values, start.equal)]
        self._products = [(start.result, start.left, start.right)]
        self._switches = [start.switches]

    def unknowns(self, shape: tuple[int, ...] = (), low: Any = 0.0, high: Any = 1.0) -> Array:
        count = math.prod(shape)
        self._bounds.append(
            (np.full(shape, low, float).ravel(), np.full(shape, high, float).ravel())
        )
        self.width += count
        return np.arange(self.width - count, self.width).reshape(shape)

    def switches(self, count: int) -> Array:
        self._switches.append(self.unknowns((count,)))
        return self._switches[-1]

    def require(self, columns: Any, values: Any, equal: Any = False) -> None:
        """A row for each line along the last axis."""
        columns = np.asarray(columns)
        count = columns.size // columns.shape[-1]
        rows = np.arange(count).repeat(columns.shape[-1])
        spread = np.full(columns.shape, values, float).ravel()
        self.require_entries(rows, columns.ravel(), spread, np.full(count, equal))

    def require_entries(self, rows: Array, columns: Array, values: Array, equal: Array) -> None:
        kept = (columns != ZERO) & (values != 0)
        self._entries.append((rows[kept] + self.height, columns[kept], values[kept], equal))
        self.height += len(equal)

    def equate(self, totals: Array, parts: Array, weights: Any = 1.0) -> None:
        """Each total is the weighted sum of its parts, which lie along the last axis."""
        columns = np.concatenate([parts, totals[..., None]], axis=-1)
        values = np.full(columns.shape, -1.0)
        values[..., :-1] = weights
        self.require(columns, values, equal=True)

    def sums(self, parts: Array) -> Array:
        """Unknowns for the totals of probabilities along the last axis."""
        if parts.shape[-1] == 1:
            return parts[..., 0]
        totals = parts.max(axis=-1)  # right as it stands where at most one part is not ZERO
        several = (parts != ZERO).sum(axis=-1) > 1
        totals = np.array(totals)
        totals[several] = self.unknowns((int(several.sum()),))
        self.equate(totals[several], parts[several])
        return totals

    def multiply(self, result: Any, left: Any, right: Any) -> None:
        result, left, right = (part.ravel() for part in np.broadcast_arrays(result, left, right))
        plain = right == ONE
        if plain.any():
            self.equate(result[plain], left[plain, None])
        kept = ~plain & ((right != ZERO) | (result != ZERO))
        self._products.append((result[kept], left[kept], right[kept]))

    def done(self) -> Bilinear:
        low, high = map(np.concatenate, zip(*self._bounds, strict=True))
        rows, columns, values, equal = map(np.concatenate, zip(*self._entries, strict=True))
        result, left, right = map(np.concatenate, zip(*self._products, strict=True))
        switches = np.concatenate(self._switches)
        return Bilinear(Box(low, high), rows, columns, values, equal, result, left, right, switches)
