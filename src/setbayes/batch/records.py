"""A row and its outcome as one flat record, for a spreadsheet."""

import json
from typing import Any

from setbayes.batch.work import Job, Line
from setbayes.formats.ends import ends_of
from setbayes.formats.tables import Layout, Row
from setbayes.results.report import Json


class Recorder:
    """The table's own columns come first. `note` says what, if anything, is wrong with the row."""

    def __init__(self, job: Job, layout: Layout) -> None:
        self.job = job
        self._own = [column for column, title in enumerate(layout.header) if title]
        self._sole = self._sole_ends()
        added = {
            "check": ["consistent"],
            "repair": [*(f"repaired {name}" for name in self._sole), "distance", "least"],
            "ask": [
                " ".join(filter(None, [question, rule, end]))
                for question in job.template.question_texts()
                for rule in ["", *job.rules]
                for end in ("lower", "upper")
            ],
        }[job.command]
        self.header: list[str] = []
        for title in [*(layout.header[column] for column in self._own), *added, "status", "note"]:
            while title in self.header:
                title += "_"
            self.header.append(title)

    def _sole_ends(self) -> dict[str, tuple[Json, int]]:
        """The names that stand just once, as an end: their statement, and which end."""
        template, found = self.job.template, {}
        uses = [token.value for token in template.parameters]
        for item in template.parsed.items:
            ends = ends_of(item.nodes[0]) if item.kind == "STATEMENT" else None
            for side, node in enumerate([ends.low, ends.high] if ends and not ends.radius else []):
                if node and node.kind == "PARAMETER" and uses.count(node.name) == 1:
                    text = item.first.source.text[item.first.start : item.last.end]
                    found[node.name] = {"line": item.first.place.line, "text": text}, side
        return found

    def cells(self, row: Row, line: Line) -> list[Any]:
        found = json.loads(line.text)
        own = [row.cells[column].strip() if column < len(row.cells) else "" for column in self._own]
        status = ["answered", "inconsistent", "error", "limit"][line.exit_status]
        results = self._results(row, found)
        missing = [None] * (len(self.header) - len(own) - len(results) - 2)
        return [*own, *results, *missing, status, _note(found)]

    def _results(self, row: Row, found: Json) -> list[Any]:
        if self.job.command == "check":
            return [found.get("consistent")]
        if self.job.command == "repair":
            if found.get("distance") is None:
                return []
            numbers = [self._repaired(row, name, found["changes"]) for name in self._sole]
            return [*numbers, found["distance"], found["least"]]
        return [
            part.get(end)
            for answer in found.get("answers", [])
            for part in [answer, *(answer.get("selected", {}).get(r, {}) for r in self.job.rules)]
            for end in ("lower", "upper")
        ]

    def _repaired(self, row: Row, name: str, changes: list[Json]) -> float:
        statement, side = self._sole[name]
        moved = (change["to"][side] for change in changes if statement.items() <= change.items())
        return next(moved, float(row.number(self.job.columns[name])))


def _note(found: Json) -> str:
    if "error" in found:
        return found["error"]["message"]
    if found.get("conflict"):
        return "conflict: " + "; ".join(culprit["text"] for culprit in found["conflict"])
    return "; ".join(dict.fromkeys(change["repaired"] for change in found.get("changes", [])))
