"""A graph as its file lists it, before any rule for graphs is applied."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from statistics import fmean
from typing import NamedTuple, TypeAlias

import numpy as np

from neotag.data import column_names
from neotag.data.values import to_float
from neotag.errors import InputError, named
from neotag.io.source import Source
from neotag.labels import counted, preview
from neotag.problems.graph import DEFAULT_WEIGHT, Graph, graph_from_values

# A list holds the values of an attribute that is given several times, as one that changes over time is.
Value: TypeAlias = str | list[str]
Attributes: TypeAlias = dict[str, Value]


class Edge(NamedTuple):
    """Unless the file says that it is `undirected`, an edge may be one of two that list a tie both ways."""

    source: str
    target: str
    attributes: Attributes
    undirected: bool


@dataclass
class NetworkFile:
    """Ids and attributes are the file's text, so an attribute that is not used cannot be at fault.

    Attributes
    ----------
    nodes : the attributes of each node, by its id.
    name_keys : the attributes that name the nodes, if each node has its own name; the first is preferred.
    directed : the file says that it is.
    mirrored : the format lists every edge both ways, once in each direction.
    """

    nodes: dict[str, Attributes] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    name_keys: Sequence[str] = ()
    directed: bool = False
    mirrored: bool = False

    def add_edge(self, source: str, target: str, attributes: Attributes, undirected: bool = False) -> None:
        self.nodes.setdefault(source, {})
        self.nodes.setdefault(target, {})
        self.edges.append(Edge(source, target, attributes, undirected))

    def named_nodes(self, source: Source) -> tuple[list[str], dict[str, tuple[Value | None, ...]]]:
        """What the nodes go by, and each other attribute's values, with None where a node has none."""
        keys = dict.fromkeys(chain(*self.nodes.values()))
        attributes = {key: tuple(held.get(key) for held in self.nodes.values()) for key in keys}
        asked = source.layout.get("node_ids")
        if asked not in (None, "id", *keys):
            raise InputError(f"The nodes have no attribute {asked!r}; they have {preview(['id', *keys], 8)}.")
        wanted = self.name_keys if asked is None else [asked]
        candidates = [key for key in wanted if key in keys]
        for key in candidates:
            names = attributes[key]
            if all(name and isinstance(name, str) for name in names) and len(set(names)) == len(names):
                source.record(parts=f"nodes by their {key!r}")
                return list(map(str, attributes.pop(key))), attributes
        if candidates and asked:
            raise InputError(f"Some nodes lack a {asked} or share one; see {named('node_ids')}.")
        if candidates:
            source.notes.append(
                f"Some nodes lack a {candidates[0]} or share one, so the nodes go by their ids."
            )
        return list(self.nodes), attributes

    def to_graph(self, source: Source, weight: str | None) -> Graph:
        ids, attributes = self.named_nodes(source)
        weight = self._weight_key(source, weight)
        edges = self._oriented_edges()
        position = {node: at for at, node in enumerate(self.nodes)}
        ends = np.array([(position[edge.source], position[edge.target]) for edge in edges], dtype=np.int64)
        graph = graph_from_values(
            ids,
            ends.reshape(-1, 2),
            _weights(source, edges, weight),
            weight,
            directed=self.directed,
            mirrored=self.mirrored,
        )
        return replace(graph, attributes=attributes)

    def _weight_key(self, source: Source, asked: str | None) -> str | None:
        keys = list(dict.fromkeys(key for edge in self.edges for key in edge.attributes))
        key = asked
        usual = column_names.find_column(keys, column_names.WEIGHT)
        if asked == DEFAULT_WEIGHT and asked not in keys and usual is not None:
            key = keys[usual]
            source.notes.append(f"Read the edge attribute {key!r} as weights; {_unweighted()} ignores it.")
        if key in keys:
            source.record(parts="; ".join(filter(None, (source.origin.parts, f"weights: {key!r}"))))
        return key

    def _oriented_edges(self) -> list[Edge]:
        """The edges, turned so that parallel ones add up, whichever end the file names first.

        The rules for graphs add edges that point the same way, and take the larger of two opposite ones.
        """
        is_mixed = not all(edge.undirected for edge in self.edges)
        oriented = []
        for edge in self.edges:
            reverse = Edge(edge.target, edge.source, edge.attributes, edge.undirected)
            if not edge.undirected or edge.source == edge.target:
                oriented.append(edge)
            elif is_mixed:
                oriented += [edge, reverse]
            else:
                oriented.append(edge if edge.source < edge.target else reverse)
        return oriented


def _weights(source: Source, edges: Sequence[Edge], key: str | None) -> list[str | float | None]:
    """Each edge's weight, or None where it has none."""
    if key is None:
        return [None] * len(edges)
    values = [edge.attributes.get(key) or None for edge in edges]
    if changing := sum(isinstance(value, list) for value in values):
        source.notes.append(
            f"Took the mean weight of {counted(changing, 'edge')} with several, as at different times; "
            f"{_unweighted()} ignores weights."
        )
    return [_mean(value) if isinstance(value, list) else value for value in values]


def _mean(texts: list[str]) -> str | float:
    """The mean, or the first text that is no weight, so that the check of the weights can name it."""
    numbers = []
    for text in texts:
        number = to_float(text)
        if number is None or number < 0:
            return str(text)
        numbers.append(number)
    return fmean(numbers)


def _unweighted() -> str:
    return named("weight", None, flag="--unweighted")
