"""Writing a result file whole or not at all."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from wikiweft.errors import UsageError, WikiweftError

FilePath = str | os.PathLike[str]

# Terminals obey these and XML forbids them.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    r"""Spell out control characters.

    >>> print(printable("\x1b[31mred"))
    \x1b[31mred
    """
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def check_target(path: FilePath, suffixes: Collection[str] = ()) -> Path:
    """Refuse a place that cannot or must not be written, before the work is done."""
    target = Path(path).expanduser()
    if suffixes and target.suffix.lower() not in suffixes:
        raise UsageError(f"Cannot tell the format of {target}; end it in {', '.join(suffixes)}.")
    if target.is_dir():
        raise WikiweftError(f"{target} is a folder; give a file name.")
    if not target.parent.is_dir():
        raise WikiweftError(f"The folder {target.parent} does not exist; create it first.")
    if target.is_file():
        with target.open("rb") as file:
            if file.read(16) == b"SQLite format 3\0":
                raise WikiweftError(f"{target} is a database; write the result to another file.")
    return target


@contextmanager
def replacing(path: FilePath, mode: str = "w") -> Iterator[IO[Any]]:
    """Open a file that takes the place of ``path`` once it is complete."""
    target = check_target(path)
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    if target.is_symlink() or (target.exists() and not target.is_file()):
        with target.open(mode, **text) as file:  # A pipe or a device must stay what it is.
            yield file
        return
    partial = target.with_name(f".wikiweft-{os.getpid()}.part")
    try:
        with partial.open(mode, **text) as file:
            yield file
        partial.replace(target)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = str(target)
        raise
    finally:
        partial.unlink(missing_ok=True)
