"""Graph files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from neotag.errors import InputError, named
from neotag.inputs.edge_lists import read_edge_table
from neotag.inputs.matrix_tables import two_mode_graph
from neotag.inputs.oddities import lookalike_notes
from neotag.io import matrices, networks
from neotag.io.layout import Layout
from neotag.io.network_lines import disguised_format
from neotag.io.source import FilePath, Source, reading
from neotag.problems.graph import DEFAULT_WEIGHT, Graph, graph_from_matrix


def read_graph(
    path: FilePath,
    *,
    weight: str | None = DEFAULT_WEIGHT,
    edge_columns: Sequence[str] | None = None,
    two_mode: bool | None = None,
    **layout: Unpack[Layout],
) -> Graph:
    """Read a graph for `ClusteringProblem.from_graph`. Its ids are text, spelt as in the file.

    Parameters
    ----------
    path : .gml, .graphml, .gexf, Pajek's .net, .sif, .adjlist, .lgl, METIS's .graph, .mtx, .npz or .npy;
        anything else is an edge list or an adjacency matrix, as text, .xlsx or .parquet. Any may be packed.
    weight : the column or edge attribute with the weights; None ignores weights.
    edge_columns : the two columns with the ends of the edges, if their names do not say.
    two_mode : whether the two ends of an edge, or the rows and columns of a matrix, are different kinds of
        node, such as users and films, even where their ids are the same.
    **layout : ``encoding``, ``delimiter``, ``header``, ``decimal``, ``sheet``, ``first_id`` and ``node_ids``,
        for ambiguous files.

    Returns
    -------
    Graph : with ``ids``, the symmetric sparse ``adjacency``, and ``notes`` on the rules that applied.
    """
    with reading(path, layout) as source:
        if source.suffix in ("", ".txt", ".graph", ".dat", ".edges") and edge_columns is None:
            source.suffix = disguised_format(source) or source.suffix
        if source.suffix in matrices.SUFFIXES:
            graph = _from_matrix(source, weight is not None, two_mode)
        elif source.suffix in networks.READERS:
            if two_mode:
                raise InputError(
                    f"{named('two_mode', True)} is for tables and matrices; here each node has its own id."
                )
            graph = networks.read_network(source).to_graph(source, weight)
        else:
            graph = read_edge_table(source, weight, edge_columns, two_mode)
    notes = source.all_notes(*graph.notes, *lookalike_notes(graph.ids))
    return replace(graph, notes=notes, origin=source.origin)


def _from_matrix(source: Source, weighted: bool, two_mode: bool | None) -> Graph:
    matrix = matrices.read_matrix(source, matrices.ADJACENCY)
    if matrix.ndim != 2:
        return graph_from_matrix(matrix)  # which says what is wrong
    if two_mode or matrix.shape[0] != matrix.shape[1]:
        down, across = map(source.row_ids, matrix.shape)
        return two_mode_graph(source, matrix, down, across, weighted, two_mode)
    ids = source.row_ids(matrix.shape[0])
    if source.suffix.startswith(".m") and source.layout.get("first_id") is None:
        source.notes.append(
            f"Nodes are numbered from 0, so the file's row 1 is node '0'; {named('first_id', 1)} keeps its "
            "numbers."
        )
    return replace(graph_from_matrix(matrix, weighted=weighted), ids=tuple(ids))
