"""The spelling of titles, as far as it is the same on every wiki."""

import re
import unicodedata
from urllib.parse import parse_qs, unquote, urlsplit

_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e]")
ARTICLE_PATH = re.compile(r"/(?:wiki|(?:[^/]+/)*?index\.php|[a-z]{2,3}(?:-[a-z]+)+|zh)/(.+)")


def tidy(title: str) -> str:
    """Normalise Unicode, spaces and underscores.

    >>> tidy(" New_York   City ")
    'New York City'
    """
    if not title.isascii():
        title = _DIRECTION_MARKS.sub("", unicodedata.normalize("NFC", title))
    return " ".join(title.replace("_", " ").split())


def capitalise(title: str) -> str:
    """Give the first letter title case, which leaves ß and Georgian letters alone.

    >>> capitalise("iPod"), capitalise("ß"), capitalise("მარსი")
    ('IPod', 'ß', 'მარსი')
    """
    first = title[:1].title()
    return first + title[1:] if len(first) == 1 else title


def is_url(text: str) -> bool:
    return text.strip().lower().startswith(("http://", "https://"))


def typed_title(text: str) -> str:
    """The title that a person means by a typed title or a pasted address.

    >>> typed_title("https://fr.m.wikipedia.org/wiki/Caf%C3%A9_au_lait#Histoire")
    'Café au lait'
    >>> typed_title("http://127.0.0.1/w/index.php?title=AC/DC&oldid=7")
    'AC/DC'
    """
    if not is_url(text):
        return tidy(text)
    try:
        address = urlsplit(text.strip())
    except ValueError:
        return tidy(text)
    if titles := parse_qs(address.query).get("title"):
        return tidy(titles[0])
    path = ARTICLE_PATH.match(address.path)
    return tidy(unquote(path[1] if path else address.path.lstrip("/")))
