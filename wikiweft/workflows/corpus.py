"""Reading a snapshot's articles for link prediction."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from scipy import sparse

from wikiweft.concept.corpus import Corpus, gather
from wikiweft.concept.names import Names
from wikiweft.concept.reading import Reading, read_articles
from wikiweft.concept.tokens import tokenizer
from wikiweft.parallel import Workers
from wikiweft.progress import progress
from wikiweft.store.snapshot import Snapshot
from wikiweft.textnet.settings import TextSettings
from wikiweft.workflows.batches import Batch, batches
from wikiweft.workflows.session import Session

# Compressed. A crawl of a hundred articles is one batch, and so starts no worker.
_BATCH_BYTES = 1_000_000


class Titles(NamedTuple):
    titles: Sequence[str]
    aliases: Sequence[str]
    alias_targets: Sequence[int]

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Titles":
        targets = snapshot.arrays["alias_targets"][:].tolist()
        return cls(snapshot.titles[:], snapshot.aliases[:], targets)

    def numbers(self) -> dict[str, int]:
        aliased = dict(zip(self.aliases, self.alias_targets, strict=True))
        return aliased | {title: number for number, title in enumerate(self.titles)}


def snapshot_corpus(
    session: Session,
    snapshot: Snapshot,
    settings: TextSettings,
    *,
    with_links: bool,
    hidden: sparse.csr_array | None = None,
) -> Corpus:
    snapshot.require_text()
    parcels = batches(snapshot, size=_BATCH_BYTES)
    with progress("Finding mentions", snapshot.text_count, "articles") as advance:

        def counted(readings: Iterable[Reading]) -> Iterator[Reading]:
            for reading in readings:
                yield reading
                advance(len(reading.articles))

        readings = counted(read_batches(session.workers, parcels, settings, with_links=with_links))
        titles = Titles.of(snapshot)
        names = Names(*titles, tokenizer(settings))
        numbers = titles.numbers() if with_links else None
        return gather(readings, snapshot.article_count, names, numbers, hidden)


def read_batches(
    workers: Workers, parcels: Iterable[Batch], settings: TextSettings, *, with_links: bool
) -> Iterator[Reading]:
    return workers.map(partial(_read_batch, settings, with_links), parcels, ahead=2)


def _read_batch(settings: TextSettings, with_links: bool, batch: Batch) -> Reading:
    return read_articles(batch.articles(), settings, with_links=with_links)
