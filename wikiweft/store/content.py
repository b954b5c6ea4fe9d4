"""What a snapshot is made of, as a crawl or an import hands it to the store."""

import json
from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from wikiweft.store.title_list import TitleList
from wikiweft.wiki.site import Site

LinkDefinition = Literal["paragraph", "wikitext", "pagelinks", "given"]


@dataclass(frozen=True)
class SnapshotInfo:
    """Where a snapshot came from. Workspaces are shared: no folder names, contacts or secrets."""

    source: str
    link_definition: LinkDefinition
    redirects: str  # What was done with them, in a few words.
    edition: str | None = None
    date: str | None = None  # YYYY-MM-DD
    language: str | None = None  # Of the text, where the edition's code does not say it.
    scope: Literal["whole", "crawl"] = "whole"
    reading_order: bool = False  # Whether each article's links are stored in it.
    site: Site = field(default_factory=Site)
    counts: Mapping[str, int] = field(default_factory=dict)  # Such as "unresolved links".
    details: Mapping[str, Any] = field(default_factory=dict)  # Such as a crawl's settings.

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> "SnapshotInfo":
        fields = json.loads(text)
        return cls(**{**fields, "site": Site(**fields["site"])})


@dataclass(frozen=True)
class Links:
    """Sparse rows of 32-bit article numbers, and how many links were dropped to make them."""

    indptr: np.ndarray
    indices: np.ndarray
    self_links: int = 0
    repeats: int = 0

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[int]]) -> "Links":
        """Take each article's targets in turn, and keep their order.

        >>> links = Links.from_rows([[2, 0, 1, 2], [], [0]])
        >>> links.indices.tolist(), links.self_links, links.repeats
        ([2, 1, 0], 1, 1)
        """
        indptr, indices = array("i", [0]), array("i")
        self_links = given = 0
        for source, targets in enumerate(rows):
            given += len(targets)
            self_links += targets.count(source)
            indices.extend(target for target in dict.fromkeys(targets) if target != source)
            indptr.append(len(indices))
        repeats = given - self_links - len(indices)
        return cls(np.asarray(indptr), np.asarray(indices), self_links, repeats)


@dataclass(frozen=True)
class SnapshotContent:
    """Articles are numbered by their place in ``titles``. Redirects are ``aliases``.

    ``extras`` holds further arrays by name. These have one entry an article, 0 where unknown:
    ``page_ids``, ``revision_ids``, ``wikidata_ids`` (the number after Q) and ``disambiguation``.
    A crawl's ``followed`` has one entry a link.
    """

    info: SnapshotInfo
    titles: TitleList
    links: Links
    aliases: TitleList = field(default_factory=lambda: TitleList.of([]))
    alias_targets: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=np.int32))
    extras: Mapping[str, np.ndarray] = field(default_factory=dict)
