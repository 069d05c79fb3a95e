"""A pooled opinion, and what pooling broke."""

from collections.abc import Mapping
from dataclasses import dataclass

from setbayes.model.knowledge import Line
from setbayes.results.answers import Answers
from setbayes.results.report import Block, Json, Result, Table, digits, line_labels


@dataclass(frozen=True, repr=False)
class Breakage(Result):
    """The lines that every expert holds and a pool does not, and those that are `unsettled`."""

    lines: tuple[Line, ...]
    unsettled: tuple[Line, ...] = ()

    @property
    def broken(self) -> list[str]:
        return [line.text for line in self.lines]

    @property
    def exit_status(self) -> int:
        return 3 if self.unsettled else 0

    def to_json(self) -> Json:
        unsettled = [line.text for line in self.unsettled]
        return {"broken": self.broken} | ({"undecided": unsettled} if unsettled else {})

    def report(self) -> list[Block]:
        blocks: list[Block] = []
        for heading, lines in [
            ("Every expert holds these statements, and the pool does not:", self.lines),
            ("A limit came before it was known whether the pool breaks these:", self.unsettled),
        ]:
            rows = list(zip(line_labels(lines), (line.text for line in lines), strict=True))
            blocks += [heading, Table(["line", "statement"], rows)] if rows else []
        return blocks or ["The pool keeps every statement that all the experts hold."]


@dataclass(frozen=True, repr=False)
class Pooled(Result):
    kind: str
    weights: Mapping[str, float]
    answers: Answers
    breakage: Breakage

    @property
    def exit_status(self) -> int:
        return max(self.answers.exit_status, self.breakage.exit_status)

    def to_json(self) -> Json:
        return self.answers.to_json() | {"weights": dict(self.weights)} | self.breakage.to_json()

    def report(self) -> list[Block]:
        weights = ", ".join(f"{name} {digits(weight)}" for name, weight in self.weights.items())
        heading = f"{self.kind.capitalize()}, with the weights {weights}."
        return [heading, *self.answers.report(), *self.breakage.report()]
