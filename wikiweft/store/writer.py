"""Writing one snapshot, inside the transaction that makes it visible."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from wikiweft.store.arrays import as_bytes, save_bundle
from wikiweft.store.content import SnapshotContent
from wikiweft.store.database import Database
from wikiweft.store.title_list import build_index
from wikiweft.wiki.document import Document

CONTENT_BUNDLE = "content"


class Draft:
    """A snapshot being written. Text may stream in before the articles are numbered."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.id = database.insert("INSERT INTO snapshots DEFAULT VALUES")

    def add_documents(self, documents: Iterable[tuple[str, Document]]) -> None:
        """Store text by article title. A later text for a title replaces the earlier one."""
        for title, document in documents:
            self._database.query("INSERT OR IGNORE INTO texts VALUES (?, ?, ?)", document)
            self._database.query(
                "INSERT OR REPLACE INTO documents VALUES (?, ?, ?)",
                (self.id, title, document.digest),
            )

    def complete(self, content: SnapshotContent) -> str:
        """Store the rest, and return a fingerprint of all that the snapshot holds."""
        links = content.links
        dropped = {"self-links": links.self_links, "repeated links": links.repeats}
        counts = {**dropped, "redirects": len(content.aliases), **content.info.counts}
        counts = {what: int(count) for what, count in counts.items() if count}
        info = replace(content.info, counts=counts).to_json()
        arrays = {
            "titles": content.titles.text[:],
            "aliases": content.aliases.text[:],
            "alias_targets": content.alias_targets.astype(np.int32, copy=False),
            "indptr": links.indptr.astype(np.int32, copy=False),
            "indices": links.indices.astype(np.int32, copy=False),
            **content.extras,
        }
        fingerprint = hashlib.sha256(info.encode())
        for name, array in arrays.items():
            fingerprint.update(f"{name}{array.shape}".encode())
            fingerprint.update(as_bytes(array))
        texts = 0
        for digest in self._digests():
            fingerprint.update(digest)
            texts += 1
        arrays["title_offsets"] = content.titles.offsets[:]
        arrays["alias_offsets"] = content.aliases.offsets[:]
        arrays["title_index"] = build_index(content.titles, content.aliases)
        save_bundle(self._database, self.id, CONTENT_BUNDLE, arrays)
        self._database.query(
            "UPDATE snapshots SET (articles, links, texts, fingerprint, info) = (?, ?, ?, ?, ?) "
            "WHERE id = ?",
            (
                len(content.titles),
                len(links.indices),
                texts,
                fingerprint.hexdigest(),
                info,
                self.id,
            ),
        )
        return fingerprint.hexdigest()

    def _digests(self) -> Iterable[bytes]:
        after = ""
        while found := self._database.query(
            "SELECT title, digest FROM documents WHERE snapshot = ? AND title > ? "
            "ORDER BY title LIMIT 10000",
            (self.id, after),
        ):
            yield from (digest for _, digest in found)
            after = found[-1][0]
