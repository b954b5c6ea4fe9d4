"""The reduced Google matrix by its authors' series, with SciPy."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

ALPHA = 0.85


def google_parts(links: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
    """G as a sparse matrix, and a row that is added to each of its rows."""
    degrees = np.diff(links.indptr)
    values = np.repeat(ALPHA / np.maximum(degrees, 1), degrees)
    steps = sparse.csr_array((values, links.indices, links.indptr), links.shape)
    return steps.T.tocsr(), np.where(degrees > 0, 1 - ALPHA, 1) / len(degrees)


def series(links: sparse.csr_array, chosen: np.ndarray) -> dict[str, np.ndarray]:
    steps, jump = google_parts(links)
    outside = np.ones(len(jump))
    outside[chosen] = 0

    def leading(apply: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        vector, change = outside / outside.sum(), 1.0
        while change > 1e-14:
            following = outside * apply(vector)
            following /= following.sum()
            vector, change = following, np.abs(following - vector).sum()
        return vector

    right = leading(lambda vector: steps @ vector + jump @ vector)
    left = leading(lambda vector: steps.T @ vector + jump * vector.sum())
    left /= left @ right
    term = steps[:, chosen].toarray() + jump[chosen]
    direct, indirect = term[chosen], np.zeros((len(chosen),) * 2)
    leaving = (steps @ right + jump @ right)[chosen]
    projector = np.outer(leaving / leaving.sum(), left @ term)
    change = 1.0
    while change > 1e-14:
        term[chosen] = 0
        term -= np.outer(right, left @ term)
        term = steps @ term + jump @ term
        indirect += term[chosen]
        change = np.abs(term[chosen]).max()
    full = direct + projector + indirect
    return {"full": full, "direct": direct, "projector": projector, "indirect": indirect}
