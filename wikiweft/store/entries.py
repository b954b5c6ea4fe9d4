"""A snapshot's content from articles whose links are still titles."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wikiweft.store.content import Links, SnapshotContent, SnapshotInfo
from wikiweft.store.title_list import TitleList
from wikiweft.wiki.article import Article


class Entry(NamedTuple):
    """An article without its text. ``targets`` may name redirects, or nothing; 0 is unknown."""

    title: str
    targets: Sequence[str]
    page_id: int = 0
    revision_id: int = 0
    wikidata_id: int = 0
    disambiguation: bool = False

    @classmethod
    def of(cls, article: Article) -> "Entry":
        return cls(
            article.title,
            [link.target for link in article.links],
            article.page_id or 0,
            article.revision_id or 0,
            int((article.wikidata_id or "Q0")[1:]),
            article.disambiguation,
        )


# The array that holds each of an entry's further fields.
EXTRAS = {
    "page_id": "page_ids",
    "revision_id": "revision_ids",
    "wikidata_id": "wikidata_ids",
    "disambiguation": "disambiguation",
}


def assemble(
    info: SnapshotInfo,
    entries: Sequence[Entry],
    aliases: Mapping[str, str],
    followed: Mapping[str, Collection[str]] | None = None,
) -> SnapshotContent:
    """Keep the links among ``entries``, direct or through ``aliases``, in their order.

    ``followed`` gives, for a crawl, the articles to which it went from each one.
    """
    titles = [entry.title for entry in entries]
    number = {title: position for position, title in enumerate(titles)}
    alias_number = {
        alias: number[title]
        for alias, title in sorted(aliases.items())
        if title in number and alias not in number
    }
    known = alias_number | number
    links = Links.from_rows(
        [known[target] for target in entry.targets if target in known] for entry in entries
    )
    columns = {
        name: np.array([getattr(entry, field) for entry in entries])
        for field, name in EXTRAS.items()
    }
    extras = {name: column for name, column in columns.items() if column.any()}
    if followed is not None:
        extras["followed"] = marks = np.zeros(len(links.indices), dtype=bool)
        for title, targets in followed.items():
            row = slice(*links.indptr[number[title] : number[title] + 2])
            chosen = {number[target] for target in targets}
            marks[row] = [target in chosen for target in links.indices[row].tolist()]
    alias_targets = np.array(list(alias_number.values()), dtype=np.int32)
    return SnapshotContent(
        info, TitleList.of(titles), links, TitleList.of(alias_number), alias_targets, extras
    )
