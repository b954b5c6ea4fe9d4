"""Finding on a live wiki the article that a user means, in this edition and in others."""

from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from rapidfuzz import fuzz

from wikiweft.crawler.client import Client, Json
from wikiweft.crawler.walk import NoArticleError
from wikiweft.errors import WikiweftError
from wikiweft.wiki.titles import is_url, tidy, typed_title

_OFFERED = 3
_SEARCHED = 10


def seed_title(client: Client, typed: str) -> str:
    """The title in what was typed or pasted. No title holds an escape such as ``%C3``."""
    prefix = client.article_path.partition("$1")[0]
    address = urlsplit(typed.strip() if is_url(typed) else "")
    by_script = "title=" in address.query or "/index.php/" in address.path
    if address.path.startswith(prefix) and not by_script:
        return tidy(unquote(address.path.removeprefix(prefix)))
    return tidy(unquote(typed_title(typed)))


def unknown_seed(client: Client, title: str) -> NoArticleError:
    if client.site.has_namespace(title):
        return NoArticleError(f"{title!r} is not an article; start from one.")
    near = ", ".join(map(repr, _near_titles(client, title)))
    remedy = f"the nearest titles are {near}" if near else "check the spelling and --wiki"
    return NoArticleError(f"{client.address} has no article {title!r}; {remedy}.")


def language_links(client: Client, titles: Iterable[str]) -> dict[str, list[Json]]:
    """Each article's links to other editions, with their ``lang``, ``title`` and ``url``."""
    pages = client.about(titles, prop="langlinks", llprop="url", lllimit="max")
    return {
        title: [link for link in page.get("langlinks", ()) if tidy(link["title"])]
        for title, page in pages.items()
    }


def counterpart(links: Iterable[Json], client: Client) -> str | None:
    """The title in the client's wiki, among one article's language links."""
    links = list(links)
    matches = [link for link in links if urlsplit(link["url"]).netloc == client.address.host]
    if len(matches) != 1:  # Editions may share a host, or be reached under another name.
        matches = [link for link in links if link["lang"] == client.edition]
    return tidy(matches[0]["title"].partition("#")[0]) if matches else None


def _near_titles(client: Client, title: str) -> list[str]:
    """Ask the wiki's own search, where it has one, and for titles that begin alike."""
    text = title[:100].encode(errors="ignore").decode()
    questions: list[Json] = [
        {"list": "prefixsearch", "pssearch": text, "pslimit": _SEARCHED},
        {"list": "search", "srsearch": text, "srlimit": _SEARCHED, "srprop": ""},
        {"list": "prefixsearch", "pssearch": text[:3], "pslimit": "max"},
    ]
    found: list[str] = []
    for question in questions:
        with suppress(WikiweftError):
            answer = next(client.query(**question))
            found += (hit["title"] for hit in answer.get(question["list"], ()))
        if len(set(found)) >= _OFFERED:
            break
    others = [each for each in dict.fromkeys(found) if each != title]
    return sorted(others, key=lambda each: -fuzz.ratio(each.lower(), title.lower()))[:_OFFERED]
