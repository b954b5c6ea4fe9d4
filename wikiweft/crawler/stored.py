"""A stored snapshot as the source of a crawl."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wikiweft.crawler.walk import Gathered, ambiguous_seed
from wikiweft.store.entries import EXTRAS, Entry
from wikiweft.store.language_links import LanguageLinks
from wikiweft.store.snapshot import Snapshot
from wikiweft.wiki.document import Document

_QUALIFIER = re.compile(r" \([^()]*\)$")
_PLURAL_AND_END = re.compile(r"(?:e?s)?(?!\w)")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]")


class StoredWiki:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._numbers: dict[str, int] = {}
        self._titles: dict[int, str] = {}

    @property
    def note(self) -> str | None:
        """What a reader should know of the order in which links are followed."""
        snapshot = self._snapshot
        if snapshot.info.reading_order:
            return None
        order = (
            "by where the text first mentions each title"
            if snapshot.text_count
            else "in their stored order"
        )
        return f"Snapshot {snapshot.name!r} has no reading order, so links were followed {order}."

    def locate(self, typed: str) -> str:
        snapshot = self._snapshot
        number = snapshot.locate(typed)
        title = self._title(number)
        if self._extra("disambiguation", number):
            listed = snapshot.article(number).other_links
            raise ambiguous_seed(
                title, [*self._targets(number), *filter(snapshot.spellings, listed)]
            )
        return title

    def leads(self, titles: Sequence[str]) -> Iterator[Iterable[str]]:
        snapshot = self._snapshot
        for number in map(self._numbers.__getitem__, titles):
            targets = self._targets(number)
            if snapshot.text_count and not snapshot.info.reading_order:
                yield by_first_mention(targets, snapshot.article(number).text)
            elif snapshot.text_count and snapshot.info.link_definition == "wikitext":
                yield self._prose_first(number, list(targets))
            else:
                yield targets

    def resolve(self, targets: Sequence[str]) -> Mapping[str, str]:
        return {title: title for title in targets}

    def gather(self, titles: Sequence[str]) -> Gathered:
        snapshot = self._snapshot
        held = {self._numbers[title]: title for title in titles}
        entries = [
            Entry(
                title,
                [held[each] for each in snapshot.targets(number).tolist() if each in held],
                **{field: self._extra(name, number) for field, name in EXTRAS.items()},
            )
            for number, title in held.items()
        ]
        alias_targets = snapshot.arrays["alias_targets"][:]
        aliases = {
            snapshot.aliases[alias]: held[int(alias_targets[alias])]
            for alias in np.flatnonzero(np.isin(alias_targets, list(held))).tolist()
        }
        links = LanguageLinks(snapshot.arrays)
        languages = {title: links.of(number) for number, title in held.items()}
        info = replace(snapshot.info, source=f"crawl of snapshot {snapshot.name}", counts={})
        return Gathered(info, entries, aliases, languages)

    def document(self, title: str) -> Document | None:
        return self._snapshot.document(title)

    def _prose_first(self, number: int, targets: list[str]) -> Iterator[str]:
        """Wikitext begins with infoboxes and captions, where a reader begins with paragraphs."""
        stored = set(targets)
        for link in self._snapshot.article(number).links:
            article = self._snapshot.spellings(link.target).get(link.target)
            if article is not None and self._title(article) in stored:
                yield self._title(article)
        yield from targets

    def _targets(self, number: int) -> Iterator[str]:
        return map(self._title, self._snapshot.targets(number).tolist())

    def _title(self, number: int) -> str:
        if number not in self._titles:
            self._titles[number] = title = self._snapshot.titles[number]
            self._numbers[title] = number
        return self._titles[number]

    def _extra(self, name: str, number: int) -> Any:
        arrays = self._snapshot.arrays
        return arrays[name][number : number + 1].item() if name in arrays else 0


def by_first_mention(titles: Iterable[str], text: str) -> list[str]:
    """Order titles as the text first names them, without their qualifiers; the unnamed come last.

    A name may have any letter case and a plural ending. Ties go to the longer title.

    >>> by_first_mention(["Ada", "C (language)", "Compiler"], "Compilers can read C.")
    ['Compiler', 'C (language)', 'Ada']
    """
    text = " ".join(text.casefold().split())

    def place(title: str) -> tuple[int, int]:
        name = _QUALIFIER.sub("", title).casefold()
        anywhere = _UNSPACED.search(name)
        at = text.find(name)
        while at >= 0:
            starts_word = not text[at - 1 : at].isalnum()
            if anywhere or (starts_word and _PLURAL_AND_END.match(text, at + len(name))):
                return at, -len(name)
            at = text.find(name, at + 1)
        return len(text), 0

    return sorted(titles, key=place)
