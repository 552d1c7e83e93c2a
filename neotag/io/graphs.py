"""Graph files."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

from neotag.errors import InputError
from neotag.io import matrices
from neotag.io.edge_lists import read_edge_table
from neotag.io.layout import Layout
from neotag.io.oddities import lookalike_notes
from neotag.io.source import FilePath, Source, from_file, parsing, reading
from neotag.labels import spell
from neotag.problems import columns
from neotag.problems.graph import DEFAULT_WEIGHT, Graph, graph_from_matrix, graph_from_networkx

# Strings and comments are matched first, so that nothing inside them is taken for a key.
_GML_PART = re.compile(
    r'"[^"]*"|#[^\n]*|\b(?P<key>id|label|name|source|target)\s+(?P<bare>[+-]?\d[\w.+-]*)'
    r"|\b(?P<flag>directed|multigraph)\s+(?P<value>\d+)|(?P<graph>\bgraph\s*\[)"
)


def read_graph(
    path: FilePath,
    *,
    weight: str | None = DEFAULT_WEIGHT,
    edge_columns: Sequence[str] | None = None,
    **layout: Unpack[Layout],
) -> Graph:
    """Read a graph for `ClusteringProblem.from_graph`. Its ids are text, spelt as in the file.

    Parameters
    ----------
    path : .gml, .graphml, .mtx, .npz or .npy; anything else is an edge list, as text or .xlsx.
        Any may be gzipped.
    weight : the column or edge attribute with the weights; None ignores weights.
    edge_columns : the two columns with the ends of the edges, if their names do not say.
    **layout : ``encoding``, ``delimiter``, ``header``, ``decimal`` and ``sheet``, for ambiguous files.

    Returns
    -------
    Graph : with ``ids``, the symmetric sparse ``adjacency``, and ``notes`` on the rules that applied.
    """
    with reading(path, layout.get("encoding")) as source:
        if source.suffix in matrices.SUFFIXES:
            graph = _from_matrix(source, weight)
        elif source.suffix == ".gml":
            graph = _read_gml(source, weight)
        elif source.suffix in (".graphml", ".xml"):
            graph = _read_graphml(source, weight)
        else:
            graph = read_edge_table(source, weight, edge_columns, layout)
    return replace(graph, notes=from_file(path, [*graph.notes, *lookalike_notes(graph.ids)]))


def _from_matrix(source: Source, weight: str | None) -> Graph:
    graph = graph_from_matrix(matrices.read_matrix(source), weighted=weight is not None)
    notes = ("Nodes are numbered from 0, so the file's row 1 is node '0'.",) * source.suffix.startswith(".m")
    return Graph(tuple(spell(graph.ids)), graph.adjacency, notes + graph.notes)


def _read_gml(source: Source, weight: str | None) -> Graph:
    import networkx as nx

    directed = False

    # NetworkX would turn the id 007 into 7, and refuse a repeated edge. As a directed multigraph with
    # quoted ids, the edges arrive as they are listed, and the rules for all graphs apply.
    def rewrite(part: re.Match[str]) -> str:
        nonlocal directed
        directed |= part["flag"] == "directed" and part["value"] != "0"
        if part["key"]:
            return f'{part["key"]} "{part["bare"]}"'
        if part["graph"]:
            return "graph [ directed 1 multigraph 1 "
        return "" if part["flag"] or part[0][0] == "#" else re.sub(r"\s*\n\s*", " ", part[0])

    text = _GML_PART.sub(rewrite, re.sub(r"\r\n?", "\n", source.text()))
    with parsing("GML"):
        graph = nx.parse_gml(text.split("\n"), label=None)
    return _convert(graph, weight, directed, ("label", "name"))


def _read_graphml(source: Source, weight: str | None) -> Graph:
    from xml.etree.ElementTree import tostring

    import networkx as nx

    root = source.xml()
    graphs = root.findall("{*}graph")
    if len(graphs) != 1:
        raise InputError(f"A GraphML file must hold one graph, and this has {len(graphs)}.")
    directed = graphs[0].get("edgedefault") == "directed"
    for element in root.iter():
        name = element.tag.rpartition("}")[2]
        element.tag = element.tag if "}" in element.tag else f"{{{nx.GraphMLReader.NS_GRAPHML}}}{name}"
        if name == "graph":
            element.set("edgedefault", "directed")
        elif name == "edge":  # edges that share an id or differ in direction are still edges
            directed |= element.attrib.pop("directed", None) == "true"
            element.attrib.pop("id", None)
        if absent := {"edge": {"source", "target"}, "node": {"id"}}.get(name, set()) - set(element.attrib):
            raise InputError(f"A GraphML {name} has no {min(absent)}.")
    with parsing("GraphML"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        graph = nx.parse_graphml(tostring(root, encoding="unicode"), force_multigraph=True)
    for *_, attributes in graph.edges(data=True):
        attributes.update(graph.graph.get("edge_default", {}) | attributes)
    # igraph and yEd number the nodes n0, n1, ... and keep the names in an attribute.
    numbered = list(graph) == [f"n{at}" for at in range(len(graph))]
    return _convert(graph, weight, directed, ("name", "label") if numbered else ())


def _convert(graph: Any, weight: str | None, directed: bool, name_keys: Sequence[str]) -> Graph:
    ids, notes = spell(graph), list[str]()
    for key in name_keys:
        names = [attributes.get(key) for _, attributes in graph.nodes(data=True)]
        if None not in names and "" not in names and len(set(spell(names))) == len(names):
            ids, notes = spell(names), []
            break
        if any(names):
            notes = [f"Some nodes lack a {key} or share one, so the nodes go by their ids."]
    if weight == DEFAULT_WEIGHT:
        keys = list(dict.fromkeys(key for *_, attributes in graph.edges(data=True) for key in attributes))
        if weight not in keys and (found := columns.find_column(keys, columns.WEIGHT)) is not None:
            weight = keys[found]
            notes.append(f"Read the edge attribute {weight!r} as weights; --unweighted ignores it.")
    converted = graph_from_networkx(graph, weight, ids, directed)
    return replace(converted, notes=(*notes, *converted.notes))
