"""An article, whatever it was read from."""

from dataclasses import dataclass
from typing import NamedTuple


class Paragraph(NamedTuple):
    section: str  # Empty in the lead.
    text: str


class Link(NamedTuple):
    target: str  # As written: it may be a redirect's title.
    anchor: str
    paragraph: int
    start: int  # Where the anchor begins in its paragraph's text.
    redirect: bool = False  # The page itself marks the target as a redirect.


@dataclass(frozen=True)
class Article:
    """``links`` are those in body paragraphs, in reading order, repeats included.

    ``other_links`` are the targets of the rest: infoboxes, lists, captions, navigation.
    """

    title: str
    paragraphs: tuple[Paragraph, ...] = ()
    links: tuple[Link, ...] = ()
    other_links: tuple[str, ...] = ()
    page_id: int | None = None
    revision_id: int | None = None
    wikidata_id: str | None = None
    disambiguation: bool = False

    @property
    def text(self) -> str:
        return "\n\n".join(paragraph.text for paragraph in self.paragraphs)
