"""Centred distances between embedded nodes, their controls, and intervals over seeds."""

from typing import NamedTuple

import numpy as np

RANDOM_PAIRS = 1000
CONTROL_PAIRS = 100
CONFIDENCE = 0.95
_PEERS = 30
_ROWS_AT_ONCE = 16_384


class Estimate(NamedTuple):
    """A mean over seeds and its interval, which is NaN if there was one seed."""

    mean: float
    low: float
    high: float


def distinct_pairs(
    lefts: np.ndarray, rights: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    """``count`` rows of two different nodes, one from each pool; none if the pools allow none."""
    if not len(lefts) or not len(rights) or (len(lefts) == len(rights) == 1 and lefts == rights):
        return np.empty((0, 2), int)
    pairs = np.zeros((count, 2), int)
    while len(same := np.flatnonzero(pairs[:, 0] == pairs[:, 1])):
        pairs[same] = np.c_[random.choice(lefts, len(same)), random.choice(rights, len(same))]
    return pairs


def degree_peers(degrees: np.ndarray, node: int, candidates: np.ndarray) -> np.ndarray:
    """The 30 candidates nearest to ``node`` by ratio of degrees, and any that are as near.

    Of few candidates, the nearest fifth.

    >>> degree_peers(np.array([4, 1, 2, 5, 8, 30]), 0, np.arange(1, 6)).tolist()
    [2, 3, 4]
    """
    if not len(candidates):
        return candidates
    theirs = degrees[candidates]
    ratios = np.maximum(theirs, degrees[node]) / np.minimum(theirs, degrees[node])
    wanted = min(_PEERS, max(2, len(candidates) // 5), len(candidates))
    return candidates[ratios <= np.partition(ratios, wanted - 1)[wanted - 1]]


def distances_from(vectors: np.ndarray, node: int) -> np.ndarray:
    blocks = np.split(vectors, range(_ROWS_AT_ONCE, len(vectors), _ROWS_AT_ONCE))
    return np.concatenate([np.linalg.norm(block - vectors[node], axis=1) for block in blocks])


def estimate(values: np.ndarray) -> Estimate:
    """Student's interval for the mean.

    >>> np.round(estimate(np.array([1.0, 2.0, 3.0])), 3).tolist()
    [2.0, -0.484, 4.484]
    """
    from scipy.special import stdtrit

    count, mean = len(values), float(values.mean())
    if count < 2:
        return Estimate(mean, np.nan, np.nan)
    margin = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2) * values.std(ddof=1) / count**0.5)
    return Estimate(mean, mean - margin, mean + margin)
