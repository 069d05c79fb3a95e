"""Which principles a rule kept."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from setbayes.errors import LimitError
from setbayes.results.report import Block, Json, Result, Table


class Finding(NamedTuple):
    """`holds` means only that no trial failed, and is None if the rule answered in none.

    The `counterexample` is knowledge that can be run. Its comments say what went wrong, and
    quote the knowledge that it was `compared_with`.
    """

    holds: bool | None = None
    trials: int = 0
    counterexample: str | None = None
    compared_with: tuple[str, ...] = ()

    def brief(self) -> str:
        return {True: f"survived {self.trials}", False: "fails", None: "not tested"}[self.holds]


@dataclass(frozen=True, repr=False)
class Principles(Result):
    """`result[rule][principle]` is a Finding."""

    findings: Mapping[str, Mapping[str, Finding]]
    refusal: LimitError | None = None  # if time ran out before all trials were made

    def __getitem__(self, rule: str) -> Mapping[str, Finding]:
        return self.findings[rule]

    @property
    def exit_status(self) -> int:
        return 3 if self.refusal else 0

    def to_json(self) -> Json:
        return {
            rule: {principle: finding._asdict() for principle, finding in findings.items()}
            for rule, findings in self.findings.items()
        }

    def report(self) -> list[Block]:
        columns = self.findings.values()
        rows = [[name, *(found[name].brief() for found in columns)] for name in next(iter(columns))]
        note = "To survive so many trials on random polytopes is evidence, not a proof."
        if any(finding.holds is None for found in columns for finding in found.values()):
            note += " A trial in which the rule refuses the knowledge does not count."
        examples = [f.counterexample for found in columns for f in found.values()]
        return [Table(["principle", *self.findings], rows), note, *filter(None, examples)]
