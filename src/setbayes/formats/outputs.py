"""Checks on the files that a command is to write, made before any work is done."""

import os
from collections.abc import Iterable

from setbayes.errors import InputError, Place
from setbayes.formats.files import PathLike


def picture_format(path: PathLike) -> str:
    kind = os.path.splitext(path)[1].lower()[1:]
    if kind not in ("png", "svg", "pdf"):
        raise InputError("a picture's name ends in .png, .svg or .pdf", Place(os.fspath(path)))
    return kind


def refuse_overwriting(path: PathLike, inputs: Iterable[object]) -> None:
    for other in inputs:
        named = isinstance(other, str | os.PathLike) and os.path.exists(other)
        if named and os.path.exists(path) and os.path.samefile(path, other):  # type: ignore[arg-type]
            raise InputError("this is an input; write to another file", Place(os.fspath(path)))
