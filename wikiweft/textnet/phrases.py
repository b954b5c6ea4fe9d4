"""Key phrases: runs of content words, scored by the centrality of their words."""

from collections import Counter
from itertools import groupby

import numpy as np

from wikiweft.textnet.analyser import analyser
from wikiweft.textnet.centrality import network_centralities
from wikiweft.textnet.network import word_network
from wikiweft.textnet.ranking import top_terms
from wikiweft.textnet.settings import TextSettings


def key_phrases(
    text: str, settings: TextSettings, measure: str, top: int
) -> list[tuple[str, float]]:
    network = word_network(text, settings)
    central = dict(zip(network.terms, network_centralities(network, measure)[measure], strict=True))
    runs = Counter(
        tuple(word.lemma for word in run)
        for words in analyser(settings).words(text)
        for stop, run in groupby(words, lambda word: word.stop)
        if not stop
    )
    phrases = sorted(runs)
    scores = np.array([sum(central[lemma] for lemma in phrase) for phrase in phrases])
    best = top_terms(scores, np.array([runs[phrase] for phrase in phrases]), top)
    return [(" ".join(phrases[index]), float(scores[index])) for index in best]
