"""The key concepts of many articles, gathered from their packed rankings."""

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from wikiweft.concept.rankings import WORDS, unpack_ranking, unpack_words
from wikiweft.textnet.ranking import top_terms


@dataclass(frozen=True)
class KeyConcepts:
    """One entry for each key concept of each article, by article and then best first."""

    article_count: int
    vocabulary: Sequence[str]
    articles: np.ndarray
    ranks: np.ndarray  # From 0.
    terms: np.ndarray  # Positions in the vocabulary.
    scores: np.ndarray

    def best_of(self, article: int) -> list[tuple[str, float]]:
        start, stop = np.searchsorted(self.articles, np.array([article, article + 1], np.int32))
        words = [self.vocabulary[term] for term in self.terms[start:stop]]
        return list(zip(words, self.scores[start:stop].tolist(), strict=True))


class KeyConceptCollector:
    """Takes articles in order, and keeps only the best ``top`` words of each."""

    def __init__(self, article_count: int, measures: Sequence[str], top: int) -> None:
        self._article_count = article_count
        self._top = top
        self._vocabulary: dict[str, int] = {}
        self._articles = array("i")
        self._lengths = array("i")
        self._chosen = {measure: (array("i"), array("d")) for measure in measures}
        # TF-IDF can rank an article only once every article has been seen.
        self._all_words: dict[str, int] = defaultdict(count().__next__)
        self._word_counts: list[np.ndarray] = []

    def add(self, article: int, packed: Mapping[str, bytes]) -> None:
        words, counts = unpack_words(packed[WORDS])
        self._articles.append(article)
        self._lengths.append(min(self._top, len(words)))
        for measure in self._chosen:
            if measure == "tfidf":
                numbers = np.fromiter(map(self._all_words.__getitem__, words), int, len(words))
                self._word_counts.append(np.array([numbers, counts], dtype=np.int32))
            else:
                self._keep(measure, words, *unpack_ranking(packed[measure], self._top))

    def finish(self) -> dict[str, KeyConcepts]:
        self._rank_by_tfidf()
        lengths = np.asarray(self._lengths)
        articles = np.repeat(self._articles, lengths)
        ranks = np.arange(len(articles), dtype=np.int32)
        ranks -= np.repeat(np.cumsum(lengths, dtype=np.int32) - lengths, lengths)
        shared = (self._article_count, list(self._vocabulary), articles, ranks)
        return {
            measure: KeyConcepts(*shared, np.asarray(terms), np.asarray(scores))
            for measure, (terms, scores) in self._chosen.items()
        }

    def _rank_by_tfidf(self) -> None:
        words = list(self._all_words)
        articles_using = np.zeros(len(words))
        for numbers, _ in self._word_counts:
            articles_using[numbers] += 1
        rarity = np.log(len(self._articles) / articles_using)
        for numbers, counts in self._word_counts:
            scores = counts * rarity[numbers]
            best = top_terms(scores, counts, self._top)
            self._keep("tfidf", words, numbers[best], scores[best])

    def _keep(self, measure: str, words: list[str], best: np.ndarray, scores: np.ndarray) -> None:
        known = self._vocabulary
        kept_terms, kept_scores = self._chosen[measure]
        kept_terms.extend([known.setdefault(words[word], len(known)) for word in best.tolist()])
        kept_scores.extend(scores.tolist())
