"""What wikis answered, kept compressed so that a crawl resumes and replays."""

from collections.abc import Iterable
from typing import NamedTuple

import zstandard

from wikiweft.store.database import Database


class Answer(NamedTuple):
    time: str  # ISO 8601, UTC.
    body: bytes


class FetchedAnswers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, wiki: str, request: str) -> Answer | None:
        found = self._database.query(
            "SELECT time, body FROM fetched WHERE wiki = ? AND request = ?", (wiki, request)
        )
        return Answer(found[0][0], zstandard.decompress(found[0][1])) if found else None

    def time(self, wiki: str, request: str) -> str | None:
        """When an answer was fetched, without reading it."""
        found = self._database.query(
            "SELECT time FROM fetched WHERE wiki = ? AND request = ?", (wiki, request)
        )
        return found[0][0] if found else None

    def save(self, wiki: str, answers: Iterable[tuple[str, Answer]]) -> None:
        """Keep (request, answer) pairs, all or none."""
        with self._database.transaction():
            self._database.insert_many(
                "INSERT OR REPLACE INTO fetched VALUES (?, ?, ?, ?)",
                (
                    (wiki, request, time, zstandard.compress(body))
                    for request, (time, body) in answers
                ),
            )
