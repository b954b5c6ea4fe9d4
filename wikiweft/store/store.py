"""The snapshots of a workspace: listing, adding and removing them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path

from wikiweft.errors import UsageError, WikiweftError, first_few
from wikiweft.store.content import SnapshotContent
from wikiweft.store.database import Database
from wikiweft.store.fetched import FetchedAnswers
from wikiweft.store.rejections import Rejections
from wikiweft.store.snapshot import Snapshot
from wikiweft.store.text_results import TextResults
from wikiweft.store.writer import Draft
from wikiweft.wiki.document import Document

_NAMES_IN_A_MESSAGE = 8


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._database = Database(path)
        self.fetched = FetchedAnswers(self._database)
        self.rejections = Rejections(self._database)
        self.text_results = TextResults(self._database)

    def close(self) -> None:
        self._database.close()

    def names(self) -> list[str]:
        found = self._database.query("SELECT name FROM snapshots WHERE name NOT NULL ORDER BY name")
        return [name for (name,) in found]

    def snapshot(self, name: str) -> Snapshot:
        found = self._database.query("SELECT * FROM snapshots WHERE name = ?", (name,))
        if not found:
            raise self._unknown(name)
        return Snapshot(self._database, found[0])

    def matching(self, patterns: str | Iterable[str]) -> list[Snapshot]:
        """Snapshots by exact name, the part before a slash, or a pattern such as ``*/fr/*``."""
        names, chosen = self.names(), []
        for pattern in [patterns] if isinstance(patterns, str) else patterns:
            matches = [name for name in names if name == pattern] or [
                name
                for name in names
                if fnmatchcase(name, pattern) or name.startswith(pattern.rstrip("/") + "/")
            ]
            if not matches:
                raise self._unknown(pattern)
            chosen += matches
        return [self.snapshot(name) for name in dict.fromkeys(chosen)]

    def family(self, name: str) -> list[Snapshot]:
        """What one command made under a name: ``NAME``, or each ``NAME/edition/date``."""
        return [self.snapshot(each) for each in self.names() if f"{each}/".startswith(f"{name}/")]

    def check_new_name(self, name: str, *, replace: bool = False) -> None:
        """Refuse a name before any long work is done for it."""
        if not name.strip() or not name.isprintable():
            raise UsageError(f"A snapshot cannot be named {name!r}; choose another --name.")
        if not replace and name in self.names():
            raise WikiweftError(
                f"A snapshot named {name!r} already exists; choose another --name, "
                "or pass --replace to overwrite it."
            )

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Every snapshot published in the block appears at its end, or none does."""
        with self._database.transaction():
            yield
            if self._database.query("DELETE FROM snapshots WHERE name IS NULL RETURNING id"):
                self._drop_unused_texts()

    def draft(self) -> Draft:
        """Begin a snapshot, inside ``writing``. One that is never published is dropped."""
        return Draft(self._database)

    def publish(
        self, draft: Draft, name: str, content: SnapshotContent, *, replace: bool = False
    ) -> Snapshot:
        """Name a draft. If the name holds the very same content, that is kept, with its cache."""
        fingerprint = draft.complete(content)
        if name not in self.names() or self.snapshot(name).fingerprint != fingerprint:
            self.check_new_name(name, replace=replace)
            self._database.query("UPDATE snapshots SET name = NULL WHERE name = ?", (name,))
            self._database.query("UPDATE snapshots SET name = ? WHERE id = ?", (name, draft.id))
        return self.snapshot(name)

    def add(
        self,
        name: str,
        content: SnapshotContent,
        documents: Iterable[tuple[str, Document]] = (),
        *,
        replace: bool = False,
    ) -> Snapshot:
        with self.writing():
            draft = self.draft()
            draft.add_documents(documents)
            return self.publish(draft, name, content, replace=replace)

    def remove(self, snapshot: Snapshot) -> None:
        with self.writing():
            self._database.query("UPDATE snapshots SET name = NULL WHERE id = ?", (snapshot.id,))

    def _drop_unused_texts(self) -> None:
        for table in ("texts", "text_results"):
            self._database.query(
                f"DELETE FROM {table} WHERE digest NOT IN (SELECT digest FROM documents)"
            )

    def _unknown(self, name: str) -> WikiweftError:
        names = self.names()
        if not names:
            return WikiweftError(
                f"There is no snapshot {name!r}, because {self.path} holds none; make one with "
                "`wikiweft crawl` or `wikiweft import`, or choose another workspace with --db."
            )
        offered = [repr(each) for each in get_close_matches(name, names, len(names), cutoff=0)]
        return WikiweftError(
            f"There is no snapshot {name!r} in {self.path}; "
            f"it holds {first_few(offered, _NAMES_IN_A_MESSAGE)}."
        )
