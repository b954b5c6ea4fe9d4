"""The `wikiweft` command: its list of commands, and how failures reach the user."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from wikiweft.cli.command import app
from wikiweft.cli.process import INTERRUPTED
from wikiweft.cli.terminal import listening, say
from wikiweft.errors import UsageError, WikiweftError
from wikiweft.version import VERSION

# Importing a module registers its commands, and `--help` lists them in this order.
_NAMES = ("studies", "crawl", "importing", "snapshots", "concepts", "suggest", "ranks", "reduction")
_MODULES = [import_module(f"wikiweft.cli.{name}").__name__ for name in _NAMES]
app.registered_commands.sort(key=lambda command: _MODULES.index(command.callback.__module__))


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Study Wikipedia as a network. Start with `wikiweft demo`, which needs no network."""
    if version or context.invoked_subcommand is None:
        print(f"wikiweft {VERSION}" if version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        with listening():
            return app(arguments, prog_name="wikiweft", standalone_mode=False) or 0
    except typer.TyperException as error:
        return _fail(f"{error.format_message().rstrip('.')}; see --help.", error.exit_code)
    except WikiweftError as error:
        return _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}.", 1)
    except MemoryError:
        return _fail("Out of memory; use fewer --jobs, or a machine with more.", 1)


def _fail(message: str, status: int) -> int:
    say(f"Error: {message}")
    return status
