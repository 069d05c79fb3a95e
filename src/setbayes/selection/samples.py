"""Distributions drawn uniformly from a set."""

import numpy as np

from setbayes import clock
from setbayes.compile.classes import totals
from setbayes.compile.factors import Array
from setbayes.engines.volume.centre import Centre
from setbayes.errors import LimitError
from setbayes.selection.shape import shape_of
from setbayes.sets.base import CredalSet

MOST_NUMBERS = 2**26


def uniform_samples(credal: CredalSet, count: int, seed: int) -> Array:
    """A row for each draw, and a column for each world."""
    shape = shape_of(credal)
    labels = shape.classes.of_worlds()
    if count * len(labels) > MOST_NUMBERS:
        raise LimitError(
            f"{count} samples of {len(labels)} worlds pass the limit of {MOST_NUMBERS} numbers; "
            "draw fewer at a time, each lot with its own seed"
        )
    clock.progress("drawing samples")
    masses = Centre(shape.cones, shape.classes.sizes, seed).draws(count)
    # Within a class, the shares of its worlds are uniform too.
    shares = np.random.default_rng([seed, 1]).standard_exponential((count, len(labels)))
    for row, mass in zip(shares, masses, strict=True):
        row *= (mass / totals(labels, row))[labels]
    return shares
