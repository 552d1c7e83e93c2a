"""From a graph, vectors or a kernel as the user gave them, to the checked data of a clustering problem."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from neotag.errors import InputError
from neotag.labels import Label, counted, preview
from neotag.problems import clustering_inputs as inputs
from neotag.problems.graph import Graph
from neotag.problems.kernels import check_kernel, default_gamma, rbf_kernel, standardized
from neotag.problems.objectives import Kind, Network
from neotag.problems.vectors import Vectors, as_vectors
from neotag.results.placement import Space


class Prepared(NamedTuple):
    """The fields of a `ClusteringProblem` that follow from the data alone."""

    kind: Kind
    data: np.ndarray | sparse.csr_array
    weights: np.ndarray
    ids: tuple[Label, ...]
    input_ids: tuple[Label, ...]
    notes: tuple[str, ...]
    preparation: Mapping[str, Any]
    network: Network | None = None
    space: Space | None = None


def prepared_graph(graph: Graph, tags: Any, signed: bool) -> Prepared:
    """Without its isolated nodes. Each node weighs its degree."""
    adjacency, ids, notes = graph.adjacency, graph.ids, graph.notes
    degrees = (abs(adjacency) if signed else adjacency).sum(axis=1)
    connected = np.flatnonzero(degrees > 0)
    if len(connected) == 0:
        raise InputError("The graph has no edge between two different nodes.")
    inputs.check_magnitude(adjacency, "edge weight")
    if len(connected) < len(ids):
        isolated = [ids[at] for at in np.flatnonzero(degrees == 0)]
        notes += (f"Set aside {counted(len(isolated), 'isolated node')}: {preview(isolated)}.",)
        adjacency = adjacency[connected][:, connected]
        ids = tuple(ids[at] for at in connected)
    preparation = {"weighted": bool((adjacency.data != 1).any())}
    network = Network(adjacency)
    if tags is not None:
        preparation["use_tags"] = True
        network = Network(adjacency, inputs.node_tags(ids, tags))
    return Prepared("graph", adjacency, degrees[connected], ids, graph.ids, notes, preparation, network)


def prepared_vectors(
    vectors: Vectors, weights: Any, ids: Sequence[Label] | None, standardize: bool, scaling: str | None
) -> Prepared:
    """`scaling` is only recorded: the vectors have it already."""
    names = inputs.checked_ids(ids, vectors.ids)
    data = standardized(vectors.values) if standardize else vectors.values
    inputs.check_magnitude(data, "value")
    item_weights = inputs.checked_weights(weights, names)
    preparation = {"weighted": weights is not None, "standardize": bool(standardize), "kernel": "linear"}
    if scaling is not None:
        preparation["scaling"] = scaling
    space = vectors.space(standardize)
    return Prepared("vectors", data, item_weights, names, names, vectors.notes, preparation, space=space)


def with_rbf_kernel(vectors: Prepared, gamma: float | None) -> Prepared:
    gamma = default_gamma(vectors.data) if gamma is None else gamma
    kernel = rbf_kernel(vectors.data, gamma)
    preparation = {**vectors.preparation, "kernel": "rbf", "gamma": float(gamma)}
    return vectors._replace(kind="kernel", data=kernel, preparation=preparation)


def prepared_kernel(kernel: Any, weights: Any, ids: Sequence[Label] | None) -> Prepared:
    rows = as_vectors(kernel)
    names = inputs.checked_ids(ids, rows.ids)
    matrix = check_kernel(rows.values)
    inputs.check_magnitude(matrix, "kernel entry")
    item_weights = inputs.checked_weights(weights, names)
    preparation = {"weighted": weights is not None, "kernel": "precomputed"}
    return Prepared("kernel", matrix, item_weights, names, names, rows.notes, preparation)
