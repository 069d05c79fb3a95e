"""Branch and bound over either/or statements.

A branch has settled some of them and keeps only the envelopes of the rest, so what it allows is a
safe limit. It is split only on a statement that its best member violates. When a limit does not
depend on the latest choice, the other alternatives of that choice are skipped too (backjumping).
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from setbayes import clock
from setbayes.engines.distributions import Distribution, Number, size_of
from setbayes.engines.membership import satisfies
from setbayes.model.knowledge import AllOf, AnyOf, Claim, Knowledge, Statement
from setbayes.model.linearity import is_linear
from setbayes.sets.base import CredalSet
from setbayes.sets.envelope import envelope

T = TypeVar("T")
Build = Callable[[Knowledge], CredalSet]


def has_alternatives(claim: Claim) -> bool:
    if isinstance(claim, AllOf):
        return any(map(has_alternatives, claim.claims))
    return isinstance(claim, AnyOf)


class Branch:
    """`settled` statements hold; of each of the `pending` ones, some alternative does."""

    def __init__(
        self, knowledge: Knowledge, build: Build, added: Iterable[Statement], parent: Branch | None
    ) -> None:
        self.knowledge, self.build, self.parent = knowledge, build, parent
        self.settled: list[Statement] = list(parent.settled) if parent else []
        self.pending: list[Statement] = list(parent.pending) if parent else []
        # Pieces of statements are statements too. Each leads back to the one it was cut from.
        self.whole: dict[Statement, Statement] = dict(parent.whole) if parent else {}
        self._envelopes: dict[Statement, list[Statement]] = (
            dict(parent._envelopes) if parent else {}
        )
        for statement in added:
            self._add(statement)

    def _add(self, statement: Statement) -> None:
        if not has_alternatives(statement.claim):
            self.settled.append(statement)
        elif isinstance(statement.claim, AnyOf):
            self.pending.append(statement)
            pieces = (self._piece(statement, claim) for claim in envelope(statement.claim))
            self._envelopes[statement] = list(pieces)
        elif isinstance(statement.claim, AllOf):
            for claim in statement.claim.claims:
                self._add(self._piece(statement, claim))

    def _piece(self, statement: Statement, claim: Claim) -> Statement:
        piece = replace(statement, claim=claim)
        self.whole[piece] = statement
        return piece

    def choosing(self, choices: Iterable[tuple[Statement, Claim]]) -> Branch:
        child = Branch(self.knowledge, self.build, (), self)
        for statement, claim in choices:
            child.pending.remove(statement)
            child._add(child._piece(statement, claim))
        return child

    def split(self, statement: Statement) -> list[Branch]:
        return [self.choosing([(statement, claim)]) for claim in _alternatives(statement)]

    def around(self, members: Sequence[Distribution]) -> Branch | Statement:
        """The leaf below that holds the members, or else a pending statement that they violate."""
        branch = self
        while branch.pending:
            choices = []
            for statement in branch.pending:
                held = (
                    c for c in _alternatives(statement) if all(satisfies(m, c) for m in members)
                )
                if (claim := next(held, None)) is None:
                    return next(s for s in branch.lineage([statement]) if s in self.pending)
                choices.append((statement, claim))
            branch = branch.choosing(choices)
        return branch

    def lineage(self, statements: Iterable[Statement]) -> Iterator[Statement]:
        """The statements, and all that they were cut from."""
        for statement in statements:
            yield statement
            while statement in self.whole:
                yield (statement := self.whole[statement])

    @property
    def kept(self) -> list[Statement]:
        """The statements of its relaxation."""
        return [*self.settled, *(piece for s in self.pending for piece in self._envelopes[s])]

    @cached_property
    def relaxed(self) -> CredalSet:
        linear = all(is_linear(statement.claim) for statement in self.settled)
        kept = self.kept
        reused = self.parent.relaxed.stating(kept) if self.parent and linear else None
        return reused or self.build(self.knowledge.stating(kept))


def _alternatives(statement: Statement) -> tuple[Claim, ...]:
    assert isinstance(statement.claim, AnyOf)
    return statement.claim.claims


@dataclass(frozen=True)
class Appraisal(Generic[T]):
    """The best that a set without alternatives offers, which the `reasons` alone imply."""

    limit: Number
    members: Sequence[Distribution]
    reasons: Sequence[Statement]
    details: T
    attained: bool = True


class _Fork(NamedTuple):
    statement: Statement
    limit: Number
    waiting: list[tuple[Branch, Appraisal | None]]  # type: ignore[type-arg]
    reasons: set[Statement]


@dataclass
class Search(Generic[T]):
    """Yields the leaves that are not `beaten`, a test that may tighten along the way."""

    appraise: Callable[[CredalSet], Appraisal[T] | None]
    beaten: Callable[[Number], bool]
    tolerance: float = 1e-7  # within which two limits in floating point are the same
    reasons: set[Statement] = field(default_factory=set)  # once it ends: what it rested on
    _forks: list[_Fork] = field(default_factory=list)

    @property
    def unexplored(self) -> Number | None:
        """A limit on all that has not been yielded yet; None before the root is appraised."""
        return self._forks[0].limit if self._forks else None

    def leaves(self, root: Branch) -> Iterator[tuple[Branch, Appraisal[T]]]:
        forks = self._forks
        branch, found = root, self._appraised(root)
        while True:
            clock.check()
            if found and not self.beaten(found.limit):
                leaf, statement = self._descend(branch, found)
                if leaf:
                    yield leaf
                if statement:
                    children = [
                        (child, self._appraised(child)) for child in branch.split(statement)
                    ]
                    children.sort(key=lambda child: child[1].limit if child[1] else float("inf"))
                    forks.append(_Fork(statement, found.limit, children, {statement}))
                    branch, found = children.pop()
                    continue
            verdict = branch.relaxed.verdict()
            self.reasons = set(
                branch.lineage(found.reasons if found else verdict.suspects or branch.kept)
            )
            while forks:
                if forks[-1].statement in self.reasons:
                    self.reasons |= set(branch.lineage(forks[-1].reasons))
                    forks[-1].reasons.update(self.reasons)
                    if forks[-1].waiting:
                        break
                forks.pop()
            else:
                return
            branch, found = forks[-1].waiting.pop()

    def _appraised(self, branch: Branch) -> Appraisal[T] | None:
        return self.appraise(branch.relaxed) if branch.relaxed.verdict().consistent else None

    def _descend(
        self, branch: Branch, found: Appraisal[T]
    ) -> tuple[tuple[Branch, Appraisal[T]] | None, Statement | None]:
        """A leaf that is as good as the branch, or else the statement to split it on."""
        if not branch.pending:
            return (branch, found), None
        leaf = branch.around(found.members) if found.members else branch.pending[0]
        if isinstance(leaf, Statement):
            return None, leaf
        # The member may fit only by making a condition impossible, or lie on an open edge.
        again = self._appraised(leaf)
        if again and again.attained >= found.attained and self._as_good(again.limit, found.limit):
            return (leaf, replace(again, limit=max(again.limit, found.limit))), None
        blamed = set(leaf.lineage(again.reasons if again else leaf.relaxed.verdict().suspects))
        return None, next((s for s in branch.pending if s in blamed), branch.pending[0])

    def _as_good(self, limit: Number, other: Number) -> bool:
        floating = isinstance(limit, float) or isinstance(other, float)
        return limit >= other or (floating and limit >= other - self.tolerance * size_of(other))
