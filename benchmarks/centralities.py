"""The seven centralities against networkx and igraph, on real articles' word networks.

    python -m benchmarks.centralities [--limit]

Times are processor time. Every library starts from its own graph type.
`--limit` instead runs the largest text that the current-flow measures accept.
"""

import os
import random
import sys
import tempfile
import time

import igraph
import networkx as nx
import numpy as np
from scipy.sparse.linalg import expm_multiply
from threadpoolctl import threadpool_limits

import wikiweft
from benchmarks.harness import WIKIWEFT, own_peak_mb, print_table, run, unpacked
from wikiweft.textnet.centrality import MAX_CURRENT_FLOW_NODES, network_centralities
from wikiweft.textnet.network import word_network
from wikiweft.textnet.settings import TextSettings
from wikiweft.wiki.html import parse_page

FIRST_CALL = """
import time, networkx, wikiweft
graph = networkx.gnm_random_graph(200, 2000, seed=0)
start = time.process_time()
wikiweft.centralities(graph)
print(time.process_time() - start)
"""


def with_networkx(graph):
    size = len(graph)
    walks = expm_multiply(nx.to_scipy_sparse_array(graph, dtype=float), np.ones(size))
    scores = {
        "degree": nx.degree_centrality(graph),
        "betweenness": nx.betweenness_centrality(graph),
        "closeness": nx.closeness_centrality(graph),
        "eigenvector": nx.eigenvector_centrality_numpy(graph),
        "current-flow-betweenness": nx.current_flow_betweenness_centrality(graph),
        "current-flow-closeness": nx.current_flow_closeness_centrality(graph),
    }
    arrays = {name: np.array([values[node] for node in graph]) for name, values in scores.items()}
    arrays["current-flow-closeness"] *= size - 1
    return arrays | {"communicability": walks / walks.max()}


def with_igraph(graph):
    pairs = (graph.vcount() - 1) * (graph.vcount() - 2) / 2
    return {
        "betweenness": np.array(graph.betweenness()) / pairs,
        "closeness": np.array(graph.closeness()),
    }


def largest_component(text):
    """networkx's current-flow measures take only connected graphs."""
    graph = nx.from_scipy_sparse_array(word_network(text, TextSettings()).adjacency)
    nodes = max(nx.connected_components(graph), key=len)
    connected = nx.Graph(graph.subgraph(nodes).edges)
    return nx.convert_node_labels_to_integers(connected)


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def compare(label, graphs, peer):
    ours = theirs = difference = 0.0
    ratios = []
    for graph in graphs:
        if peer == "networkx":
            seconds, expected = timed(with_networkx, graph)
        else:
            seconds, expected = timed(with_igraph, igraph.Graph(list(graph.edges)))
        matrix = nx.to_scipy_sparse_array(graph)
        own_seconds, found = timed(wikiweft.centralities, matrix, list(expected))
        difference = max(difference, *(np.abs(found[m] - expected[m]).max() for m in expected))
        ours, theirs = ours + own_seconds, theirs + seconds
        ratios.append(seconds / own_seconds)
    return {
        "input": label,
        "nodes": f"{min(map(len, graphs)):,}-{max(map(len, graphs)):,}",
        "peer": peer,
        "peer ms": 1000 * theirs / len(graphs),
        "wikiweft ms": 1000 * ours / len(graphs),
        "ratio": theirs / ours,
        "lowest ratio": min(ratios),
        "largest difference": f"{difference:.0e}",
    }


def first_calls():
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        runs = [run([sys.executable, "-c", FIRST_CALL], env=environment) for _ in range(2)]
    return [
        {"first call": label, "seconds": float(each.output), "peak MB": each.peak_mb}
        for label, each in zip(("compiling", "compiled before"), runs, strict=True)
    ]


def shuffled(archive):
    files = sorted(unpacked(archive).iterdir())
    random.Random(1).shuffle(files)
    return files


def commands(file):
    rows = []
    for options in ([], ["--phrases"], ["--measure", "current-flow-betweenness"]):
        before = sum(os.times()[2:4])
        peak = max(run([WIKIWEFT, "keywords", file, *options]).peak_mb for _ in range(3))
        seconds = (sum(os.times()[2:4]) - before) / 3
        command = " ".join(["keywords FILE", *options])
        rows.append({"command": command, "seconds": seconds, "peak MB": peak})
    return rows


def at_the_limit(files):
    texts, terms = [], set()
    for file in files:
        text = file.read_text(encoding="utf-8")
        terms.update(word_network(text, TextSettings()).terms)
        if len(terms) > MAX_CURRENT_FLOW_NODES:
            break
        texts.append(text)
    network = word_network("\n\n".join(texts), TextSettings())
    seconds, _ = timed(network_centralities, network)
    size = {"articles": len(texts), "nodes": len(network.terms), "edges": len(network.indices) // 2}
    return [size | {"seconds": seconds, "peak MB": own_peak_mb()}]


def main():
    files = shuffled("wikispeedia/plaintext_articles.tar.xz")
    if "--limit" in sys.argv:
        print_table(at_the_limit(files))
        return
    texts = [file.read_text(encoding="utf-8") for file in files[:100]]
    pages = shuffled("html/enwiki-2024-python-crawl.tar.xz")[:100]
    page_texts = [parse_page(page.read_bytes()).article.text for page in pages]
    wikispeedia = [largest_component(text) for text in texts]
    recent = [largest_component(text) for text in page_texts if len(text) > 200]
    wikiweft.centralities(wikispeedia[0])
    comparisons = [
        ("10 Wikispeedia articles", wikispeedia[:10], "networkx"),
        ("10 pages of 2024", recent[:10], "networkx"),
        ("100 Wikispeedia articles", wikispeedia, "igraph"),
        (f"{len(recent)} pages of 2024", recent, "igraph"),
        ("20 articles as one text", [largest_component("\n\n".join(texts[:20]))], "igraph"),
    ]
    print_table([compare(*comparison) for comparison in comparisons])
    print(f"\nPeak memory, peers included: {own_peak_mb():.0f} MB\n")
    print_table(first_calls())
    print()
    print_table(commands(files[0]))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
