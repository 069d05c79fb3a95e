"""The numbers that a repair moves, and the knowledge that results."""

import os
from dataclasses import dataclass, replace
from functools import cached_property

from setbayes.errors import InputError, Place
from setbayes.formats.files import PathLike, write_atomically
from setbayes.formats.load import format_of
from setbayes.formats.revising import revised_line
from setbayes.model.algebra import Interval
from setbayes.model.knowledge import Claim, Knowledge, Line, Range, Statement
from setbayes.model.wording import lines_of
from setbayes.results.consistency import Consistency, InconsistentError
from setbayes.results.report import Block, Json, Result, digits, finite, line_json, line_labels
from setbayes.sets.base import CredalSet
from setbayes.sets.choose import set_of


@dataclass(frozen=True, repr=False)
class Change:
    """A range of a statement, `old` and `new`. `claim` is all that the statement then says."""

    statement: Statement
    old: Range
    new: Range
    claim: Claim
    reach: Interval  # of the range's subject, which stands in for a missing end

    @property
    def origin(self) -> Line:
        return lines_of(self.statement)[0]

    @property
    def line(self) -> int | None:
        return self.origin.place.line

    @property
    def before(self) -> tuple[float, float]:
        return self._ends(self.old)

    @property
    def after(self) -> tuple[float, float]:
        return self._ends(self.new)

    @cached_property
    def text(self) -> str:
        """The repaired statement."""
        return revised_line(self.statement, self.claim)

    def _ends(self, claim: Range) -> tuple[float, float]:
        stated = [end for end in (self.old.low, self.old.high) if end is not None]
        low = min(self.reach[0], *stated) if claim.low is None else claim.low
        high = max(self.reach[1], *stated) if claim.high is None else claim.high
        return float(low), float(high)

    def to_json(self) -> Json:
        ends = {"from": list(map(finite, self.before)), "to": list(map(finite, self.after))}
        return line_json(self.origin) | ends | {"repaired": self.text}

    def __repr__(self) -> str:
        return f"<line {self.line}: {self.text}>"


@dataclass(frozen=True, repr=False)
class Repair(Result):
    """`distance` is the weighted sum of squared changes; `least`, whether it is proved smallest."""

    original: Knowledge
    changes: tuple[Change, ...] = ()
    distance: float = 0.0
    least: bool = True
    hurried: bool = False  # the time limit cut the search short

    @property
    def exit_status(self) -> int:
        return 3 if self.hurried else 0

    @property
    def _revisions(self) -> dict[Statement, Claim]:
        return {change.statement: change.claim for change in self.changes}

    @cached_property
    def repaired(self) -> CredalSet:
        """The set that the repaired knowledge describes."""
        new = {
            c.statement: replace(c.statement, claim=c.claim, lines=(Line(c.text, c.origin.place),))
            for c in self.changes
        }
        return set_of(self.original.stating(new.get(s, s) for s in self.original.statements))

    def rewritten(self, text: str) -> str:
        """The `text` that the knowledge was parsed from, with the new numbers in it."""
        from setbayes.formats.revising_files import revised_source

        return revised_source(text, "", self._revisions)

    def write(self, path: PathLike, source: PathLike | None = None) -> None:
        """Write the repaired knowledge. In the format of its `source` file, the layout is kept.

        The source is known if all statements came from one file. Any knowledge can be a .kb file.
        """
        from setbayes.formats.kb.writer import knowledge_text
        from setbayes.formats.revising_files import revised_file

        names = {s.place.source for s in self.original.statements if s.lines}
        if source is None and len(names) == 1:
            source = names.pop()
        if source is not None and os.path.isfile(source) and format_of(source) == format_of(path):
            self.require_only(os.fspath(source))
            write_atomically(path, revised_file(source, self._revisions))
        elif format_of(path) == ".kb":
            write_atomically(path, knowledge_text(self.repaired.knowledge))
        else:
            raise InputError(
                "a repair is written in the format of its file, or as .kb; give that extension",
                Place(os.fspath(path)),
            )

    def require_only(self, source: str) -> None:
        for change in self.changes:
            if change.origin.place.source != source:
                raise InputError(
                    f"the repair also moves this line, but only {source} is written; mark it "
                    "@fixed, or join the files with convert",
                    change.origin.place,
                )

    def to_json(self) -> Json:
        changes = [change.to_json() for change in self.changes]
        return {"changes": changes, "distance": finite(self.distance), "least": self.least}

    def report(self) -> list[Block]:
        if not self.changes:
            return ["Consistent: there is nothing to repair."]
        lines = list({change.statement: change for change in self.changes}.values())
        labels = line_labels([change.origin for change in lines])
        width = max(map(len, labels))
        diff = [
            f"{sign} {label:>{width}}  {text}"
            for label, change in zip(labels, lines, strict=True)
            for sign, text in (("-", change.origin.text), ("+", change.text))
        ]
        verdict = "no consistent numbers are nearer" if self.least else "a nearer repair may exist"
        cause = ", as time ran out" * self.hurried
        return ["\n".join(diff), f"Distance {digits(self.distance)}; {verdict}{cause}."]


class UnrepairableError(InconsistentError):
    """The lines that `check` names conflict, whatever a repair does with the numbers."""

    def __init__(self, check: Consistency) -> None:
        super().__init__(check)
        self.message = (
            "No repair exists: the lines below are @fixed, or no number in them can help. "
            f"Free one, or remove it.\n\n{self.message}"
        )

    def to_json(self) -> Json:
        return super().to_json() | {"changes": [], "distance": None, "least": False}

    def __reduce__(self) -> tuple[type, tuple[Consistency]]:
        return UnrepairableError, (self.check,)
