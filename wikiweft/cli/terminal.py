"""Tables, notices and progress bars on a terminal. Nothing here is read as markup."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING

from wikiweft import progress
from wikiweft.report.files import printable
from wikiweft.table import cell_text

if TYPE_CHECKING:
    from rich.progress import Progress

    from wikiweft.report.result import Result

MAX_SCREEN_ROWS = 100
_UNLIMITED_WIDTH = 10_000


def say(message: str) -> None:
    print(printable(" ".join(message.splitlines())), file=sys.stderr, flush=True)


def print_table(result: "Result", file: IO[str], *, shorten: bool) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(result[:MAX_SCREEN_ROWS] if shorten else result)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in result.shown:
        numeric = any(type(row[name]) in (int, float) for row in rows)
        table.add_column(
            Text(printable(name)),
            justify="right" if numeric else "left",
            no_wrap=numeric,
            overflow="fold",
        )
    for row in rows:
        table.add_row(*(Text(printable(cell_text(name, row[name]))) for name in result.shown))
    console = Console(file=file, width=None if file.isatty() else _UNLIMITED_WIDTH)
    # Rather than cut numbers short in a narrow window, let the terminal wrap the lines.
    narrowest = console.measure(table, options=console.options.update_width(_UNLIMITED_WIDTH))
    console.width = max(console.width, narrowest.minimum)
    console.print(table)
    if len(rows) < len(result):
        say(f"Showing {len(rows):,} of {len(result):,} rows; --format csv or json gives them all.")


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


class _Bars:
    """Nested jobs share one live display, which goes away with the last of them."""

    def __init__(self) -> None:
        self._display: Progress | None = None

    @contextmanager
    def __call__(
        self, description: str, total: float | None, unit: str
    ) -> Iterator[progress.Advance]:
        from rich.filesize import decimal

        display = self._display = self._display or _new_display()
        spell = (lambda count: decimal(int(count))) if unit == "bytes" else "{:,.0f}".format
        ending = f"{f' of {spell(total)}' if total else ''} {'' if unit == 'bytes' else unit}"
        task = display.add_task(printable(description), total=total, amount="")
        done = 0.0

        def advance(amount: float) -> None:
            nonlocal done
            done += amount
            display.update(task, completed=done, amount=spell(done) + ending)

        display.start()
        try:
            yield advance
        finally:
            display.remove_task(task)
            if not display.tasks:
                display.stop()
                self._display = None


def _new_display() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[amount]}", markup=False),
        TimeRemainingColumn(),
        console=Console(file=sys.stderr, markup=False, emoji=False, highlight=False),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )


@contextmanager
def listening() -> Iterator[None]:
    """Show notices on stderr, and progress too if a person is watching it."""
    notices = _Notices()
    progress.logger.addHandler(notices)
    try:
        if sys.stderr.isatty():
            with progress.shown_by(_Bars()):
                yield
        else:
            yield
    finally:
        progress.logger.removeHandler(notices)
