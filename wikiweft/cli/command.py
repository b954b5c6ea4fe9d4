"""The options that commands share, defined once, and the decorator that makes a command."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import BadParameter, Option, Typer

from wikiweft.cli.output import Format, Output
from wikiweft.progress import notify
from wikiweft.workflows.registry import workflow

Command = TypeVar("Command", bound=Callable[..., Any])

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
    name: str | None = None, *, figures: bool = False, workers: bool = False, says: str = ""
) -> Callable[[Command], Command]:
    """Make a command that runs the workflow of the same name, and add the shared options.

    The decorated function only declares the command: its parameters are the workflow's, and its
    docstring is the help. A command that has no rows to show ``says`` what it did.
    """

    def register(declaration: Command) -> Command:
        command_name = name or declaration.__name__
        output_options = ([] if says else _ROWS) + (_FIGURES if figures else [])
        worker_options = _WORKERS if workers else []

        def run(db: Path, **arguments: Any) -> None:
            from wikiweft.workflows.session import Session

            output = Output(**{each.name: arguments.pop(each.name) for each in output_options})
            output.check(db)
            resources = {each.name: arguments.pop(each.name) for each in worker_options}
            given = {key: value for key, value in arguments.items() if value is not None}
            with Session(db, **resources) as session:
                result = workflow(command_name)(session, **given)
                if says:
                    notify(says.format(**given))
                else:
                    output.send(result)

        own = inspect.signature(declaration).parameters.values()
        parameters = [*own, *output_options, *worker_options, _DB]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__module__ = declaration.__module__
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        app.command(command_name, help=inspect.getdoc(declaration))(run)
        return declaration

    return register


def words(text: str | None) -> list[str] | None:
    """Split an option such as ``--measure degree,closeness``."""
    return None if text is None else text.lower().replace(",", " ").split()


def numbers(text: str) -> list[int]:
    try:
        return [int(word) for word in words(text) or ()]
    except ValueError as error:
        raise BadParameter(f"{text!r}; give numbers such as 1,3,5") from error
