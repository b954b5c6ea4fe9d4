"""Reading the text files that users give, which are UTF-8."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from wikiweft.errors import WikiweftError


def decode(content: bytes, name: object, first_line: Callable[[], int] = lambda: 1) -> str:
    try:
        text = content.decode("utf-8-sig")
        fault = content.find(b"\0")  # Valid UTF-8, but never text.
    except UnicodeDecodeError as error:
        fault = error.start
    if fault >= 0:
        line = first_line() + content.count(b"\n", 0, fault)
        raise WikiweftError(f"{name}, line {line:,}, is not UTF-8 text; save the file as UTF-8.")
    return text


def read_bytes(file: Path | BinaryIO, megabytes: int, remedy: str) -> bytes:
    """A whole file or pipe. ``remedy`` is for one that is over the limit."""
    with file.open("rb") if isinstance(file, Path) else file as stream:
        content = stream.read((megabytes << 20) + 1)
    if len(content) > megabytes << 20:
        raise WikiweftError(f"{_name(file)} is over {megabytes} MB; {remedy}.")
    return content


def read_text(file: Path | BinaryIO, megabytes: int, remedy: str) -> str:
    return decode(read_bytes(file, megabytes, remedy), _name(file))


def _name(file: Path | BinaryIO) -> object:
    return file if isinstance(file, Path) else "stdin"
