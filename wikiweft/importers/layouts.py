"""What a table holds: links, a list of pages, or redirects, and in which columns."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from wikiweft.errors import WikiweftError
from wikiweft.importers.delimited import SPACE, column_key, unquote_cell
from wikiweft.importers.tables import Column, Table, TextTable, open_table

Role = Literal["links", "counted", "wikilinkgraphs", "pages", "redirects", "resolved redirects"]


def _end_of_link(words: str, digit: int) -> str:
    thing = "(?:link|page|node|article|vertex)"
    return rf"{thing}?(?:id|title|name)?(?:{words}){thing}?(?:id|title|name)?|(?:{thing}|id){digit}"


_SOURCE = _end_of_link("source|src|from|origin|citing|quelle|von|origen", 1)
_TARGET = _end_of_link("target|tgt|to|dst|dest|destination|cited|ziel|nach|cible|destino", 2)
_ID = "(?:page|node|article|vertex)?(?:id|index|number)"
_TITLE = "(?:page|node|article|vertex)?(?:title|name|label)"

# The first role whose columns are all in a header is the table's.
_HEADERS: dict[Role, tuple[str, ...]] = {
    "wikilinkgraphs": ("pageidfrom", "pagetitlefrom", "pageidto", "pagetitleto"),
    "resolved redirects": ("pageid", "redirectid"),
    "redirects": ("(?:redirect|alias)(?:title)?", f"{_TARGET}|title|article"),
    "links": (_SOURCE, _TARGET),
    "pages": (_ID, _TITLE),
}
_NUMERIC = {"wikilinkgraphs": (0, 2), "resolved redirects": (0, 1)}
_FRAHM_COUNTS = re.compile(r"\s*(\d{1,18})[ \t]*[\r\n]\s*(\d{1,18})[ \t]*[\r\n]\s*")


@dataclass(frozen=True)
class Counts:
    """What the top of a numbered network file announces."""

    nodes: int
    links: int
    first_number: int


@dataclass(frozen=True)
class Layout:
    table: Table
    role: Role
    columns: tuple[Column, ...]
    counts: Counts | None = None

    @property
    def path(self) -> Path:
        return self.table.path

    @property
    def links_numbers(self) -> bool:
        ends = [column.position for column in self.columns]
        rows = (row for row in self.table.sample if len(row) > max(ends))
        return self.role == "counted" or (
            self.role == "links" and _mostly([_is_number(row[end]) for row in rows for end in ends])
        )


def read_layouts(paths: tuple[Path, ...]) -> list[Layout]:
    layouts = [read_layout(path) for path in paths]
    if not any(layout.links_numbers for layout in layouts):
        return layouts
    # Beside links between numbers, lines of words are names, whatever commas they hold.
    return [
        _one_name_a_line(layout.table)
        if isinstance(layout.table, TextTable)
        and (layout.role, layout.table.header, layout.links_numbers) == ("links", None, False)
        else layout
        for layout in layouts
    ]


def read_layout(path: Path) -> Layout:
    table = open_table(path, lambda cells: _match(cells) is not None)
    if table.header and (found := _match(table.header)):
        return Layout(table, *found)
    if isinstance(table, TextTable):
        if counts := _counts(table):
            table = table if counts.first_number else table.after(1)
            return Layout(table, "counted", (Column(0, True), Column(1, True)), counts)
        if table.width == 1:
            return _one_name_a_line(table)
        if _starts_with_header(table):
            table = replace(table.after(1), header=list(map(unquote_cell, table.sample[0])))
        if _numbers_pages(table):
            return Layout(table, "pages", (Column(0), Column(1, optional=True)))
    if table.header and (table.width < 2 or not _only_numbers_follow(table)):
        raise WikiweftError(
            f"{path} has the columns {', '.join(map(repr, table.header[:8]))}; "
            "call the two ends of a link 'source' and 'target'."
        )
    return Layout(table, "links", (Column(0), Column(1, optional=True)))


def _match(header: list[str]) -> tuple[Role, tuple[Column, ...]] | None:
    # Where an end of a link has both a number and a title, the title wins.
    keys = sorted(enumerate(map(column_key, header)), key=lambda key: "id" in key[1])
    for role, patterns in _HEADERS.items():
        found = [next((at for at, key in keys if re.fullmatch(each, key)), -1) for each in patterns]
        if min(found) >= 0:
            last_may_lack = role in ("links", "pages", "redirects")
            return role, tuple(
                Column(position, order in _NUMERIC.get(role, ()), last_may_lack and order == 1)
                for order, position in enumerate(found)
            )
    return None


def _counts(table: TextTable) -> Counts | None:
    """Frahm's files start with two lines of counts, and CycleRank's with one."""
    if frahm := _FRAHM_COUNTS.fullmatch(table.remarks):
        return Counts(int(frahm[1]), int(frahm[2]), first_number=1)
    if table.delimiter != SPACE or table.remarks.strip() or len(table.sample) < 2:
        return None
    first, *rows = table.sample
    if len(first) != 2 or not all(map(_is_number, first)):
        return None
    nodes, links = map(int, first)
    pairs, rest = rows[:links], rows[links:]
    in_range = all(_is_number(cell) and int(cell) < nodes for row in pairs for cell in row[:2])
    all_there = len(pairs) == links or not table.complete
    only_names_follow = not rest or len(rest) == nodes or not table.complete
    more_links = rest and all(_is_number(cell) for row in rest for cell in row)
    if in_range and all_there and only_names_follow and not more_links:
        return Counts(nodes, links, first_number=0)
    return None


def _one_name_a_line(table: TextTable) -> Layout:
    above = table.remarks
    whole = replace(table, start=table.start - len(above.encode()), text=above + table.text)
    return Layout(replace(whole, delimiter="\t", remarks=""), "pages", (Column(0),))


def _starts_with_header(table: TextTable) -> bool:
    """Column names that we do not know still look unlike what stands below them."""
    first, *rows = ([unquote_cell(cell) for cell in row] for row in table.sample)
    columns = list(zip(*(row for row in rows if len(row) == len(first)), strict=True))
    if not columns or any(map(_is_quantity, first)):
        return False
    below = {cell for column in columns[:2] for cell in column}
    if below & {*first[:2]}:
        return False
    over_numbers = any(len(rows) > 1 and all(map(_is_quantity, column)) for column in columns)
    lower_case = all(cell[:1].islower() for cell in first[:2])
    return over_numbers or (lower_case and not any(cell[:1].islower() for cell in below))


def _numbers_pages(table: TextTable) -> bool:
    rows = table.sample
    numbers = {row[0] for row in rows}
    return (
        len(numbers) == len(rows) > 1
        and all(map(_is_number, numbers))
        and not _mostly([_is_number(row[1]) for row in rows if len(row) > 1])
    )


def _only_numbers_follow(table: Table) -> bool:
    if not isinstance(table, TextTable):
        return table.width == 2
    return all(_is_quantity(cell) for row in table.sample for cell in row[2:] if cell)


def _mostly(answers: list[bool]) -> bool:
    return sum(answers) * 10 > len(answers) * 9


def _is_number(cell: str) -> bool:
    return re.fullmatch(r'"?[0-9]{1,18}"?', cell) is not None


def _is_quantity(cell: str) -> bool:
    return re.fullmatch(r"[+-]?[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?", cell) is not None
