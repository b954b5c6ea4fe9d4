"""The options that commands share, defined once, and the decorator that adds them."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Option, Typer

from wikiweft.cli.output import Format, Output
from wikiweft.errors import UsageError

Command = TypeVar("Command", bound=Callable[..., Any])
Item = TypeVar("Item")

app = Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def _option(
    name: str, kind: Any, help: str, default: Any = None, **extra: Any
) -> inspect.Parameter:
    annotation = Annotated[kind, Option(f"--{name}", help=help, **extra)]
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=default, annotation=annotation)


_DB = _option(
    "db", Path, "The workspace.", Path("wikiweft.db"), envvar="WIKIWEFT_DB", metavar="FILE"
)
_ROWS = [
    _option("format", Format | None, "By default a table, or what --output's ending says."),
    _option("output", Path | None, "Write the rows to this file.", metavar="FILE"),
]
_FIGURES = [
    _option("plot", Path | None, "Draw a figure: .svg, .png or .pdf.", metavar="FILE"),
    _option("figure", str | None, "Which of the report's figures --plot draws.", metavar="NAME"),
    _option("table", str | None, "Print another of the report's tables.", metavar="NAME"),
    _option("report", Path | None, "Write every table and figure as one page.", metavar="FILE"),
]
_WORKERS = [
    _option("jobs", int | None, "Cores to use; all by default.", metavar="N"),
    _option("cluster", str | None, "Work on this Dask scheduler instead.", metavar="ADDRESS"),
]


def command(
    name: str | None = None, *, rows: bool = True, figures: bool = False, workers: bool = False
) -> Callable[[Command], Command]:
    """Register ``function(session, ...) -> Result`` as a command, with the shared options."""

    def register(function: Command) -> Command:
        output_options = (_ROWS if rows else []) + (_FIGURES if figures else [])
        worker_options = _WORKERS if workers else []

        def run(db: Path, **arguments: Any) -> None:
            from wikiweft.workflows.session import Session

            output = Output(**{each.name: arguments.pop(each.name) for each in output_options})
            output.check(db)
            resources = {each.name: arguments.pop(each.name) for each in worker_options}
            with Session(db, **resources) as session:
                result = function(session, **arguments)
                if rows:
                    output.send(result)

        own = list(inspect.signature(function).parameters.values())[1:]
        parameters = [*own, *output_options, *worker_options, _DB]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__module__ = function.__module__
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        app.command(name or function.__name__, help=inspect.getdoc(function))(run)
        return function

    return register


def comma_list(option: str, text: str, convert: Callable[[str], Item]) -> list[Item]:
    """Split an option such as ``--threshold 1,3,5``."""
    try:
        return [convert(part) for part in text.replace(",", " ").split()]
    except ValueError as error:
        raise UsageError(f"{option} cannot be {text!r}; give numbers such as 1,3,5.") from error
