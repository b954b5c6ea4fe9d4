import gzip

import igraph
import networkx as nx
import pytest

from tests.importers.files import imported
from tests.snapshot_views import rows_of
from wikiweft.errors import WikiweftError

ROWS = {"Mars": ["<Ψ> & co", "1984"], "<Ψ> & co": ["Mars"], "1984": [], "Alone": []}
WRITERS = [nx.generate_graphml, nx.generate_gexf]


def graphml(body, top=""):
    graph = f'<graph edgedefault="directed">{body}</graph>'
    return f'<?xml version="1.0"?>{top}<graphml>\n{graph}</graphml>'


@pytest.mark.parametrize("write", WRITERS)
def test_networkx_files_import(session, write):
    graph = nx.DiGraph(ROWS)
    nx.set_edge_attributes(graph, "an edge", "name")
    text = "\n".join(write(graph))
    assert rows_of(imported(session, {"g.gz": gzip.compress(text.encode())})) == ROWS


@pytest.mark.parametrize("write", WRITERS)
def test_undirected_edges_go_both_ways(session, write):
    text = "\n".join(write(nx.Graph([("A", "B")])))
    assert rows_of(imported(session, {"g": text})) == {"A": ["B"], "B": ["A"]}


@pytest.mark.parametrize("write", WRITERS)
def test_labels_name_numbered_nodes(session, write):
    graph = nx.convert_node_labels_to_integers(nx.DiGraph(ROWS), label_attribute="label")
    assert rows_of(imported(session, {"g": "\n".join(write(graph))})) == ROWS


def test_a_label_that_is_a_class_names_nothing(session):
    graph = nx.DiGraph(ROWS)
    nx.set_node_attributes(graph, "article", "label")
    assert rows_of(imported(session, {"g": "\n".join(nx.generate_graphml(graph))})) == ROWS


def test_igraph_files_import(session, tmp_path):
    igraph.Graph.ListDict(ROWS, directed=True).write_graphml(str(tmp_path / "written"))
    assert rows_of(imported(session, {"g": (tmp_path / "written").read_bytes()})) == ROWS


def test_yed_labels_nested_graphs_and_edges_before_nodes(session):
    label = '<data key="d0"><y:ShapeNode><y:NodeLabel>{}</y:NodeLabel></y:ShapeNode></data>'.format
    body = (
        '<edge source="n0" target="n1" directed="false"/>'
        f'<node id="n0">{label("Sun")}<graph><node id="n1">{label("Zoë")}</node></graph></node>'
    )
    assert rows_of(imported(session, {"g": graphml(body).encode("utf-16")})) == {
        "Sun": ["Zoë"],
        "Zoë": ["Sun"],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (graphml('<node id="&a;"/>', '<!DOCTYPE g [<!ENTITY a "aaaa">]>'), "declares an entity"),
        (graphml('<node id="A"/>')[:-12], "cut short"),
        (graphml('<edge source="A"/>'), "line 2, lacks the attribute 'target'"),
        (graphml('<node id="A & B"/>'), "line 2, is not well-formed"),
        (graphml("<a>" * 300), "nested over"),
        (graphml("<hyperedge/>"), "hyperedge"),
        (graphml("").replace('"1.0"', '"1.0" encoding="nope"'), "encoding"),
        ('<?xml version="1.0"?><svg/>', "unknown kind"),
    ],
)
def test_bad_files_are_refused_with_their_cause(session, text, message):
    with pytest.raises(WikiweftError, match=message):
        imported(session, {"g": text})
