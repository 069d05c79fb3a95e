"""One distribution that is known from samples, as sharply as each question asks."""

from __future__ import annotations

import itertools
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from setbayes import clock
from setbayes.compile.classes import Classes
from setbayes.compile.faces import ranges_of
from setbayes.compile.factors import Array
from setbayes.engines.outcomes import Optimum, Verdict
from setbayes.engines.spread import Spread, averages
from setbayes.errors import OutOfTimeError
from setbayes.model import expressions as ex
from setbayes.model.algebra import interval_of
from setbayes.model.expressions import Expr
from setbayes.model.knowledge import Range, Statement
from setbayes.sets.base import CredalSet
from setbayes.sets.points import Points

TIE = 2  # standard errors, within which a statement is taken to hold
_ROUNDING = 1e-13  # of a question's terms: no error is claimed to be smaller
_DOUBT = 5  # standard errors either way, where time ran out before the error was small enough


class Reading(NamedTuple):
    value: float
    error: float
    size: float  # the largest of the question's terms


class Stages:
    """Ever sharper replicates. All are kept, so no answer depends on what was asked before."""

    def __init__(self, more: Callable[[], Array]) -> None:
        self._more, self._found = more, [more()]
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def __iter__(self) -> Iterator[Array]:
        for index in itertools.count():
            with self._lock:
                if index == len(self._found):
                    self._found.append(self._more())
            yield self._found[index]


def standard_errors(replicates: Array) -> Array:
    return replicates.std(axis=0, ddof=1) / math.sqrt(len(replicates))


class Estimate(CredalSet):
    """A member of `source`. A question's error is at most `error` times its width there."""

    is_single = True

    def __init__(
        self, source: CredalSet, classes: Classes, stages: Stages, error: float, kind: str
    ) -> None:
        self.source, self.classes, self.stages, self.error = source, classes, stages, error
        self.knowledge, self.kind = source.knowledge, kind

    def _member(self, replicates: Array) -> Spread:
        masses = replicates.mean(axis=0).clip(0)
        return Spread(self.classes, masses / masses.sum())

    def verdict(self) -> Verdict:
        """The member is sampled until no class's probability has more than the error."""
        sharp = (stage for stage in self.stages if standard_errors(stage).max() <= self.error)
        return Verdict(self._member(next(sharp)))

    def maximise(self, question: Expr) -> Optimum | None:
        with clock.grace():
            read = self._reader(question)
        least, most, width = self._range(question)
        sharp = False
        with suppress(OutOfTimeError):
            for stage in self.stages:
                if (reading := read(stage)) is None:
                    return None
                wanted = max(self.error * (width or reading.size), _ROUNDING * reading.size)
                if sharp := reading.error <= wanted:
                    break
                clock.progress(f"sampling: the error is {reading.error:.1e}, {wanted:.1e} is asked")
        assert reading
        value = min(max(reading.value, least), most)
        limit = value if sharp else min(most, value + _DOUBT * reading.error)
        method = f"the value under {self.kind}"
        return Optimum(limit, value, self._member(stage), method=method, error=reading.error)

    def _range(self, question: Expr) -> tuple[float, float, float]:
        """Safe limits over the source, and a finite width that its members reach, or else 0."""
        with clock.limit(clock.remaining() / 2):
            low, high = (self.source.maximise(goal) for goal in (ex.negative(question), question))
        if not (low and high):
            return -math.inf, math.inf, 0.0
        known = low.reached is not None and high.reached is not None
        width = low.reached + high.reached if known else 0  # type: ignore[operator]
        finite = math.isfinite(low.limit + high.limit)
        return -float(low.limit), float(high.limit), float(width) * finite

    def _reader(self, question: Expr) -> Callable[[Array], Reading | None]:
        """The question's value under the mean of replicates, with the jackknife's error."""
        space, real = self.classes.space, np.dtype(float)
        terms = [node for node in ex.nodes(question, ex.is_term) if isinstance(node, ex.Term)]
        gambles = [
            space.gamble(part, term.given) for term in terms for part in (term.quantity, ex.TRUE)
        ]
        columns = np.array([averages(self.classes, gamble, real) for gamble in gambles]).T

        def value(means: Array) -> float:
            found = {id(term): (mean, mean) for term, mean in zip(terms, means, strict=True)}
            return float(interval_of(question, lambda node: found.get(id(node)))[0])

        def read(replicates: Array) -> Reading | None:
            count, each = len(replicates), replicates @ columns
            sums = each.sum(axis=0) - np.vstack([np.zeros(len(gambles)), each])
            if not sums[:, 1::2].all():
                return None
            whole, *others = map(value, sums[:, ::2] / sums[:, 1::2])
            if not math.isfinite(whole):
                return None
            size = max(abs(replicates.mean(axis=0)) @ abs(columns[:, ::2]) * count / sums[0, 1::2])
            error = math.sqrt((count - 1) * np.var(others))
            return Reading(whole, max(error, _ROUNDING * size), float(size))

        return read

    def restrict(self, statements: Sequence[Statement]) -> CredalSet:
        claims = (claim for statement in statements for claim in ranges_of(statement.claim))
        return self if all(map(self._allows, claims)) else Points(self.knowledge, [], self.kind)

    def _allows(self, claim: Range) -> bool:
        """Within the error a value ties with the limit, which only a strict claim rejects."""
        best = self.maximise(claim.subject)
        if best is None:
            return not (claim.low_strict or claim.high_strict)
        assert best.reached is not None and best.error is not None
        ends = (1, claim.low, claim.low_strict), (-1, claim.high, claim.high_strict)
        play = TIE * best.error
        return all(
            room > play if strict else room >= -play
            for sign, end, strict in ends
            if end is not None
            for room in [sign * (best.reached - end)]
        )
