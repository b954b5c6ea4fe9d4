"""The seven centralities from networkx and dense linear algebra, one component at a time."""

import networkx as nx
import numpy as np


def reference_centralities(graph):
    size = len(graph)
    values, vectors = np.linalg.eigh(nx.to_numpy_array(graph, weight=None))
    leading = vectors[:, values > values[-1] - 1e-9]
    projection = leading @ leading.sum(axis=0)
    walks = vectors @ (np.exp(values - values[-1]) * vectors.sum(axis=0))
    flow_betweenness, flow_closeness = dict.fromkeys(graph, 0.0), dict.fromkeys(graph, 0.0)
    for nodes in nx.connected_components(graph):
        part, others = graph.subgraph(nodes).copy(), len(nodes) - 1
        if others > 1:
            share = others * (others - 1) / ((size - 1) * (size - 2))
            for node, score in nx.current_flow_betweenness_centrality(part).items():
                flow_betweenness[node] = score * share
        if others:
            for node, score in nx.current_flow_closeness_centrality(part).items():
                flow_closeness[node] = score * others**2 / (size - 1)

    def in_order(scores):
        return np.array([scores[node] for node in graph])

    return {
        "degree": in_order(nx.degree_centrality(graph)),
        "betweenness": in_order(nx.betweenness_centrality(graph)),
        "closeness": in_order(nx.closeness_centrality(graph)),
        "eigenvector": projection / np.linalg.norm(projection),
        "current-flow-betweenness": in_order(flow_betweenness),
        "current-flow-closeness": in_order(flow_closeness),
        "communicability": walks / walks.max(),
    }
