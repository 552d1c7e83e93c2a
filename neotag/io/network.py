"""A graph as its file lists it, before any rule for graphs is applied."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from neotag.data import column_names
from neotag.errors import InputError, named
from neotag.io.source import Source
from neotag.labels import preview, spell
from neotag.problems.graph import DEFAULT_WEIGHT, Graph, graph_from_values


@dataclass
class NetworkFile:
    """Ids and attributes are the file's text, so an attribute that is not used cannot be at fault.

    Attributes
    ----------
    nodes : the attributes of each node, by its id.
    edges : two ids and the attributes.
    name_keys : the attributes that name the nodes, if each node has its own name; the first is preferred.
    mirrored : the format lists every edge both ways.
    """

    nodes: dict[str, dict[str, Any]] = field(default_factory=dict)
    edges: list[tuple[str, str, dict[str, Any]]] = field(default_factory=list)
    name_keys: Sequence[str] = ()
    directed: bool = False
    mirrored: bool = False

    def add_edge(self, source: str, target: str, attributes: dict[str, Any]) -> None:
        self.nodes.setdefault(source, {})
        self.nodes.setdefault(target, {})
        self.edges.append((source, target, attributes))

    def named_nodes(self, source: Source) -> tuple[list[str], dict[str, tuple[Any, ...]]]:
        """What the nodes go by, and each other attribute's values, with None where a node has none."""
        keys = dict.fromkeys(chain(*self.nodes.values()))
        attributes = {key: tuple(held.get(key) for held in self.nodes.values()) for key in keys}
        asked = source.layout.get("node_ids")
        if asked not in (None, "id", *keys):
            raise InputError(f"The nodes have no attribute {asked!r}; they have {preview(['id', *keys], 8)}.")
        candidates = [key for key in (self.name_keys if asked is None else [asked]) if key in keys]
        for key in candidates:
            names = attributes[key]
            if all(name and isinstance(name, str) for name in names) and len(set(names)) == len(names):
                source.record(parts=f"nodes by their {key!r}")
                return spell(attributes.pop(key)), attributes
        if candidates and asked:
            raise InputError(f"Some nodes lack a {asked} or share one; see {named('node_ids')}.")
        if candidates:
            source.notes.append(
                f"Some nodes lack a {candidates[0]} or share one, so the nodes go by their ids."
            )
        return list(self.nodes), attributes

    def to_graph(self, source: Source, weight: str | None) -> Graph:
        ids, attributes = self.named_nodes(source)
        keys = list(dict.fromkeys(key for *_, held in self.edges for key in held))
        usual = column_names.find_column(keys, column_names.WEIGHT)
        if weight == DEFAULT_WEIGHT and weight not in keys and usual is not None:
            weight, unweighted = keys[usual], named("weight", None, flag="--unweighted")
            source.notes.append(f"Read the edge attribute {weight!r} as weights; {unweighted} ignores it.")
        if weight in keys:
            source.record(parts="; ".join(filter(None, (source.origin.parts, f"weights: {weight!r}"))))
        position = {node: at for at, node in enumerate(self.nodes)}
        ends = np.array([position[node] for edge in self.edges for node in edge[:2]], np.int64).reshape(-1, 2)
        values = [held.get(weight or "") or None for *_, held in self.edges]
        graph = graph_from_values(ids, ends, values, weight, directed=self.directed, mirrored=self.mirrored)
        return replace(graph, attributes=attributes)
