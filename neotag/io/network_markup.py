"""GML, GraphML and GEXF.

NetworkX parses GML. Its readers of the XML formats drop nested nodes and defaults, and refuse a file for a
value that is never used, so those are read from the XML tree.
"""

import re
from collections.abc import Mapping
from typing import Any

from neotag.errors import InputError
from neotag.io.network import NetworkFile
from neotag.io.source import Source, parsing

_GML_PART = re.compile(r'#[^\n]*|(?P<key>[^\s\[\]"]+)(?:\s*(?P<list>\[)|\s+(?P<value>"[^"]*"|[^\s\[\]"]+))')
_GML_STRUCTURE = ("graph", "node", "edge", "id", "source", "target")


def read_gml(source: Source) -> NetworkFile:
    import networkx as nx

    aliases: dict[str, str] = {}

    # NetworkX would read 9e-05 as 9 and 007 as 7, and refuse a repeated edge or an unusual key. So it gets
    # a directed multigraph, with every value in quotes and every attribute under an alias.
    def rewrite(part: re.Match[str]) -> str:
        key = part["key"]
        if key is None:
            return ""
        if key not in _GML_STRUCTURE:
            key = aliases.setdefault(key, f"a{len(aliases)}")
        if part["list"]:
            return "graph [ directed 1 multigraph 1 " if key == "graph" else f"{key} [ "
        return f'{key} "' + re.sub(r"\s*\n\s*", " ", part["value"].strip('"')) + '"'

    text = _GML_PART.sub(rewrite, re.sub(r"\r\n?", "\n", source.text()))
    with parsing("GML"):
        graph = nx.parse_gml(text.split("\n"), label=None)
    keys = {alias: key for key, alias in aliases.items()}

    def restored(attributes: Mapping[str, Any]) -> dict[str, Any]:
        """Nested attributes, such as ``graphics``, are left out."""
        return {
            keys.get(key, key): value for key, value in attributes.items() if isinstance(value, str | list)
        }

    nodes = {str(node): restored(attributes) for node, attributes in graph.nodes(data=True)}
    edges = [(str(a), str(b), restored(attributes)) for a, b, attributes in graph.edges(data=True)]
    return NetworkFile(nodes, edges, ("label", "name"), restored(graph.graph).get("directed", "0") != "0")


def read_xml(source: Source) -> NetworkFile:
    root = source.xml()
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    graphs = root.findall("graph")
    if len(graphs) != 1:
        raise InputError(f"A GraphML or GEXF file must hold one graph, and this has {len(graphs)}.")
    if root.find(".//hyperedge") is not None:
        raise InputError("The graph has hyperedges, which are not read.")
    is_gexf = root.tag == "gexf"
    read_nodes, read_edges = (
        (_gexf_values if is_gexf else _graphml_values)(root, of) for of in ("node", "edge")
    )
    network = NetworkFile(
        directed="directed" in (graphs[0].get("edgedefault"), graphs[0].get("defaultedgetype"))
    )
    for node in root.iter("node"):  # also those of a graph inside a node
        network.nodes.setdefault(_required(node, "id"), {}).update(read_nodes(node))
    for edge in root.iter("edge"):
        network.add_edge(_required(edge, "source"), _required(edge, "target"), read_edges(edge))
        network.directed |= edge.get("directed") == "true" or edge.get("type") == "directed"
    # igraph and yEd number the nodes n0, n1, ... and keep the names in an attribute.
    outer = [node for node in network.nodes if "::" not in node]
    if is_gexf or outer == [f"n{at}" for at in range(len(outer))]:
        network.name_keys = ("label",) if is_gexf else ("name", "label")
    return network


def _required(element: Any, key: str) -> str:
    if key not in element.attrib:
        raise InputError(f"One {element.tag} has no {key}.")
    return element.get(key)


def _graphml_values(root: Any, kind: str) -> Any:
    """A function from a node or an edge to its attributes."""
    keys = [key for key in root.findall("key") if key.get("for", "all") in (kind, "all")]
    names = {key.get("id"): key.get("attr.name") or key.get("id") for key in keys}
    defaults = {names[key.get("id")]: text for key in keys if (text := key.findtext("default", "").strip())}

    def values(element: Any) -> dict[str, Any]:
        texts = ((data.get("key"), (data.text or "").strip()) for data in element.findall("data"))
        own = {names.get(key, key): text for key, text in texts if text and key}
        drawn = element.findtext("data//NodeLabel", "").strip()  # yEd's
        return defaults | ({"label": drawn} if drawn else {}) | own

    return values


def _gexf_values(root: Any, kind: str) -> Any:
    """As `_graphml_values`."""
    keys = root.findall(f"graph/attributes[@class='{kind}']/attribute")
    names = {key.get("id"): key.get("title") or key.get("id") for key in keys}
    defaults = {names[key.get("id")]: text for key in keys if (text := key.findtext("default", "").strip())}

    def values(element: Any) -> dict[str, Any]:
        held: dict[str, Any] = {key: element.get(key) for key in ("label", "weight") if element.get(key)}
        over_time: dict[str, list[str]] = {}
        for each in element.findall("attvalues/attvalue"):
            key = each.get("for", each.get("id", ""))
            over_time.setdefault(names.get(key, key), []).append(each.get("value", "").strip())
        return defaults | held | {key: texts if texts[1:] else texts[0] for key, texts in over_time.items()}

    return values
