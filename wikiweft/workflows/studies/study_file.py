"""Reading a study file, and finding its mistakes before any work starts."""

import inspect
import os
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from glob import glob
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from wikiweft import progress
from wikiweft.errors import UsageError, WikiweftError, check_choice
from wikiweft.report.result import Result
from wikiweft.text_files import read_text
from wikiweft.workflows.registry import workflow

MAX_FILE_MEGABYTES = 1

COMMANDS = {
    "source": ("import", "crawl", "sample"),
    "analysis": (
        *("keywords", "concepts", "evaluate", "suggest"),
        *("coverage", "rank", "track", "distance"),
        *("reduce", "friends", "sensitivity"),
    ),
}
_TOP_KEYS = ("title", "lists", *COMMANDS)
# A study file is shared, so it holds nobody's contact and writes only to its results folder.
_NOT_KEYS = ("session", "contact", "export", "wikitable")
_STEP_NAME = re.compile(r"\w+(-\w+)*")


@dataclass(frozen=True)
class Step:
    name: str
    command: str
    function: Callable[..., Result]
    settings: dict[str, Any]  # As written, with every default filled in.
    arguments: dict[str, Any]  # What the function is given: files as absolute paths.
    inputs: dict[str, Path]  # The files it reads, by how the study names them.

    def require_inputs(self) -> None:
        for written, path in self.inputs.items():
            if not path.exists():
                raise WikiweftError(
                    f"there is no file {written!r}; paths start from the study file's folder."
                )


@dataclass(frozen=True)
class Study:
    title: str
    sources: list[Step]
    analyses: list[Step]


def read_study(path: Path) -> Study:
    text = read_text(path, MAX_FILE_MEGABYTES, "move long lists to their own files")
    try:
        return _study(tomllib.loads(text), path)
    except (RecursionError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"{path} is not TOML: {error}.") from error
    except OSError as error:
        raise WikiweftError(f"{path}: {error.filename}: {error.strerror}.") from error
    except WikiweftError as error:
        raise type(error)(f"{path}: {error}") from error


def _study(content: dict[str, Any], path: Path) -> Study:
    for key in content:
        check_choice("A top-level key", key, _TOP_KEYS)
    title = _validated("title", content.get("title", path.stem), str)
    lists = _validated("lists", content.get("lists", {}), dict[str, str | list[str]])
    steps: dict[str, list[Step]] = {kind: [] for kind in COMMANDS}
    for kind, found in steps.items():
        entries = content.get(kind, [])
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            raise UsageError(f"begin each {kind} with [[{kind}]], in double brackets.")
        for position, entry in enumerate(entries, 1):
            try:
                found.append(_step(kind, entry, lists, path.absolute().parent))
            except WikiweftError as error:
                raise type(error)(f"{kind} {position}: {error}") from error
        names = [step.name.casefold() for step in found]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise UsageError(f"two [[{kind}]] parts are named {repeated[0]!r}; give each a name.")
    if not any(steps.values()):
        raise UsageError("there is nothing to run; add a [[source]] or an [[analysis]].")
    return Study(title, steps["source"], steps["analysis"])


def _step(kind: str, entry: dict[str, Any], lists: Mapping[str, Any], folder: Path) -> Step:
    given = {key.lower().replace("-", "_"): value for key, value in entry.items()}
    given = {"source" if key == "from" else key: value for key, value in given.items()}
    command = str(given.pop("command", "")).lower()
    check_choice("command", command, COMMANDS[kind])
    function = workflow(command)
    parameters = {
        key: parameter.default
        for key, parameter in inspect.signature(function).parameters.items()
        if key not in _NOT_KEYS
    }
    if kind == "source" and "name" not in given:
        raise UsageError("give it a name, which its snapshots will have.")
    name = str(given["name"] if kind == "source" else given.pop("name", command))
    if kind == "analysis" and not _STEP_NAME.fullmatch(name):
        raise UsageError(f"name cannot be {name!r}; use letters, digits and single hyphens.")

    types = get_type_hints(function)
    arguments, inputs = {}, {}
    for key, value in given.items():
        check_choice(f"A key of {command}", key, parameters)
        value = given[key] = _validated(key, _expanded(value, lists), types[key])
        if isinstance(value, str) and _takes_path(types[key]):
            inputs[value] = _resolved(value, folder)
            value = inputs[value]
        elif isinstance(value, list) and _takes_paths(types[key]):
            files = {
                name: _resolved(name, folder) for each in value for name in _like(each, folder)
            }
            inputs |= files
            value = list(files.values())
        arguments[key] = value
    settings = parameters | given
    if lacking := [key for key, value in settings.items() if value is inspect.Parameter.empty]:
        raise UsageError(f"{command} needs {' and '.join(lacking)}.")
    step = Step(name, command, function, settings, arguments, inputs)
    # A source's files may be gone once the workspace holds its snapshots.
    if kind == "analysis" or all(path.exists() for path in inputs.values()):
        step.require_inputs()
        _rehearse(step)
    return step


def _expanded(value: Any, lists: Mapping[str, Any]) -> Any:
    """Replace "@name" by that list, and spell out dates."""
    if isinstance(value, str) and value.startswith("@"):
        check_choice("A list", value, [f"@{name}" for name in lists] or ["those under [lists]"])
        return lists[value[1:]]
    if isinstance(value, list):
        return [_expanded(each, lists) if isinstance(each, date) else each for each in value]
    return value.isoformat() if isinstance(value, date) else value


def _validated(key: str, value: Any, kind: Any) -> Any:
    adapter = TypeAdapter(kind, config=ConfigDict(arbitrary_types_allowed=True))
    # TOML has no tuples, and one item may stand for a list of one.
    forms = [value, tuple(value)] if isinstance(value, list) else [value, [value]]
    problems = []
    for form in forms:
        try:
            adapter.validate_python(form, strict=True)
        except ValidationError as error:
            problems += error.errors()
        else:
            return form
    raise UsageError(f"{key} cannot be {value!r}; {problems[0]['msg'].lower()}.")


def _takes_path(kind: Any) -> bool:
    options = (kind, *get_args(kind))
    return any((get_origin(option) or option) in (os.PathLike, Path) for option in options)


def _takes_paths(kind: Any) -> bool:
    sequences = [option for option in (kind, *get_args(kind)) if get_origin(option) is Sequence]
    return any(_takes_path(get_args(sequence)[0]) for sequence in sequences)


def _resolved(written: str, folder: Path) -> Path:
    return folder / Path(written).expanduser()


def _like(pattern: str, folder: Path) -> list[str]:
    """The files that match, as a shell would expand it."""
    if _resolved(pattern, folder).exists():
        return [pattern]
    return sorted(glob(str(Path(pattern).expanduser()), root_dir=folder)) or [pattern]  # noqa: PTH207


class _WorkBegins(Exception):
    pass


class _NoSession:
    def __getattr__(self, name: str) -> Any:
        raise _WorkBegins


def _rehearse(step: Step) -> None:
    """A workflow checks its arguments before it touches its session, so run it that far."""
    progress.logger.disabled = True
    try:
        step.function(_NoSession(), **step.arguments)
    except _WorkBegins:
        pass
    finally:
        progress.logger.disabled = False
