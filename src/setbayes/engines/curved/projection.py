"""Linear knowledge too wide for tables, seen from the few variables on which the problem bends.

Its projection on those variables is a polytope of few dimensions. Faces found so far enclose it
and corners found so far lie in it. An optimum within the faces is either a mixture of corners,
or shows the direction in which to ask the linear system for one more face and corner.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np
from scipy.optimize import nnls

from setbayes import clock
from setbayes.compile.factors import Array
from setbayes.engines.curved.claims import Claims
from setbayes.engines.curved.outer import OuterRanges
from setbayes.engines.curved.solver import Solver
from setbayes.engines.distributions import Distribution, Mixture
from setbayes.engines.outcomes import Optimum
from setbayes.errors import LimitError, OutOfTimeError
from setbayes.model.expressions import Expr, Table, Variable, term
from setbayes.model.knowledge import Range, Statement

_CLOSE = 1e-11  # of each probability
_DIGITS = 10**14  # of a direction
_CENTRAL = 1e-3  # the share of a member in which every possible condition is possible
_METHOD = "cutting planes on the variables of the question, each by a linear program"


class ProjectedSolver:
    """Answers as `Solver` does, for questions on the `variables`."""

    def __init__(self, claims: Claims, outer: OuterRanges, variables: Sequence[Variable]) -> None:
        self.claims, self.outer, self.variables = claims, outer, tuple(variables)
        centre = outer.linear.verdict().member
        assert centre
        self._members, self._corners = [centre], [self._marginal(centre)]
        self._faces: dict[tuple[int, ...], Statement] = {}

    def _within_faces(self) -> Solver:
        return Solver(self.claims._replace(linear=list(self._faces.values())), self.outer)

    def member(self, question: Expr | None = None) -> Distribution | None:
        while seen := self._within_faces().member(question):
            target = self._marginal(seen)
            beyond = (target - _CENTRAL * self._corners[0]) / (1 - _CENTRAL)
            if (beyond >= 0).all() and (found := self._lifted(beyond)):
                found = Mixture([(_CENTRAL, self._members[0]), (1 - _CENTRAL, found)])
            elif not (found := self._lifted(target)):
                continue
            if not self._holds(found, question):
                raise LimitError(
                    "the statements are too densely linked, and leave too little room, for a "
                    "member in floating point; widen the tightest of them"
                )
            return found
        return None

    def maximise(self, question: Expr, known: Optimum) -> Optimum:
        known = replace(known, forcing=tuple(self.claims.linear), method=_METHOD)
        with suppress(OutOfTimeError):
            while True:
                best = self._within_faces().maximise(question, known)
                known = replace(known, limit=best.limit)
                if best.member is None or best.member is known.member:
                    break
                first = len(self._members)
                found = self._lifted(self._marginal(best.member))
                for member in filter(None, [*self._members[first:], found]):
                    if self._holds(member, question):
                        value = float(member.value(question) or 0)
                        known = known.joined(replace(known, reached=value, member=member))
                if found:
                    return replace(known, exact=best.exact and known.member is found)
        return known

    def _holds(self, member: Distribution, question: Expr | None) -> bool:
        defined = question is None or member.value(question) is not None
        return defined and self.claims._replace(linear=[]).hold_for(member)

    def _marginal(self, member: Distribution) -> Array:
        table = np.zeros([len(variable.values) for variable in self.variables])
        for world, mass in member.support(self.variables).items():
            table[world] = mass
        return table.ravel()

    def _lifted(self, target: Array) -> Distribution | None:
        """A member with this marginal; None once a new face cuts it off."""
        # Rare worlds weigh more, so that they are matched to as many digits as the others.
        weights = 1 / np.where(target > 0, target, target[target > 0].min())
        while True:
            clock.progress(
                f"projecting on {len(self.variables)} variables: {len(self._faces)} faces"
            )
            offsets = (np.array(self._corners) - target) * weights
            shares = _nearest_mixture(offsets)
            miss = -shares @ offsets
            if np.abs(miss).max() <= _CLOSE:
                break
            direction = _square_to(offsets[shares > 0], miss) * weights
            whole = tuple(
                np.rint(direction / np.abs(direction).max() * _DIGITS).astype(int).tolist()
            )
            if whole in self._faces:
                break
            if target @ whole - self._add_face(whole) > 1e-13 * (target @ np.abs(whole)):
                return None
        return Mixture([(s, m) for s, m in zip(shares.tolist(), self._members, strict=True) if s])

    def _add_face(self, direction: tuple[int, ...]) -> float:
        asked = term(Table(self.variables, tuple(Fraction(entry, _DIGITS) for entry in direction)))
        best = self.outer.linear.maximise(asked)
        clock.check()
        assert best and best.member
        self._faces[direction] = Statement(Range(asked, None, Fraction(best.limit)))
        self._members.append(best.member)
        self._corners.append(self._marginal(best.member))
        return float(best.limit * _DIGITS)


def _nearest_mixture(points: Array) -> Array:
    """The shares of the mixture of the points that is nearest to 0."""
    lengths = np.linalg.norm(points, axis=1).clip(1)
    matrix = np.vstack([points.T, np.ones(len(points))]) / lengths
    shares = nnls(matrix, np.eye(len(matrix))[-1])[0]
    shares = np.where(shares > 1e-14 * shares.max(), shares / lengths, 0)
    return shares / shares.sum()


def _square_to(corners: Array, miss: Array) -> Array:
    """A tiny difference has few digits, so make it square to the face of these corners again."""
    edges = (corners[1:] - corners[0]).T
    return miss - edges @ np.linalg.lstsq(edges, miss)[0] if edges.size else miss
