"""A dump's pages in the main namespace, sorted into articles and their aliases."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import DTypeLike

from wikiweft.importers.assembly import number_articles
from wikiweft.store.content import Links, SnapshotContent, SnapshotInfo
from wikiweft.store.title_list import TitleList


class DumpPages:
    """Page i is article ``own[i]``, and a link to it reaches article ``reached[i]``; or -1.

    ``targets`` has the page that each redirect names, or -1; it is ignored for the other pages.
    """

    def __init__(self, titles: TitleList, is_redirect: np.ndarray, targets: np.ndarray) -> None:
        itself = np.arange(len(titles), dtype=np.int32)
        leads_to = np.where(is_redirect, np.where(targets == itself, -1, targets), itself)
        self.own, self.reached = number_articles(leads_to)
        self.is_article = ~is_redirect
        self.article_count = int(np.count_nonzero(self.is_article))
        self.broken_redirects = int(np.count_nonzero(self.reached < 0))
        self._titles = titles

    def content(
        self, info: SnapshotInfo, links: Links, extras: Mapping[str, np.ndarray]
    ) -> SnapshotContent:
        is_alias = ~self.is_article & (self.reached >= 0)
        articles, aliases = self._titles.select(self.is_article), self._titles.select(is_alias)
        return SnapshotContent(info, articles, links, aliases, self.reached[is_alias], extras)


class Gathered:
    """Titles that arrive in batches, each with a row of type ``dtype``."""

    def __init__(
        self, dtype: DTypeLike, batches: Iterable[tuple[TitleList, np.ndarray]] = ()
    ) -> None:
        # A bytearray grows in place, where joining a list of arrays would hold all twice.
        self._text, self._rows, self._dtype = bytearray(), bytearray(), np.dtype(dtype)
        for batch in batches:
            self.add(*batch)

    def add(self, titles: TitleList, rows: np.ndarray) -> None:
        self._text += titles.text[:].data
        self._rows += rows.astype(self._dtype.base, copy=False).tobytes()

    def titles(self) -> TitleList:
        return TitleList(np.frombuffer(self._text, np.uint8))

    def rows(self) -> np.ndarray:
        return np.frombuffer(self._rows, self._dtype)
