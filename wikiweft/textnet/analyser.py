"""Text to sentences of words.

A blank line always ends a sentence; a single newline is a space.

>>> from wikiweft.textnet.settings import TextSettings
>>> english = analyser(TextSettings())
>>> english.content_lemmas("The moons of Mars are small. NASA's 2 rovers saw them.")
[['moon', 'mars', 'small'], ['nasa', 'rover']]
>>> english.sentences("Two moons.")[0].tokens[1]
Token(surface='moons', lemma='moon', stop=False, start=4, end=9, tag='')
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import Any, Generic, NamedTuple, TypeVar

from simplemma import split_sentences

from wikiweft.errors import UsageError, WikiweftError
from wikiweft.textnet.languages import SEGMENTER_PACKAGES
from wikiweft.textnet.settings import TextSettings
from wikiweft.textnet.words import Word, WordRules

Value = TypeVar("Value")

_REMEMBERED_CHUNKS = 400_000
_LONGEST_REMEMBERED_CHUNK = 60
_FEWEST_SHOUTED_WORDS = 3
# Chinese and Japanese, Urdu, Ethiopic, Burmese and Khmer marks that simplemma does not know.
_UNSPACED_FULL_STOPS = "。！？۔።။។"
_UNSPACED_SENTENCE_END = re.compile(f"(?<=[{_UNSPACED_FULL_STOPS}])")
_WORDS_TAGGED_AT_ONCE = 2000


class Token(NamedTuple):
    """A `Word` at ``text[start:end]``. ``tag`` is its part of speech, under a spaCy model."""

    surface: str
    lemma: str
    stop: bool
    start: int
    end: int
    tag: str = ""


class Sentence(NamedTuple):
    """The words and numbers of ``text[start:end]``. Punctuation lies in the gaps between them."""

    start: int
    end: int
    tokens: list[Token]


class Analyser:
    """Each distinct chunk between spaces is analysed once, so most words cost one look-up."""

    def __init__(self, settings: TextSettings) -> None:
        self._language = settings.language
        self._rules = WordRules(settings)
        self._words = Memo(self._rules.words)
        self._content = Memo(self._content_of)
        self._shouted = Memo(self._shouted_words)

    def content_lemmas(self, text: str) -> list[list[str]]:
        """The lemmas of each sentence, without stop words and numbers."""
        return [
            [word.lemma for word in self._words_of(sentence) if not word.stop]
            if sentence.isupper()
            else list(chain.from_iterable(map(self._content.__getitem__, sentence.split())))
            for sentence in self._split(text)
        ]

    def words(self, text: str) -> list[list[Word]]:
        """All words and numbers of each sentence. Several times cheaper than `sentences`."""
        return [self._words_of(sentence) for sentence in self._split(text)]

    def sentences(self, text: str) -> list[Sentence]:
        """Each sentence and its words, with their places in ``text``."""
        sentences = []
        find, make = text.index, tuple.__new__
        stop_at = 0
        for sentence in self._split(text):
            end = begin = find(sentence, stop_at)
            stop_at = begin + len(sentence)
            tokens = []
            for surface, lemma, stop in self._words_of(sentence):
                start = find(surface, end)
                end = start + len(surface)
                tokens.append(make(Token, (surface, lemma, stop, start, end, "")))
            sentences.append(Sentence(begin, stop_at, tokens))
        return sentences

    def _split(self, text: str) -> list[str]:
        sentences = split_sentences(text, self._language)
        if not any(mark in text for mark in _UNSPACED_FULL_STOPS):
            return sentences
        parts = chain.from_iterable(map(_UNSPACED_SENTENCE_END.split, sentences))
        return list(filter(None, map(str.strip, parts)))

    def _words_of(self, sentence: str) -> list[Word]:
        chunks = sentence.split()
        shouted = (
            len(chunks) >= _FEWEST_SHOUTED_WORDS
            and sentence.isupper()
            and self._language not in SEGMENTER_PACKAGES
        )
        known = self._shouted if shouted else self._words
        return list(chain.from_iterable(map(known.__getitem__, chunks)))

    def _content_of(self, chunk: str) -> tuple[str, ...]:
        return tuple([word.lemma for word in self._rules.words(chunk) if not word.stop])

    def _shouted_words(self, chunk: str) -> tuple[Word, ...]:
        """In a sentence written all in capitals, capitals do not mark an acronym."""
        return tuple(
            self._rules.word(word.surface.capitalize())._replace(surface=word.surface)
            if word.surface.isalpha()
            else word
            for word in self._rules.words(chunk)
        )


class TaggingAnalyser(Analyser):
    """The same sentences and words, with lemmas and parts of speech from a spaCy model."""

    def __init__(self, settings: TextSettings, model: str) -> None:
        import spacy

        super().__init__(settings)
        try:
            self._pipeline = spacy.load(model, exclude=["ner", "parser", "senter"])
        except (OSError, ValueError, ImportError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise WikiweftError(f"Cannot load the spaCy model {model!r}: {reason}") from error
        if self._pipeline.lang not in (settings.language, "xx"):
            raise UsageError(
                f"The spaCy model {model!r} is for {self._pipeline.lang!r}, but the text is in "
                f"{settings.language!r}; choose another model or language."
            )

    def content_lemmas(self, text: str) -> list[list[str]]:
        return [[word.lemma for word in words if not word.stop] for words in self.words(text)]

    def words(self, text: str) -> list[list[Word]]:
        return [[Word(*token[:3]) for token in each.tokens] for each in self.sentences(text)]

    def sentences(self, text: str) -> list[Sentence]:
        sentences = super().sentences(text)
        # Cutting endless sentences bounds the model's memory.
        pieces = [
            sentence.tokens[first : first + _WORDS_TAGGED_AT_ONCE]
            for sentence in sentences
            for first in range(0, len(sentence.tokens), _WORDS_TAGGED_AT_ONCE)
        ]
        documents = self._pipeline.pipe(
            (self._document(text, piece) for piece in pieces), batch_size=64
        )
        tagged = chain.from_iterable(map(self._tagged, pieces, documents))
        return [each._replace(tokens=list(islice(tagged, len(each.tokens)))) for each in sentences]

    def _document(self, text: str, tokens: list[Token]) -> Any:
        """Our words and the punctuation after each, as a spaCy document."""
        from spacy.tokens import Doc

        words: list[str] = []
        places = []
        ends = [token.start for token in tokens[1:]] + [tokens[-1].end + 1]
        for token, end in zip(tokens, ends, strict=True):
            places.append(len(words))
            words += [token.surface, *text[token.end : end].split()[:2]]
        return Doc(self._pipeline.vocab, words=words, user_data={"places": places})

    def _tagged(self, tokens: list[Token], document: Any) -> Iterator[Token]:
        for token, place in zip(tokens, document.user_data["places"], strict=True):
            read = document[place]
            word = self._rules.word(token.surface, read.lemma_)
            yield token._replace(lemma=word.lemma, stop=token.stop or word.stop, tag=read.pos_)


class Memo(dict[str, Value], Generic[Value]):
    """A bounded cache whose hits run no Python code."""

    def __init__(self, compute: Callable[[str], Value]) -> None:
        self._compute = compute

    def __missing__(self, chunk: str) -> Value:
        value = self._compute(chunk)
        if len(chunk) <= _LONGEST_REMEMBERED_CHUNK:
            if len(self) >= _REMEMBERED_CHUNKS:
                self.clear()
            self[chunk] = value
        return value


@lru_cache(maxsize=8)
def analyser(settings: TextSettings) -> Analyser:
    """This process's analyser for the settings."""
    settings.check_installed()
    model = settings.spacy_model
    return TaggingAnalyser(settings, model) if model else Analyser(settings)
