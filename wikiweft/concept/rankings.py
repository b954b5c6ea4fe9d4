"""One text's words, fully ranked by each measure, as the bytes that are cached.

Keeping the whole ranking is what lets any ``top`` be answered without computing again.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import zstandard

from wikiweft.textnet.measures import MEASURES
from wikiweft.textnet.ranking import top_terms
from wikiweft.textnet.settings import TextSettings

WORDS = "words"


def parts_for(measures: Sequence[str]) -> list[str]:
    """What ``rank_text`` must give for these measures. TF-IDF needs only the words."""
    return [WORDS, *(measure for measure in measures if measure != "tfidf")]


def rank_text(text: str, settings: TextSettings, measures: Sequence[str]) -> dict[str, bytes]:
    """Return the packed ranking for each measure, and the packed words under ``WORDS``."""
    from wikiweft.textnet.centrality import network_centralities
    from wikiweft.textnet.network import word_network

    network = word_network(text, settings)
    counts = network.counts
    centralities = [measure for measure in measures if measure in MEASURES]
    scores = network_centralities(network, centralities) if centralities else {}
    if "frequency" in measures:
        scores["frequency"] = counts.astype(float)
    header = np.array([len(counts), *counts], dtype="<u4").tobytes()
    packed = {WORDS: header + "\n".join(network.terms).encode()}
    for measure, values in scores.items():
        order = top_terms(values, counts, max(len(counts), 1))
        packed[measure] = values[order].astype("<f8").tobytes() + order.astype("<u4").tobytes()
    return {name: zstandard.compress(content, 1) for name, content in packed.items()}


def unpack_words(packed: bytes) -> tuple[list[str], np.ndarray]:
    """The words in alphabetical order, and how often each occurs."""
    content = zstandard.decompress(packed)
    count = int.from_bytes(content[:4], "little")
    terms = content[4 + 4 * count :].decode().split("\n") if count else []
    return terms, np.frombuffer(content, "<u4", count, 4).astype(np.int64)


def unpack_ranking(packed: bytes, top: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the best words, and their scores."""
    content = zstandard.decompress(packed)
    count = len(content) // 12
    top = min(top, count)
    return np.frombuffer(content, "<u4", top, 8 * count), np.frombuffer(content, "<f8", top)


def best_words(packed: Mapping[str, bytes], measure: str, top: int) -> list[tuple[str, float]]:
    words, _ = unpack_words(packed[WORDS])
    best, scores = unpack_ranking(packed[measure], top)
    return list(zip(map(words.__getitem__, best.tolist()), scores.tolist(), strict=True))
