"""A network as a CSV, GraphML or GEXF file, streamed so that millions of edges fit."""

from collections.abc import Iterator
from typing import IO, Any
from xml.sax.saxutils import escape, quoteattr

from wikiweft.report.files import FilePath, check_target, printable, replacing
from wikiweft.report.formats import write_csv
from wikiweft.table import Row, Table

GRAPH_SUFFIXES = (".csv", ".graphml", ".gexf")

_TYPES = {bool: "boolean", int: "long", float: "double"}
_STRUCTURE = {"node": ("title",), "edge": ("source", "target")}


def write_graph(path: FilePath, nodes: Table, edges: Table, *, directed: bool) -> None:
    """``nodes`` has ``title``, and ``edges`` has ``source`` and ``target``, which are titles.

    Every other column becomes an attribute. A CSV file holds the edges alone.
    """
    suffix = check_target(path, GRAPH_SUFFIXES).suffix.lower()
    with replacing(path) as file:
        if suffix == ".csv":
            write_csv(edges, file)
            return
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        write = _write_graphml if suffix == ".graphml" else _write_gexf
        write(file, {"node": nodes, "edge": edges}, "directed" if directed else "undirected")


def _write_graphml(file: IO[str], tables: dict[str, Table], direction: str) -> None:
    file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    keys = {}
    for kind, table in tables.items():
        for name, type in _attributes(kind, table).items():
            keys[kind, name] = key = f"d{len(keys)}"
            file.write(
                f'<key id="{key}" for="{kind}" attr.name={_quoted(name)} attr.type="{type}"/>\n'
            )
    file.write(f'<graph edgedefault="{direction}">\n')
    for kind, table in tables.items():
        for row in table:
            data = "".join(
                f'<data key="{keys[kind, name]}">{escape(value)}</data>'
                for name, value in _values(kind, row)
            )
            file.write(f"<{kind} {_identity(kind, row)}>{data}</{kind}>\n")
    file.write("</graph>\n</graphml>\n")


def _write_gexf(file: IO[str], tables: dict[str, Table], direction: str) -> None:
    file.write('<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n')
    file.write(f'<graph defaultedgetype="{direction}">\n')
    keys = {}
    for kind, table in tables.items():
        file.write(f'<attributes class="{kind}">\n')
        for name, type in _attributes(kind, table).items():
            if name not in ("label", "weight"):  # GEXF has its own places for these.
                keys[kind, name] = key = len(keys)
                file.write(f'<attribute id="{key}" title={_quoted(name)} type="{type}"/>\n')
        file.write("</attributes>\n")
    for kind, table in tables.items():
        file.write(f"<{kind}s>\n")
        for number, row in enumerate(table):
            own = {"label": row["title"]} if kind == "node" else {"id": str(number)}
            data = ""
            for name, value in _values(kind, row):
                if (kind, name) in keys:
                    data += f'<attvalue for="{keys[kind, name]}" value={quoteattr(value)}/>'
                else:
                    own[name] = value
            fields = "".join(f" {name}={_quoted(value)}" for name, value in own.items())
            data = data and f"<attvalues>{data}</attvalues>"
            file.write(f"<{kind} {_identity(kind, row)}{fields}>{data}</{kind}>\n")
        file.write(f"</{kind}s>\n")
    file.write("</graph>\n</gexf>\n")


def _attributes(kind: str, table: Table) -> dict[str, str]:
    names = [name for name in table.columns if name not in _STRUCTURE[kind]]
    return {name: _TYPES.get(type(_first_value(table, name)), "string") for name in names}


def _first_value(table: Table, name: str) -> Any:
    values = (row[name] for row in Table({name: table.data[name]}))
    return next((value for value in values if value is not None), None)


def _identity(kind: str, row: Row) -> str:
    if kind == "node":
        return f"id={_quoted(row['title'])}"
    return f"source={_quoted(row['source'])} target={_quoted(row['target'])}"


def _values(kind: str, row: Row) -> Iterator[tuple[str, str]]:
    for name, value in row.items():
        if value is not None and name not in _STRUCTURE[kind]:
            yield name, str(value).lower() if isinstance(value, bool) else printable(str(value))


def _quoted(text: str) -> str:
    return quoteattr(printable(text))
