"""The graphs that users pass in, as sparse rows."""

from typing import Any

import numpy as np
from scipy import sparse

from wikiweft.errors import UsageError

Graph = Any  # A networkx graph, or a SciPy sparse adjacency matrix whose rows are sources.


def adjacency(graph: Graph) -> sparse.csr_array:
    """Return who links to whom, in the graph's node order, with sorted rows.

    Weights and repeats count as one link; self-links are kept. ``graph`` is never changed.
    """
    if sparse.issparse(graph):
        matrix = sparse.csr_array(graph)
    elif hasattr(graph, "adjacency"):
        matrix = _from_networkx(graph)
    else:
        raise UsageError(
            f"graph cannot be a {type(graph).__name__}; "
            "pass a networkx graph or a SciPy sparse matrix."
        )
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise UsageError(f"An adjacency matrix must be square, and this one is {matrix.shape}.")
    if not matrix.has_canonical_format or not matrix.data.all():
        matrix = matrix.astype(bool)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    present = np.ones(matrix.nnz, dtype=bool)
    return sparse.csr_array((present, matrix.indices, matrix.indptr), shape=matrix.shape)


def _from_networkx(graph: Graph) -> sparse.csr_array:
    position = {node: row for row, node in enumerate(graph)}
    neighbours = dict(graph.adjacency())
    rows = [neighbours[node] for node in position]
    indptr = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    indices = np.array([position[node] for row in rows for node in row], dtype=np.int32)
    present = np.ones(len(indices), dtype=bool)
    matrix = sparse.csr_array((present, indices, indptr), shape=(len(rows), len(rows)))
    matrix.sort_indices()
    return matrix
