"""Texts in parcels for workers, which never open the workspace."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from wikiweft.store.snapshot import Snapshot
from wikiweft.wiki.article import Article
from wikiweft.wiki.document import Document
from wikiweft.wiki.site import Site

# About a third of a second's work under all seven measures.
BATCH_BYTES = 150_000
_BATCH_ARTICLES = 200


class Batch(NamedTuple):
    site: Site
    documents: list[tuple[int, str, Document]]

    def articles(self) -> Iterator[tuple[int, Article]]:
        for number, title, document in self.documents:
            yield number, document.read(title, self.site)


def batches(
    snapshot: Snapshot, numbers: Iterable[int] | None = None, size: int = BATCH_BYTES
) -> Iterator[Batch]:
    """The articles that have text, read from the store only as batches are taken."""
    numbers = range(snapshot.article_count) if numbers is None else numbers
    titled = ((number, snapshot.titles[number]) for number in numbers)
    found = (
        (number, title, text) for number, title in titled if (text := snapshot.document(title))
    )
    return batched(snapshot.info.site, found, size)


def batched(
    site: Site, documents: Iterable[tuple[int, str, Document]], size: int = BATCH_BYTES
) -> Iterator[Batch]:
    batch, filled = Batch(site, []), 0
    for entry in documents:
        batch.documents.append(entry)
        filled += len(entry[2].body)
        if filled >= size or len(batch.documents) == _BATCH_ARTICLES:
            yield batch
            batch, filled = Batch(site, []), 0
    if batch.documents:
        yield batch
