"""Turning hundreds of millions of unordered links between pages into rows of articles.

Pages are numbered from 0 in any way that suits the importer, and -1 stands for none.
"""

from collections.abc import Callable, Iterator

import numpy as np

from wikiweft.errors import WikiweftError
from wikiweft.store.content import Links

MAX_LINKS = 2**31 - 1

_BLOCK = 1 << 18  # Links at a time: few enough for temporary arrays to stay in cache.
_LOW = (1 << 32) - 1


def follow_redirects(leads_to: np.ndarray) -> np.ndarray:
    """The article at the end of each page's chain, or -1 after a loop or a dead end.

    ``leads_to[page]`` is the page itself for an article, its target for a redirect, and -1 for
    anything else, a redirect to itself included.

    >>> follow_redirects(np.array([0, 0, 1, 4, 3, -1, 5])).tolist()
    [0, 0, 0, -1, -1, -1, -1]
    """
    is_article = np.append(leads_to == np.arange(len(leads_to)), False)
    ends = np.append(leads_to, -1).astype(np.int32)  # The extra entry makes -1 lead to -1.
    moving = np.flatnonzero(~is_article[ends] & (ends >= 0))
    for _ in range(len(leads_to).bit_length()):  # Each round doubles the steps taken.
        ends[moving] = reached = ends[ends[moving]]
        moving = moving[~is_article[reached] & (reached >= 0)]
    ends[moving] = -1
    return ends[:-1]


def number_articles(leads_to: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each page, its own article number and that of the article it leads to, or -1.

    These are the ``sources`` and ``targets`` of ``LinkCollector.build``. Aliases are the pages
    with the second number but not the first.

    >>> [numbers.tolist() for numbers in number_articles(np.array([2, 1, 2, -1]))]
    [[-1, 0, 1, -1], [1, 0, 1, -1]]
    """
    is_article = leads_to == np.arange(len(leads_to))
    own = np.where(is_article, np.cumsum(is_article, dtype=np.int32) - 1, -1)
    return own, np.append(own, np.int32(-1))[follow_redirects(leads_to)]


class LinkCollector:
    """Takes links in batches and any order, at eight bytes each, and builds ``Links`` in place.

    >>> collector = LinkCollector()
    >>> collector.add(np.array([2, 0, 0, 0, 1]), np.array([0, 2, 1, 2, 1]))
    >>> links = collector.build(3)
    >>> links.indptr.tolist(), links.indices.tolist(), links.self_links, links.repeats
    ([0, 2, 2, 3], [1, 2, 0], 1, 1)
    """

    def __init__(self) -> None:
        # A link is source * 2**32 + target, so that one sort builds the rows.
        self._keys = np.empty(0, dtype=np.int64)
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def add(self, sources: np.ndarray, targets: np.ndarray) -> None:
        """Add links between pages numbered from -1 to 2**31 - 1."""
        end = self._count + len(sources)
        if end > len(self._keys):
            # Reallocating moves pages of memory without copying them.
            self._keys.resize(end + end // 16, refcheck=False)
        self._keys[self._count : end] = _pack(sources, targets)
        self._count = end

    def batches(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The sources and targets collected so far, in the order they came."""
        for start in range(0, self._count, _BLOCK):
            keys = self._keys[start : min(start + _BLOCK, self._count)]
            yield keys >> 32, keys.astype(np.int32)

    def build(
        self,
        article_count: int,
        sources: np.ndarray | None = None,
        targets: np.ndarray | None = None,
        *,
        keep_order: bool = False,
    ) -> Links:
        """Empty the collector into rows, which are sorted unless ``keep_order`` is set.

        ``sources[page]`` and ``targets[page]`` give the article number that a page stands for at
        either end of a link, or -1 to drop the link. Pages beyond their ends are dropped too.
        Without them, pages are article numbers already.
        """
        self_links = self._renumber(sources, targets)
        given = self._count
        if given > MAX_LINKS:
            raise WikiweftError(f"A snapshot holds at most {MAX_LINKS:,} links; import fewer.")
        self._keys.resize(given, refcheck=False)
        if keep_order:
            self._group_by_source()
        else:
            self._keys.sort()
        distinct = _first_seen if keep_order else _first_of_run
        indptr, indices = self._drop_repeats(article_count, distinct)
        return Links(indptr, indices, self_links, given - len(indices))

    def _renumber(self, source_numbers: np.ndarray | None, numbers: np.ndarray | None) -> int:
        kept = self_links = 0
        for sources, targets in self.batches():
            sources, targets = _look_up(source_numbers, sources), _look_up(numbers, targets)
            between_articles = (sources >= 0) & (targets >= 0)
            keys = _pack(sources, targets)[between_articles & (sources != targets)]
            self._keys[kept : kept + len(keys)] = keys
            kept += len(keys)
            self_links += int(np.count_nonzero(between_articles)) - len(keys)
        self._count = kept
        return self_links

    def _group_by_source(self) -> None:
        """A stable sort by source: each link's place stands in for its target meanwhile."""
        targets = self._keys.astype(np.int32)
        starts = range(0, self._count, _BLOCK)
        for start in starts:
            keys = self._keys[start : start + _BLOCK]
            keys[:] = keys & ~_LOW | np.arange(start, start + len(keys))
        self._keys.sort()
        for start in starts:
            keys = self._keys[start : start + _BLOCK]
            keys[:] = keys & ~_LOW | targets[keys & _LOW]

    def _drop_repeats(
        self, article_count: int, distinct: Callable[[np.ndarray], np.ndarray]
    ) -> tuple[np.ndarray, ...]:
        """Write the targets over the front of the keys, whole rows at a time."""
        keys, self._keys, self._count = self._keys, np.empty(0, dtype=np.int64), 0
        indptr = np.zeros(article_count + 1, dtype=np.int32)
        start = kept = 0
        while start < len(keys):
            last_source = keys[min(start + _BLOCK, len(keys)) - 1] >> 32
            stop = start + int(np.searchsorted(keys[start:], last_source << 32 | _LOW, "right"))
            block = keys[start:stop][distinct(keys[start:stop])]
            first_source = block[0] >> 32
            indptr[first_source + 1 : last_source + 2] = np.bincount((block >> 32) - first_source)
            keys.view(np.int32)[kept : kept + len(block)] = block
            start, kept = stop, kept + len(block)
        keys.resize((kept + 1) // 2, refcheck=False)
        return np.cumsum(indptr, dtype=np.int32), keys.view(np.int32)[:kept]


def _first_of_run(keys: np.ndarray) -> np.ndarray:
    return np.append(True, keys[1:] != keys[:-1])


def _first_seen(keys: np.ndarray) -> np.ndarray:
    """Keys come grouped by source, so sorting by target and place brings repeats together."""
    places = np.sort(keys << 32 | np.arange(len(keys))) & _LOW
    first = np.empty(len(keys), dtype=bool)
    first[places] = _first_of_run(keys[places])
    return first


def _pack(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return sources.astype(np.int64) << 32 | targets.astype(np.uint32)


def _look_up(numbers: np.ndarray | None, pages: np.ndarray) -> np.ndarray:
    if numbers is None:
        return pages
    if not len(numbers):
        return np.full(len(pages), -1)
    return np.where((pages >= 0) & (pages < len(numbers)), numbers.take(pages, mode="clip"), -1)
