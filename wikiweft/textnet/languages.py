"""What is known about each language, found without importing a language library."""

import re
import runpy
from functools import cache
from importlib.util import find_spec
from pathlib import Path

# Wikipedia editions that are written in a language known under another code.
_WRITTEN_IN = {
    "gan": "zh",
    "lzh": "zh",
    "no": "nb",
    "simple": "en",
    "wuu": "zh",
    "yue": "zh",
    "zh-min-nan": "nan",
}
_DICTIONARY_NAMES = {"bs": "hbs", "hr": "hbs", "sh": "hbs", "sr": "hbs"}
_STOP_LIST_NAMES = {"bs": "hr", "ku": "kmr", "nn": "nb", "sh": "hr"}
_CODE = re.compile(r"[a-z]{2,3}")

# Written without spaces between words: those that the `cjk` extra can divide, and the rest.
SEGMENTER_PACKAGES = {"zh": ("opencc", "rjieba"), "ja": ("fugashi", "unidic_lite")}
UNDIVIDED = frozenset({"bo", "dz", "km", "lo", "my", "shn", "th"})


def language_of(edition: str) -> str:
    """The language that an edition code or language tag stands for.

    >>> [language_of(code) for code in ("DE", "simple", "zh-yue", "pt_BR", "frwiki")]
    ['de', 'en', 'zh', 'pt', 'fr']
    """
    code = edition.strip().lower().replace("_", "-").removesuffix("wiki")
    base = code.partition("-")[0]
    return _WRITTEN_IN.get(code) or _WRITTEN_IN.get(base, base)


def is_code(language: str) -> bool:
    return _CODE.fullmatch(language) is not None


def dictionary_name(language: str) -> str | None:
    """simplemma's name for the language, if it has a dictionary."""
    name = _DICTIONARY_NAMES.get(language, language)
    return name if is_code(name) and dictionary_file(name).exists() else None


def dictionary_file(name: str) -> Path:
    return _package_folder("simplemma") / "strategies" / "dictionaries" / "data" / f"{name}.plzma"


@cache
def stop_list(language: str) -> frozenset[str]:
    """spaCy's stop words for the language; empty if it has none."""
    name = _STOP_LIST_NAMES.get(language, language)
    source = _package_folder("spacy") / "lang" / name / "stop_words.py"
    if not (is_code(name) and source.exists()):
        return frozenset()
    # The list's module stands alone, while importing the package around it takes over a second.
    return frozenset(runpy.run_path(str(source))["STOP_WORDS"])


@cache
def _package_folder(package: str) -> Path:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return Path(spec.origin).parent
