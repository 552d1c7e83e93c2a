"""A cover and its descriptors as GraphML or GEXF, for Gephi and Cytoscape."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import networkx as nx

from neotag.data.attributes import attributes_of, is_graph
from neotag.data.values import is_collection, is_missing
from neotag.errors import InputError
from neotag.labels import preview, spell
from neotag.problems.graph import as_graph
from neotag.results import Cover, Explanation

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# NetworkX gives these a meaning of their own in GEXF.
_RESERVED = ("id", "pid", "start", "end", "viz", "parents", "spells", "slices")


def write_cover_graph(result: Cover | Explanation, graph: Any, path: Path) -> None:
    """Without a `graph`, the file has the items and no edges."""
    cover = result.clustering if isinstance(result, Explanation) else result
    drawn = nx.empty_graph(spell(cover.items)) if graph is None else _as_networkx(graph)
    if absent := [item for item in spell(cover.items) if item not in drawn]:
        raise InputError(f"The graph lacks the items {preview(absent)}; give the one that was clustered.")
    drawn = result.to_networkx(drawn, separator=";")
    memberships = Counter(str(item) for members in cover.clusters for item in members)
    for node, attributes in drawn.nodes(data=True):
        texts = {
            key: _as_text(value) if isinstance(value, str) else value for key, value in attributes.items()
        }
        attributes.update({"label": _as_text(node), **texts, "memberships": memberships[node]})
    drawn = nx.relabel_nodes(drawn, _as_text)
    (nx.write_gexf if path.suffix.lower() == ".gexf" else nx.write_graphml)(drawn, path)


def _as_networkx(graph: Any) -> Any:
    """The graph as it was clustered, with text for ids and one plain type for each attribute."""
    converted = as_graph(graph, signed=True)
    drawn = nx.from_scipy_sparse_array(converted.adjacency)
    for name, values in attributes_of(graph)[1].items() if is_graph(graph) else ():
        held = {at: value for at, value in enumerate(values) if not is_missing(value)}
        if set(map(type, held.values())) not in ({int}, {float}, {bool}):
            held = {at: ";".join(spell(v)) if is_collection(v) else str(v) for at, v in held.items()}
        nx.set_node_attributes(drawn, held, _as_text(f"{name}_" if name in _RESERVED else str(name)))
    return nx.relabel_nodes(drawn, dict(enumerate(spell(converted.ids))))


def _as_text(text: str) -> str:
    """XML cannot hold control characters, so they become escapes."""
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], text)
