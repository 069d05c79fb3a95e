"""Whether posted odds lose in the long run."""

from dataclasses import dataclass

from setbayes.engines.outcomes import TIGHT
from setbayes.results.book import Book
from setbayes.results.report import Block, Json, Result, span


@dataclass(frozen=True, repr=False)
class Audit(Result):
    """Whether a member gives every posted price, and whether a mixture of members does.

    The book's gain is the opponent's expectation over the set. Odds that contradict each other
    also have a `sure_gain`, over the worlds. If time ran out, what is not known is None.
    """

    member: bool | None = None
    in_hull: bool | None = None
    book: Book | None = None
    coherent: bool | None = None
    sure_gain: tuple[float, float] | None = None
    complete: bool = False

    @property
    def exit_status(self) -> int:
        return 0 if self.complete else 3

    def to_json(self) -> Json:
        sure = self.sure_gain and {"lower": self.sure_gain[0], "upper": self.sure_gain[1]}
        return {
            "member": self.member,
            "in_hull": self.in_hull,
            "book": self.book and self.book.to_json(),
            "coherent": self.coherent,
            "sure_gain": sure,
            "complete": self.complete,
            "verdict": " ".join(self._sentences()),
        }

    def report(self) -> list[Block]:
        return [" ".join(self._sentences()), *([self.book.table()] if self.book else [])]

    def _sentences(self) -> list[str]:
        if self.member:
            return ["A member of the set gives every posted price, so the odds may be right."]
        said = []
        if self.coherent is False:
            said.append("The prices contradict each other: no distribution at all gives them.")
        elif self.member is False:
            mixture = {True: ", though a mixture of members does", False: ", nor does any mixture"}
            said.append(f"No member gives the posted prices{mixture.get(self.in_hull, '')}.")  # type: ignore[arg-type]
        if self.book and self.sure_gain:
            when = "unless all are void" if self.book.is_conditional else "whatever happens"
            said.append(f"The bets below gain {span(*self.sure_gain)}, {when}.")
        if self.book:
            low, high = self.book.gain
            gain = span(max(low, 0) if -low < TIGHT * high else low, high)  # 0, but for rounding
            said.append(f"Over the set, an opponent who makes these bets expects to gain {gain}.")
        elif self.complete:
            said.append(
                "No fixed bets win under some member without losing under another. But the prices "
                "are wrong whichever member is true, so an opponent who learns which one it is "
                "still wins in the long run."
            )
        if not self.complete:
            said.append("Time ran out before the audit was complete; allow a longer --time-limit.")
        return said
