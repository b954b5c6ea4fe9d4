"""Embed a graph with PecanPy. Run by benchmarks.node2vec, in PecanPy's own environment."""

import sys
import time

import numpy as np
from pecanpy.pecanpy import SparseOTF

if __name__ == "__main__":
    graph_file, vectors_file, p, q, seed, cores = sys.argv[1:]
    peer = SparseOTF(p=float(p), q=float(q), workers=int(cores), random_state=int(seed))
    peer.read_npz(graph_file, weighted=False, implicit_ids=True)
    start = time.perf_counter()
    vectors = peer.embed(dim=128, num_walks=10, walk_length=80, window_size=10)
    print(time.perf_counter() - start)
    np.save(vectors_file, vectors)
