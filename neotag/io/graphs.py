"""Graph files."""

from typing import Any

import networkx as nx

from neotag.io.tables import read_rows
from neotag.problems.graph import Graph, as_graph


def read_graph(path: Any, *, weight: str | None = "weight", **layout: Any) -> Graph:
    if str(path).endswith(".gml"):
        return as_graph(nx.read_gml(path), weight)
    return as_graph(nx.Graph(read_rows(path, ("source", "target"))), weight)
