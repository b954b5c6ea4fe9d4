"""An article's text in the compressed form that is stored, and sent to workers."""

import hashlib
import json
from typing import NamedTuple

import zstandard

from wikiweft.wiki.article import Article, Link, Paragraph
from wikiweft.wiki.site import Site


class Document(NamedTuple):
    """``format`` is "article" (JSON) or "wikitext", which is parsed only when it is read."""

    digest: bytes
    format: str
    body: bytes

    @classmethod
    def from_article(cls, article: Article) -> "Document":
        return cls._packed("article", json.dumps(vars(article), ensure_ascii=False).encode())

    @classmethod
    def from_wikitext(cls, wikitext: bytes) -> "Document":
        return cls._packed("wikitext", wikitext)

    @classmethod
    def _packed(cls, format: str, content: bytes) -> "Document":
        digest = hashlib.sha256(format.encode() + content).digest()[:16]
        return cls(digest, format, zstandard.compress(content))

    def content(self) -> str:
        return zstandard.decompress(self.body).decode()

    def read(self, title: str, site: Site) -> Article:
        if self.format == "wikitext":
            from wikiweft.wiki.wikitext import parse_wikitext

            return parse_wikitext(title, self.content(), site)
        fields = json.loads(self.content())
        fields["paragraphs"] = tuple(map(Paragraph._make, fields["paragraphs"]))
        fields["links"] = tuple(map(Link._make, fields["links"]))
        fields["other_links"] = tuple(fields["other_links"])
        return Article(**fields)
