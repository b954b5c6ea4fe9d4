"""The seven centralities of an undirected, unweighted graph."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from wikiweft.errors import WikiweftError
from wikiweft.textnet.measures import CURRENT_FLOW_MEASURES, MEASURES, checked_measures

if TYPE_CHECKING:
    from wikiweft.textnet.network import WordNetwork

# The current-flow measures hold a square matrix of doubles: 3.2 GB at this size.
MAX_CURRENT_FLOW_NODES = 20_000


def centralities(graph: Any, measures: str | Iterable[str] = MEASURES) -> dict[str, np.ndarray]:
    """Each measure's scores, in the node order of a networkx graph or SciPy sparse matrix.

    Directions, weights and self-loops are ignored. Scores are finite and never negative, on
    disconnected graphs too. With N nodes, on a connected graph:

    - degree, betweenness, closeness, eigenvector and current-flow-betweenness equal networkx's
      with its default normalisation;
    - current-flow-closeness is N - 1 times networkx's;
    - communicability is the row sums of exp(A), divided by the largest.

    >>> import networkx as nx
    >>> centralities(nx.path_graph(3), ["degree", "betweenness"])
    {'degree': array([0.5, 1. , 0.5]), 'betweenness': array([0., 1., 0.])}
    """
    from wikiweft.linkgraph.adjacency import adjacency

    names = checked_measures(measures)
    links = adjacency(graph)
    links = links + links.T
    size = links.shape[0]
    proper = links.indices != np.repeat(np.arange(size), np.diff(links.indptr))
    indptr = np.concatenate([[0], proper.cumsum()])[links.indptr]
    return _scores(indptr, links.indices[proper], names)


def network_centralities(
    network: "WordNetwork", measures: str | Iterable[str] = MEASURES
) -> dict[str, np.ndarray]:
    """`centralities` of a word network, in the order of its terms."""
    names = checked_measures(measures)
    _check_current_flow(len(network.terms), names, "This text has {:,} distinct words")
    return _scores(network.indptr, network.indices, names)


def _check_current_flow(size: int, measures: str | Iterable[str], subject: str) -> None:
    if size > MAX_CURRENT_FLOW_NODES and set(checked_measures(measures)) & {*CURRENT_FLOW_MEASURES}:
        others = [name for name in MEASURES if name not in CURRENT_FLOW_MEASURES]
        raise WikiweftError(
            f"{subject.format(size)}, and the current-flow measures take at most "
            f"{MAX_CURRENT_FLOW_NODES:,}; use {', '.join(others[:-1])} or {others[-1]}."
        )


def _scores(
    indptr: np.ndarray, indices: np.ndarray, names: tuple[str, ...]
) -> dict[str, np.ndarray]:
    size = len(indptr) - 1
    if not size:
        return {name: np.zeros(0) for name in names}
    scores = {"degree": np.diff(indptr) / (size - 1) if size > 1 else np.ones(1)}
    wanted = set(names) - {"degree"}
    if wanted:
        scores |= _beyond_degree(indptr, indices, wanted)
    return {name: scores[name] for name in names}


def _beyond_degree(
    indptr: np.ndarray, indices: np.ndarray, wanted: set[str]
) -> dict[str, np.ndarray]:
    # Imported here because degree, the default, should not wait for Numba to load.
    from wikiweft.textnet import current_flow, shortest_paths, walks
    from wikiweft.textnet.components import arrange

    graph = arrange(indptr, indices)
    _check_current_flow(graph.largest_component, wanted, "This graph connects {:,} nodes")
    scores = {}
    if "betweenness" in wanted:
        scores["betweenness"], scores["closeness"] = shortest_paths.betweenness_and_closeness(graph)
    elif "closeness" in wanted:
        scores["closeness"] = shortest_paths.closeness(graph)
    if "eigenvector" in wanted:
        scores["eigenvector"] = walks.eigenvector(graph)
    if "communicability" in wanted:
        scores["communicability"] = walks.communicability(graph)
    if wanted.intersection(CURRENT_FLOW_MEASURES):
        scores["current-flow-betweenness"], scores["current-flow-closeness"] = (
            current_flow.betweenness_and_closeness(graph, "current-flow-betweenness" in wanted)
        )
    return {name: scores[name][graph.position] for name in wanted}
