"""A generated link graph that mixes as slowly as Wikipedia.

A plain random graph converges in a dozen power steps and flatters every solver. This one has
communities of all sizes, some nearly closed, heavy-tailed degrees, mutual links, dead ends, closed
loops and shuffled ids.
"""

import os
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from benchmarks.harness import scratch_folder

MUTUAL_SHARE = 0.15
DEAD_END_SHARE = 0.005
NODES_PER_LOOP = 2000
LOOP_LENGTH = 3
SOURCES_AT_ONCE = 100_000


def wikipedia_like(nodes: int, links_per_node: float = 23, seed: int = 0) -> sparse.csr_array:
    """Rows are sources, sorted, without self-links or repeats. Values are True."""
    path = scratch_folder() / f"wikipedia-like-{nodes}-{links_per_node}-{seed}.npz"
    if not path.exists():
        indptr, indices = generate(nodes, links_per_node, seed)
        partial = path.with_suffix(f".{os.getpid()}.npz")
        np.savez(partial, indptr=indptr, indices=indices)
        partial.replace(path)
    with np.load(path) as arrays:
        indptr, indices = arrays["indptr"], arrays["indices"]
    return sparse.csr_array((np.ones(len(indices), bool), indices, indptr), shape=(nodes, nodes))


def generate(nodes: int, links_per_node: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The row starts and targets of the graph, without the cache."""
    random = np.random.default_rng(seed)
    label = random.permutation(nodes)
    looped = random.choice(nodes, (-(-nodes // NODES_PER_LOOP), LOOP_LENGTH), replace=False)
    silent = random.random(nodes) < DEAD_END_SHARE
    silent[looped] = True

    # A link is one number, source * 2**32 + target, so that one sort builds the rows.
    batches = [(label[looped] << 32 | label[np.roll(looped, 1, axis=1)]).ravel()]
    for sources, targets in _links(nodes, links_per_node, random):
        kept = ~silent[sources] & (sources != targets)
        batches.append(_distinct(label[sources[kept]] << 32 | label[targets[kept]]))
    links = np.concatenate(batches)
    del batches
    links = _distinct(links)
    indptr = np.searchsorted(links, np.arange(nodes + 1) << 32)
    return indptr.astype(np.int32), links.astype(np.int32)


def _links(
    nodes: int, links_per_node: float, random: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    sizes = np.minimum(100 / random.random(nodes // 100 + 1), max(100, nodes // 20)).astype(int)
    ends = np.minimum(np.cumsum(sizes), nodes)
    sizes = np.diff(ends, prepend=0)
    insularity = random.beta(5, 1.7, len(sizes))
    community = np.repeat(np.arange(len(sizes)), sizes)
    by_fame = random.permutation(nodes)
    # Some of the links drawn are repeats; 1.04 makes up for them.
    drawn_per_node = 1.04 * links_per_node / (1 + MUTUAL_SHARE)
    degrees = random.poisson(drawn_per_node * random.lognormal(-0.4, 0.8**0.5, nodes))

    for first in range(0, nodes, SOURCES_AT_ONCE):
        batch = np.arange(first, min(first + SOURCES_AT_ONCE, nodes))
        sources = np.repeat(batch, degrees[batch])
        home = community[sources]
        inside = random.random(len(sources)) < insularity[home]
        draw = random.random(len(sources))
        nearby = ends[home] - 1 - (sizes[home] * draw**2).astype(int)
        targets = np.where(inside, nearby, by_fame[(nodes * draw**4).astype(int)])
        mutual = inside & (random.random(len(sources)) < MUTUAL_SHARE / insularity.mean())
        yield np.r_[sources, targets[mutual]], np.r_[targets, sources[mutual]]


def _distinct(values: np.ndarray) -> np.ndarray:
    values.sort()
    return values[np.r_[True, values[1:] != values[:-1]][: len(values)]]
