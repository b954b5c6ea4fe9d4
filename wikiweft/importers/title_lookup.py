"""Finding titles by a dictionary where there are few, which saves loading compiled code."""

from itertools import repeat
from typing import Protocol

import numpy as np

from wikiweft.store.title_list import TitleList

FEW_TITLES = 200_000


class TitleLookup(Protocol):
    """See ``TitleTable``."""

    first: np.ndarray

    def find(self, titles: TitleList) -> np.ndarray: ...


def title_lookup(titles: TitleList) -> TitleLookup:
    if len(titles) < FEW_TITLES:
        return _Dictionary(titles)
    from wikiweft.importers.title_table import TitleTable

    return TitleTable(titles)


class _Dictionary:
    def __init__(self, titles: TitleList) -> None:
        self._positions = {title: place for place, title in reversed(list(enumerate(titles)))}
        self.first = self.find(titles)

    def find(self, titles: TitleList) -> np.ndarray:
        return np.fromiter(map(self._positions.get, titles[:], repeat(-1)), np.int32, len(titles))
