"""Many texts as one array of words and punctuation marks, in which titles can be looked for.

Each mark is a token of its own and white space is dropped, so "( Mars )" and "(Mars)" read
alike: the spacing that link markup leaves behind cannot reach any score.
"""

import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from unicodedata import normalize

import numpy as np
import regex

from wikiweft.concept.running_text import PARAGRAPH_BREAK
from wikiweft.textnet.languages import SEGMENTER_PACKAGES, dictionary_file
from wikiweft.textnet.settings import TextSettings
from wikiweft.textnet.words import WordRules

# A token's flags. JOINED marks a part of a compound, as in "anti-war" or "C#".
WORD, CONTENT, CAPITAL, SENTENCE_END, JOINED, COMMA, _JOINER, _DROPPED = (1 << n for n in range(8))

_MIX = np.uint64(0x9E3779B97F4A7C15)
_RECORD = np.dtype(
    [("key", "<u8"), ("form", "<u4"), ("step", "<u4"), ("length", "u1"), ("flags", "u1")]
)
_STEP = struct.Struct("<I")
_PIECE = regex.compile(r"([\p{L}\p{N}][\p{L}\p{N}\p{M}\xad\u200c\u200d\u2060]*)|\S")
_ENDING = regex.compile(r"(?<=....)[aeiouyаеиоуыэюяіє]\p{M}*[aeiou]?[sšmмх]?$")
_MARK_FLAGS = {
    **dict.fromkeys('.!?:。！？۔।\0*•"“«', SENTENCE_END),
    **dict.fromkeys(",;，、،", COMMA),
    **dict.fromkeys("-‐‑", _JOINER | _DROPPED),
    **dict.fromkeys("+#_\\@=", _JOINER),
}
_PLAIN_MARKS = str.maketrans("’‘–—", "''--")
_REMEMBERED_CHUNKS = 600_000
_LONGEST_TOKEN = 255


@dataclass(frozen=True)
class Tokens:
    """Text ``i`` is tokens ``bounds[i]:bounds[i + 1]``, and ends with a paragraph break.

    ``keys`` are hashes of lemmas and ``forms`` of spellings, whatever their letter case.
    ``starts`` count characters from the start of each text.
    """

    bounds: np.ndarray
    keys: np.ndarray
    forms: np.ndarray
    flags: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    def owners(self) -> np.ndarray:
        """The text that each token is in."""
        return np.repeat(np.arange(len(self.bounds) - 1, dtype=np.int32), np.diff(self.bounds))

    def whole_keys(self) -> np.ndarray:
        """The `run_hashes` of each text's keys, for texts as short as titles."""
        return run_hashes(self.keys, self.bounds[:-1], np.diff(self.bounds) - 1)


def extend_hash(hashes: np.ndarray, values: np.ndarray) -> np.ndarray:
    return hashes * _MIX + values.astype(np.uint64)


def run_hashes(values: np.ndarray, firsts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """One hash for each run ``values[first:first + size]``."""
    hashes = np.zeros(len(firsts), np.uint64)
    unfinished = np.arange(len(firsts))
    for offset in range(sizes.max(initial=0)):
        unfinished = unfinished[sizes[unfinished] > offset]
        hashes[unfinished] = extend_hash(hashes[unfinished], values[firsts[unfinished] + offset])
    return hashes


class Tokenizer:
    """Each distinct chunk between spaces is analysed once, into bytes that are then joined."""

    def __init__(self, settings: TextSettings) -> None:
        self._rules = WordRules(settings)
        language = settings.language
        self._cuts_endings = settings.lemmatizer == "simplemma" and not (
            dictionary_file(language) or language in SEGMENTER_PACKAGES
        )
        self._chunks = _Chunks(self)
        self._words: dict[str, list[tuple[int, bytes, bytes]]] = {}

    def __call__(self, texts: Sequence[str]) -> Tokens:
        if len(self._chunks) > _REMEMBERED_CHUNKS:
            self._chunks.clear()
            self._words.clear()
        packed = [self._packed(text + PARAGRAPH_BREAK) for text in texts]
        records = np.frombuffer(b"".join(packed), _RECORD)
        bounds = np.cumsum([0, *map(len, packed)]) // _RECORD.itemsize
        starts = np.cumsum(records["step"], dtype=np.int64) - records["step"]
        starts -= np.repeat(starts[bounds[:-1]], np.diff(bounds))
        marked = np.flatnonzero(records["length"])
        flags = records["flags"][marked]
        joiners = np.flatnonzero(flags & _JOINER)
        flags[joiners - 1] |= JOINED
        flags[joiners + 1] |= JOINED
        wanted = flags & _DROPPED == 0
        kept = marked[wanted]
        return Tokens(
            np.searchsorted(kept, bounds),
            records["key"][kept],
            records["form"][kept],
            flags[wanted],
            starts[kept].astype(np.int32),
            records["length"][kept],
        )

    def _packed(self, text: str) -> bytes:
        spaced = text.replace("\n", " ")
        return b"".join(map(self._chunks.__getitem__, spaced.split(" ")))

    def pack_chunk(self, chunk: str) -> bytes:
        """A record for each token, whose step is the distance to the next token or chunk."""
        if chunk.isalpha():
            found = self._pieces(chunk, is_word=True)
        else:
            found = [
                (match.start() + offset, head, tail)
                for match in _PIECE.finditer(chunk)
                for offset, head, tail in self._pieces(match[0], is_word=match[1] is not None)
            ]
        if not found or found[0][0]:
            found = [(0, bytes(12), bytes(2)), *found]  # Of no length: it only takes up room.
        packed, end = [], len(chunk) + 1
        for start, head, tail in reversed(found):
            packed.append(head + _STEP.pack(end - start) + tail)
            end = start
        return b"".join(reversed(packed))

    def _pieces(self, run: str, *, is_word: bool) -> list[tuple[int, bytes, bytes]]:
        """Each token's offset in the run, and its record before and after the step."""
        if run not in self._words:
            pieces, end = [], 0
            if not is_word:
                mark = run.translate(_PLAIN_MARKS)
                pieces.append((0, *self._record(mark, mark, _MARK_FLAGS.get(run, 0))))
            elif len(run) <= _LONGEST_TOKEN or not run.isascii():
                for surface, lemma, stop in self._rules.words(run):
                    start = run.index(surface, end)
                    end = start + len(surface)
                    flags = WORD | CAPITAL * surface[0].isupper()
                    flags |= CONTENT * (not stop and (len(lemma) > 1 or not lemma.isascii()))
                    pieces.append((start, *self._record(surface, self._key(surface, lemma), flags)))
            self._words[run] = pieces
        return self._words[run]

    def _key(self, surface: str, lemma: str) -> str:
        if surface.isupper():
            return surface  # "AIDS" is not "aids".
        if surface[:-1].isupper() and len(surface) > 2 and surface[-1] == "s":
            return surface[:-1]
        if self._cuts_endings:
            return normalize("NFC", _ENDING.sub("", normalize("NFD", lemma)))
        return lemma

    def _record(self, surface: str, lemma: str, flags: int) -> tuple[bytes, bytes]:
        key = blake2b(lemma.encode(errors="replace"), digest_size=8).digest()
        form = zlib.crc32(surface.casefold().encode(errors="replace"))
        return key + _STEP.pack(form), bytes((min(len(surface), _LONGEST_TOKEN), flags))


class _Chunks(dict[str, bytes]):
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._pack = tokenizer.pack_chunk

    def __missing__(self, chunk: str) -> bytes:
        packed = self[chunk] = self._pack(chunk)
        return packed


@lru_cache(maxsize=2)
def tokenizer(settings: TextSettings) -> Tokenizer:
    """This process's tokenizer for the settings."""
    return Tokenizer(settings)
