"""A peeling as a bilinear program: a table of unknown probabilities for each step."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from setbayes import clock
from setbayes.compile.factors import Array, Factor, Gamble, Scope, joint_scope
from setbayes.compile.space import Space
from setbayes.engines.curved.kernels import by_parents, kernel_for
from setbayes.engines.curved.peeling import Cut, Peeling, Step, scope_of
from setbayes.engines.distributions import log_of
from setbayes.model.expressions import Variable
from setbayes.model.independence import Separation
from setbayes.model.knowledge import Aspect
from setbayes.solvers.bilinear import ONE, ZERO, Draft
from setbayes.solvers.exact_lp import floats


class Link(NamedTuple):
    """joint[a, b, c] = kernel[a, c] · rest[b, c], which says that a and b are independent given c.

    `scopes` are the variables behind the three axes, unless some of them are events. Then
    `cells` is the scope of those, with each cell's (a, b, c) or, outside the condition, -1.
    """

    joint: Array
    kernel: Array
    rest: Array
    scopes: tuple[Scope, Scope, Scope] | None
    cells: tuple[Scope, Array] | None = None


def aspect_factor(space: Space, aspect: Aspect) -> Factor:
    """The position of the aspect's value; an event has 1 where it is true."""
    if isinstance(aspect, Variable):
        return Factor((space.number[aspect],), np.arange(len(aspect.values)))
    return space.factor(aspect).mapped(np.asarray, np.intp)


def separation_scope(space: Space, separation: Separation) -> Scope:
    return joint_scope(aspect_factor(space, aspect) for side in separation for aspect in side)


class Tables:
    """Tables are arrays of unknowns with an axis per variable of their scope."""

    def __init__(self, space: Space, peeling: Peeling, draft: Draft) -> None:
        self.space, self.peeling, self.draft = space, peeling, draft
        self.known: dict[Scope, Array] = {(): np.array(ONE)}
        self.links: list[Link] = []
        self._rank = {step.variable: rank for rank, step in enumerate(peeling.steps)}
        for step in reversed(peeling.steps):
            clock.check()
            self.known[step.scope] = self._table(step)
        for cut in peeling.cuts:
            self.add_cut(cut)

    def marginal(self, scope: Scope) -> Array:
        if scope not in self.known:
            home = self.peeling.steps[min(self._rank[variable] for variable in scope)].scope
            parts = self.arranged(home, scope, tuple(v for v in home if v not in scope))
            self.known[scope] = self.draft.sums(parts).reshape(self._shape(scope))
        return self.known[scope]

    def arranged(self, scope: Scope, *groups: Scope) -> Array:
        """A marginal with one axis for each group of its variables."""
        order = [scope.index(variable) for group in groups for variable in group]
        return self.marginal(scope).transpose(order).reshape([*map(self.space.cells, groups)])

    def linear(self, gamble: Gamble, scale: int) -> tuple[Array, Array]:
        """The unknowns and weights that sum to the gamble's whole numbers over `scale`."""
        columns = [self.marginal(scope).ravel() for scope in gamble.scopes]
        values = [factor.table.ravel() for factor in gamble.factors]
        whole = np.concatenate([*values, np.array([gamble.constant], object)])
        return np.concatenate([*columns, [ONE]]), floats(whole, scale)

    def _shape(self, scope: Scope) -> tuple[int, ...]:
        return tuple(self.space.sizes[variable] for variable in scope)

    def _table(self, step: Step) -> Array:
        variable, parents, scope = step
        size, axis = self.space.sizes[variable], scope.index(variable)
        before = scope[:axis] + scope[axis + 1 :]
        rest = self.marginal(before)
        if variable in self.space.helpers:
            table = np.where(
                self.space.helpers[variable].over(before)[..., None] == np.arange(size),
                rest[..., None],
                ZERO,
            )
            return np.moveaxis(table, -1, axis)
        table, live = np.full((*rest.shape, size), ZERO), rest != ZERO
        table[live] = self.draft.unknowns((int(live.sum()), size))
        self.draft.equate(rest[live], table[live])
        self.known[scope] = np.moveaxis(table, -1, axis)
        if others := tuple(v for v in before if v not in parents):
            scopes = (variable,), others, parents
            self._link(
                self.arranged(scope, *scopes), self.arranged(before, others, parents), scopes
            )
        return self.known[scope]

    def add_cut(self, cut: Cut) -> None:
        one, other = sorted(map(scope_of, cut[:2]), key=self.space.cells)
        given = scope_of(cut.given)
        joint = self.arranged(scope_of(cut.scope), one, other, given)
        self._link(joint, self.draft.sums(np.moveaxis(joint, 0, -1)), (one, other, given))

    def add_separation(self, separation: Separation) -> None:
        """An independence of events: the cells are first summed by the values of its sides."""
        scope = separation_scope(self.space, separation)
        cells = self.marginal(scope)

        def values(aspect: Aspect) -> Array:
            return np.broadcast_to(
                aspect_factor(self.space, aspect).over(scope), cells.shape
            ).ravel()

        inside = np.ones(cells.size, bool)
        for aspect in separation.given:
            inside &= isinstance(aspect, Variable) or values(aspect) == 1
        if not inside.any():
            return
        codes = []
        for side in separation:
            columns = np.array([np.zeros(cells.size), *map(values, side)])[:, inside]
            codes.append(np.unique(columns, axis=1, return_inverse=True)[1].ravel())
        codes[:2] = sorted(codes[:2], key=np.max)
        joint = self.draft.unknowns(tuple(code.max() + 1 for code in codes))
        self.draft.require_entries(
            np.concatenate([np.ravel_multi_index(codes, joint.shape), np.arange(joint.size)]),
            np.concatenate([cells.ravel()[inside], joint.ravel()]),
            np.repeat([1.0, -1.0], [inside.sum(), joint.size]),
            np.ones(joint.size, bool),
        )
        rest = self.draft.sums(np.moveaxis(joint, 0, -1))
        self._link(joint, rest, None, certain=not separation.given)
        places = np.full((3, cells.size), -1)
        places[:, inside] = codes
        self.links[-1] = self.links[-1]._replace(cells=(scope, places))

    def _link(
        self,
        joint: Array,
        rest: Array,
        scopes: tuple[Scope, Scope, Scope] | None,
        certain: bool = False,
    ) -> None:
        if certain or (scopes and not scopes[2]):  # nothing is given, so the kernel is a marginal
            kernel = (
                self.marginal(scopes[0]).reshape(-1, 1)
                if scopes
                else self.draft.sums(np.moveaxis(joint, 1, -1))
            )
            self.draft.equate(np.full(1, ONE), kernel.T)
        else:
            kernel = self.kernel(joint.shape[::2], scopes and scopes[::2])
        self.draft.multiply(joint, kernel[:, None], rest)
        self.links.append(Link(joint, kernel, rest, scopes))

    def kernel(self, shape: tuple[int, ...], scopes: Sequence[Scope] | None) -> Array:
        """Unknown conditional distributions, within what the rows say of each by itself."""
        if not scopes or len(scopes[0]) > 1:
            kernel = self.draft.unknowns(shape)
        else:
            [variable], parents = scopes
            family = {variable, *parents}
            rows = [
                row
                for row in self.peeling.rows
                if len(own := row.gamble.scopes) == 1
                and variable in own[0]
                and family.issuperset(own[0])
            ]
            limits = kernel_for(self.space, variable, parents, rows)
            kernel = self.draft.unknowns(shape, limits.low, limits.high)
            for column, values, equal in limits.faces:
                self.draft.require(kernel[:, column], values, equal)
        self.draft.equate(np.full(shape[1], ONE), kernel.T)
        return kernel

    def factors(self, point: Array) -> list[Factor]:
        """The logs of the kernels at a point, whose product is a distribution with its tables."""
        kernels = list(self.peeling.barren)
        for step in self.peeling.steps:
            if step.variable not in self.space.helpers:
                family = tuple(sorted((step.variable, *step.parents)))
                summed = tuple(axis for axis, v in enumerate(step.scope) if v not in family)
                masses = Factor(family, point[self.known[step.scope]].sum(axis=summed))
                table = by_parents(self.space, masses, step.variable, step.parents)
                table = table + (
                    table.sum(axis=0) == 0
                )  # any kernel will do for impossible parents
                kernels.append((step, table / table.sum(axis=0)))
        return [self._factor(step, kernel) for step, kernel in kernels]

    def _factor(self, step: Step, kernel: Array) -> Factor:
        family = tuple(sorted((step.variable, *step.parents)))
        table = kernel.reshape(self._shape((step.variable, *step.parents)))
        return Factor(family, log_of(np.moveaxis(table, 0, family.index(step.variable))))
