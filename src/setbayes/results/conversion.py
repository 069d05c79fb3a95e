"""What `convert` wrote."""

from dataclasses import dataclass

from setbayes.model.knowledge import Knowledge
from setbayes.results.report import Block, Json, Result


@dataclass(frozen=True, repr=False)
class Conversion(Result):
    """Without a `path`, the text itself is the report."""

    knowledge: Knowledge
    text: str
    path: str | None

    def to_json(self) -> Json:
        known = self.knowledge
        counts = {"variables": len(known.variables), "statements": len(known.statements)}
        return counts | ({"written": self.path} if self.path else {"text": self.text})

    def report(self) -> list[Block]:
        if not self.path:
            return [self.text.rstrip()]
        counts = "variables: {variables}, statements: {statements}".format_map(self.to_json())
        return [f"Wrote {self.path} ({counts})."]
