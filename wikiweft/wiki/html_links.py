"""Which article a rendered link leads to, in every form that MediaWiki and browsers write."""

import re
from dataclasses import replace
from urllib.parse import unquote

from wikiweft.wiki.html_origin import Element, Origin
from wikiweft.wiki.site import CANONICAL_NAMESPACES, Site
from wikiweft.wiki.titles import ARTICLE_PATH, tidy

_ADDRESS = re.compile(r"(?:(?:https?:)?//([^/?#]*))?([^?#]*)(?:\?([^#]*))?", re.IGNORECASE)
_TITLE_QUERY = re.compile(r"title=([^&]+)(?:&variant=[\w-]+)?")
_NOT_TO_AN_ARTICLE = re.compile(
    r"(?:^| )(?:new|external|extiw|image|internal|mw-file-description|mw-selflink)(?: |$)"
)
_NAMESPACED = re.compile(r"([^:/]+):\S")
# Wikipedia's own namespaces. Only names matter for telling articles from other pages.
_WIKIPEDIA_NAMESPACES = {"wikipedia": 4, "wikipedia talk": 5, "portal": 100, "draft": 118}
_WIKIPEDIA_NAMESPACES |= {"module": 828, "book": 108, "timedtext": 710}
_UNKNOWN_NAMESPACE = -3
_MENUS = (
    "catlinks",
    "mw-panel",
    "mw-navigation",
    "p-navigation",
    "p-interaction",
    "p-tb",
    "footer",
)


class LinkReader:
    """Reads one page's links. ``article_path`` is the wiki's, such as ``/wiki/$1``."""

    def __init__(self, origin: Origin, site: Site, article_path: str | None = None) -> None:
        self._site = site
        self._host = origin.host and _desktop(origin.host)
        self._prefix = article_path.partition("$1")[0] if article_path else _prefix(origin)

    def target(self, anchor: Element) -> str | None:
        """The existing article that an ``a`` element links to, as the page spells it."""
        href = anchor.get("href")
        if not href or href[0] == "#" or _NOT_TO_AN_ARTICLE.search(anchor.get("class", "")):
            return None
        relation = anchor.get("rel", "")
        if "mw:" in relation and "mw:WikiLink" not in relation.split():
            return None
        title = self.page(href)
        return title if title and not self._site.has_namespace(title) else None

    def page(self, href: str) -> str | None:
        """The title of any page of this wiki that ``href`` shows."""
        host, path, query = _ADDRESS.match(href).groups()  # type: ignore[union-attr]
        if host and self._host and _desktop(host.lower()) != self._host:
            return None
        if query:
            match = _TITLE_QUERY.fullmatch(query)
            return tidy(unquote(match[1])) if match else None
        if path.startswith("./"):
            return tidy(unquote(path[2:]))
        if self._prefix and path.startswith(self._prefix):
            return tidy(unquote(path[len(self._prefix) :]))
        match = ARTICLE_PATH.match(path)
        return tidy(unquote(match[1])) if match else None


def guess_site(document: Element, origin: Origin) -> Site:
    """The namespaces of a saved page's wiki, from its menus, categories and pictures."""
    site = Site({**CANONICAL_NAMESPACES, **_WIKIPEDIA_NAMESPACES})
    reader = LinkReader(origin, site)
    links = document.xpath("id($menus)//a", menus=" ".join(_MENUS))
    links += (each for each in document.iter("link") if "Category" in each.get("rel", ""))
    hrefs = {each.get("href", "") for each in links if not each.get("hreflang")}
    for picture in document.iter("img"):
        link = picture.getparent()
        if link.get("class") in ("image", "mw-file-description") or picture.get("resource"):
            hrefs.add(picture.get("resource") or link.get("href", ""))
            break
    prefixes = {_namespace_like(reader.page(href)) for href in hrefs if ":" in href}
    # The page's own tab is no evidence: "Re:Zero" is an article.
    if not origin.namespace:
        prefixes.discard(_namespace_like(origin.title))
    learnt = dict.fromkeys(sorted(filter(None, prefixes)), _UNKNOWN_NAMESPACE)
    return replace(site, namespaces={**learnt, **site.namespaces})


def _namespace_like(title: str | None) -> str | None:
    match = _NAMESPACED.match(title or "")
    return match[1].lower() if match else None


def _desktop(host: str) -> str:
    return host.replace(".m.", ".")


def _prefix(origin: Origin) -> str | None:
    """What comes before the title in the page's own address."""
    if not origin.address or not origin.title:
        return None
    path = unquote(_ADDRESS.match(origin.address)[2])  # type: ignore[index]
    ending = origin.title.replace(" ", "_")
    return path.removesuffix(ending) if path.endswith("/" + ending) else None
