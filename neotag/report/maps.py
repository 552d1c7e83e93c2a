"""A cover drawn on its graph or its vectors."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy import sparse

from neotag.control import check_seed
from neotag.data.attributes import is_graph
from neotag.drawing import layout
from neotag.drawing.projection import (
    Projection,
    Rows,
    clearest,
    kernel_components,
    neighbour_map,
    principal_components,
)
from neotag.errors import InputError
from neotag.evaluation.pairs import positive_part
from neotag.labels import Label
from neotag.problems import ClusteringProblem
from neotag.problems.graph import as_graph
from neotag.problems.kernels import standardized
from neotag.report import style
from neotag.report.inputs import drawing_of, rows_for
from neotag.report.marks import CoverMarks
from neotag.report.points import points_of
from neotag.results import Cover, Result

_MOST_EDGES = 60_000


def graph(
    result: Any,
    graph: Any,
    *,
    highlight: Iterable[Label] | None = None,
    positions: Any = None,
    labels: bool | None = None,
    legend: bool = True,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw the clusters on their graph, marking the nodes that are in several or in none.

    The layout depends on the graph and `seed` alone, so two covers of one graph can be compared.
    Isolated nodes, which are not clustered, are not drawn.

    Parameters
    ----------
    result : a cover; an explanation or a description, whose tags then appear in the legend; or clusters
        from elsewhere, such as Leiden's or scikit-learn's labels.
    graph : the `ClusteringProblem`, or anything that `ClusteringProblem.from_graph` takes.
    highlight : the numbers or names of the clusters to colour; the others are grey. By default all.
    positions : your own layout, as ``{id: (x, y)}`` or an array with a row for each node of `graph`.
    labels : write the ids beside the nodes, where there is room. By default up to 100 nodes get them.

    Examples
    --------
    >>> import networkx as nx, neotag
    >>> ties = nx.barbell_graph(4, 1)
    >>> cover = neotag.cluster(neotag.ClusteringProblem.from_graph(ties, k=2, overlap=0.1))
    >>> [text.get_text() for text in neotag.plot.graph(cover, ties).get_legend().get_texts()]
    ['0 (5)', '1 (5)', 'in several clusters (1)']
    """
    if isinstance(graph, Result):
        raise InputError("The result of cluster or explain comes first, and then the graph.")
    if isinstance(graph, ClusteringProblem):
        if graph.graph is None:
            raise InputError(f"This is a problem on {graph.kind}, not on a graph; draw it with plot.scatter.")
        ids = graph.ids
        all_ids = graph.input_ids
        adjacency = graph.graph
    else:
        read = as_graph(graph, signed=True)
        ids = all_ids = read.ids
        adjacency = read.adjacency
    linked = [item for item, degree in zip(ids, np.diff(adjacency.indptr), strict=True) if degree]
    marks = CoverMarks(drawing_of(result, all_ids, linked), highlight)
    cover = marks.cover
    rows = rows_for(cover.items, ids, "the graph")
    adjacency = positive_part(adjacency[rows][:, rows])  # a negative edge draws no two nodes together
    seed = check_seed(seed)
    points = layout.graph_layout(adjacency, seed) if positions is None else _given(positions, cover, all_ids)
    across, up = np.ptp(points, axis=0)
    ax = style.prepare(ax, *marks.figure_size(up / (across or 1), legend))
    _draw_edges(ax, adjacency, points, seed)
    ax.set_axis_off()
    marks.draw(ax, points, len(points) <= 100 if labels is None else labels, legend, adjacency)
    return ax


def scatter(
    result: Any,
    vectors: Any,
    *,
    highlight: Iterable[Label] | None = None,
    positions: Any = None,
    projection: Literal["auto", "pca", "neighbours"] = "auto",
    labels: bool = False,
    legend: bool = True,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw the clusters on their vectors, marking the items that are in several or in none.

    The vectors, or a table's columns, are first scaled as they were for clustering.

    Parameters
    ----------
    result : a cover; an explanation or a description, whose tags then appear in the legend; or clusters
        from elsewhere, such as Leiden's or scikit-learn's labels.
    vectors : the `ClusteringProblem`, or anything that `ClusteringProblem.from_vectors` takes.
    highlight : the numbers or names of the clusters to colour; the others are grey. By default all.
    positions : your own embedding, as ``{id: (x, y)}`` or an array with a row for each of `vectors`.
    projection : "pca" draws the first two principal components, and "neighbours" a map that keeps each
        point beside its nearest ones. "auto" takes the map only where the components mix the clusters.
    labels : write the ids beside the points, where there is room.
    """
    if isinstance(vectors, Result):
        raise InputError("The result of cluster or explain comes first, and then the vectors.")
    if projection not in ("auto", "pca", "neighbours"):
        raise InputError(f"projection must be 'auto', 'pca' or 'neighbours', not {projection!r}.")
    is_problem = isinstance(vectors, ClusteringProblem)
    if is_graph(vectors) or (is_problem and vectors.source == "graph"):
        raise InputError("This is a graph, not vectors; draw it with plot.graph.")
    read = points_of(vectors, result)
    values = read.values
    ids = read.ids
    marks = CoverMarks(drawing_of(result, ids, ids), highlight)
    cover = marks.cover
    if ids == tuple(range(len(cover.items))) and set(map(str, ids)) != set(map(str, cover.items)):
        ids = cover.items  # bare rows, whose ids were given to from_vectors
    if positions is not None:
        drawn = Projection(_given(positions, cover, ids), ("", ""))
    else:
        rows = rows_for(cover.items, ids, "the vectors")
        is_kernel = (
            vectors.kind == "kernel" if is_problem else cover.parameters.get("kernel") == "precomputed"
        )
        if is_kernel:
            drawn = kernel_components(_square(values)[rows][:, rows])
        else:
            if cover.parameters.get("standardize") and values.shape[1] > 2:
                values = standardized(values)
            drawn = _projected(values[rows], marks.membership, projection, check_seed(seed))
            if drawn.axes is not None and read.features is not None and len(read.features) == 2:
                first, second = map(style.short, read.features)
                drawn = Projection(drawn.points, (first, second))
    ax = style.prepare(ax, *marks.figure_size(0.8, legend))
    _label_axes(ax, drawn.axes)
    marks.draw(ax, drawn.points, labels, legend)
    return ax


def _projected(values: Rows, membership: sparse.csr_array, projection: str, seed: int) -> Projection:
    if projection == "pca":
        return principal_components(values, seed)
    if projection == "neighbours":
        return neighbour_map(values, seed)
    return clearest(values, membership, seed)


def _label_axes(ax: Axes, names: tuple[str, str] | None) -> None:
    if names is None:
        ax.set(xticks=[], yticks=[])
        ax.spines[:].set_visible(False)
        ax.set_xlabel("a map of nearest neighbours: long distances mean little", color=style.GREY, fontsize=9)
    else:
        ax.set_xlabel(names[0], **style.PLAIN)
        ax.set_ylabel(names[1], **style.PLAIN)
        ax.spines[["top", "right"]].set_visible(False)


def _square(kernel: Any) -> Any:
    if kernel.shape[0] != kernel.shape[1]:
        raise InputError("These clusters are of a kernel matrix; give that matrix, or positions.")
    return kernel


def _given(positions: Any, cover: Cover, ids: tuple[Any, ...]) -> np.ndarray:
    if isinstance(positions, Mapping):
        ids = tuple(positions)
        positions = list(positions.values())
    try:
        points = np.array(positions, dtype=float)
    except (TypeError, ValueError):
        points = np.empty(0)
    if points.shape != (len(ids), 2) or not np.isfinite(points).all():
        raise InputError(f"positions must hold two finite numbers for each of the {len(ids):,} items.")
    return points[rows_for(cover.items, ids, "the positions")]


def _draw_edges(ax: Axes, adjacency: sparse.csr_array, points: np.ndarray, seed: int) -> None:
    edges = sparse.triu(adjacency, 1, format="coo")
    drawn = np.random.default_rng(seed).permutation(edges.nnz)[:_MOST_EDGES]
    ends = np.column_stack([edges.row, edges.col])[drawn]
    # The more edges, the fainter each, so that together they take about the same ink.
    density = np.log10(max(len(ends), 1))
    lines = LineCollection(
        points[ends],
        colors=str(np.interp(density, (2.5, 4.5), (0.35, 0.68))),
        alpha=float(np.interp(density, (1.5, 2.5, 3.5, 4.8), (0.4, 0.28, 0.18, 0.08))),
        linewidths=np.interp(density, (1.5, 3.5, 4.8), (0.8, 0.35, 0.2))
        * layout.strengths(edges.data[drawn]),
        rasterized=len(ends) > 2000,
        zorder=1,
    )
    ax.add_collection(lines)
