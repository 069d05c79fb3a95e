"""The flat that a set's image spans: whether it is one point, and how a question bends on it."""

import math
import random
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mpoly_ctx

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.distributions import Distribution
from setbayes.model import expressions as ex
from setbayes.model.expressions import Expr
from setbayes.model.linearity import as_term
from setbayes.sets.base import CredalSet
from setbayes.sets.image import Image, within

_FLAT = 1e-9  # of the greatest curvature: less than this is rounding


def seen_through(question: Expr) -> list[Expr]:
    """The quantities whose expectations fix the question's value."""
    terms = ex.terms_of(as_term(question) or question)
    both = [quantity for t in terms for quantity in (within(t.quantity, t.given), t.given)]
    return [quantity for quantity in dict.fromkeys(both) if quantity != ex.TRUE]


def spanning(image: Image) -> Array:
    """Members' points, a row each, whose affine hull is that of the whole image (Gram-Schmidt)."""
    image.start()
    found = [image.fractions(0)]
    basis: list[Array] = []  # orthogonal: directions along the image, and ones in which it is flat

    def across(vector: Array) -> Array:
        for known in basis:
            vector = vector - known * Fraction(sum(vector * known), sum(known * known))
        return vector

    for axis in np.eye(len(image.quantities), dtype=object):
        while (direction := across(axis)).any():
            far = _off_plane(image, direction, found[0])
            basis.append(direction if far is None else across(far - found[0]))
            found += [] if far is None else [far]
    return np.array(found)


def _off_plane(image: Image, direction: Array, base: Array) -> Array | None:
    """A member's point that differs from the base in this direction."""
    for weights in direction, -direction:
        peak = image.highest({index: weight for index, weight in enumerate(weights) if weight})
        if peak.point is None or not peak.settled:
            raise clock.expired()
        far = image.fractions(peak.point)
        if weights @ (far - base) > (0 if peak.exact else peak.blur):
            return far
    return None


def only_member(credal: CredalSet, most_worlds: int) -> Distribution | None:
    """The set's member, if it is shown to have just one.

    A set with more is flat in a random direction only by a coincidence of 60 bits. Each world
    counts relative to its own probability, so that a range on a rare one is noticed too.
    """
    member, variables = credal.verdict().member, credal.variables
    if member is None or credal.is_single:
        return member
    if credal.knowledge.worlds > most_worlds:
        return None
    masses, rng = member.array(), random.Random(0)
    rarest = -math.frexp(masses[masses > 0].min())[1]
    scales = [Fraction(2) ** (-math.frexp(mass)[1] if mass else rarest + 10) for mass in masses]
    direction = tuple(Fraction(rng.getrandbits(60), 2**59) * s - s for s in scales)
    image = Image(credal, [ex.Table(variables, direction)])
    low, high = image.highest({0: -1}), image.highest({0: 1})
    if low.low + high.low > (0 if low.exact and high.exact else low.blur + high.blur):
        return None
    if not (low.settled and high.settled):
        raise clock.expired()
    return member


def survives_mixing(credal: CredalSet, question: Expr, limit: Fraction) -> bool:
    """Whether `question <= limit`, true of every member, is shown to be true of their mixtures.

    It is if, multiplied out, it is a quadratic that is convex along the set, and no condition can
    vanish. Cuts could not show that where a whole curve of members reaches the limit.
    """
    if any(isinstance(node, ex.Quotient) for node in ex.nodes(question, ex.is_term)):
        return False
    image = Image(credal, quantities := seen_through(question))
    above, below = _as_fraction(question, quantities)
    excess = above - fmpq(*limit.as_integer_ratio()) * below
    conditions = {term.given for term in ex.terms_of(question)} - {ex.TRUE}
    if excess.total_degree() > 2:
        return False
    if not all(image.highest({quantities.index(c): -1}).high < 0 for c in conditions):
        return False
    axes, origin = range(len(quantities)), [0] * len(quantities)
    hessian = [[float(excess.derivative(i).derivative(j)(*origin)) for j in axes] for i in axes]
    first, *others = spanning(image)
    along = np.linalg.qr(np.array([point - first for point in others] or [0 * first], float).T)[0]
    return np.linalg.eigvalsh(along.T @ hessian @ along).min() >= -_FLAT * np.abs(hessian).max()


def _as_fraction(question: Expr, quantities: list[Expr]) -> tuple[Any, Any]:
    """A dividend and a divisor: polynomials in the quantities' expectations."""
    ring = fmpq_mpoly_ctx.get(("x", len(quantities)))
    one = ring.constant(1)
    unknowns = dict(zip(quantities, ring.gens(), strict=True)) | {ex.TRUE: one}

    def visit(node: Expr, parts: list[tuple[Any, Any]]) -> tuple[Any, Any]:
        if isinstance(node, ex.Term):
            return unknowns[within(node.quantity, node.given)], unknowns[node.given]
        if isinstance(node, ex.Constant):
            return one * fmpq(*node.value.as_integer_ratio()), one
        if not isinstance(node, ex.Sum):
            return math.prod(a for a, _ in parts), math.prod(b for _, b in parts)
        above, below = 0 * one, one
        for weight, (a, b) in zip(node.weights, parts, strict=True):
            shared = below.gcd(b)
            above = above * (b / shared) + fmpq(*weight.as_integer_ratio()) * a * (below / shared)
            below *= b / shared
        return above, below

    return ex.fold(question, visit, ex.is_term)
