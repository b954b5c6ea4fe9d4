"""A rendered page's body paragraphs and links, from the legacy parser or from Parsoid."""

import re
import unicodedata
from typing import NamedTuple

from lxml import etree

from wikiweft.errors import WikiweftError
from wikiweft.wiki.article import Article, Link, Paragraph
from wikiweft.wiki.html_links import LinkReader, guess_site
from wikiweft.wiki.html_origin import Element, Origin, read_origin
from wikiweft.wiki.site import Site

# An article's wikitext has at most 2 MB, and the longest pages render to about 10 MB.
MAX_PAGE_BYTES = 32 << 20

_HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
_CONTAINERS = frozenset(["div", "section", "blockquote", "center", "details", "summary"])
_NOT_TEXT = frozenset(
    {"annotation", "audio", "button", "figure", "link", "map", "math", "meta", "noscript", "rp"}
    | {"rt", "script", "style", "svg", "table", "template", "video"}
)
# Classes of boxes and marks that are not the article's prose, on Wikipedia's larger editions.
_APPARATUS = re.compile(
    r"(?:^|\s)(?:"
    r"reference|references|reflist|refbegin|mw-ref|autonumber|mw-references-wrap|need_ref_tag|Template-Fact"
    r"|noprint|metadata|nomobile|sr-only|sortkey|error|printfooter|catlinks|toc|mw-editsection\S*"
    r"|mwe-math-\S+|texvc|geo|geo-\S+|coordinates|ext-phonos\S*|haudio|indicateur-langue"
    r"|infobox\S*|navbox\S*|vertical-navbox|NavFrame|sidebar|side-box|sistersitebox|autres-projets"
    r"|hatnote|dablink|rellink|homonymie|bandeau\S*|ambox|shortdescription|redirectMsg|noarticletext"
    r"|thumb|thumbcaption|gallery\S*|clade\S*|quotebox|floatleft|floatright|mw-indicators"
    r")(?:\s|$)"
)
_APPARATUS_IDS = frozenset(["coordinates", "toc", "disambigbox", "Vorlage_Begriffsklaerung"])
_APPARATUS_ROLES = frozenset(["navigation", "note", "complementary"])
_HIDDEN = re.compile(r"display\s*:\s*none")
_SPACES = re.compile(r"\s{2,}|[^\S ]")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_WORD = re.compile(r"\w")
_DISAMBIGUATION_BOXES = "disambigbox disambig homonymie Vorlage_Begriffsklaerung"


class Page(NamedTuple):
    article: Article
    origin: Origin
    site: Site


def parse_page(
    html: bytes, site: Site | None = None, *, article_path: str | None = None, title: str = ""
) -> Page | None:
    """Read a whole page or a content fragment; None if MediaWiki did not write it.

    Without ``site``, namespaces are learnt from the page. ``title`` serves if it names none.

    >>> html = b'''<div class="mw-parser-output"><p>A <a href="/wiki/Planet">planet</a>.<sup
    ...     class="reference">[1]</sup></p><ul><li><a href="/wiki/Phobos">Phobos</a></ul></div>'''
    >>> article = parse_page(html, title="Mars").article
    >>> article.text, article.links[0].target, article.other_links
    ('A planet.', 'Planet', ('Phobos',))
    """
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    document: Element = etree.fromstring(html, parser) if html.strip() else None
    # The parser would go on without the rest of the page.
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise _too_deep(title)
    content = None if document is None else _content(document)
    if content is None:
        return None
    origin = read_origin(document, content)
    site = site or guess_site(document, origin)
    reader = LinkReader(origin, site, article_path)
    body = _Body(reader)
    try:
        body.read_blocks(content)
    except RecursionError:
        raise _too_deep(title) from None
    others = (reader.target(anchor) for anchor in content.iter("a") if anchor not in body.anchors)
    article = Article(
        origin.title or title,
        tuple(body.paragraphs),
        tuple(body.links),
        tuple(dict.fromkeys(filter(None, others))),
        origin.page_id,
        origin.revision_id,
        origin.wikidata_id,
        _is_disambiguation(content),
    )
    return Page(article, origin, site)


def _too_deep(title: str) -> WikiweftError:
    return WikiweftError(f"The page {title!r} nests its tags a thousand deep; leave it out.")


def _content(document: Element) -> Element | None:
    """The element that holds the article. Page indicators have parser output of their own."""
    frame = next(iter(document.xpath("id('mw-content-text')")), None)
    for element in (document if frame is None else frame).iter("body", "div"):
        at_top = frame is None or element.getparent() is frame
        if at_top and "mw-parser-output" in element.get("class", ""):
            return element
    if frame is None and document.find("head/meta[@property='mw:pageId']") is not None:
        return document.find("body")
    return frame


def _is_disambiguation(content: Element) -> bool:
    """Parsoid says so. A legacy page shows it only by its edition's notice."""
    marks = (meta.get("property") for meta in content.iter("meta"))
    boxes = content.xpath("id($ids)[self::div or self::table]", ids=_DISAMBIGUATION_BOXES)
    return bool(boxes) or "mw:PageProp/disambiguation" in marks


def _is_apparatus(element: Element) -> bool:
    attributes = element.attrib
    return bool(attributes) and bool(
        _APPARATUS.search(attributes.get("class", ""))
        or _HIDDEN.search(attributes.get("style", ""))
        or attributes.get("id") in _APPARATUS_IDS
        or attributes.get("role") in _APPARATUS_ROLES
    )


def _is_prose(element: Element) -> bool:
    tag = element.tag
    if not isinstance(tag, str) or tag in _NOT_TEXT or _is_apparatus(element):
        return False
    # Editors' remarks, such as "[outdated]", have no class on some wikis.
    return tag != "sup" or not "".join(element.itertext()).startswith("[")


class _Body:
    """Collects paragraphs in reading order, and the ``anchors`` that lie in them."""

    def __init__(self, reader: LinkReader) -> None:
        self.paragraphs: list[Paragraph] = []
        self.links: list[Link] = []
        self.anchors: set[Element] = set()
        self._reader = reader
        self._section = ""
        self._pieces: list[str] = []
        self._length = 0
        self._spans: list[tuple[Element, int, int]] = []

    def read_blocks(self, container: Element) -> None:
        for element in container:
            tag = element.tag
            if tag in _HEADINGS:
                self._section = self._text_of(element)
            elif tag == "p" and not _is_apparatus(element):
                self._add_paragraph(self._text_of(element))
            elif tag in _CONTAINERS and not _is_apparatus(element):
                self.read_blocks(element)

    def _add_paragraph(self, text: str) -> None:
        if not _WORD.search(text):
            return
        for element, start, stop in self._spans:
            anchor = text[start:stop].strip()
            if anchor and (target := self._reader.target(element)):
                redirect = "mw-redirect" in element.get("class", "")
                start += text[start] == " "
                self.links.append(Link(target, anchor, len(self.paragraphs), start, redirect))
                self.anchors.add(element)
        self.paragraphs.append(Paragraph(self._section, text))

    def _text_of(self, block: Element) -> str:
        self._pieces, self._length, self._spans = [], 0, []
        self._read_inline(block)
        return "".join(self._pieces).rstrip()

    def _read_inline(self, parent: Element) -> None:
        self._write(parent.text)
        for element in parent:
            tag = element.tag
            if tag == "br":
                self._write(" ")
            elif _is_prose(element):
                start = self._length
                self._read_inline(element)
                if tag == "a":
                    self._spans.append((element, start, self._length))
            self._write(element.tail)

    def _write(self, text: str | None) -> None:
        if not text:
            return
        if not text.isprintable() or "  " in text:
            text = _SPACES.sub(" ", _INVISIBLE.sub("", text))
        if not text.isascii():
            text = unicodedata.normalize("NFC", text)
        if not self._pieces or self._pieces[-1][-1] == " ":
            text = text.lstrip(" ")
        if text:
            self._pieces.append(text)
            self._length += len(text)
