"""Where each command's workflow lives, so that only the one in use is imported."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

_MODULES = {
    "concepts": "concept_study.concepts",
    "coverage": "matching.coverage",
    "crawl": "crawl",
    "demo": "studies.demo",
    "distance": "ranks.distance",
    "evaluate": "concept_study.evaluate",
    "export": "exporting",
    "friends": "reduction.friends",
    "import": "importing",
    "keywords": "concept_study.keywords",
    "links": "snapshots",
    "rank": "ranks.rank",
    "reduce": "reduction.reduce",
    "remove": "snapshots",
    "run": "studies.run",
    "sample": "sample",
    "sensitivity": "reduction.sensitivity",
    "snapshots": "snapshots",
    "study": "concept_study.evaluate",
    "suggest": "suggestions.suggest",
    "track": "ranks.track",
}


def workflow(command: str) -> Callable[..., Any]:
    module = import_module(f"wikiweft.workflows.{_MODULES[command]}")
    return getattr(module, "import_files" if command == "import" else command)
