"""Words of Chinese and Japanese, which are written without spaces. Needs the `cjk` extra."""

from collections.abc import Callable, Iterator

# Each word's surface, its dictionary form, and whether it only serves the grammar.
Segmenter = Callable[[str], Iterator[tuple[str, str, bool]]]

# Particles, auxiliary verbs, symbols, pronouns, conjunctions, determiners, prefixes, suffixes.
_JAPANESE_GRAMMAR = frozenset("助詞 助動詞 補助記号 代名詞 接続詞 連体詞 接頭辞 接尾辞".split())  # noqa: SIM905
# Numerals, and verbs and adjectives that mostly act as auxiliaries.
_JAPANESE_GRAMMAR_SUBCLASSES = frozenset({"数詞", "非自立可能", "助動詞語幹"})
_JAPANESE_NOUN_SUFFIX = ("接尾辞", "名詞的")


def segmenter(language: str) -> Segmenter | None:
    if language == "zh":
        return _chinese()
    if language == "ja":
        return _japanese()
    return None


def _chinese() -> Segmenter:
    import opencc
    import rjieba

    # One article mixes both scripts, while jieba's words and the stop words are simplified.
    simplify = opencc.OpenCC("t2s").convert

    def segment(run: str) -> Iterator[tuple[str, str, bool]]:
        simplified = simplify(run)
        start = 0
        for word in rjieba.cut(simplified if len(simplified) == len(run) else run):
            yield run[start : start + len(word)], word, False
            start += len(word)

    return segment


def _japanese() -> Segmenter:
    import fugashi

    tagger = fugashi.Tagger()

    def segment(run: str) -> Iterator[tuple[str, str, bool]]:
        words: list[tuple[str, str, bool]] = []
        after_noun = False
        for word in tagger(run):
            entry = word.feature
            if after_noun and (entry.pos1, entry.pos2) == _JAPANESE_NOUN_SUFFIX:
                whole = words.pop()[0] + word.surface  # 太陽 and 系 are one word, 太陽系.
                words.append((whole, whole, False))
                continue
            grammar = entry.pos1 in _JAPANESE_GRAMMAR or entry.pos2 in _JAPANESE_GRAMMAR_SUBCLASSES
            words.append((word.surface, entry.orthBase or word.surface, grammar))
            after_noun = entry.pos1 == "名詞" and not grammar
        return iter(words)

    return segment
