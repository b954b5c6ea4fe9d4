"""Key concepts for a snapshot: from the cache where they are, from the workers where not."""

import hashlib
import time
from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from wikiweft.concept.key_concepts import KeyConceptCollector, KeyConcepts
from wikiweft.concept.rankings import WORDS, rank_text
from wikiweft.errors import check_range
from wikiweft.progress import progress
from wikiweft.report.files import FilePath
from wikiweft.store.snapshot import Snapshot
from wikiweft.textnet.settings import TextSettings, read_stop_words
from wikiweft.version import VERSION
from wikiweft.workflows.batches import batches, map_texts
from wikiweft.workflows.session import Session

# At most this much finished work is lost if the command is killed.
_SAVE_EVERY_SECONDS = 1.0


def text_options(
    language: str | None, lemmatizer: str, stop_words: FilePath | None
) -> Callable[[str], TextSettings]:
    """Check and read the options now, and give the settings once the text's language is known."""
    given = TextSettings(language or "en", lemmatizer)
    if language or given.lemmatizer != "spacy":  # Whose model depends on the language.
        given.check_installed()
    extra = read_stop_words(stop_words) if stop_words else frozenset()

    def settings_for(own_language: str) -> TextSettings:
        settings = TextSettings(language or own_language, lemmatizer, extra)
        settings.check()
        return settings

    return settings_for


def key_concepts(
    session: Session,
    snapshot: Snapshot,
    settings: TextSettings,
    measures: Sequence[str],
    top: int,
    articles: Iterable[int] | None = None,
) -> dict[str, KeyConcepts]:
    """The best ``top`` words by each measure, of the given articles or of all."""
    check_range("top", top, 1)
    snapshot.require_text()
    cache = session.store.text_results
    prefix = _cache_prefix(snapshot, settings)
    parts = [WORDS, *(measure for measure in measures if measure != "tfidf")]
    collector = KeyConceptCollector(snapshot.article_count, measures, top)

    def cached(digest: bytes, names: Iterable[str]) -> dict[str, bytes]:
        return {name: body for name in names if (body := cache.get(digest, prefix + name))}

    lacking: dict[tuple[str, ...], array[int]] = {}
    for number in range(snapshot.article_count) if articles is None else articles:
        if digest := snapshot.digest(snapshot.titles[number]):
            packed = cached(digest, parts)
            if missing := tuple(part for part in parts if part not in packed):
                lacking.setdefault(missing, array("i")).append(number)
            else:
                collector.add(number, packed)

    unsaved: list[tuple[bytes, str, bytes]] = []
    saved_at = time.monotonic()
    with progress("Ranking words", sum(map(len, lacking.values())), "articles") as advance:
        for missing, numbers in lacking.items():
            rank = partial(map_texts, partial(rank_text, settings=settings, measures=missing))
            for ranked in session.workers.map(rank, batches(snapshot, numbers)):
                for number, digest, packed in ranked:
                    collector.add(number, packed | cached(digest, set(parts) - set(packed)))
                    unsaved += [(digest, prefix + part, packed[part]) for part in missing]
                if time.monotonic() - saved_at > _SAVE_EVERY_SECONDS:
                    cache.save(unsaved)
                    unsaved, saved_at = [], time.monotonic()
                advance(len(ranked))
    if unsaved:
        cache.save(unsaved)
    return collector.finish()


def _cache_prefix(snapshot: Snapshot, settings: TextSettings) -> str:
    # The site's namespaces decide what wikitext counts as text.
    described = f"{VERSION} {settings.fingerprint()} {snapshot.info.site}"
    return f"{hashlib.sha256(described.encode()).hexdigest()[:16]} "
