"""From scores to ranks, percentiles, 2DRank and the Θ score."""

from dataclasses import dataclass

import numpy as np

TIE = 1e-11
THETA_PLACES = 100
MAX_ALPHA = 0.999
_PLANE_CELLS = 80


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
    return _grouped(order, falling[1:] < falling[:-1] * (1 - TIE))


def percentile(lower: np.ndarray, nodes: int) -> np.ndarray:
    """100 × (nodes scoring strictly lower + 1) / N."""
    return 100 * (lower + 1.0) / nodes


def two_d_rank(rank: np.ndarray, chei_rank: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Order by the worse of the two ranks, then by their sum (Zhirov and others, 2010).

    Gives the nodes in that order, and each node's place in it; ties share the better place.

    >>> [each.tolist() for each in two_d_rank(np.array([1, 2, 3]), np.array([3, 1, 2]))]
    [[1, 0, 2], [2, 1, 3]]
    """
    keys = np.maximum(rank, chei_rank).astype(np.int64) << 32 | np.minimum(rank, chei_rank)
    order = np.argsort(keys)
    rising = keys[order]
    found = _grouped(order, rising[1:] != rising[:-1])
    return found.order, found.rank


def _grouped(order: np.ndarray, differs: np.ndarray) -> Standing:
    """``differs`` says of each node in ``order``, after the first, whether it ends a tie."""
    firsts = np.flatnonzero(np.r_[True, differs])
    sizes = np.diff(firsts, append=len(order))
    higher = np.repeat(firsts, sizes)
    rank, lower = np.empty((2, len(order)), np.int32)
    rank[order] = higher + 1
    lower[order] = len(order) - higher - np.repeat(sizes, sizes)
    return Standing(np.sort(higher << 32 | order).astype(np.int32), rank, lower)


def rank_plane(rank: np.ndarray, chei_rank: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Counts of nodes by rank (rows) and CheiRank rank, and the cells' edges, on a log scale."""
    edges = np.geomspace(0.95, len(rank) + 0.5, _PLANE_CELLS + 1)
    ranks_in_cell = np.diff(np.ceil(edges).astype(int))
    cell_of = np.repeat(np.arange(_PLANE_CELLS, dtype=np.int16), ranks_in_cell)
    cells = cell_of[rank - 1] * _PLANE_CELLS + cell_of[chei_rank - 1]
    return np.bincount(cells, minlength=_PLANE_CELLS**2).reshape(_PLANE_CELLS, -1), edges


def theta(ranks: np.ndarray) -> np.ndarray:
    """Θ = Σ (101 − R) over the editions where R ≤ 100. A row is an article, NaN where absent.

    >>> theta(np.array([[1, 3], [100, 101], [np.nan, 2]])).tolist()
    [198, 1, 99]
    """
    return np.nansum((THETA_PLACES + 1 - ranks).clip(min=0), axis=1).astype(int)
