"""Thinning a cloud of points to those that its convex hull needs."""

import numpy as np

from setbayes.compile.factors import Array

FEW = 200  # points: not worth thinning by a library
_DIMENSIONS = 5  # beyond which hulls cost more than they save
_FLAT = 1e-13
RARE = 1e-9  # of a coordinate's largest value: below it, rounding in a hull could matter


def outer_points(points: Array, few: int = FEW) -> Array:
    """The positions of some points whose hull is that of all."""
    everything = np.arange(len(points))
    if len(points) <= 2:
        return everything
    centred = points - points.mean(0)
    _, widths, axes = np.linalg.svd(centred, full_matrices=False)
    spanned = widths > _FLAT * abs(points).max() * len(points) ** 0.5
    if spanned.sum() <= 1:
        along = centred @ axes[0]
        return np.unique([along.argmin(), along.argmax()])
    if spanned.sum() > _DIMENSIONS or len(points) <= few:
        return everything
    from scipy.spatial import ConvexHull, QhullError

    try:
        return np.sort(ConvexHull(centred @ axes[spanned].T / widths[spanned]).vertices)
    except QhullError:
        return everything


def outer_rays(logs: Array, few: int = FEW) -> Array:
    """The same for the cone of vectors, given by their logarithms; zero vectors are left out."""
    logs = np.ascontiguousarray(logs.T)  # numpy is quick along a long axis
    live = np.flatnonzero((logs > -np.inf).any(0))
    if len(live) <= 2:
        return live
    logs = logs[(logs > -np.inf).any(1)].take(live, 1)
    if len(logs) <= 2:
        ratios = logs[0] - logs[-1]
        return live[np.unique([ratios.argmin(), ratios.argmax()])]
    if len(live) <= few:
        return live
    logs -= logs.max(0)
    logs -= logs.max(1, keepdims=True)
    logs -= logs.max(0)
    rare = ((logs < np.log(RARE)) & (logs > -np.inf)).any(0)
    points = np.exp(logs.compress(~rare, 1))
    points /= points.sum(0)
    return np.concatenate([live[rare], live[~rare][outer_points(points.T, few)]])
