"""What the linear statements alone say of the parts of a question, exactly."""

import math
from fractions import Fraction
from functools import cached_property

from setbayes import clock
from setbayes.compile.faces import closed_ranges_of
from setbayes.engines.distributions import Number
from setbayes.engines.linear.system import LinearSystem
from setbayes.model import expressions as ex
from setbayes.model.algebra import Interval
from setbayes.model.expressions import TRUE, Expr, Term
from setbayes.model.knowledge import Statement
from setbayes.model.linearity import as_term, conjuncts


class OuterRanges:
    """For consistent linear statements. Each limit may take a quarter of the time left."""

    def __init__(self, linear: LinearSystem) -> None:
        self.linear = linear
        self._intervals: dict[Expr, Interval | None] = {}

    def face(self, node: Expr) -> Interval | None:
        """The interval that a term has whatever the statements."""
        return (
            self.linear.space.gamble(node.quantity).extremes() if isinstance(node, Term) else None
        )

    def may_define(self, question: Expr) -> bool:
        conditions = [term.given for term in ex.terms_of(question) if term.given != TRUE]
        member = self.linear.verdict().member
        assert member
        return all(member.expectation(c) or self.limit(ex.term(c)) > 0 for c in conditions)

    def limit(self, term: Term) -> Number:
        with clock.limit(clock.remaining() / 4):
            best = self.linear.maximise(term)
        return best.limit if best else self.linear.space.gamble(term.quantity).extremes()[1]

    def interval(self, node: Expr) -> Interval | None:
        """For a part that is linear, or the quotient of two such with one condition."""
        if node not in self._intervals:
            self._intervals[node] = self._interval(node)
        return self._intervals[node]

    def _interval(self, node: Expr) -> Interval | None:
        if term := as_term(node):
            return -self.limit(ex.term(ex.negative(term.quantity), term.given)), self.limit(term)
        above, below = (
            map(as_term, node.operands) if isinstance(node, ex.Quotient) else (None, None)
        )
        if not above or not below or conjuncts(above.given) != conjuncts(below.given):
            return None
        least, most = self.interval(node.operands[1]) or (0, 0)
        if least < 0 or most <= 0:
            return None
        negated = ex.term(ex.negative(above.quantity), above.given)
        return -self._ratio_limit(negated, below), self._ratio_limit(above, below)

    @cached_property
    def _closure(self) -> LinearSystem:
        """With the edges of strict inequalities, so that every supremum is reached."""
        if all(row.relation != ">" for row in self.linear.rows):
            return self.linear
        closed = (part for s in self.linear.statements for part in closed_ranges_of(s.claim))
        return self.linear.with_statements(map(Statement, closed))

    def _ratio_limit(self, above: Term, below: Term) -> Number:
        """Dinkelbach's method: the limit is a level at which above ≤ level · below throughout."""
        with clock.limit(clock.remaining() / 4):
            level, best = None, self._closure.maximise(below)
            while best and best.member and best.exact:
                if level is not None and best.limit <= 0:
                    return level
                dividend, divisor = (Fraction(best.member.value(t) or 0) for t in (above, below))
                if not divisor or (level is not None and dividend <= level * divisor):
                    break
                level = dividend / divisor
                excess = ex.weighted_sum([(1, above.quantity), (-level, below.quantity)])
                best = self._closure.maximise(ex.term(excess, above.given))
        return math.inf
