"""Every failure that a user can cause, each with its place and its exit status."""

from typing import Any, NamedTuple


class Place(NamedTuple):
    """A position in the user's input. Lines and columns count from 1."""

    source: str = ""
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        parts = [self.source, self.line and f"line {self.line}"]
        parts.append(self.column and f"column {self.column}")
        return ", ".join(part for part in parts if part)


NOWHERE = Place()


class SetbayesError(Exception):
    """The base of all errors. The message gives the cause, then the remedy."""

    exit_status = 2

    def __init__(self, message: str, place: Place = NOWHERE, excerpt: str = "") -> None:
        super().__init__(message, place, excerpt)
        self.message, self.place, self.excerpt = message, place, excerpt

    @property
    def line(self) -> int | None:
        return self.place.line

    @property
    def column(self) -> int | None:
        return self.place.column

    def __str__(self) -> str:
        headline = f"{self.place}: {self.message}" if any(self.place) else self.message
        return f"{headline}\n{self.excerpt}" if self.excerpt else headline

    def to_json(self) -> dict[str, Any]:
        error = {"message": self.message, "line": self.line, "column": self.column}
        return {"error": error | {"source": self.place.source or None}}


class InputError(SetbayesError, ValueError):
    """The input is malformed, or past a stated limit of size or nesting."""


class UndefinedError(SetbayesError):
    """No member of the set gives the question a value."""


class LimitError(SetbayesError):
    """The knowledge is too large for the method that was asked for."""

    exit_status = 3


class OutOfTimeError(LimitError):
    """The time limit came before there was anything to report."""
