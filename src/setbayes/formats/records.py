"""The records of a CSV file, streamed, and where among them the header stands."""

import csv
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from setbayes.errors import InputError, Place
from setbayes.formats.files import PathLike, source_name

LINE_CHARACTERS = 1_000_000
SEPARATORS = ";\t,"  # in a table of one column a comma marks decimals, so it is tried last


class Record(NamedTuple):
    """The cells that start on one line. A `fault` says why they cannot be trusted."""

    line: int
    cells: Sequence[str]
    fault: str = ""


def lines_of(path: PathLike) -> Iterator[str]:
    """The file line by line. A byte that is not UTF-8 spoils only the cell that holds it."""
    name, number = source_name(path), 1
    try:
        with open(
            0 if path == "-" else path,
            encoding="utf-8-sig",
            errors="surrogateescape",
            newline="",
            closefd=path != "-",
        ) as file:
            while 0 < len(line := file.readline(LINE_CHARACTERS)) < LINE_CHARACTERS:
                number += 1
                yield line
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read the file ({cause}); check the path", Place(name)) from None
    if line:
        raise InputError(
            f"a line may have {LINE_CHARACTERS:,} characters; put each row on a line of its own",
            Place(name, number),
        )


def records(lines: Iterable[str], separator: str) -> Iterator[Record]:
    """A stray quote spoils its own line; those that it would swallow are read again."""
    rest, again = iter(lines), deque[str]()
    taken: list[str] = []

    def supply() -> Iterator[str]:
        while line := again.popleft() if again else next(rest, ""):
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(
                supply(), delimiter=separator, skipinitialspace=True, strict=True
            ):
                yield Record(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            fault = (
                'a quoted cell does not end where the cell ends; close it, and write "" for a '
                "quote inside it"
                if '"' in taken[0]
                else f"a cell may have {csv.field_size_limit():,} characters; shorten it"
            )
            yield Record(number, [taken[0]], fault)
            number += 1
            again.extendleft(taken[:0:-1])
            taken.clear()


def extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last that is filled."""
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def find_header(
    sample: Sequence[str], known: Callable[[Sequence[str]], int]
) -> tuple[str, Record] | None:
    """The separator and the header: the first record with most `known` names, else most cells."""

    def reading(separator: str) -> tuple[tuple[int, int], str, Record]:
        found = list(records(sample, separator))
        header = max(found, key=lambda record: (known(record.cells), extent(record.cells)))
        widths = Counter(len(record.cells) for record in found if record.cells[1:])
        regular = widths[len(header.cells)]
        return (known(header.cells), regular), separator, header

    if not any(line.strip().strip(SEPARATORS) for line in sample):
        return None
    return max(map(reading, SEPARATORS), key=lambda found: found[0])[1:]
