"""A graph as neotag clusters it: undirected, and without self-loops."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from neotag.data import column_names
from neotag.data.attributes import igraph_names, is_igraph
from neotag.data.columns import frame_columns
from neotag.data.edges import end_columns
from neotag.data.origin import Origin
from neotag.data.values import (
    as_labels,
    as_list,
    as_pandas,
    check_shape,
    encode,
    fault_of,
    float_matrix,
    is_collection,
    is_missing,
    is_pandas,
    refuse_path,
    to_float,
)
from neotag.errors import InputError, named
from neotag.labels import Label, counted, spell
from neotag.notes import Detail, about

DEFAULT_WEIGHT = "weight"
# From this many edges on, compiled loops repay their loading.
COMPILED_EDGES = 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """An undirected graph without self-loops, as `read_graph` returns it.

    Attributes
    ----------
    ids : the nodes.
    adjacency : their symmetric sparse matrix of float64 weights. Only ``correlation`` takes negative ones.
    notes : the rules that were applied.
    attributes : for each attribute that the file gave the nodes, its text or None for each of `ids`.
    origin : the file and the columns that were read.
    """

    ids: tuple[Label, ...]
    adjacency: sparse.csr_array
    notes: tuple[str, ...] = ()
    attributes: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    origin: Origin | None = None

    def to_networkx(self) -> Any:
        """The same graph in NetworkX, with the edge attribute ``weight`` and the nodes' attributes."""
        import networkx as nx

        graph = nx.from_scipy_sparse_array(self.adjacency)
        for name, values in self.attributes.items():
            nx.set_node_attributes(graph, {at: v for at, v in enumerate(values) if v is not None}, name)
        return nx.relabel_nodes(graph, dict(enumerate(self.ids)))

    def __repr__(self) -> str:
        return f"<Graph: {counted(len(self.ids), 'node')}, {counted(self.adjacency.nnz // 2, 'edge')}>"


def as_graph(graph: Any, weight: str | None = DEFAULT_WEIGHT, *, signed: bool = False) -> Graph:
    """Convert a graph in any of the forms below, leaving it untouched.

    A graph of NetworkX or igraph; a sparse or dense adjacency matrix; a DataFrame that is such a matrix
    or an edge list; ``{node: neighbours}`` or ``{node: {neighbour: weight}}``; a list of edge tuples.
    A negative weight is refused unless the graph may be `signed`.
    """
    converted = _converted(graph, weight)
    if not signed and converted.adjacency.data.min(initial=0) < 0:
        raise InputError(_negative_edge(converted))
    return converted


def _negative_edge(graph: Graph) -> str:
    edges = graph.adjacency.tocoo()
    at = np.argmax(edges.data < 0)
    edge = _edge(graph.ids, np.array([edges.row[at], edges.col[at]]))
    return (
        f"The weight of {edge} is {fault_of(edges.data[at])}. "
        f"To cluster a graph with negative edges, use {named('objective', 'correlation')}."
    )


def _converted(graph: Any, weight: str | None) -> Graph:
    refuse_path(graph, "read_graph")
    if isinstance(graph, Graph):
        return graph if weight is not None else replace(graph, adjacency=(graph.adjacency != 0).astype(float))
    if sparse.issparse(graph):  # before dicts, since the DOK format is one
        return graph_from_matrix(graph, weighted=weight is not None)
    if hasattr(graph, "is_multigraph"):
        return _from_networkx(graph, weight)
    if is_igraph(graph):
        return _from_igraph(graph, weight)
    if is_pandas(graph := as_pandas(graph)):
        return _from_frame(graph, weight)
    if isinstance(graph, Mapping):
        return _from_neighbours(graph, weight)
    if isinstance(graph, Sequence) and len(graph) and all(isinstance(edge, tuple) for edge in graph):
        return _from_tuples(graph, weight)
    return graph_from_matrix(graph, weighted=weight is not None)


def graph_from_edges(
    ids: Sequence[Label],
    ends: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    directed: bool = False,
    mirrored: bool = False,
) -> Graph:
    """Apply the rules for graphs to `ends`, which has a row of two positions in `ids` for each edge.

    `mirrored` says that the form lists every edge both ways, which then deserves no note.
    """
    check_shape(len(ids))
    if len(ids) == 0:
        raise InputError("The graph has no nodes.")
    if weights is not None:
        _check_weights(ids, ends, weights)
        if (weights < 0).any():
            return _signed_graph(ids, ends, weights, directed, mirrored)
    notes = ["The graph is directed; directions are ignored."] if directed else []
    keep = ends[:, 0] != ends[:, 1]
    if loops := len(keep) - int(np.count_nonzero(keep)):
        notes.append(Detail(f"Dropped {counted(loops, 'self-loop')}."))
    if weights is not None and (zeros := int(np.count_nonzero(keep & (weights == 0)))):
        notes.append(Detail(f"Dropped {counted(zeros, 'edge')} of weight 0."))
        keep &= weights > 0
    adjacency, arcs, unequal = _merged(len(ids), ends, keep, weights)
    if repeats := int(np.count_nonzero(keep)) - arcs:
        rule = "each edge counts once" if weights is None else "their weights are added"
        notes.append(f"Merged {counted(repeats, 'repeated edge')}; {rule}.")
    if (both_ways := arcs - adjacency.nnz // 2) and (unequal or not mirrored):
        rule = f"; where the two weights differ ({unequal:,}), the larger is used" if unequal else ""
        notes.append(Detail(f"Counted {counted(both_ways, 'edge')} listed both ways once{rule}."))
    return Graph(tuple(ids), adjacency, tuple(notes))


def _signed_graph(
    ids: Sequence[Label], ends: np.ndarray, weights: np.ndarray, directed: bool, mirrored: bool
) -> Graph:
    """The rules apply to the positive and to the negative edges on their own. Then the two are added."""
    against = weights < 0
    positive = graph_from_edges(ids, ends[~against], weights[~against], directed=directed, mirrored=mirrored)
    negative = graph_from_edges(ids, ends[against], -weights[against], mirrored=mirrored)
    notes = [*positive.notes, *(about("Negative edges", note) for note in negative.notes)]
    if mixed := positive.adjacency.multiply(negative.adjacency).nnz // 2:
        notes.append(f"Added up the positive and the negative weight of {counted(mixed, 'pair')} with both.")
    return Graph(positive.ids, sparse.csr_array(positive.adjacency - negative.adjacency), tuple(notes))


def _merged(
    nodes: int, ends: np.ndarray, keep: np.ndarray, weights: np.ndarray | None
) -> tuple[sparse.csr_array, int, int]:
    """The adjacency matrix, the number of distinct arcs, and that of edges whose two weights differ."""
    if weights is None and COMPILED_EDGES <= len(ends) < 2**30:
        from neotag.problems.large_graphs import unweighted_adjacency

        return *unweighted_adjacency(ends, nodes), 0
    sources, targets = (ends[:, side][keep].astype(np.int32, copy=False) for side in (0, 1))
    # Booleans add up to True, so without weights a repeated edge counts once.
    entries = np.ones(len(sources), dtype=bool) if weights is None else weights[keep]
    arcs = sparse.csr_array((entries, (sources, targets)), shape=(nodes, nodes))
    reverse = arcs.T.tocsr()
    adjacency = sparse.csr_array(arcs.maximum(reverse))
    adjacency.data = adjacency.data.astype(float, copy=False)
    if weights is None or arcs.nnz == adjacency.nnz // 2:
        return adjacency, arcs.nnz, 0
    smaller = arcs.minimum(reverse).tocoo()
    return adjacency, arcs.nnz, int(np.count_nonzero(adjacency[smaller.coords] != smaller.data)) // 2


def _check_weights(ids: Sequence[Label], ends: np.ndarray, weights: np.ndarray) -> None:
    valid = np.isfinite(weights)
    if not valid.all():
        at = valid.argmin()
        raise InputError(f"The weight of {_edge(ids, ends[at])} is {fault_of(weights[at])}.")


def _edge(ids: Sequence[Label], ends: np.ndarray) -> str:
    return f"the edge from {str(ids[ends[0]])!r} to {str(ids[ends[1]])!r}"


def graph_from_matrix(matrix: Any, ids: Sequence[Label] | None = None, *, weighted: bool = True) -> Graph:
    """The graph of an adjacency matrix."""
    matrix = float_matrix(matrix, "adjacency matrix", ids, ids)
    rows, width = matrix.shape
    if rows != width:
        raise InputError(f"An adjacency matrix must be square, not {rows:,} x {width:,}.")
    matrix = sparse.csr_array(matrix)
    directed = (matrix != matrix.T).nnz > 0
    entries = matrix.tocoo()
    ends = np.column_stack(entries.coords)
    weights = entries.data if weighted and (entries.data != 1).any() else None
    ids = range(rows) if ids is None else ids
    return graph_from_edges(ids, ends, weights, directed=directed, mirrored=not directed)


def graph_from_values(
    ids: Sequence[Label], ends: np.ndarray, values: Sequence[Any], weight: str | None, **form: bool
) -> Graph:
    """As `graph_from_edges`, from the edges' values of the attribute `weight`: None where one has none."""
    absent = sum(value is None for value in values)
    if absent == len(values) > 0 and weight not in (None, DEFAULT_WEIGHT):
        raise InputError(f"No edge has the attribute {weight!r}.")
    if weight is None or absent == len(values):
        return graph_from_edges(ids, ends, None, **form)
    numbers = [1.0 if value is None else np.nan if is_missing(value) else to_float(value) for value in values]
    if None in numbers:
        at = numbers.index(None)
        raise InputError(f"The weight of {_edge(ids, ends[at])} is {values[at]!r}, not a number.")
    graph = graph_from_edges(ids, ends, np.array(numbers, dtype=float), **form)
    notes = (f"Gave weight 1 to {counted(absent, 'edge')} without a weight.",) if absent else ()
    return replace(graph, notes=graph.notes + notes)


def _from_networkx(graph: Any, weight: str | None) -> Graph:
    position = {node: at for at, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    ends = np.array([position[node] for edge in edges for node in edge[:2]], dtype=np.int64).reshape(-1, 2)
    values = [attributes.get(weight) for *_, attributes in edges]
    return graph_from_values(as_labels(position, "node"), ends, values, weight, directed=graph.is_directed())


def _from_igraph(graph: Any, weight: str | None) -> Graph:
    ends = np.array(graph.get_edgelist(), dtype=np.int64).reshape(-1, 2)
    values = graph.es[weight] if weight in graph.es.attributes() else [None] * len(ends)
    return graph_from_values(igraph_names(graph)[0], ends, values, weight, directed=graph.is_directed())


def _from_tuples(edges: Sequence[tuple], weight: str | None, nodes: Sequence[Label] = ()) -> Graph:
    if odd := [edge for edge in edges if len(edge) not in (2, 3)]:
        raise InputError(f"An edge is (source, target) or (source, target, weight), not {odd[0]!r}.")
    if broken := [at for at, edge in enumerate(edges) if is_missing(edge[0]) or is_missing(edge[1])]:
        raise InputError(f"The edge in row {broken[0]} has a missing end.")
    ids, codes = encode(chain(nodes, (node for edge in edges for node in edge[:2])), "node")
    values = [edge[2] if len(edge) == 3 else None for edge in edges]
    values = [value.get(weight) if isinstance(value, Mapping) else value for value in values]
    return graph_from_values(ids, codes[len(nodes) :].reshape(-1, 2), values, weight, mirrored=bool(nodes))


def _from_neighbours(graph: Mapping[Label, Any], weight: str | None) -> Graph:
    edges: list[tuple] = []
    for node, neighbours in graph.items():
        if not is_collection(neighbours):
            raise InputError(f"The neighbours of {str(node)!r} must be a list or a dict, not {neighbours!r}.")
        if isinstance(neighbours, Mapping):
            edges += [(node, *pair) for pair in neighbours.items()]
        elif isinstance(neighbours, set | frozenset):  # whose order changes from one process to the next
            edges += [(node, other) for other in sorted(neighbours, key=str)]
        else:
            edges += [(node, other) for other in as_list(neighbours)]
    return _from_tuples(edges, weight, as_labels(graph, "node"))


def _from_frame(frame: Any, weight: str | None) -> Graph:
    names = list(frame.columns)
    ends = column_names.find_ends(names)
    if sorted(spell(names)) == sorted(spell(frame.index)):
        position = {name: at for at, name in enumerate(spell(names))}
        matrix = frame.to_numpy()[:, [position[name] for name in spell(frame.index)]]
        return graph_from_matrix(matrix, as_labels(frame.index, "node"), weighted=weight is not None)
    is_square = len(names) > 3 and list(frame.index[: len(names) + 1]) == list(range(len(names)))
    if ends is None and is_square and all(dtype.kind in "biuf" for dtype in frame.dtypes):
        # As in Polars, whose rows have no labels.
        return graph_from_matrix(frame.to_numpy(), as_labels(names, "node"), weighted=weight is not None)
    if ends is None and not 2 <= len(names) <= 3:
        raise InputError(
            "A DataFrame must have the columns 'source' and 'target', or be an adjacency matrix "
            "with the same labels on its rows and columns."
        )
    used = list(ends or end_columns(frame_columns(frame), "name the right ones 'source' and 'target'"))
    if weight is not None:
        wanted = column_names.WEIGHT if weight == DEFAULT_WEIGHT else [column_names.plain(weight)]
        if (found := column_names.find_column(names, wanted, used)) is not None:
            used.append(found)
        elif weight != DEFAULT_WEIGHT:
            raise InputError(f"The DataFrame has no column {weight!r}.")
    cells = [frame.iloc[:, at].tolist() for at in used]
    cells[2:] = [[np.nan if value is None else value for value in column] for column in cells[2:]]
    graph = _from_tuples(list(zip(*cells, strict=True)), weight)
    if weight is None or len(used) == 3 or len(names) == 2:
        return graph
    note = "No column is named 'weight', so the graph is unweighted; weight= names another."
    return replace(graph, notes=(note, *graph.notes))
