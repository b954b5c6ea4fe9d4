"""Friends and followers: the largest entries of a reduced matrix's columns and rows."""

from collections.abc import Iterable, Sequence

import numpy as np

_TIE_DECIMALS = 10  # Entries are exact to about here.


def top_friends(matrix: np.ndarray, candidates: np.ndarray, top: int) -> list[np.ndarray]:
    """For each article j, the ``top`` others among ``candidates`` by ``matrix[i, j]``.

    Pass the transpose to get followers. Ties go to the earlier candidate.

    >>> matrix = np.array([[9, 1, 5], [2, 9, 5], [3, 4, 9]])
    >>> [each.tolist() for each in top_friends(matrix, np.arange(3), 2)]
    [[2, 1], [2, 0], [0, 1]]
    """
    order = np.argsort(-matrix[candidates].round(_TIE_DECIMALS), axis=0, kind="stable")
    best = candidates[order[: top + 1]].T
    return [friends[friends != article][:top] for article, friends in enumerate(best)]


def reached(friends: Sequence[Iterable[int]], starts: Iterable[int]) -> list[int]:
    """The starting articles, their friends, and so on until none is added, in that order.

    >>> reached([[2], [0], [3], [2]], [0])
    [0, 2, 3]
    """
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for article in found:
        found += (new := [friend for friend in friends[article] if friend not in seen])
        seen.update(new)
    return found
