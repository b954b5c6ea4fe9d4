"""The key concepts or key phrases of files, or of a snapshot's articles."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from wikiweft.concept.key_concepts import KeyConceptCollector, KeyConcepts
from wikiweft.concept.measures import one_measure
from wikiweft.concept.rankings import rank_text
from wikiweft.errors import UsageError, WikiweftError, check_range
from wikiweft.progress import progress
from wikiweft.report.files import FilePath, printable
from wikiweft.report.result import Result
from wikiweft.store.title_list import TitleList
from wikiweft.table import Table
from wikiweft.textnet.keywords import extract, notify_if_not_english
from wikiweft.textnet.settings import TextSettings
from wikiweft.wiki.article import Article, Paragraph
from wikiweft.wiki.document import Document
from wikiweft.wiki.site import Site
from wikiweft.workflows.batches import Batch, batched, batches, map_texts
from wikiweft.workflows.concept_study.key_concepts import (
    key_concepts,
    text_options,
)
from wikiweft.workflows.session import Session

Outcome = TypeVar("Outcome")

MAX_FILE_BYTES = 50_000_000

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")  # Piped text may be coloured.


def keywords(
    session: Session,
    files: FilePath | Sequence[FilePath] = (),
    *,
    snapshot: str | None = None,
    article: str | None = None,
    measure: str = "degree",
    top: int = 20,
    phrases: bool = False,
    language: str | None = None,
    lemmatizer: str = "simplemma",
    stop_words: FilePath | None = None,
) -> Result:
    """The best ``top`` terms of each UTF-8 file ("-" is standard input), or each article."""
    paths = [str(each) for each in (files if isinstance(files, list | tuple) else [files])]
    if bool(paths) == bool(snapshot) or (article and not snapshot):
        raise UsageError("Give text files, - for standard input, or --snapshot [--article TITLE].")
    measure = one_measure(measure)
    check_range("top", top, 1)
    settings_for = text_options(language, lemmatizer, stop_words)
    stored = session.store.snapshot(snapshot) if snapshot else None
    settings = settings_for(stored.language if stored else "en")

    if stored:
        stored.require_text()
        chosen = None if article is None else [stored.locate(article)]
        names, texts = stored.titles, batches(stored, chosen)
        count = stored.text_count if chosen is None else 1
    else:
        names, count = TitleList.of(map(_name, paths)), len(paths)
        texts = batched(Site(), _documents(paths, None if language else settings))

    if phrases:
        find = partial(extract, settings=settings, measure=measure, top=top, phrases=True)
        table = Table.from_rows(
            (
                {"article": names[number], "keyword": phrase, "score": score}
                for number, found in _each(session, find, texts, count)
                for phrase, score in found
            ),
            ("article", "keyword", "score"),
        )
    elif stored:
        needed = None if measure == "tfidf" else chosen  # TF-IDF weighs a word by all articles.
        found = key_concepts(session, stored, settings, [measure], top, needed)
        table = _table(found[measure], names, chosen)
    else:
        collector = KeyConceptCollector(count, [measure], top)
        rank = partial(rank_text, settings=settings, measures=[measure])
        for number, packed in _each(session, rank, texts, count):
            collector.add(number, packed)
        table = _table(collector.finish()[measure], names, None)
    return Result(
        table,
        title="Key phrases" if phrases else "Key concepts",
        snapshots=[stored] if stored else [],
        settings={
            "measure": measure,
            "top": top,
            "language": settings.language,
            "lemmatizer": lemmatizer,
        },
    )


def _each(
    session: Session, function: Callable[[str], Outcome], texts: Iterable[Batch], count: int
) -> Iterator[tuple[int, Outcome]]:
    with progress("Ranking words", count, "texts") as advance:
        for outcomes in session.workers.map(partial(map_texts, function), texts):
            yield from ((number, outcome) for number, _, outcome in outcomes)
            advance(len(outcomes))


def _table(concepts: KeyConcepts, names: TitleList, only: list[int] | None) -> Table:
    kept = slice(None) if only is None else np.isin(concepts.articles, only)
    return Table(
        {
            "article": names.take(concepts.articles[kept]),
            "keyword": TitleList.of(concepts.vocabulary).take(concepts.terms[kept]),
            "score": concepts.scores[kept],
        }
    )


def _documents(
    paths: Sequence[str], assumed: TextSettings | None
) -> Iterator[tuple[int, str, Document]]:
    for number, path in enumerate(paths):
        text = _read(path)
        if assumed and not number:
            notify_if_not_english(text, assumed)
        yield number, _name(path), Document.from_article(Article("", (Paragraph("", text),)))


def _read(path: str) -> str:
    with sys.stdin.buffer if path == "-" else Path(path).expanduser().open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise WikiweftError(f"{_name(path)} is over {MAX_FILE_BYTES:,} bytes; split it into parts.")
    try:
        text = content.decode("utf-8-sig")
        if "\0" in text:
            raise UnicodeError
    except UnicodeError as error:
        raise WikiweftError(f"{_name(path)} is not UTF-8 text; save it as that.") from error
    return _COLOUR_CODE.sub("", text)


def _name(path: str) -> str:
    return "stdin" if path == "-" else printable(path).replace("\n", " ")
