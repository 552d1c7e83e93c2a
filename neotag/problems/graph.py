"""A graph as neotag clusters it: undirected, without self-loops, with positive weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from neotag.labels import Label


@dataclass(frozen=True, eq=False)
class Graph:
    """Node ids with their symmetric float64 adjacency matrix, and the rules that were applied."""

    ids: tuple[Label, ...]
    adjacency: sparse.csr_array
    notes: tuple[str, ...] = ()


def as_graph(graph: Any, weight: str | None = "weight") -> Graph:
    """Convert a NetworkX graph or an adjacency matrix, leaving it untouched."""
    if isinstance(graph, Graph):
        ids, adjacency = graph.ids, graph.adjacency
    elif sparse.issparse(graph) or isinstance(graph, np.ndarray):
        ids, adjacency = tuple(range(graph.shape[0])), graph
    else:
        import networkx as nx

        ids, adjacency = tuple(graph), nx.to_scipy_sparse_array(graph, weight=weight)
    adjacency = sparse.csr_array(adjacency, dtype=float)
    adjacency = sparse.triu(adjacency.maximum(adjacency.T), k=1, format="csr")
    if weight is None:
        adjacency.data[:] = 1
    return Graph(ids, sparse.csr_array(adjacency + adjacency.T))
