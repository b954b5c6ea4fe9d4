"""The reduced Google matrix, in units of one SciPy power step on the same graph.

    python -m benchmarks.reduction NODES [--articles 40] [--choice famous] [--check]

``--check`` compares every entry with the authors' series, summed here in double precision. That
takes some thousands of units, so its result is kept between runs.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
from scipy import sparse

from benchmarks.graphs import wikipedia_like
from benchmarks.harness import best_of, own_peak_mb, print_table, scratch_folder
from wikiweft import reduced_google_matrix

ALPHA = 0.85


def choose(links: sparse.csr_array, count: int, choice: str) -> np.ndarray:
    """``top``: the most linked; ``famous``: among the best 1%, like countries; or ``random``."""
    by_fame = np.argsort(-np.bincount(links.indices, minlength=links.shape[0]), kind="stable")
    pool = {"top": count, "famous": max(count, len(by_fame) // 100), "random": len(by_fame)}
    return np.random.default_rng(0).choice(by_fame[: pool[choice]], count, replace=False)


def google_parts(links: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
    """G as a sparse matrix, and a row that is added to each of its rows."""
    degrees = np.diff(links.indptr)
    values = np.repeat(ALPHA / np.maximum(degrees, 1), degrees)
    steps = sparse.csr_array((values, links.indices, links.indptr), links.shape)
    return steps.T.tocsr(), np.where(degrees > 0, 1 - ALPHA, 1) / len(degrees)


def power_step_seconds(links: sparse.csr_array) -> float:
    steps, jump = google_parts(links)
    vector = np.full(len(jump), 1 / len(jump))
    return best_of(lambda: steps @ vector + np.einsum("i,i", jump, vector), 7)[0]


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nodes", type=int)
    parser.add_argument("--articles", type=int, default=40)
    parser.add_argument("--choice", choices=["top", "famous", "random"], default="famous")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--check", action="store_true")
    options = parser.parse_args()

    links = wikipedia_like(options.nodes)
    chosen = choose(links, options.articles, options.choice)
    reduced_google_matrix(wikipedia_like(2000), range(3))  # Loads the compiled code.
    seconds, reduced = best_of(lambda: reduced_google_matrix(links, chosen), options.repeats)
    start = time.perf_counter()
    reduced.imbalance()
    row = {"nodes": options.nodes, "links": links.nnz, "articles": len(chosen)}
    row |= {"choice": options.choice, "seconds": seconds}
    row |= {"F seconds": time.perf_counter() - start, "peak MB": own_peak_mb()}
    row["units"] = seconds / power_step_seconds(links)
    if options.check:
        path = scratch_folder() / f"series-{options.nodes}-{len(chosen)}-{options.choice}.npz"
        if not path.exists():
            np.savez(path, **series(links, chosen))
        errors = [abs(getattr(reduced, part) - each).max() for part, each in np.load(path).items()]
        row["largest error"] = float(max(errors))
    print_table([row])


if __name__ == "__main__":
    main()
