"""Lists of articles as people type or save them: titles, addresses or Wikidata ids."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any
from unicodedata import normalize
from urllib.parse import unquote

from wikiweft.errors import UsageError, WikiweftError
from wikiweft.importers import delimited
from wikiweft.importers.delimited import TAB, column_key
from wikiweft.progress import notify
from wikiweft.report.files import FilePath
from wikiweft.spreadsheet import unguard
from wikiweft.wiki.local_names import INTERWIKIS
from wikiweft.wiki.titles import is_url, tidy, typed_title

MAX_LIST_BYTES = 32 << 20

# The column that names the article, the most exact first.
_NAMING = ("title", "pagetitle", "article", "page", "url", "link", "topic", "name")
_WIKIDATA = ("wikidata", "wikidataid", "qid", "item")
_OTHER = ("label", "group", "country", "code", "iso", "cc", "continent", "region", "category")
_AROUND_EDITION = re.compile(r"^title[ _:-]|(wiki|[ _]title)$")
_ADDRESS = re.compile(r"(?:https?://)?([a-z-]+)\.(?:m\.)?wikipedia\.org/", re.IGNORECASE)
_ITEM = re.compile(r"(?:https?://(?:www\.|m\.)?wikidata\.org/\w+/|wd:)?Q([1-9]\d{0,9})", re.I)
_BULLET = re.compile(r"^[*•-] +")
_WIKILINK = re.compile(r"\[\[([^|\]]+)(?:\|[^\]]*)?\]\]")


@dataclass(frozen=True)
class Topic:
    """One entry of a list. ``columns`` holds all its cells, by lower-case column name."""

    name: str  # The title as typed, or else the Wikidata id.
    label: str  # What to call it in tables and figures; ``name`` unless the list says.
    group: str | None = None
    wikidata: int | None = None
    titles: Mapping[str, str] = field(default_factory=dict)  # By edition, where the list says.
    columns: Mapping[str, str] = field(default_factory=dict)
    number: int | None = None  # An article's number, from a Frahm group file.
    untied: bool = True  # Whether ``name`` may be a title in any edition.


def read_topics(articles: FilePath | Iterable[str | Mapping[str, Any] | Topic]) -> list[Topic]:
    """Read a file, or take titles, addresses, Wikidata ids or rows of columns from Python.

    >>> [each.titles or each.name for each in read_topics(["Mars", "fr.wikipedia.org/wiki/Lune"])]
    ['Mars', {'fr': 'Lune'}]
    """
    if isinstance(articles, str | os.PathLike):
        path = Path(articles).expanduser()
        if topics := _read_file(path):
            return _with_groups_alike(topics)
        raise WikiweftError(f"{path} lists no articles; put one title on each line.")
    entries = (
        each
        if isinstance(each, Topic)
        else _topic(each if isinstance(each, Mapping) else {"title": each})
        for each in articles
    )
    if topics := [topic for topic in entries if topic]:
        return _with_groups_alike(topics)
    raise UsageError("The list of articles is empty; give at least one title.")


def _with_groups_alike(topics: list[Topic]) -> list[Topic]:
    """Groups that differ in letter case, width or a closing period take the first spelling."""
    spellings: dict[str, str] = {}

    def first_spelling(group: str) -> str:
        return spellings.setdefault(normalize("NFKC", group).casefold().rstrip("."), group)

    return [replace(each, group=each.group and first_spelling(each.group)) for each in topics]


def _topic(row: Mapping[str, Any]) -> Topic | None:
    cells = {
        str(key).strip().lower(): unguard(str(value).strip())
        for key, value in row.items()
        if value is not None and str(value).strip()
    }
    by_key = {_key(key): value for key, value in cells.items()}
    titles = {
        edition: _title(value) for key, value in cells.items() if (edition := _edition_of(key))
    }
    typed = [by_key[key] for key in _NAMING if key in by_key]
    items = [
        _ITEM.fullmatch(text) for text in [*(by_key.get(key, "") for key in _WIKIDATA), *typed[:1]]
    ]
    wikidata = next((int(item[1]) for item in items if item), None)
    for text in typed:
        if address := _ADDRESS.match(text):
            titles.setdefault(address[1].lower(), _title(text))
    if typed:
        name = f"Q{wikidata}" if items[-1] else _title(typed[0])
    else:
        name = titles.get("en") or next(iter(titles.values()), f"Q{wikidata}" if wikidata else "")
    if not name:
        return None
    label = by_key.get("label") or (len(typed) > 1 and (by_key.get("name") or by_key.get("topic")))
    untied = bool(typed) and not _ADDRESS.match(typed[0])
    return Topic(
        name, tidy(label or name), by_key.get("group"), wikidata, titles, cells, None, untied
    )


def _title(text: str) -> str:
    if link := _WIKILINK.fullmatch(text):
        return tidy(link[1])
    return typed_title(f"https://{text}" if _ADDRESS.match(text) and not is_url(text) else text)


def _edition_of(column: str) -> str | None:
    """The edition in a name such as `fr`, `frwiki` or `title_fr`.

    Bare codes that are also everyday column names, as `id` and `no` are, need the longer form.
    """
    name = column.strip().lower()
    edition = _AROUND_EDITION.sub("", name).replace("_", "-")
    return edition if INTERWIKIS.get(edition) and name not in ("id", "no") else None


def _key(column: str) -> str:
    return column_key(column).removesuffix("s")


def _names_articles(header: list[str]) -> bool:
    editions = sum(bool(_edition_of(cell)) for cell in header)
    return editions > 1 or any(_key(cell) in (*_NAMING, *_WIKIDATA) for cell in header)


def _is_header(cells: list[str]) -> bool:
    return len(cells) > 1 and (_names_articles(cells) or any(_key(c) in _OTHER for c in cells))


def _read_file(path: Path) -> list[Topic]:
    if not path.is_dir() and not path.exists():
        raise WikiweftError(f"The list of articles {path} does not exist; check the path.")
    with path.open("rb") as file:
        content = file.read(MAX_LIST_BYTES + 1)
    if len(content) > MAX_LIST_BYTES:
        raise WikiweftError(f"{path} is over {MAX_LIST_BYTES >> 20} MB; list fewer articles.")
    if content.startswith(b"PK\x03\x04"):
        raise WikiweftError(f"{path} is a spreadsheet; save it as CSV.")
    text = delimited.decode(content, path)
    if path.suffix.lower() == ".nodes":
        return _frahm_group(path, text)
    found = delimited.find_header(text, _is_header)
    if found and _heads_the_list(text, *found):
        rows = _rows_under_header(path, text, *found)
    else:
        rows = [{"title": title} for title in _plain_titles(path, text)]
    return [topic for topic in map(_topic, rows) if topic]


def _heads_the_list(text: str, delimiter: str, line: int, header: list[str]) -> bool:
    """A header's words also occur in entries: "Page, Arizona" and "Shania Twain,Country" do."""
    *above, written = delimited.LINE_END.split(text, line + 1)[: line + 1]
    known = sum(_key(c) in (*_NAMING, *_WIKIDATA, *_OTHER) or bool(_edition_of(c)) for c in header)
    if known > 1 or written.islower():
        return True
    rows_above = delimited.records("\n".join(above), delimiter)
    return ", " not in written and not any(all(row) and row[1:] for _, row in rows_above)


def _rows_under_header(
    path: Path, text: str, delimiter: str, line: int, header: list[str]
) -> list[dict[str, str]]:
    keys = list(map(_key, header))
    if not any(key in (*_NAMING, *_WIKIDATA) for key in keys) and not any(map(_edition_of, header)):
        # As in "country,code": the first column names the articles, whatever it is called.
        others = ("", "label", "group", "id")
        first = next((place for place, key in enumerate(keys) if key not in others), 0)
        header = [*header[:first], "title", *header[first + 1 :]]
    lines = delimited.LINE_END.split(text)
    spaced = ", " in lines[line]
    rows = []
    for number, cells in delimited.records(text, delimiter):
        if number <= line:
            continue
        if delimiter == "," and not spaced:
            cells = _rejoined(cells, lines[number], header)
        if any(cells[len(header) :]):
            raise WikiweftError(
                f"{path}, line {number + 1:,}, has {len(cells)} columns instead of {len(header)}; "
                f"put titles that contain {delimiter!r} in quotation marks."
            )
        row = dict(zip(header, map(delimited.unquote_cell, cells), strict=False))
        filled = [cell for cell in row.values() if cell]
        is_total = filled[:1] == ["Total"] and not any(lines[number + 1 : number + 2])
        if not is_total and list(row.values()) != header:
            rows.append(row)
    return rows


def _rejoined(cells: list[str], line: str, header: Sequence[str] = ("title",)) -> list[str]:
    """A comma and a space belong to a title, and to other text if the row is too long without."""
    joined = cells[:1]
    for done, (before, cell) in enumerate(pairwise(cells), 1):
        column = header[min(len(joined), len(header)) - 1]
        in_title = _key(column) in _NAMING or _edition_of(column)
        too_long = len(joined) + len(cells) - done > len(header)
        unquoted = cell and not cell.startswith('"') and not before.endswith('"')
        if (in_title or too_long) and unquoted and f"{before}, {cell}" in line:
            joined[-1] += f", {cell}"
        else:
            joined.append(cell)
    return joined


def _plain_titles(path: Path, text: str) -> list[str]:
    lines = [line.strip() for line in delimited.LINE_END.split(text)]
    lines = [line for line in lines if line.strip(",;\t") and not delimited.is_remark(line)]
    # Titles have a space after a comma, or a digit on both sides of it.
    masked = "\n".join(re.sub(r"[,;](?=[ _]|\d{3}\b)", "x", line) for line in lines)
    delimiter = TAB if TAB in masked else delimited.guess_delimiter(masked, (";", ","))
    if delimiter:
        found = delimited.records("\n".join(lines), delimiter)
        rows = [
            _rejoined(cells, lines[line]) if delimiter == "," else cells for line, cells in found
        ]
        lines = [cells[0] for cells in rows]
        if any(any(cells[1:]) for cells in rows):
            notify(
                f"{path} has no header, so only its first column is used; add one, as title,group."
            )
    titles = delimited.unquote_column(lines, every_cell_quoted=delimited.all_quoted(lines))
    if titles and _key(titles[0]) in (*_NAMING, *_WIKIDATA, "country"):
        del titles[0]
    if (
        all(re.match(rf"{place}[.)] ", title) for place, title in enumerate(titles, 1))
        and titles[1:]
    ):
        titles = [title.partition(" ")[2] for title in titles]
    return [_BULLET.sub("", title) for title in titles]


def _frahm_group(path: Path, text: str) -> list[Topic]:
    """A count, then article numbers from 0. Labels come from the .names file beside it."""
    words = text.split()
    if not all(re.fullmatch("[0-9]{1,10}", word) for word in words) or words[:1] != [
        str(len(words) - 1)
    ]:
        raise WikiweftError(f"{path} is no group file; give a count, then that many node numbers.")
    names_file, names = path.with_suffix(".names"), words[1:]
    if names_file.is_file():
        lines = delimited.decode(names_file.read_bytes(), names_file).splitlines()
        lines = [tidy(unquote(line)) for line in lines if line.strip()]
        names = lines if len(lines) == len(names) else names
    return [
        Topic(name, name, number=int(word), untied=False)
        for word, name in zip(words[1:], names, strict=True)
    ]
