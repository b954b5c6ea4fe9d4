"""Eigenvector centrality and communicability, which both count the walks from a node.

Both come from sums of positive terms, so even the smallest scores keep their relative precision.
"""

import numpy as np
from numba import njit

from wikiweft.textnet.components import ArrangedGraph
from wikiweft.textnet.ranking import TIE_TOLERANCE

_POWER_STEPS = 600
_POWER_TOLERANCE = 1e-14
_LANCZOS_RESTARTS = 100
_RESCALE_ABOVE = 1e200


def eigenvector(graph: ArrangedGraph) -> np.ndarray:
    """The all-ones vector projected on the adjacency matrix's leading eigenspace, of length 1.

    Only the components with the largest eigenvalue score above zero; equal ones score equally.
    """
    scores = np.zeros(graph.size) if len(graph.indices) else np.ones(graph.size)
    leading = []
    largest = 0.0
    for first, end in graph.components():
        if graph.indptr[first + 1] - graph.indptr[first] < largest * (1 - TIE_TOLERANCE):
            break  # No eigenvalue exceeds the highest degree, which only falls from here on.
        value, vector = _leading_eigenpair(*graph.component(first, end))
        leading.append((value, slice(first, end), vector))
        largest = max(largest, value)
    for value, nodes, vector in leading:
        if value >= largest * (1 - TIE_TOLERANCE):
            scores[nodes] = vector * (vector.sum() / (vector * vector).sum())
    return scores / np.sqrt((scores * scores).sum())


def communicability(graph: ArrangedGraph) -> np.ndarray:
    """The row sums of exp(A), divided by the largest (Matas et al. 2017, equation 8).

    The Taylor series is summed until no node's score changes.
    """
    scores, term, spare = np.ones((3, graph.size))
    order = 0
    while True:
        order += 1
        _multiply(graph.indptr, graph.indices, term, 0.0, 1 / order, spare)
        term, spare = spare, term
        scores += term
        if order % 8 == 0:
            if (term <= scores * 1e-17).all():
                return scores / scores.max()
            if scores.max() > _RESCALE_ABOVE:
                scores /= _RESCALE_ABOVE
                term /= _RESCALE_ABOVE


def _leading_eigenpair(indptr: np.ndarray, indices: np.ndarray) -> tuple[float, np.ndarray]:
    """Of a connected graph. The power method suits word networks, whose spectral gap is wide."""
    vector, spare = np.ones((2, len(indptr) - 1))
    value = float(indptr[1]) ** 0.5
    for _ in range(_POWER_STEPS // 10):
        # The shift keeps the most negative eigenvalue from rivalling the leading one.
        shift = value / 4
        for _ in range(5):
            _multiply(indptr, indices, vector, shift, 1 / (value + shift), spare)
            _multiply(indptr, indices, spare, shift, 1 / (value + shift), vector)
        growth = vector.sum() / spare.sum()
        value = growth * (value + shift) - shift
        if (np.abs(vector - growth * spare) <= _POWER_TOLERANCE * vector).all():
            return value, vector
        vector /= vector.max()
    return _narrow_gap_eigenpair(indptr, indices, vector)


def _narrow_gap_eigenpair(
    indptr: np.ndarray, indices: np.ndarray, guess: np.ndarray
) -> tuple[float, np.ndarray]:
    from scipy import sparse
    from scipy.sparse.linalg import ArpackNoConvergence, eigsh

    size = len(guess)
    matrix = sparse.csc_array((np.ones(len(indices)), indices, indptr), shape=(size, size))
    try:
        values, vectors = eigsh(matrix, 1, which="LA", v0=guess, maxiter=_LANCZOS_RESTARTS)
    except ArpackNoConvergence:
        # Long chains. For a positive vector, no eigenvalue exceeds the largest of these ratios.
        positive = guess + 1e-200
        bound = (matrix @ positive / positive).max()
        values, vectors = eigsh(matrix, 1, sigma=bound * (1 + 1e-9), v0=guess)
    return values[0], np.abs(vectors[:, 0])


@njit(cache=True, nogil=True)
def _multiply(
    indptr: np.ndarray,
    indices: np.ndarray,
    vector: np.ndarray,
    shift: float,
    factor: float,
    product: np.ndarray,
) -> None:
    """product = factor (A + shift I) vector"""
    for node in range(len(vector)):
        total = shift * vector[node]
        for entry in range(indptr[node], indptr[node + 1]):
            total += vector[indices[entry]]
        product[node] = factor * total
