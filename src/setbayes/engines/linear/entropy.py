"""The member of greatest entropy, or least cross-entropy to a prior.

No finite multipliers exist while the rows force some world to zero, so such worlds are found
exactly and removed. That takes linear programs, which are run only if Newton's method, tried
first, does not come out sharp.
"""

import decimal
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array, Factor, Gamble, Scope
from setbayes.compile.plan import TooWideError, plan_for
from setbayes.compile.rows import Row
from setbayes.compile.space import Space
from setbayes.compile.tree import Tree
from setbayes.engines.distributions import NEVER, Factored
from setbayes.engines.linear.cells import CellProgram
from setbayes.engines.linear.layout import scopes_of
from setbayes.engines.linear.newton import Dual, Fit
from setbayes.errors import LimitError

_FIRST_STEPS, _ALL_STEPS = 40, 2000
_SHARP, _SHARP_WHEN_LARGE, _INSIDE = 3e-11, 1e-7, 1e-3  # relative errors of the cells
_PRECISE_WORK = 3e7  # cells · rows², up to which Decimals mend what floats cannot
_MARGIN = 1e-9
_STRETCH = 24  # cliques
_MOST_ENTRIES = 2**25


class Clash(NamedTuple):
    """Rows that no distribution on the allowed worlds satisfies."""

    rows: Sequence[Row]


@dataclass(frozen=True)
class Centre:
    """A member that is positive on all of `tree`, which holds every world that a member allows."""

    tree: Tree
    member: Factored
    entropy: float  # less the expected log of the prior's weights
    touched: Sequence[Row]  # strict rows that it meets only with equality

    def allows(self, event: Gamble) -> bool:
        """Whether some member gives the event positive probability, however small."""
        tables = (f.at(self.tree.home(f.scope).positions) for f in event.factors)
        return event.constant > 0 or any(table.any() for table in tables)


def greatest_entropy(
    space: Space, rows: Sequence[Row], prior: Sequence[Factor] = ()
) -> Centre | Clash:
    """`prior` holds the logs of the prior's weights, and NEVER for its zeros."""
    return _Search(space, rows, prior, []).greatest()


def inner_member(
    space: Space, rows: Sequence[Row], scopes: Sequence[Scope]
) -> Centre | Clash | None:
    """A member that meets with room to spare every inequality that any member does.

    None if floating point and local programs leave that undecided.
    """
    return _Search(space, rows, (), scopes).inner()


class _Search:
    def __init__(
        self, space: Space, rows: Sequence[Row], prior: Sequence[Factor], scopes: Sequence[Scope]
    ) -> None:
        self.rows, self.prior = [row for row in rows if not row.vacuous], prior
        plan = plan_for(space, [*scopes_of(self.rows), *scopes, *(f.scope for f in prior)])
        widest = max(plan.scopes, key=len, default=())
        if (
            space.cells(v for v in widest if v not in space.helpers) * min(200, len(self.rows))
            > _MOST_ENTRIES
        ):
            raise TooWideError(
                f"the statements link the variables too densely for maximum entropy: the junction "
                f"tree has width {len(widest) - 1} and {plan.cells} cells; ask for bounds instead, "
                "or drop statements that link distant variables"
            )
        tree = Tree(plan)
        self.tree = tree.keeping((tree.spread(prior) > NEVER / 2) & _plainly_live(tree, self.rows))
        self.tight = {row for row in self.rows if row.relation == "="}
        self.strain: dict[Row, float] = {}  # each row's multiplier in the latest fit

    @property
    def is_small(self) -> bool:
        return self.tree.size * len(self.rows) ** 2 <= _PRECISE_WORK or (
            self.tree.size <= 4096 and len(self.rows) <= 200
        )

    def greatest(self) -> Centre | Clash:
        wanted = _SHARP if self.is_small else _SHARP_WHEN_LARGE
        fit = self._fit_by_stretches(wanted, margin=0.0)
        if isinstance(fit, Clash):
            return fit
        # A world that must be impossible looks like a rare one, so in small knowledge we make sure.
        if fit.error > wanted or (self.is_small and fit.state.marginals.min(initial=1) < 1e-9):
            if clash := self._reduce(len(self.tree.cliques)):
                return clash
            fit = self._fit(_ALL_STEPS, margin=0.0)
        strict = np.array([row.relation == ">" for row in self.rows], bool)
        borderline = strict & (fit.slacks < 1e-9) & (fit.multipliers < 1e-6)
        nothing: float | decimal.Decimal = 1e-12
        if self.is_small and (fit.error > wanted or borderline.any()):
            fit, nothing = self._precise_fit(fit)
        if fit.error > _SHARP_WHEN_LARGE * 100:
            raise LimitError(
                "maximum entropy needs more digits than floating point has on knowledge this "
                "large; widen the statements that leave almost no room, or split the knowledge"
            )
        return self._centre(
            fit, list(itertools.compress(self.rows, strict & (fit.slacks <= nothing)))
        )

    def inner(self) -> Centre | Clash | None:
        # Equalities leave no room for a margin, so floating point cannot show that they fit.
        equalities = [row for row in self.rows if row in self.tight]
        for _, program in self._programs([] if self.tree.is_empty else equalities, _STRETCH // 2):
            if program.start().value < 0:
                return Clash(program.rows)
        fit = self._fit_by_stretches(_INSIDE, _MARGIN)
        if isinstance(fit, Clash):
            return fit
        return self._centre(fit, []) if fit.error <= _INSIDE else None

    def _fit_by_stretches(self, wanted: float, margin: float) -> Fit | Clash:
        """Until the fit is good, reduce ever longer stretches of the tree, short of all of it."""
        if self.tree.is_empty:
            return Clash(self.rows)
        fit, stretch = self._fit(_FIRST_STEPS, margin), _STRETCH
        while fit.error > wanted and 2 * stretch < len(self.tree.cliques) and not self.is_small:
            before = self.tree.size, len(self.tight)
            if clash := self._reduce(stretch):
                return clash
            if stretch == _STRETCH or before != (self.tree.size, len(self.tight)):
                fit = self._fit(3 * _FIRST_STEPS, margin, fit.multipliers if fit.residual else None)
            stretch *= 4
        return fit

    def _fit(self, steps: int, margin: float, start: Array | None = None) -> Fit:
        margins = np.array([0 if row in self.tight else margin for row in self.rows])
        with np.errstate(all="ignore"):
            dual = Dual(self.tree, self.rows, self.prior, margins if margin else None)
            fit = dual.minimise(steps, start)
        self.strain = dict(zip(self.rows, abs(fit.multipliers).tolist(), strict=True))
        return fit._replace(error=np.inf) if margin and fit.residual > margin / 100 else fit

    def _precise_fit(self, rough: Fit) -> tuple[Fit, decimal.Decimal]:
        """Again in Decimals, with twice the digits that the statements' numbers have, and more."""
        digits = max(
            row.gamble.denominator.bit_length() + row.magnitude.bit_length() for row in self.rows
        )
        start = rough.multipliers if np.isfinite(rough.error) else None
        for precision in 50 + digits // 3, 150 + digits:
            with decimal.localcontext(decimal.Context(prec=precision)):
                fit = Dual(self.tree, self.rows, self.prior, precise=True).minimise(
                    _ALL_STEPS, start
                )
            if fit.error <= _SHARP:
                break
        return fit, decimal.Decimal(10) ** (10 - precision)

    def _centre(self, fit: Fit, touched: Sequence[Row]) -> Centre:
        conditionals, marginals = (np.asarray(a, float) for a in fit.state[1:])
        member = Factored.on(self.tree, conditionals, marginals)
        logs = np.log(conditionals, out=np.zeros(self.tree.size), where=conditionals > 0)
        space = self.tree.space
        unused = [
            size
            for v, size in enumerate(space.sizes[: len(space.variables)])
            if v not in self.tree.plan.top
        ]
        entropy = marginals @ (self.tree.spread(self.prior) - logs) + np.log(unused).sum()
        return Centre(self.tree, member, float(entropy), touched)

    def _programs(
        self, rows: Iterable[Row], stretch: int
    ) -> Iterator[tuple[list[int], CellProgram]]:
        """For each stretch of the tree: its cliques, and the program of the rows within it.

        A clash drives its rows' multipliers up, so the stretch with the largest comes first.
        """
        by_home = defaultdict(list)
        for row in rows:
            by_home[self.tree.plan.home(row.gamble.scopes[0]) if row.gamble.factors else 0].append(
                row
            )

        def strain(indices: list[int]) -> float:
            return max((self.strain.get(row, 0) for i in indices for row in by_home[i]), default=0)

        for indices in sorted(_stretches(self.tree, stretch), key=strain, reverse=True):
            clock.progress(f"checking the statements near clique {min(indices, default=0) + 1}")
            if near := [row for index in indices or [0] for row in by_home[index]]:
                part = self.tree.part(indices)
                yield (
                    indices,
                    CellProgram(part, [r for r in near if part.plan.covers(r.gamble.scopes)]),
                )

    def _reduce(self, stretch: int) -> Clash | None:
        """Remove the cells, and note the tight rows, that each stretch of the tree shows."""
        live, cells = np.ones(self.tree.size, bool), np.arange(self.tree.size)
        for indices, program in self._programs(self.rows, stretch):
            if program.start().value < 0:
                whole = len(indices) == len(self.tree.cliques)
                return Clash(list(program.start().multipliers) if whole else program.rows)
            interior = program.interior()
            own = [cell for index in indices for cell in cells[self.tree.cliques[index].cells]]
            live[own] &= interior.live
            tight = list(itertools.compress(program.rows, interior.tight))
            if not self.prior and any(row.relation == ">" for row in tight):
                return Clash(program.rows)
            self.tight.update(tight)
        self.tree = self.tree.keeping(live)
        return Clash(self.rows) if self.tree.is_empty else None


def _plainly_live(tree: Tree, rows: Sequence[Row]) -> Array:
    """All but the cells that one row rules out by itself, as `P(a | b) = 1` does."""
    ruled_out = []
    for row in rows:
        if len(row.gamble.factors) == 1:
            scope, table = row.gamble.factors[0]
            least, most = min(table.flat), max(table.flat)
            if -row.gamble.constant in ((least, most) if row.relation == "=" else (most,)):
                ruled_out.append(Factor(scope, table != -row.gamble.constant))
    return tree.spread(ruled_out) == 0


def _stretches(tree: Tree, size: int) -> Iterator[list[int]]:
    """Overlapping runs of cliques in depth-first order, where neighbours mostly lie together."""
    children = defaultdict(list)
    for index, parent in enumerate(tree.plan.parents):
        children[parent].append(index)
    order, waiting = [], children[-1]
    while waiting:
        order.append(waiting.pop())
        waiting += children[order[-1]]
    for first in range(0, max(1, len(order) - size // 3), max(1, size - size // 3)):
        yield sorted(order[first : first + size])
