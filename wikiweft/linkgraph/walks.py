"""node2vec's second-order random walks (Grover and Leskovec, 2016), drawn by rejection."""

from typing import Any

import numpy as np
from numba import njit

_WEYL = np.uint64(0x9E3779B97F4A7C15)
_LOW_32 = np.uint64(0xFFFFFFFF)
_PER_32_BITS = 2.0**-32


@njit(cache=True, nogil=True, inline="always")
def random_bits(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The next state and 64 random bits (SplitMix64). The state lives in a register."""
    state += _WEYL
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, bits ^ (bits >> np.uint64(31))


@njit(cache=True, nogil=True, inline="always")
def below(bits: np.uint64, count: np.int64) -> np.uint64:
    """A whole number under ``count``, from the high half of the bits."""
    return ((bits >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32)


@njit(cache=True, nogil=True, inline="always")
def fraction(bits: np.uint64) -> float:
    """A number in [0, 1), from the low half of the bits."""
    return np.int64(bits & _LOW_32) * _PER_32_BITS


@njit(cache=True, nogil=True, error_model="numpy")
def walk(
    indptr: np.ndarray,
    indices: np.ndarray,
    origins: np.ndarray,
    p: float,
    q: float,
    state: np.uint64,
    walks: np.ndarray,
) -> None:
    """Fill each row of ``walks`` from its origin. Steps past a dead end are left as they were.

    A step back has weight 1/p, a step to a node that the previous one links to has weight 1, and
    any other has 1/q. Each neighbour gets a bar of the same height, and a random point is kept if
    it falls under that neighbour's weight. What 1/p has above that height is laid beside the bars,
    so a small p wastes no draws. No table is built.
    """
    one = np.uint64(1)
    back, outward = 1 / p, 1 / q
    height, sure = max(1.0, outward), min(1.0, outward)
    excess = max(0.0, back - height)
    for row in range(len(origins)):
        previous = here = origins[row]
        walks[row, 0] = here
        for step in range(1, walks.shape[1]):
            first = indptr[here]
            degree = np.int64(indptr[here + one] - first)
            if degree == 0:
                break
            while True:
                state, bits = random_bits(state)
                chosen = indices[first + below(bits, degree)]
                if step == 1 or degree == 1:
                    break
                level = (fraction(bits) * (degree * height + excess) - excess) / degree
                if level < 0:
                    chosen = previous
                    kept = _links_to(indptr, indices, here, previous)
                elif chosen == previous:
                    kept = bool(level < back)
                else:
                    # Above the lower of the two weights, only the heavier kind of step is kept.
                    kept = bool(level < sure) or _links_to(indptr, indices, previous, chosen) == (
                        q > 1
                    )
                if kept:
                    break
            previous, here = here, chosen
            walks[row, step] = here


@njit(cache=True, nogil=True)
def _links_to(indptr: np.ndarray, indices: np.ndarray, source: Any, target: Any) -> bool:
    """A binary search, without unpredictable branches, of a row that is not empty."""
    one = np.uint64(1)
    low = indptr[source]
    span = indptr[source + one] - low
    while span > one:
        half = span >> one
        low += half * np.uint64(indices[low + half] <= target)
        span -= half
    return indices[low] == target
