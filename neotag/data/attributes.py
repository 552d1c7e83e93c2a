"""The attributes of a graph's nodes, which may serve as tags, as clusters or as the truth."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from neotag.data.values import as_labels
from neotag.errors import InputError
from neotag.labels import Label

# What Gephi, yEd and Pajek record about a drawing.
DRAWING = ("x", "y", "z", "r", "g", "b", "size", "color", "shape", "pos", "viz", "graphics", "ic", "bc")


def is_igraph(value: object) -> bool:
    # By its methods, since neotag never imports igraph, which is under the GPL.
    return hasattr(type(value), "get_edgelist") and hasattr(value, "vs")


def igraph_names(graph: Any) -> tuple[tuple[Label, ...], str | None]:
    """The vertices' names and the attribute that holds them, or else their numbers."""
    for key in ("name", "_nx_name"):
        if key in graph.vs.attributes():
            return as_labels(graph.vs[key], "vertex name"), key
    return tuple(range(graph.vcount())), None


def _is_from_file(value: object) -> bool:
    """Whether it is a `Graph`, as `read_graph` returns it."""
    return hasattr(type(value), "to_networkx") and hasattr(value, "adjacency")


def is_graph(value: object) -> bool:
    return _is_from_file(value) or hasattr(value, "is_multigraph") or is_igraph(value)


def attributes_of(graph: Any) -> tuple[Sequence[Label], dict[Any, Sequence[Any]]]:
    """The nodes, and each attribute's values in their order: None where a node has none."""
    if _is_from_file(graph):
        return graph.ids, dict(graph.attributes)
    if is_igraph(graph):
        ids, key = igraph_names(graph)
        return ids, {name: graph.vs[name] for name in graph.vs.attributes() if name != key}
    if not is_graph(graph):
        raise InputError(f"Expected a graph of NetworkX, igraph or read_graph, not a {type(graph).__name__}.")
    held = list(graph.nodes.values())
    return list(graph), {key: [each.get(key) for each in held] for key in dict.fromkeys(chain(*held))}


def node_attributes(graph: Any) -> Any:
    """The attributes of a graph's nodes, as a DataFrame with a row for each node.

    One column serves as the clusters, the truth or the tags, and the whole as a table.

    Parameters
    ----------
    graph : of NetworkX or igraph, or from `read_graph`, whose attributes are text.

    Examples
    --------
    >>> import networkx as nx
    >>> node_attributes(nx.karate_club_graph())["club"][33]
    'Officer'
    """
    import pandas as pd

    ids, attributes = attributes_of(graph)
    index = pd.Index(ids, dtype=object, name="node", tupleize_cols=False)
    # As objects, whole numbers stay whole where one is missing.
    held = {
        name: pd.Series(values, index, dtype=object if any(value is None for value in values) else None)
        for name, values in attributes.items()
    }
    return pd.DataFrame(held, index)
