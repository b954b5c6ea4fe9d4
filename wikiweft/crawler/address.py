"""From what a user types for a wiki to where that wiki is."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from wikiweft.errors import UsageError
from wikiweft.wiki.html_origin import wikipedia_edition
from wikiweft.wiki.local_names import INTERWIKIS
from wikiweft.wiki.titles import is_url

_WIKIMEDIA = re.compile(
    r"(?:.+\.)?(?:wik(?:ipedia|imedia|tionary|ibooks|inews|iquote|isource|iversity|ivoyage|idata"
    r"|ifunctions)|mediawiki)\.org\.?"
)
_HOST_AND_PATH = re.compile(r"(?:[\w-]+\.)+[\w-]+(?::\d+)?(?:/.*)?")
_PAGE_PART = re.compile(r"(?:/wiki(?:/.*)?|/*)$")
_SCRIPT = re.compile(r"/(?:api|index|rest)\.php(?:/.*)?$")
# Language codes whose Wikipedia has another name.
_EDITION_ALIASES = {
    "nb": "no",
    "be-x-old": "be-tarask",
    "gsw": "als",
    "lzh": "zh-classical",
    "nan": "zh-min-nan",
    "rup": "roa-rup",
    "sgs": "bat-smg",
    "vro": "fiu-vro",
    "yue": "zh-yue",
    "zh-cn": "zh",
    "zh-tw": "zh",
}


@dataclass(frozen=True)
class Address:
    """``path`` is that of ``api.php`` where it is known, and else of some page of the wiki.

    ``login`` is for a server that asks for one. It is never stored or shown.
    """

    origin: str
    path: str
    login: tuple[str, str] | None = field(default=None, repr=False, compare=False)

    @classmethod
    def of(cls, wiki: str) -> "Address":
        """Read an edition's code, or any address on a wiki.

        >>> [str(Address.of(each)) for each in ("FR", "frwiki", "fr.m.wikipedia.org/wiki/Mars")]
        ['https://fr.wikipedia.org', 'https://fr.wikipedia.org', 'https://fr.wikipedia.org']
        >>> Address.of("http://127.0.0.1:8080/w/index.php?title=Mars").path
        '/w/api.php'
        """
        url = _as_url(wiki.strip())
        try:
            parts = urlsplit(url)
            host, port = parts.hostname or "", parts.port
            host.encode("idna")
        except ValueError:
            host = ""
        if not host or not url.isprintable():
            raise UsageError(
                "--wiki is not a valid address; give one such as https://example.org/w."
            )
        if _WIKIMEDIA.fullmatch(host) and port is None:
            return cls(f"https://{host.replace('.m.', '.')}", "/w/api.php")
        login = (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
        path, is_script = _SCRIPT.subn("/api.php", parts.path)
        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"
        return cls(origin, path if is_script else _PAGE_PART.sub("", path, count=1), login)

    @property
    def host(self) -> str:
        return urlsplit(self.origin).netloc

    @property
    def is_wikimedia(self) -> bool:
        return bool(_WIKIMEDIA.fullmatch(urlsplit(self.origin).hostname or ""))

    @property
    def edition(self) -> str | None:
        return wikipedia_edition(self.host)

    def __str__(self) -> str:
        return self.origin + ("" if self.is_wikimedia else self.path.removesuffix("/api.php"))


def _as_url(wiki: str) -> str:
    if is_url(wiki):
        return wiki
    if _HOST_AND_PATH.fullmatch(wiki):
        return f"https://{wiki}"
    code = wiki.lower().replace("_", "-").removesuffix("wiki")
    if not INTERWIKIS.get(code):
        raise UsageError(
            f"Wikipedia has no edition {wiki!r}; give a code such as en or fr, or a wiki's URL."
        )
    return f"https://{_EDITION_ALIASES.get(code, code)}.wikipedia.org"
