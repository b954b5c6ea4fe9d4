"""Results derived from one text, shared by every snapshot that holds that text."""

from collections.abc import Iterable
from contextlib import suppress

from wikiweft.store.database import Database, ReadOnlyError


class TextResults:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, digest: bytes, key: str) -> bytes | None:
        found = self._database.query(
            "SELECT body FROM text_results WHERE digest = ? AND key = ?", (digest, key)
        )
        return found[0][0] if found else None

    def save(self, results: Iterable[tuple[bytes, str, bytes]]) -> None:
        """Keep (digest, key, body) rows, unless the workspace is read-only."""
        with suppress(ReadOnlyError), self._database.transaction():
            self._database.insert_many(
                "INSERT OR REPLACE INTO text_results VALUES (?, ?, ?)", results
            )
