"""The nearest numbers for knowledge without alternatives.

Only the conflicts met so far are solved. That is a relaxation, so its least cost is a lower
limit, and it is the answer once the whole knowledge fits. Conflicts that share no dial are
solved apart, which keeps a proof within reach however long the knowledge is.
"""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from setbayes import clock
from setbayes.engines.repair.dials import Clause, Dial, Window
from setbayes.engines.repair.groups import Group
from setbayes.engines.repair.nearest import Nearest
from setbayes.errors import LimitError
from setbayes.model.links import connected
from setbayes.questions.repair.conflicts import Conflict, Opinions

_PLAY = 3e-7  # of the largest change: how far a number found in floating point may be off
_NOISE = 1e-14
_GROWTH = 4
_UNBOUNDED = 10**12  # times the stated number, for a subject that has no limits


class Aim(NamedTuple):
    """The exact number is to lie within `play` of the `target`."""

    target: Fraction
    play: Fraction

    def window(self, dial: Dial) -> Window:
        low, high = self.target - self.play, self.target + self.play
        return dial.allowed(low), dial.allowed(high)


class StuckError(Exception):
    """These clauses conflict whatever their numbers are."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        self.clauses = clauses


class Search:
    """Once `run`, the opinions are consistent with every dial free in its aim's window."""

    def __init__(self, opinions: Opinions) -> None:
        self.opinions = opinions
        self.aims: dict[Dial, Aim] = {}
        self._groups: dict[tuple[int, frozenset[Clause]], Group] = {}
        self._solved: dict[frozenset[Group], Nearest | None] = {}

    @property
    def floor(self) -> float:
        """No repair costs less."""
        return sum(found.cost for found in self._solved.values() if found and found.proved)

    def windows(self) -> dict[Dial, Window]:
        return {dial: aim.window(dial) for dial, aim in self.aims.items()}

    def run(self) -> None:
        """A third of the time is kept back for making the numbers exact."""
        reserve = min(clock.remaining() / 3, 1e6)
        while True:
            clock.progress(f"looking for conflicts; {len(self.aims)} numbers are in question")
            conflicts = self.opinions.conflicts(self.windows())
            spare = max(0, clock.remaining() - reserve)
            if not conflicts:
                with clock.limit(spare):
                    if not self._improve():
                        return
            elif spare and self._learn(conflicts):
                with clock.limit(spare):
                    self._solve()
            else:
                self._loosen([clause for conflict in conflicts for clause in conflict.clauses])

    def _learn(self, conflicts: Sequence[Conflict]) -> bool:
        """Whether any is new. Those with an unconditional clause join all that they touch."""
        known = self._groups.keys() | set()
        for opinion, clauses in conflicts:
            joined = dict.fromkeys(clauses)
            if not all(clause.is_conditional for clause in clauses):
                variables = frozenset().union(*(clause.variables for clause in clauses))
                for key, group in list(self._groups.items()):
                    touches = any(variables & clause.variables for clause in group.clauses)
                    if key[0] == opinion and touches and not group.is_conditional:
                        joined |= dict.fromkeys(group.clauses)
                        if key[1] != joined.keys():
                            del self._groups[key]
            key = opinion, frozenset(joined)
            self._groups.setdefault(key, Group(list(joined), self.opinions.space))
        return self._groups.keys() != known

    def _solve(self) -> None:
        earlier, self._solved = self._solved, {}
        movable = (group for group in self._groups.values() if group.dials)
        for groups in connected(movable, lambda group: group.dials):
            key = frozenset(groups)
            self._solved[key] = earlier.get(key)
            if key not in earlier:
                with suppress(LimitError):  # then `_loosen` finds numbers, if not the nearest
                    self._solved[key] = found = Nearest(groups)
                    self._aim_at(found)

    def _improve(self) -> bool:
        improved = [found for found in self._solved.values() if found and found.improve()]
        for found in improved:
            self._aim_at(found)
        return bool(improved)

    def _aim_at(self, found: Nearest) -> None:
        if found.largest_change < _NOISE * found.system.rarest:
            return
        plays = _PLAY * found.largest_change * found.system.units
        for (dial, value), play in zip(found.values.items(), plays, strict=True):
            play = Fraction(f"{max(play, 4e-16 * abs(value)):.0e}")
            moved = abs(value - dial.stated) > play
            self.aims[dial] = Aim(_rounded(value, play / 100) if moved else dial.stated, play)

    def _loosen(self, clauses: Sequence[Clause]) -> None:
        """For a conflict that floating point did not see, or that only strictness causes."""
        stuck = True
        for dial in dict.fromkeys(dial for clause in clauses for dial in clause.dials):
            target, play = self.aims.get(dial, (dial.stated, Fraction(0)))
            far = min(max(abs(end - target) for end in dial.reach), _UNBOUNDED * (abs(target) + 1))
            if play <= far:
                least = Fraction(f"{float(abs(dial.stated) or 1) * 1e-8:.0e}")
                self.aims[dial], stuck = Aim(target, max(_GROWTH * play, least)), False
        if stuck:
            raise StuckError(clauses)


def _rounded(value: float, step: Fraction) -> Fraction:
    return round(Fraction(value) / step) * step if step else Fraction(value)
