"""From scores to ranks, percentiles, 2DRank and the Θ score."""

from dataclasses import dataclass

import numpy as np

TIE = 1e-11
THETA_PLACES = 100


@dataclass(frozen=True)
class Standing:
    """``order`` lists the nodes, best first and ties in node order. The rest is by node."""

    order: np.ndarray
    rank: np.ndarray  # 1 + how many score strictly higher, so that ties share the better rank.
    lower: np.ndarray  # How many score strictly lower.


def standing(scores: np.ndarray) -> Standing:
    """Scores that agree to rounding error are ties.

    >>> standing(np.array([0.1, 0.3, 0.5, 0.1 + 0.2])).rank.tolist()
    [4, 2, 1, 2]
    """
    order = np.argsort(-scores)
    falling = scores[order]
    opens = np.ones(len(scores), bool)
    opens[1:] = falling[1:] < falling[:-1] * (1 - TIE)
    firsts = np.flatnonzero(opens)
    sizes = np.diff(firsts, append=len(scores))
    higher = np.repeat(firsts, sizes)
    rank, lower = np.empty((2, len(scores)), np.int32)
    rank[order] = higher + 1
    lower[order] = len(scores) - higher - np.repeat(sizes, sizes)
    return Standing(np.sort(higher << 32 | order).astype(np.int32), rank, lower)


def percentile(lower: np.ndarray, nodes: int) -> np.ndarray:
    """100 × (nodes scoring strictly lower + 1) / N."""
    return 100 * (lower + 1.0) / nodes


def ranks_of(keys: np.ndarray) -> np.ndarray:
    """1 + how many keys are smaller."""
    order = np.argsort(keys)
    rising = keys[order]
    ranks = np.empty(len(keys), np.int32)
    ranks[order] = np.searchsorted(rising, rising) + 1
    return ranks


def two_d_rank(rank: np.ndarray, chei_rank: np.ndarray) -> np.ndarray:
    """Rank by the worse of the two ranks, then by their sum (Zhirov and others, 2010).

    >>> two_d_rank(np.array([1, 2, 3]), np.array([3, 1, 2])).tolist()
    [2, 1, 3]
    """
    worse, better = np.maximum(rank, chei_rank), np.minimum(rank, chei_rank)
    return ranks_of(worse.astype(np.int64) << 32 | better)


def theta(ranks: np.ndarray) -> np.ndarray:
    """Θ = Σ (101 − R) over the editions where R ≤ 100. A row is an article, NaN where absent.

    >>> theta(np.array([[1, 3], [100, 101], [np.nan, 2]])).tolist()
    [198, 1, 99]
    """
    return np.nansum((THETA_PLACES + 1 - ranks).clip(min=0), axis=1).astype(int)
