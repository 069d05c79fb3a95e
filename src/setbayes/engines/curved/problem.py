"""Knowledge and one question as a bilinear program, and the way back from a point to a member."""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce

import numpy as np

from setbayes.compile.factors import Array, Gamble, Scope
from setbayes.compile.plan import plan_for
from setbayes.compile.rows import Row
from setbayes.compile.space import Space
from setbayes.compile.tree import Tree
from setbayes.engines.curved.boxes import cancelled, tightened
from setbayes.engines.curved.claims import Claims
from setbayes.engines.curved.peeling import peel
from setbayes.engines.curved.redundant import strengthen, vanishing_with
from setbayes.engines.curved.relaxation import Relaxation
from setbayes.engines.curved.tables import Tables, separation_scope
from setbayes.engines.distributions import Factored
from setbayes.model import expressions as ex
from setbayes.model.algebra import Interval, interval_of
from setbayes.model.expressions import TRUE, Expr, Term
from setbayes.model.knowledge import Range
from setbayes.solvers.bilinear import ONE, ZERO, Bilinear, Box, Draft


class Problem:
    """The unknowns in `positive` must be above 0: strict slacks, and the question's divisors.

    `known` gives intervals for all terms, and perhaps for other parts of a question. With
    `hopeful`, the conditions that it accepts are wanted positive too.
    """

    def __init__(
        self,
        space: Space,
        claims: Claims,
        rows: Sequence[Row],
        known: Callable[[Expr], Interval | None],
        question: Expr | None = None,
        hopeful: Callable[[Expr], bool] | None = None,
        prior: Sequence[Scope] | None = None,
    ) -> None:
        """With the scopes of a `prior`, even none, every variable that a row names is kept."""
        self.space, self._known, self.draft = space, known, Draft()
        self._cuts = claims.cuts
        subjects = [claim.subject for claim in claims.polynomial] + [question] * bool(question)
        terms = [term for subject in subjects if subject for term in ex.terms_of(subject)]
        self._gambles = {term: space.gamble(*term.operands) for term in terms}
        self._gambles |= {ex.term(t.given): space.gamble(t.given) for t in terms}
        needed = [scope for gamble in self._gambles.values() for scope in gamble.scopes]
        needed += [separation_scope(space, separation) for separation in claims.events]
        needed += prior or []
        self.peeling = peel(space, claims.cuts, rows, needed, prune=prior is None)
        self.tables = Tables(space, self.peeling, self.draft)
        self._unknowns: dict[Expr, int] = {}
        self._positive: list[int] = []
        self._doubtful: set[int] = set()  # the masses of conditions that may be impossible
        for separation in claims.events:
            self.tables.add_separation(separation)
        for row in self.peeling.rows:
            self._add_row(row, hopeful)
        for claim in claims.polynomial:
            self._add_polynomial(claim, hopeful)
        if question:
            value = self._unknown(question, asked=True)
            self.ends = self._combination([value], [-1.0]), value
        self.positive = np.array(sorted(set(self._positive)), np.intp)
        self._finish()

    def _finish(self) -> None:
        """Add `room`, the least share of its own scale that any positive unknown has."""
        draft = self.draft
        self.room = int(draft.unknowns((), 0, 2 if len(self.positive) else 0))
        self.program = draft.done()
        self.box = box = tightened(self.program, self.program.box)
        if box is None:
            return
        zeros = cancelled(self.program, box)
        if len(zeros) or len(self.positive):
            draft.require(zeros[:, None], 1, equal=True)
            pairs = np.column_stack(np.broadcast_arrays(self.positive, self.room))
            draft.require(
                pairs, np.column_stack(np.broadcast_arrays(1, -box.scales[self.positive]))
            )
            self.program, box = draft.done(), box.within(zeros, 0, 0)
            self.box = box if (box.high[self.positive] > 0).all() else None

    def _combination(
        self, columns: Sequence[int] | Array, weights: Sequence[float] | Array, low: float = -np.inf
    ) -> int:
        total = self.draft.unknowns((), low, np.inf)
        self.draft.equate(total, np.asarray(columns), weights)
        return int(total)

    def _mean(self, gamble: Gamble, low: float = -np.inf) -> int:
        columns, weights = self.tables.linear(gamble, gamble.denominator)
        used = weights.nonzero()[0]
        if len(used) == 1 and weights[used[0]] == 1:
            return int(columns[used[0]])
        return self._combination(columns, weights, low)

    def _add_row(self, row: Row, hopeful: Callable[[Expr], bool] | None) -> None:
        linear = self.tables.linear(row.gamble, row.magnitude)
        if row.relation == ">":
            self._positive.append(self._combination(*linear, low=0))
        else:
            self.draft.require(*linear, equal=row.relation == "=")
        given = row.term.given if row.term else TRUE
        if given != TRUE and (row.relation == ">" or (hopeful and hopeful(given))):
            self._positive.append(self._mass(given, row.condition))

    def _mass(self, condition: Expr, gamble: Gamble | None = None) -> int:
        term = ex.term(condition)
        if term not in self._unknowns:
            self._unknowns[term] = self._mean(gamble or self._gambles[term], low=0)
        return self._unknowns[term]

    def _add_polynomial(self, claim: Range, hopeful: Callable[[Expr], bool] | None) -> None:
        """A switch that only an impossible condition can turn on lifts the claim."""
        value = self._unknown(claim.subject)
        conditions = {
            t.given: self._mass(t.given) for t in ex.terms_of(claim.subject) if t.given != TRUE
        }
        strict = claim.low_strict or claim.high_strict
        self._positive += [m for c, m in conditions.items() if strict or (hopeful and hopeful(c))]
        masses = [mass for mass in conditions.values() if mass not in self._positive]
        self._doubtful.update(masses)
        switches = self.draft.switches(len(masses))
        self.draft.multiply(ZERO, switches, np.array(masses, np.intp))
        least, most = interval_of(claim.subject, self._known)
        ends = (1, claim.low, claim.low_strict, least), (-1, claim.high, claim.high_strict, most)
        for sign, end, is_strict, furthest in ends:
            if end is None:
                continue
            lift = float(max(0, sign * (end - furthest)))
            columns = [value, ONE, *switches]
            weights = [sign, -sign * float(end), *[lift] * len(switches)]
            if is_strict:
                self._positive.append(self._combination(columns, weights, low=0))
            else:
                self.draft.require(columns, weights)

    def _unknown(self, subject: Expr, asked: bool = False) -> int:
        def visit(node: Expr, parts: list[int]) -> int:
            if node not in self._unknowns:
                self._unknowns[node] = self._defined(node, parts)
            if asked and isinstance(node, Term) and node.given != TRUE:
                self._positive.append(self._mass(node.given))
            return self._unknowns[node]

        return ex.fold(subject, visit, ex.is_term)

    def _defined(self, node: Expr, parts: list[int]) -> int:
        match node:
            case Term() if node.given == TRUE:
                return self._mean(self._gambles[node])
            case Term():
                return self._quotient(node, self._mean(self._gambles[node]), self._mass(node.given))
            case ex.Constant(value):
                return self._combination([ONE], [float(value)])
            case ex.Sum(_, weights):
                return self._combination(parts, [float(weight) for weight in weights])
            case ex.Quotient((_, divisor)):
                low, high = interval_of(divisor, self._known)
                sign = self.draft.unknowns(
                    (), -1 if low < 0 else 1, 1 if high > 0 or low >= 0 else -1
                )
                self._positive.append(self._product(int(sign), parts[1], low=0))
                return self._quotient(node, *parts)
        return reduce(self._product, parts)

    def _product(self, left: int, right: int, low: float = -np.inf) -> int:
        result = self.draft.unknowns((), low, np.inf)
        self.draft.multiply(result, left, right)
        return int(result)

    def _quotient(self, node: Expr, above: int, below: int) -> int:
        quotient = self.draft.unknowns((), *map(float, interval_of(node, self._known)))
        self.draft.multiply(above, quotient, below)
        return int(quotient)

    @cached_property
    def relaxation(self) -> Relaxation:
        assert self.box
        return Relaxation(self.program, self.box)

    @cached_property
    def strengthened(self) -> tuple[Bilinear, Box]:
        """The program with further unknowns and constraints that tighten its relaxations."""
        assert self.box
        least = np.array([-self.relaxation.maximise(unknown, -1)[0] for unknown in self.positive])
        box = self.box.within(self.positive, least)
        vanishing = self.positive[box.low[self.positive] < 1e-3 * box.high[self.positive]]
        if len(vanishing):
            vanishing = np.union1d(vanishing, self._around(vanishing, box))
        positive = np.concatenate([self.positive, vanishing, (box.low > 0).nonzero()[0]])
        program = strengthen(self.tables, self._cuts, positive, vanishing)
        return program, program.box.within(slice(len(box.low)), *box)

    def _around(self, vanishing: Array, box: Box) -> Array:
        """The masses of the statements' conditions that are positive where those are, if barely."""
        rows = (row for row in self.peeling.rows if row.term and row.condition)
        masses = self._doubtful | {self._mass(r.term.given, r.condition) for r in rows if r.term}
        program = self.draft.done()
        wide = program.box.within(slice(len(box.low)), *box)
        low, high = tightened(program, wide) or wide
        small = (mass for mass in sorted(masses) if low[mass] < 1e-3 * high[mass])
        return np.array([m for m in small if vanishing_with(program, m)[vanishing].any()], np.intp)

    @cached_property
    def _tree(self) -> Tree:
        steps = [*self.peeling.steps, *(step for step, _ in self.peeling.barren)]
        return Tree(plan_for(self.space, [step.scope for step in steps]))

    def member(self, point: Array) -> Factored:
        calibrated = self._tree.calibrate(self._tree.spread(self.tables.factors(point)))
        return Factored.on(self._tree, calibrated.conditionals, calibrated.marginals)
