"""The order of terms, the same on every machine."""

import numpy as np

# Scores this close, relative to their size, differ only by rounding error.
TIE_TOLERANCE = 1e-10
_CANDIDATE_MARGIN = 1 - 1e-6


def top_terms(scores: np.ndarray, counts: np.ndarray, top: int) -> np.ndarray:
    """The indices of the ``top`` highest scores, best first. No score may be negative.

    Ties go to the higher count, then to the lower index, which is alphabetical order.

    >>> top_terms(np.array([0.1 + 0.2, 0.3, 0.3, 0.9]), np.array([1, 5, 1, 1]), 3).tolist()
    [3, 1, 0]
    """
    if 0 < top < len(scores):
        lowest = np.partition(scores, -top)[-top]
        candidates = (scores >= lowest * _CANDIDATE_MARGIN).nonzero()[0]
        order = candidates[scores[candidates].argsort()[::-1]]
    else:
        order = scores.argsort()[::-1]
    falling = scores[order]
    place = np.zeros(len(order), np.intp)
    place[1:] = (falling[1:] < falling[:-1] * (1 - TIE_TOLERANCE)).cumsum()
    return order[np.lexsort((order, -counts[order].astype(np.int64), place))[:top]]
