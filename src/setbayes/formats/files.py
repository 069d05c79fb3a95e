"""Reading text, and writing files so that a failure loses nothing."""

import os
import secrets
import shutil
import sys
from pathlib import Path

from setbayes import limits
from setbayes.errors import InputError, Place

PathLike = str | os.PathLike[str]


def source_name(path: PathLike) -> str:
    return "standard input" if path == "-" else os.fspath(path)


def read_text(path: PathLike) -> str:
    """The text of a UTF-8 file, or of standard input for `-`. Line ends stay as they are."""
    name = source_name(path)
    try:
        if path == "-":
            data = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
        else:
            with open(path, "rb") as file:
                data = file.read(limits.FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read the file ({cause}); check the path", Place(name)) from None
    if len(data) > limits.FILE_BYTES:
        megabytes = limits.FILE_BYTES // 10**6
        raise InputError(f"the file is over the limit of {megabytes} MB; split it", Place(name))
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].split(b"\n")
        place = Place(name, len(before), len(before[-1]) + 1)
        raise InputError("the file is not UTF-8 text; save it as UTF-8", place) from None


def write_atomically(path: PathLike, content: str | bytes) -> None:
    """Replace the file in one step, so that it is never seen half written."""
    target = Path(path).resolve()
    draft = target.parent / f".setbayes-{secrets.token_hex(8)}"
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(
            f"cannot write the file ({error.strerror}); check its folder and permissions",
            Place(os.fspath(path)),
        ) from None
    finally:
        if draft.exists():
            draft.unlink()
