"""Lemmatisers that look at one word at a time, in the letter case it was written in."""

import io
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from simplemma import Lemmatizer
from simplemma.strategies import DefaultStrategy

from wikiweft.textnet.languages import dictionary_file, dictionary_name
from wikiweft.textnet.settings import TextSettings, wordnet_folder

Lemmatize = Callable[[str], str]

# A larger one is searched in place: Polish then takes 70 MB a process, not 420, and loads sooner.
_LARGE_DICTIONARY_BYTES = 500_000
_WORDNET_LEXICOGRAPHER_FILES = 45


def lemmatizer(settings: TextSettings) -> Lemmatize:
    """The settings' lemmatiser; one that changes nothing where words are not looked up alone."""
    if settings.lemmatizer == "wordnet":
        return partial(_wordnet_lemma, _open_wordnet(wordnet_folder()))
    dictionary = dictionary_name(settings.language)
    if settings.lemmatizer == "simplemma" and dictionary:
        large = dictionary_file(dictionary).stat().st_size > _LARGE_DICTIONARY_BYTES
        strategy = DefaultStrategy(low_memory=large)
        # The caller remembers every word, so a second cache would only cost memory.
        return partial(Lemmatizer(0, lemmatization_strategy=strategy).lemmatize, lang=dictionary)
    return str


def _wordnet_lemma(wordnet: Any, word: str) -> str:
    """The word as a noun, or failing that as a verb."""
    lower = word.lower()
    readings = wordnet._morphy(lower, "n") or wordnet._morphy(lower, "v") or [word]
    if word != lower and lower in readings:
        return word  # WordNet is all lower case, and lists both "mars" and "mar".
    return min(readings, key=len)  # As NLTK's WordNetLemmatizer chooses.


def _open_wordnet(folder: Path | None) -> Any:
    import nltk.data
    from nltk.corpus import wordnet
    from nltk.corpus.reader import WordNetCorpusReader

    if folder is None:
        return wordnet

    class InstalledWordNet(WordNetCorpusReader):
        """Debian's database lacks two files that NLTK opens and lemmatising never uses."""

        def open(self, file: str) -> Any:
            if file == "lexnames":
                numbers = range(_WORDNET_LEXICOGRAPHER_FILES)
                return io.StringIO("".join(f"{number} unnamed 0\n" for number in numbers))
            return super().open(file)

        def map_wn(self, version: str = "wordnet") -> None:
            return None

    # NLTK reads corpora only from the folders on its data path.
    nltk.data.path.append(str(folder))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return InstalledWordNet(str(folder), None)
