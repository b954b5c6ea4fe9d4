"""The crawl from a seed, over a live wiki or a stored snapshot alike."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple, Protocol

from wikiweft.errors import WikiweftError
from wikiweft.store.content import SnapshotContent, SnapshotInfo
from wikiweft.store.entries import Entry, assemble
from wikiweft.store.language_links import pack_rows
from wikiweft.wiki.document import Document

_MEANINGS_IN_A_MESSAGE = 5


class NoArticleError(WikiweftError):
    """A seed names no article from which a crawl could start."""


class Gathered(NamedTuple):
    """``entries`` are in the order asked for. ``languages`` gives titles by title and edition."""

    info: SnapshotInfo
    entries: Sequence[Entry]
    aliases: Mapping[str, str]
    languages: Mapping[str, Mapping[str, str]]


class Source(Protocol):
    """Articles are named by their own titles, and links by any title."""

    def locate(self, typed: str) -> str:
        """The article that a seed names, or an error that offers near titles."""

    def leads(self, titles: Sequence[str]) -> Iterable[Iterable[str]]:
        """Each article's links, in the order in which a crawl follows them."""

    def resolve(self, targets: Sequence[str]) -> Mapping[str, str]:
        """The article behind each link that leads to one."""

    def gather(self, titles: Sequence[str]) -> Gathered:
        """These articles, with at least the links and aliases that join them."""

    def document(self, title: str) -> Document | None:
        """The text of an article that has been gathered."""


def crawl(
    source: Source, seeds: Sequence[str], *, links: int, depth: int, details: Mapping[str, Any]
) -> SnapshotContent:
    """Go breadth first from the articles ``seeds``. Articles are numbered as they are reached."""
    reached = dict.fromkeys(seeds)
    level = list(reached)
    followed: dict[str, list[str]] = {}
    resolved: dict[str, str | None] = {}
    for _ in range(depth):
        if not level:
            break
        chosen = _first_links(source, level, links, resolved)
        followed |= chosen
        found = dict.fromkeys(target for targets in chosen.values() for target in targets)
        level = [title for title in found if title not in reached]
        reached |= found
    info, entries, aliases, languages = source.gather(list(reached))
    aliases = {**aliases, **{link: title for link, title in resolved.items() if title}}
    info = replace(info, scope="crawl", details=details)
    content = assemble(info, entries, aliases, followed)
    rows = [
        (number, edition, there)
        for number, title in enumerate(reached)
        for edition, there in languages.get(title, {}).items()
    ]
    if rows:
        content = replace(content, extras={**content.extras, **pack_rows(len(reached), rows)})
    return content


def most_articles(seeds: int, links: int, depth: int, ceiling: int) -> int:
    """How many articles a crawl could reach, up to ``ceiling``.

    >>> most_articles(1, 20, 2, 10**6), most_articles(1, 20, 99, 10**6)
    (421, 1000000)
    """
    total = level = seeds
    for _ in range(min(depth, ceiling)):
        level *= links
        total += level
        if total >= ceiling:
            break
    return min(total, ceiling)


def ambiguous_seed(title: str, meanings: Iterable[str]) -> NoArticleError:
    """The error for a disambiguation page as a seed. Titles like its own are offered first."""
    word = title.partition(" (")[0].casefold()
    likeliest = sorted(dict.fromkeys(meanings), key=lambda each: word not in each.casefold())
    offered = ", ".join(map(repr, likeliest[:_MEANINGS_IN_A_MESSAGE]))
    return NoArticleError(
        f"{title!r} is a disambiguation page; start from one of its meanings"
        f"{f', such as {offered}' if offered else ''}."
    )


def _first_links(
    source: Source, titles: Sequence[str], count: int, resolved: dict[str, str | None]
) -> dict[str, list[str]]:
    """The first ``count`` other articles that each one links to.

    Links are resolved in rounds, only as many as could still be needed, as each may cost a request.
    """
    unread = dict(zip(titles, map(iter, source.leads(titles)), strict=True))
    chosen: dict[str, dict[str, None]] = {title: {} for title in titles}
    while unread:
        taken = {
            title: list(islice(rest, count - len(chosen[title]))) for title, rest in unread.items()
        }
        met = dict.fromkeys(link for links in taken.values() for link in links)
        new = [link for link in met if link not in resolved]
        resolved |= dict.fromkeys(new) | dict(source.resolve(new))
        for title, links in taken.items():
            for target in map(resolved.get, links):
                if target and target != title:
                    chosen[title][target] = None
            if not links:
                del unread[title]
    return {title: list(targets) for title, targets in chosen.items()}
