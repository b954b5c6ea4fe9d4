"""Suggested links that someone has turned down, by wiki, so that they outlive any snapshot."""

from collections.abc import Iterable

from wikiweft.store.database import Database


class Rejections:
    def __init__(self, database: Database) -> None:
        self._database = database

    def pairs(self, wiki: str) -> list[tuple[str, str]]:
        """The source and target titles of every rejected link."""
        return self._database.query(
            "SELECT source, target FROM rejections WHERE wiki = ? ORDER BY source, target", (wiki,)
        )

    def add(self, wiki: str, pairs: Iterable[tuple[str, str]]) -> None:
        self._change("INSERT OR IGNORE INTO rejections VALUES (?, ?, ?)", wiki, pairs)

    def remove(self, wiki: str, pairs: Iterable[tuple[str, str]]) -> None:
        self._change(
            "DELETE FROM rejections WHERE wiki = ? AND source = ? AND target = ?", wiki, pairs
        )

    def _change(self, statement: str, wiki: str, pairs: Iterable[tuple[str, str]]) -> None:
        with self._database.transaction():
            self._database.insert_many(statement, ((wiki, *pair) for pair in pairs))
