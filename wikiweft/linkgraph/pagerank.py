"""PageRank and CheiRank, plain and personalised."""

import math
from collections.abc import Hashable, Iterable

import numpy as np
from scipy import sparse

from wikiweft.errors import ConvergenceError, UsageError, check_range
from wikiweft.linkgraph.adjacency import Graph, adjacency
from wikiweft.linkgraph.structure import in_degrees
from wikiweft.linkgraph.tiles import tiled
from wikiweft.parallel import Workers

TOLERANCE = 1e-10
MAX_ALPHA = 0.999
_STEPS_PER_EXTRAPOLATION = 8


def pagerank(
    graph: Graph,
    *,
    alpha: float = 0.85,
    reverse: bool = False,
    personalize: Iterable[Hashable] | None = None,
    jobs: int | None = None,
) -> np.ndarray:
    """The share of time that a random surfer spends on each node, in the graph's node order.

    With probability ``alpha`` the surfer follows one of the page's links; otherwise, and always
    from a page without links, it jumps to any page. This is the stationary vector of
    G = αS + (1 − α)/N (Brin and Page, 1998). Weights are ignored and self-links count.

    ``reverse`` follows links backwards, which gives CheiRank. ``personalize`` names the nodes
    (labels, or row numbers of a matrix) that every jump lands on.

    The result is within 1e-10 of the true vector in L1, whatever the size of the graph, and is the
    same for any number of ``jobs``. It costs about 50 passes over the links and 4 bytes for each.

    >>> import networkx as nx
    >>> pagerank(nx.DiGraph([("a", "b")]), alpha=0.5).round(3).tolist()
    [0.4, 0.6]
    """
    check_range("alpha", alpha, 0, MAX_ALPHA)
    links = adjacency(graph)
    homes = None if personalize is None else _rows(graph, links.shape[0], personalize)
    return Surfer(links, Workers(jobs)).stationary(alpha, reverse, homes)


def _rows(graph: Graph, nodes: int, labels: Iterable[Hashable]) -> list[int]:
    labels = [labels] if isinstance(labels, str) else list(labels)
    if not labels:
        raise UsageError("personalize is empty; name at least one node, or leave it out.")
    known = range(nodes) if sparse.issparse(graph) else graph
    chosen = set(labels)
    rows = [row for row, node in enumerate(known) if node in chosen]
    if len(rows) < len(chosen):
        unknown = ", ".join(repr(label) for label in labels if label not in known)
        raise UsageError(f"personalize names {unknown}, which the graph lacks; use its own nodes.")
    return rows


class Surfer:
    """One graph without repeated links, laid out once for any number of rankings."""

    def __init__(self, links: sparse.csr_array, workers: Workers) -> None:
        self.links = links
        self.workers = workers
        self.tiles = tiled(links, workers)

    def stationary(
        self, alpha: float, reverse: bool = False, homes: list[int] | None = None
    ) -> np.ndarray:
        """Power steps, with a least-squares extrapolation after every few.

        Gauss–Seidel needs fewer passes, but treats nodes in turn, so that nodes which ought to tie
        end up a tolerance apart. Here they stay equal to rounding error.
        """
        nodes = self.links.shape[0]
        if nodes == 0:
            return np.zeros(0)
        degrees = in_degrees(self.links) if reverse else np.diff(self.links.indptr)
        per_link = alpha / np.maximum(degrees, 1)
        dead_ends = np.flatnonzero(degrees == 0)
        landing = np.zeros(nodes)
        landing[slice(None) if homes is None else homes] = 1
        landing /= landing.sum()

        scores = landing.copy()
        shares, next_shares = scores * per_link, np.empty(nodes)
        changes = np.empty((_STEPS_PER_EXTRAPOLATION, nodes))

        def step(block: int) -> float:
            part = self.tiles.nodes(block)
            arrived = self.tiles.collect(shares, block, reverse)
            arrived += jumping * landing[part]
            change = np.subtract(arrived, scores[part], out=changes[turn, part])
            scores[part] = arrived
            np.multiply(arrived, per_link[part], out=next_shares[part])
            return np.abs(change, out=arrived).sum()

        for count in range(_most_steps(alpha)):
            turn = count % _STEPS_PER_EXTRAPOLATION
            jumping = 1 - alpha + alpha * scores[dead_ends].sum()
            moved = sum(self.workers.map(step, self.tiles.blocks, threads=True))
            # Each step shrinks the error by alpha at least, so the steps to come add up to this.
            error = moved * alpha / (1 - alpha)
            if error <= TOLERANCE:
                scores = scores.clip(min=0)
                return scores / scores.sum()
            shares, next_shares = next_shares, shares
            if turn == _STEPS_PER_EXTRAPOLATION - 1:
                self._extrapolate(scores, changes, moved)
                np.multiply(scores, per_link, out=shares)
        raise ConvergenceError(
            f"PageRank stopped at an error of {error:.1e}, above {TOLERANCE:.0e}; lower alpha."
        )

    def _extrapolate(self, scores: np.ndarray, changes: np.ndarray, moved: float) -> None:
        """Move to the mix of recent iterates whose change is least (reduced rank extrapolation).

        The mix is taken only if it beats the last iterate in L1, so no graph needs more steps
        than the power method's bound.
        """
        parts = [self.tiles.nodes(block) for block in self.tiles.blocks]

        def mixed(weights: np.ndarray, part: slice) -> np.ndarray:
            # Unlike BLAS, einsum rounds every node's sum alike, which keeps ties.
            return np.einsum("i,ij->j", weights, changes[:, part])

        def products(part: slice) -> np.ndarray:
            return np.einsum("ik,jk->ij", changes[:, part], changes[:, part])

        def remainder(part: slice) -> float:
            return np.abs(mixed(mix, part)).sum()

        def move(part: slice) -> None:
            scores[part] -= mixed(np.cumsum(mix) - mix, part)

        gram = np.sum(list(self.workers.map(products, parts, threads=True)), axis=0)
        scale = np.diag(gram) ** -0.5
        ridge = 1e-13 * np.eye(len(gram))
        mix = scale * np.linalg.solve(gram * np.outer(scale, scale) + ridge, scale)
        mix /= mix.sum()
        if sum(self.workers.map(remainder, parts, threads=True)) < moved:
            list(self.workers.map(move, parts, threads=True))


def _most_steps(alpha: float) -> int:
    """What the power method needs on the worst graph, and a few more for rounding."""
    return 10 + int(math.log(TOLERANCE * (1 - alpha) / 2) / math.log(max(alpha, 0.01)))
