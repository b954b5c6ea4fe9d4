"""Current-flow betweenness and closeness (Brandes and Fleischer 2005), component by component.

Every edge is a unit resistor. With P the inverse of the grounded Laplacian, a unit current from
s to t puts F[s] - F[t] on the edge (u, v), where F = P[u] - P[v]. The edge's load, its current
summed over all pairs, is therefore sorted F times the weights 2i - k + 1. Edges in series carry
the same currents except from the nodes between them, so one sort serves a whole chain.
"""

import numpy as np
from numba import njit

from wikiweft.textnet.components import ArrangedGraph
from wikiweft.textnet.laplacian import grounded_inverse
from wikiweft.textnet.shortest_paths import scaled_closeness

# Currents are sorted in blocks of this many, which stay in the processor's cache.
_BLOCK = 24_000


def betweenness_and_closeness(
    graph: ArrangedGraph, with_betweenness: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Betweenness is the current through a node, averaged over all other pairs of the graph.

    Closeness is `scaled_closeness` with effective resistance as the distance.
    """
    throughput, resistance = np.zeros((2, graph.size))
    for first, end in graph.components():
        if end - first == 2:
            resistance[first:end] = 1
            continue
        indptr, indices = graph.component(first, end)
        potentials, place = grounded_inverse(indptr, indices)
        own, sums = potentials.diagonal(), potentials.sum(axis=1)
        resistance[first:end] = (len(own) * own + own.sum() - 2 * sums)[place]
        if with_betweenness:
            throughput[first:end] = _throughput(indptr, indices, potentials, place, sums)
    ordered_pairs = max((graph.size - 1) * (graph.size - 2), 1)
    return throughput / ordered_pairs, scaled_closeness(graph, resistance)


def _throughput(
    indptr: np.ndarray,
    indices: np.ndarray,
    potentials: np.ndarray,
    place: np.ndarray,
    sums: np.ndarray,
) -> np.ndarray:
    """The current on each node's edges, summed over the pairs that the node is not one of."""
    size = len(place)
    throughput, chain_of = np.zeros(size), np.full(size, -1)
    chains = np.empty((len(indices) // 2, 4), np.int64)
    count = _follow_chains(indptr, indices, potentials, place, sums, throughput, chain_of, chains)
    start, second, finish, length = chains[:count].T
    degree = np.diff(indptr)
    # A chain that ends in a leaf carries one unit for each pair that it separates.
    loads = (length * (size - length)).astype(float)
    through = degree[finish] > 1
    loads[through] = _loads(potentials, place[start[through]], place[second[through]])
    throughput += np.bincount(start, loads, size) + np.bincount(finish, loads, size)
    throughput[chain_of >= 0] += 2 * loads[chain_of[chain_of >= 0]]
    throughput[degree == 1] = 0
    return throughput


def _loads(potentials: np.ndarray, tails: np.ndarray, heads: np.ndarray) -> np.ndarray:
    size = len(potentials)
    weights = np.arange(1.0 - size, size, 2)
    loads = np.empty(len(tails))
    block = np.empty((min(_BLOCK // size, len(tails)) + 1, size))
    for first in range(0, len(tails), len(block)):
        edges = slice(first, first + len(block))
        currents = block[: len(tails) - first]
        _subtract_rows(potentials, tails[edges], heads[edges], currents)
        currents.sort(axis=1)
        _weigh_rows(currents, weights, loads[edges])
    return loads


@njit(cache=True, nogil=True)
def _follow_chains(
    indptr: np.ndarray,
    indices: np.ndarray,
    potentials: np.ndarray,
    place: np.ndarray,
    sums: np.ndarray,
    throughput: np.ndarray,
    chain_of: np.ndarray,
    chains: np.ndarray,
) -> int:
    """List the paths whose inner nodes have two neighbours; return how many there are.

    A row of ``chains`` is the first, second and last node, and the number of edges.
    ``throughput`` gets all but the load of each chain's first edge.
    """
    size = len(place)
    count = 0
    for start in range(size):
        # Node 0 always starts chains, or a ring would have none.
        if start and indptr[start + 1] - indptr[start] <= 2:
            break
        for entry in range(indptr[start], indptr[start + 1]):
            previous, node = start, np.int64(indices[entry])
            if node < start or chain_of[node] >= 0:
                continue
            chains[count, 0], chains[count, 1], chains[count, 3] = start, node, 0
            extra_load = 0.0
            while True:
                # An edge's ends hold the extremes of F, so their own pairs' load needs no sort.
                tail, head = place[previous], place[node]
                surplus = sums[tail] - sums[head]
                from_tail = size * (potentials[tail, tail] - potentials[tail, head]) - surplus
                from_head = size * (potentials[head, head] - potentials[tail, head]) + surplus
                if chains[count, 3]:
                    extra_load += from_tail
                throughput[previous] += extra_load - from_tail
                extra_load -= from_head
                throughput[node] += extra_load
                chains[count, 3] += 1
                if node == 0 or indptr[node + 1] - indptr[node] != 2:
                    break
                chain_of[node] = count
                both = np.int64(indices[indptr[node]] + indices[indptr[node] + 1])
                previous, node = int(node), both - previous
            chains[count, 2] = node
            count += 1
    return count


@njit(cache=True, nogil=True)
def _subtract_rows(
    matrix: np.ndarray, tails: np.ndarray, heads: np.ndarray, differences: np.ndarray
) -> None:
    for row in range(len(tails)):
        tail, head = tails[row], heads[row]
        for column in range(len(matrix)):
            differences[row, column] = matrix[tail, column] - matrix[head, column]


# Not a BLAS product, which may start threads.
@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _weigh_rows(rows: np.ndarray, weights: np.ndarray, totals: np.ndarray) -> None:
    for row in range(len(rows)):
        total = 0.0
        for column in range(len(weights)):
            total += rows[row, column] * weights[column]
        totals[row] = total
