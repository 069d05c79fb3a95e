"""What every engine hands back."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from setbayes.engines.distributions import Distribution, Number
from setbayes.model.expressions import Expr, Term
from setbayes.model.knowledge import Statement

TIGHT = 1e-6  # of the largest value that a term of the question takes


@dataclass(frozen=True)
class Optimum:
    """What is known of a supremum: no member exceeds `limit`, and `member` gives `reached`.

    Running out of time leaves a gap between the two, or no member at all. `exact` says that the
    limit is the supremum, proved in rational arithmetic. `error` is a standard error, where the
    set itself was sampled. The `forcing` statements alone imply the limit.
    """

    limit: Number
    reached: Number | None = None
    member: Distribution | None = None
    exact: bool = False
    forcing: tuple[Statement, ...] = ()
    method: str = ""
    error: float | None = None

    def is_closed(self, size: Number, tolerance: float = TIGHT) -> bool:
        if self.exact or self.limit == self.reached:
            return True
        return self.reached is not None and self.limit - self.reached <= tolerance * size

    def joined(self, other: "Optimum") -> "Optimum":
        """The lower limit and the better member of two attempts at the same supremum."""
        if self.exact or other.exact:
            return self if self.exact else other
        inner = max(self, other, key=lambda o: -math.inf if o.reached is None else o.reached)
        outer = min(self, other, key=lambda optimum: optimum.limit)
        return replace(outer, reached=inner.reached, member=inner.member)


class Bet(NamedTuple):
    """The opponent gets stake · (quantity - price) if the term's condition holds, else nothing."""

    term: Term
    price: Fraction
    stake: Fraction
    statement: Statement | None = None


@dataclass(frozen=True)
class Verdict:
    """Whether a set has a member.

    If it has, `impossible` holds the statements' conditions that every member gives probability
    zero. If not, the `suspects` conflict by themselves, and the `bets`, if any, exploit them.
    """

    member: Distribution | None
    impossible: tuple[Expr, ...] = ()
    suspects: tuple[Statement, ...] = ()
    bets: tuple[Bet, ...] = ()

    @property
    def consistent(self) -> bool:
        return self.member is not None
