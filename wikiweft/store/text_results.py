"""Results derived from one text, shared by every snapshot that holds that text."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from wikiweft.store.database import Database, ReadOnlyError


class TextResults:
    def __init__(self, database: Database) -> None:
        self._database = database

    def held(self, digest: bytes) -> set[str]:
        """The keys of all that is kept for a text."""
        found = self._database.query("SELECT key FROM text_results WHERE digest = ?", (digest,))
        return {key for (key,) in found}

    def get(self, digest: bytes, keys: Sequence[str]) -> dict[str, bytes]:
        """The body for each key, all of which were ``held``."""
        found = self._database.query(
            "SELECT key, body FROM text_results "
            f"WHERE digest = ? AND key IN ({', '.join('?' * len(keys))})",
            (digest, *keys),
        )
        if len(found) < len(keys):
            raise self._database.gone()
        return dict(found)

    def save(self, results: Iterable[tuple[bytes, str, bytes]]) -> None:
        """Keep (digest, key, body) rows, unless the workspace is read-only."""
        with suppress(ReadOnlyError), self._database.transaction():
            self._database.insert_many(
                "INSERT OR REPLACE INTO text_results VALUES (?, ?, ?)", results
            )
