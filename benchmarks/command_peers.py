"""What a user would script in place of each command, with the fastest common library.

    python -m benchmarks.command_peers JOB [ARGUMENT...]

It works in the current folder, where `import_links` leaves the graph for the others. A job that
stands for a Python function prints the seconds of its one call.
"""

import json
import sys
import time
from pathlib import Path

sys.modules["matplotlib"] = None  # Or igraph would load it, which no one would pay for.


def import_links(path):
    import numpy as np
    import pandas as pd

    ends = ["page_title_from", "page_title_to"]
    frame = pd.read_csv(path, sep="\t", usecols=ends, engine="pyarrow", keep_default_na=False)
    numbers, titles = pd.factorize(pd.concat([frame[end] for end in ends]))
    edges = numbers.reshape(2, -1)
    out, into = (np.bincount(end, minlength=len(titles)) for end in edges)
    is_article = (into > 0) | (out != 1)
    np.save("edges.npy", (is_article.cumsum() - 1)[edges[:, is_article[edges[0]]]])
    Path("titles.txt").write_text("\n".join(titles[is_article]), encoding="utf-8")


def _stored():
    import numpy as np

    return np.load("edges.npy"), Path("titles.txt").read_text(encoding="utf-8").split("\n")


def _frame():
    import pandas as pd

    edges, titles = _stored()
    ends = (pd.Categorical.from_codes(end, titles) for end in edges)
    return pd.DataFrame(dict(zip(("source", "target"), ends, strict=True)))


def _graph():
    import igraph

    edges, titles = _stored()
    return igraph.Graph(len(titles), edges.T, directed=True)


def _print_seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    print(time.perf_counter() - start)


def links():
    _frame().to_csv(sys.stdout, index=False)


def export():
    _frame().to_parquet("peer.parquet", compression="zstd")


def rank():
    graph = _graph()
    sorted(graph.pagerank())
    graph.reverse_edges()
    sorted(graph.pagerank())


def track():
    graph = _graph()
    sorted(graph.pagerank())
    graph.degree()
    graph.as_undirected().transitivity_local_undirected(mode="zero")


def pagerank():
    _print_seconds(_graph().pagerank)


def reduce():
    import numpy as np
    from scipy import sparse

    from benchmarks.series import series

    edges, titles = _stored()
    graph = sparse.csr_array((np.ones(edges.shape[1]), tuple(edges)), shape=(len(titles),) * 2)
    chosen = Path("articles.txt").read_text(encoding="utf-8").split("\n")
    _print_seconds(series, graph, np.array(list(map(titles.index, chosen))))


def centralities():
    import igraph
    import numpy as np

    graph = igraph.Graph(edges=np.load("text-edges.npy").T).simplify()
    _print_seconds(lambda: (graph.betweenness(), graph.closeness()))


def _sample():
    return json.loads(Path("sample.json").read_bytes())


def keywords(joined=""):
    import yake

    extract = yake.KeywordExtractor(n=1).extract_keywords
    texts = ["\n\n".join(_sample())] if joined else _sample()
    _print_seconds(lambda: list(map(extract, texts)))


def evaluate():
    from benchmarks.plain_study import study_text

    _print_seconds(lambda: [study_text(text.split("\n\n")) for text in _sample()])


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
