"""A cover as GraphML or GEXF, coloured and laid out, so that Gephi and Cytoscape open on its picture."""

import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from scipy import sparse

from neotag.data.attributes import attributes_of, is_graph
from neotag.data.values import is_collection, is_missing, to_float
from neotag.drawing import colours, layout
from neotag.errors import InputError
from neotag.evaluation.pairs import positive_part
from neotag.labels import positions, preview, spell
from neotag.problems.graph import Graph, as_graph
from neotag.results import Cover, Explanation

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# NetworkX gives these a meaning of their own in GEXF.
_RESERVED = ("id", "pid", "start", "end", "viz", "parents", "spells", "slices")
_ADDED = ("strength",)
_ADDED_TO_GRAPHML = ("r", "g", "b", "color", "size", "x", "y")
# Gephi draws a node with its size as the radius, in the units of the positions. Its own default size is 10.
_SMALLEST_NODE = 6.0
_LARGEST_NODE = 24.0
_ROOM_FOR_A_NODE = 70.0  # the side of its square, if all were spread evenly


class _MainCluster(NamedTuple):
    number: int
    strength: float | None


def write_cover_graph(result: Cover | Explanation, graph: object, path: Path) -> None:
    """Without a `graph`, the file has the items, and neither edges nor positions."""
    cover = result.clustering if isinstance(result, Explanation) else result
    read = None if graph is None else as_graph(graph, signed=True)
    drawn = nx.empty_graph(spell(cover.items)) if read is None else _as_networkx(read, graph)
    if absent := [item for item in spell(cover.items) if item not in drawn]:
        raise InputError(f"The graph lacks the items {preview(absent)}; give the one that was clustered.")
    is_gexf = path.suffix.lower() == ".gexf"
    _set_aside(drawn, _ADDED if is_gexf else _ADDED + _ADDED_TO_GRAPHML)
    drawn = result.to_networkx(drawn, separator=";")
    main = _main_clusters(cover)
    _add_clusters(drawn, cover, main)
    looks = _looks(drawn, cover, read, main)
    for node, attributes in drawn.nodes(data=True):
        attributes.setdefault("label", node)
        attributes.update(
            {key: _as_text(value) for key, value in attributes.items() if isinstance(value, str)}
        )
        attributes.update(_for_gexf(looks[node]) if is_gexf else _for_graphml(looks[node]))
    drawn = nx.relabel_nodes(drawn, _as_text)
    if is_gexf:
        nx.write_gexf(drawn, path)
    else:
        nx.write_graphml(drawn, path)


def _set_aside(drawn: nx.Graph, keys: tuple[str, ...]) -> None:
    """Copy the user's own attributes of these names to ``size_`` and so on. An earlier cover's just go."""
    for _, attributes in drawn.nodes(data=True):
        if "main_cluster" not in attributes and "memberships" not in attributes:
            attributes.update({f"{key}_": attributes[key] for key in keys if key in attributes})


def _main_clusters(cover: Cover) -> dict[str, _MainCluster]:
    """Each member's strongest cluster, or without strengths its first."""
    main: dict[str, _MainCluster] = {}
    for number, members in enumerate(cover.clusters):
        for at, item in enumerate(spell(members)):
            strength = float(cover.strengths[number][at]) if cover.strengths else None
            if item not in main or (strength or 0) > (main[item].strength or 0):
                main[item] = _MainCluster(number, strength)
    return main


def _add_clusters(drawn: nx.Graph, cover: Cover, main: dict[str, _MainCluster]) -> None:
    names = list(cover.named_clusters())
    memberships = Counter(str(item) for members in cover.clusters for item in members)
    for node, attributes in drawn.nodes(data=True):
        own = main.get(node)
        attributes["memberships"] = memberships[node]
        attributes["main_cluster"] = "" if own is None else names[own.number]
        if cover.strengths:
            attributes["strength"] = 0.0 if own is None else own.strength


class _Look(NamedTuple):
    colour: str
    size: float
    place: list[float] | None


def _looks(
    drawn: nx.Graph, cover: Cover, graph: Graph | None, main: dict[str, _MainCluster]
) -> dict[str, _Look]:
    """The colours and the layout are those of `neotag.plot.graph`."""
    places: dict[str, list[float]] = {}
    palette = colours.in_turn(len(cover.clusters))
    if graph is not None and 0 < len(cover.items) <= layout.MAX_NODES:
        row = positions(graph.ids, "node")
        rows = [row[item] for item in spell(cover.items)]
        links = positive_part(graph.adjacency[rows][:, rows])
        places = _own_places(drawn) or _laid_out(drawn, spell(cover.items), links)
        points = np.array([places[item] for item in spell(cover.items)])
        palette = colours.of_clusters(colours.membership_of(cover), points, links)
    degrees = dict(drawn.degree)
    highest = max([1, *degrees.values()])
    looks = {}
    for node, degree in degrees.items():
        colour = palette[main[node].number] if node in main else colours.NO_CLUSTER
        size = _SMALLEST_NODE + (_LARGEST_NODE - _SMALLEST_NODE) * (degree / highest) ** 0.5
        looks[node] = _Look(colour, round(size, 1), places.get(node))
    return looks


def _own_places(drawn: nx.Graph) -> dict[str, list[float]]:
    """The attributes x and y, if every node came with them."""
    places = {}
    for node, attributes in drawn.nodes(data=True):
        x = to_float(attributes.get("x", ""))
        y = to_float(attributes.get("y", ""))
        if x is None or y is None or not np.isfinite([x, y]).all():
            return {}
        places[node] = [x, y]
    return places


def _laid_out(drawn: nx.Graph, items: list[str], links: sparse.csr_array) -> dict[str, list[float]]:
    """Nodes that were not clustered, as isolated ones are not, stand in rows below the others."""
    points = layout.graph_layout(links, seed=0)
    across = int(np.sqrt(len(items))) + 1
    points *= across * _ROOM_FOR_A_NODE / (np.ptp(points, axis=0).max() or 1)
    places = dict(zip(items, points.round(1).tolist(), strict=True))
    left, bottom = points.min(axis=0).round(1).tolist()
    for at, node in enumerate([node for node in drawn if node not in places]):
        row, column = divmod(at, across)
        places[node] = [left + column * _ROOM_FOR_A_NODE, bottom - (row + 1) * _ROOM_FOR_A_NODE]
    return places


def _channels(colour: str) -> dict[str, int]:
    return dict(zip("rgb", bytes.fromhex(colour.removeprefix("#")), strict=True))


def _for_gexf(look: _Look) -> dict[str, Any]:
    viz: dict[str, Any] = {"color": {**_channels(look.colour), "a": 1.0}, "size": look.size}
    if look.place is not None:
        x, y = look.place
        viz["position"] = {"x": x, "y": y, "z": 0.0}
    return {"viz": viz}


def _for_graphml(look: _Look) -> dict[str, Any]:
    """Gephi draws by the attributes of these names, and Cytoscape can pass `color` through to its style."""
    added: dict[str, Any] = {**_channels(look.colour), "color": look.colour, "size": look.size}
    if look.place is not None:
        added["x"], added["y"] = look.place
    return added


def _as_networkx(read: Graph, given: object) -> nx.Graph:
    """The graph as it was clustered, with text for ids and one plain type for each attribute."""
    drawn = nx.from_scipy_sparse_array(read.adjacency)
    attributes = attributes_of(given)[1] if is_graph(given) else {}
    for name, values in attributes.items():
        held = {at: value for at, value in enumerate(values) if not is_missing(value)}
        if set(map(type, held.values())) not in ({int}, {float}, {bool}):
            held = {at: _joined(value) for at, value in held.items()}
        nx.set_node_attributes(drawn, held, _as_text(f"{name}_" if name in _RESERVED else str(name)))
    return nx.relabel_nodes(drawn, dict(enumerate(spell(read.ids))))


def _joined(value: Any) -> str:
    return ";".join(spell(value)) if is_collection(value) else str(value)


def _as_text(text: str) -> str:
    """XML cannot hold control characters, so they become escapes."""
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], text)
