"""GML, GraphML and GEXF.

NetworkX parses GML. Its readers of the XML formats drop nested nodes and defaults, and refuse a file for a
value that is never used, so those are read from the XML tree.
"""

import re
from collections.abc import Callable, Mapping
from typing import TypeAlias
from xml.etree.ElementTree import Element

from neotag.errors import InputError
from neotag.io.network import Attributes, NetworkFile
from neotag.io.source import Source, parsing

_GML_PART = re.compile(r'#[^\n]*|(?P<key>[^\s\[\]"]+)(?:\s*(?P<list>\[)|\s+(?P<value>"[^"]*"|[^\s\[\]"]+))')
_GML_STRUCTURE = ("graph", "node", "edge", "id", "source", "target")

# From a node or an edge to its attributes.
_Reader: TypeAlias = Callable[[Element], Attributes]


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

    def restored(attributes: Mapping[str, object]) -> Attributes:
        """Nested attributes, such as ``graphics``, are left out."""
        return {
            keys.get(key, key): value for key, value in attributes.items() if isinstance(value, str | list)
        }

    nodes = {str(node): restored(attributes) for node, attributes in graph.nodes(data=True)}
    directed = restored(graph.graph).get("directed")
    network = NetworkFile(nodes, name_keys=("label", "name"), directed=directed not in (None, "0"))
    for first, second, attributes in graph.edges(data=True):
        network.add_edge(str(first), str(second), restored(attributes), undirected=directed == "0")
    return network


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
    reader_of = _gexf_reader if is_gexf else _graphml_reader
    read_node = reader_of(root, "node")
    read_edge = reader_of(root, "edge")
    default_direction = graphs[0].get("defaultedgetype" if is_gexf else "edgedefault")
    network = NetworkFile(directed=default_direction == "directed")
    for node in root.iter("node"):  # also those of a graph inside a node
        network.nodes.setdefault(_required(node, "id"), {}).update(read_node(node))
    for edge in root.iter("edge"):
        direction = edge.get("type" if is_gexf else "directed", default_direction)
        undirected = direction in ("undirected", "mutual", "false")
        network.add_edge(_required(edge, "source"), _required(edge, "target"), read_edge(edge), undirected)
        network.directed |= direction in ("directed", "true")
    outer = [node for node in network.nodes if "::" not in node]
    if is_gexf:
        network.name_keys = ("label",)
    elif outer == [f"n{at}" for at in range(len(outer))]:
        # igraph and yEd number the nodes n0, n1, ... and keep the names in an attribute.
        network.name_keys = ("name", "label")
    return network


def _required(element: Element, key: str) -> str:
    if key not in element.attrib:
        raise InputError(f"One {element.tag} has no {key}.")
    return element.attrib[key]


def _declared(keys: list[Element], title: str) -> tuple[dict[str, str], Attributes]:
    """The names of the attributes by their ids, and the defaults by name."""
    names = {}
    defaults: Attributes = {}
    for key in keys:
        key_id = key.get("id", "")
        names[key_id] = key.get(title) or key_id
        if default := key.findtext("default", "").strip():
            defaults[names[key_id]] = default
    return names, defaults


def _graphml_reader(root: Element, kind: str) -> _Reader:
    keys = [key for key in root.findall("key") if key.get("for", "all") in (kind, "all")]
    names, defaults = _declared(keys, "attr.name")

    def read(element: Element) -> Attributes:
        attributes = dict(defaults)
        if drawn_label := element.findtext("data//NodeLabel", "").strip():  # yEd's
            attributes["label"] = drawn_label
        for data in element.findall("data"):
            key = data.get("key")
            text = (data.text or "").strip()
            if key and text:
                attributes[names.get(key, key)] = text
        return attributes

    return read


def _gexf_reader(root: Element, kind: str) -> _Reader:
    names, defaults = _declared(root.findall(f"graph/attributes[@class='{kind}']/attribute"), "title")

    def read(element: Element) -> Attributes:
        attributes = dict(defaults)
        for key in ("label", "weight"):
            if text := element.get(key):
                attributes[key] = text
        over_time: dict[str, list[str]] = {}
        for each in element.findall("attvalues/attvalue"):
            key = each.get("for", each.get("id", ""))
            over_time.setdefault(key, []).append(each.get("value", "").strip())
        for key, texts in over_time.items():
            value = texts if len(texts) > 1 else texts[0]
            attributes[names.get(key, key)] = value
            if kind == "edge" and key == "weight":  # GEXF's id for a changing weight, whatever its title
                attributes["weight"] = value
        return attributes

    return read
