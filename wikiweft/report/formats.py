"""A table as CSV or JSON, whole and with every digit."""

import csv
import json
import re
from typing import IO, Any

from wikiweft.spreadsheet import guard
from wikiweft.table import Table

# JSON escapes the other control characters itself.
_TERMINAL_CONTROLS = re.compile("[\x7f-\x9f]")


def write_csv(table: Table, file: IO[str], delimiter: str = ",") -> None:
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    writer.writerow(map(guard, table.columns))
    for block in table.blocks():
        writer.writerows(zip(*map(_guarded, block), strict=True))


def write_json(table: Table, file: IO[str]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    separator = "[\n"
    for row in table:
        file.write(separator + _TERMINAL_CONTROLS.sub(_escaped, encode(row)))
        separator = ",\n"
    file.write("\n]\n" if table else "[]\n")


def _guarded(values: list[Any]) -> list[Any]:
    return [guard(value) if isinstance(value, str) else value for value in values]


def _escaped(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"
