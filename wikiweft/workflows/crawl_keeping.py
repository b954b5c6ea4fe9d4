"""Naming and storing finished crawls. One that is stored already is recognised."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

from wikiweft.crawler import walk
from wikiweft.store.content import SnapshotContent
from wikiweft.store.snapshot import Snapshot
from wikiweft.store.store import Store
from wikiweft.wiki.document import Document
from wikiweft.workflows.snapshots import announce

_LONGEST_NAME = 60
_DEFAULTS = {"links": 20, "depth": 2}


@dataclass(frozen=True)
class Crawled:
    source: walk.Source
    content: SnapshotContent

    def documents(self) -> Iterator[tuple[str, Document]]:
        for title in self.content.titles:
            if document := self.source.document(title):
                yield title, document


def keep(
    store: Store, crawled: list[Crawled], name: str | None, *, several: bool, overwrite: bool
) -> list[Snapshot]:
    """Store the crawls that are new. Without a ``name``, no other snapshot is in the way."""

    def named(stem: str) -> dict[str, Crawled]:
        if not several:
            return {stem: crawled[0]}
        return {f"{stem}/{it.content.info.edition}/{it.content.info.date}": it for it in crawled}

    def is_stored(full_name: str, each: Crawled) -> bool:
        return (
            full_name in store.names()
            and store.snapshot(full_name).info.details == each.content.info.details
        )

    def is_free(stem: str) -> bool:
        return all(
            full_name not in store.names() or is_stored(full_name, each)
            for full_name, each in named(stem).items()
        )

    if name is None:
        stem = _default_name(crawled[0].content)
        stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        name = next(each for each in stems if overwrite or is_free(each))
    new = {key: each for key, each in named(name).items() if not is_stored(key, each)}
    if new:
        with store.writing():
            for key, each in new.items():
                store.add(key, each.content, each.documents(), replace=overwrite)
        for key in new:
            announce(store.snapshot(key))
    return list(map(store.snapshot, named(name)))


def _default_name(content: SnapshotContent) -> str:
    """Such as ``programming-language``, or ``mars-2005-03-01-10x3`` with other settings."""
    info = content.info
    details = info.details
    words = re.sub(r"[\s!-*,./:-@\[-`{-~-]+", "-", " ".join(details["seeds"]).lower())
    parts = ["".join(filter(str.isprintable, words))[:_LONGEST_NAME].strip("-") or "crawl"]
    if "as of" in details:
        parts.append(details["as of"])
    if any(details[setting] != value for setting, value in _DEFAULTS.items()):
        parts.append(f"{details['links']}x{details['depth']}")
    return "-".join(parts)


def check_name(
    store: Store, name: str, settings: dict[str, Any], *, replace: bool, refresh: bool
) -> None:
    """Refuse a name in use before crawling, unless this may be the replay of its crawl."""
    store.check_new_name(name, replace=True)
    for taken in store.names():
        if taken == name:
            details = store.snapshot(taken).info.details
            same = all(details.get(key) == settings.get(key) for key in (*_DEFAULTS, "as of"))
            store.check_new_name(taken, replace=replace or (same and not refresh))
