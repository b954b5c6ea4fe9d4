"""Sending a result where the shared options ask."""

import io
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from wikiweft.cli.terminal import print_table, say
from wikiweft.errors import UsageError
from wikiweft.report.files import check_target, printable, replacing
from wikiweft.report.formats import ROW_SUFFIXES, write_rows
from wikiweft.report.graph_files import NETWORK_SUFFIXES
from wikiweft.report.result import FIGURE_SUFFIXES, Result

Format = Literal["table", "json", "csv"]

_NEVER_TEXT = (".xlsx", ".xls", ".ods", ".parquet")


@dataclass(frozen=True)
class Output:
    format: Format | None = None
    output: Path | None = None
    plot: Path | None = None
    figure: str | None = None
    report: Path | None = None
    table: str | None = None

    def check(self, workspace: Path) -> None:
        if self.figure and not self.plot:
            raise UsageError("--figure chooses what --plot draws; add --plot FILE.")
        if self.output and self.output.suffix.lower() in _NEVER_TEXT:
            raise UsageError(f"--output cannot write {self.output.suffix}; end the name in .csv.")
        files = [workspace.expanduser().resolve()]
        for path, suffixes in [(self.output, ()), (self.plot, FIGURE_SUFFIXES), (self.report, ())]:
            if path is not None:
                files.append(check_target(path, suffixes).resolve())
        if len(set(files)) < len(files):
            raise UsageError("--db, --output, --plot and --report need a different file each.")

    def send(self, result: Result) -> None:
        rows = Result(result.detail(self.table), title=result.title) if self.table else result
        if self.plot:
            result.plot(self.plot, self.figure)
        if self.report:
            result.report(self.report)
        if self.output and self.output.suffix.lower() in NETWORK_SUFFIXES:
            rows.save(self.output)
        elif self.output:
            with replacing(self.output) as file:
                self._write(rows, file)
        else:
            self._write(rows, sys.stdout)
            sys.stdout.flush()
        for note in result.notes:
            say(note)
        for path in filter(None, (self.plot, self.report)):
            say(f"Wrote {path}.")

    def _write(self, result: Result, file: IO[str]) -> None:
        format = self.format or (self.output.suffix.lower()[1:] if self.output else "table")
        if f".{format}" not in ROW_SUFFIXES:
            print_table(result, file, shorten=self.output is None)
        elif file.isatty():
            write_rows(result, screen := io.StringIO(), format)
            file.write(printable(screen.getvalue()))
        else:
            write_rows(result, file, format)
