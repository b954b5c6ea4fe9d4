"""Intervals for the scores, from resampling articles."""

from collections.abc import Sequence

import numpy as np

from wikiweft.evaluation.overlap import Overlap

RESAMPLES = 1000
SEED = 0
_BLOCK_CELLS = 4_000_000


def resampled_scores(overlaps: Sequence[Overlap]) -> dict[str, np.ndarray]:
    """``jaccard`` and ``recall``, as overlaps by resamples.

    Articles are drawn rather than edges, because the edges at one article are not independent.
    An edge has two ends, which makes a score's variance four times that of a mean over
    articles; drawing a quarter of the articles restores it. Every overlap gets the same draws,
    so differences between them are paired.
    """
    degrees = np.array(overlaps, dtype=float)
    articles = degrees.shape[-1]
    generator = np.random.default_rng(SEED)
    sums = np.empty((len(overlaps), 3, RESAMPLES))
    step = max(1, _BLOCK_CELLS // articles)
    for start in range(0, RESAMPLES, step):
        draws = generator.integers(articles, size=(min(step, RESAMPLES - start), -(-articles // 4)))
        times_drawn = np.array([np.bincount(draw, minlength=articles) for draw in draws], float)
        block = degrees.reshape(-1, articles) @ times_drawn.T
        sums[..., start : start + step] = block.reshape(len(overlaps), 3, -1)
    linked, predicted, shared = sums.transpose(1, 0, 2)
    return {
        "jaccard": shared / np.maximum(linked + predicted - shared, 1),
        "recall": shared / np.maximum(linked, 1),
    }


def interval(resampled: np.ndarray) -> tuple[float, float]:
    """The middle 95%."""
    low, high = np.quantile(resampled, [0.025, 0.975]).tolist()
    return low, high
