"""Writing a result file whole or not at all."""

import os
import re
import shutil
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from wikiweft.errors import UsageError, WikiweftError
from wikiweft.scratch import scratch_prefix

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
    if _is_stream(target):
        with target.open(mode, **text) as file:
            yield file
        return
    real = target.resolve()  # A symbolic link stays one.
    partial = real.with_name(f"{scratch_prefix(real.parent)}{threading.get_ident()}.part")
    try:
        with partial.open(mode, **text) as file:
            if real.exists():
                shutil.copymode(real, partial)
            yield file
        partial.replace(real)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = str(target)
        raise
    finally:
        partial.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """A pipe, a device, or a name for an open file such as /dev/stdout."""
    if path.is_symlink() and path.absolute().parts[1] in ("dev", "proc"):
        return True
    return path.exists() and not path.is_file()
