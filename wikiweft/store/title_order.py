"""Putting millions of packed titles in another order."""

import numpy as np

from wikiweft.store.title_list import TitleList

_BLOCK = 1 << 12


def reordered(titles: TitleList, positions: np.ndarray) -> TitleList:
    """The titles at ``positions``, packed again.

    >>> list(reordered(TitleList.of(["Io", "", "Mars"]), np.array([2, 0, 1, 2])))
    ['Mars', 'Io', '', 'Mars']
    """
    text, offsets = titles.text[:], titles.offsets[:]
    starts = offsets[positions]
    new_offsets = np.concatenate([[0], np.cumsum(offsets[positions + 1] - starts)])
    new_text = np.empty(new_offsets[-1], dtype=np.uint8)
    for first in range(0, len(positions), _BLOCK):
        bounds = new_offsets[first : first + _BLOCK + 1]
        shifts = np.repeat(starts[first : first + _BLOCK] - bounds[:-1], np.diff(bounds))
        new_text[bounds[0] : bounds[-1]] = text[shifts + np.arange(bounds[0], bounds[-1])]
    return TitleList(new_text, new_offsets)
