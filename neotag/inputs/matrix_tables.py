"""Graphs as tables of numbers: adjacency matrices, and two-mode matrices of one kind of node by another."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from neotag.data import column_names
from neotag.data.cells import counts_rows, stands_for_number
from neotag.data.edges import named_ends
from neotag.data.numerals import is_number
from neotag.data.values import as_labels, float_matrix, to_float
from neotag.errors import InputError, named
from neotag.io.headers import label_key, same_labels
from neotag.io.source import Source
from neotag.io.table_values import numbers_in, read_columns, read_ids
from neotag.io.tables import Table
from neotag.labels import spell
from neotag.notes import Detail
from neotag.problems.graph import Graph, graph_from_edges, graph_from_matrix

_FLAGS = {"0", "1", "0.0", "1.0", "true", "false"}


def read_matrix_table(table: Table, weighted: bool, two_mode: bool | None) -> Graph | None:
    """None if the table is no matrix."""
    if len(table.names) < 3:
        return None
    labels = table.column(0)
    labelled_alike = table.header and same_labels(labels, table.names[1:])
    if not labelled_alike and named_ends(table):
        return None
    has_labels = not all(map(is_number, labels)) or (table.header and column_names.names_ids(table.names[0]))
    numbers_rows = not table.header and len(labels) != len(table.names) > 4 and counts_rows(labels)
    labelled = labelled_alike or has_labels or numbers_rows
    could_be = not labelled or len(set(labels)) == len(labels)
    if not (labelled_alike or (could_be and _is_matrix(table, labelled, two_mode))):
        return None
    numeric = range(labelled, len(table.names))
    convert = numbers_in(table, numeric)
    label_columns = [[0]] if labelled else []
    coded, blocks = read_columns(table, label_columns, lambda rows: sparse.csr_array(convert(rows)))
    matrix = sparse.vstack(blocks, format="csr")
    source = table.source
    is_square = matrix.shape[0] == len(numeric) and not two_mode
    across = (
        spell(as_labels(table.names[labelled:], "node")) if table.header else source.row_ids(len(numeric))
    )
    down = (
        across
        if is_square and not labelled
        else read_ids(table, 0 if labelled else None, coded, matrix.shape[0])
    )
    place = {label_key(name): at for at, name in enumerate(across)}
    if is_square and not same_labels(down, across):
        if len(place) == len(across) and set(map(label_key, down)) == set(place):
            matrix = matrix[:, [place[label_key(name)] for name in down]]
        elif table.header and not column_names.are_default_names(across) and two_mode is None:
            is_square = not (matrix != matrix.T).nnz  # other labels may be the short forms of the same nodes
    if not is_square:
        return two_mode_graph(source, matrix, down, across, weighted, two_mode)
    table.notes.append(Detail("Read the table as an adjacency matrix."))
    source.record(parts="an adjacency matrix", numbered=None if labelled else source.origin.numbered)
    return graph_from_matrix(matrix, down, weighted=weighted)


def _is_matrix(table: Table, labelled: bool, two_mode: bool | None) -> bool:
    """Whether the cells look like the weights of pairs. A few weighted edges are a square of numbers too."""
    rows = [row[labelled:] for row in table.sample]
    width = len(rows[0])
    if not all(map(stands_for_number, rows[0])):
        return False
    cells = [[to_float(cell.replace(",", ".")) for cell in row[:20]] for row in rows[:20]]
    if len(rows) <= width and width > 2 and sum(1 for _ in islice(table.records(), width + 1)) == width:
        corner = range(len(cells))
        symmetric = all(cells[a][b] == cells[b][a] for a in corner for b in corner)
        no_loops = all(cells[at][at] == 0 for at in corner)
        if (no_loops and (symmetric or labelled)) if width == 3 else (symmetric or no_loops or width > 4):
            return True
    # As the ends of edges, two columns of flags would give a graph of the nodes 0 and 1.
    only_flags = len(rows) > 2 and {cell.lower() for row in rows for cell in row[:2]} <= _FLAGS
    mostly_zero = 3 * sum(row.count(0) for row in cells) >= len(cells) * len(cells[0])
    is_wide = width > 3 or (width == 3 and not table.names[0] and not is_number(table.sample[0][0]))
    if is_wide:
        return only_flags or bool(two_mode) or (mostly_zero and table.header)
    return only_flags and mostly_zero


def two_mode_graph(
    source: Source,
    matrix: Any,
    down: Sequence[str],
    across: Sequence[str],
    weighted: bool,
    two_mode: bool | None,
) -> Graph:
    """The graph that joins each row to its columns, if the user asked for it."""
    if not two_mode:
        raise InputError(
            "An adjacency matrix is square and has the same nodes as its rows and its columns, unlike this "
            f"{len(down):,} x {len(across):,} one. If they are two kinds of node, pass "
            f"{named('two_mode', True)}."
        )
    cells = sparse.coo_array(float_matrix(matrix, "matrix", down, across))
    ends = np.column_stack([cells.row, cells.col + len(down)])
    ids = two_mode_ids(source, ("row", down), ("column", across))
    return graph_from_edges(ids, ends, cells.data if weighted else None)


def two_mode_ids(source: Source, *sides: tuple[str, Sequence[str]]) -> list[str]:
    """The ids of both sides, each after its side's name if any id is on both."""
    (_, firsts), (_, seconds) = sides
    clash = not set(firsts).isdisjoint(seconds)
    ids = [f"{name}:{node}" if clash else node for name, nodes in sides for node in nodes]
    renamed = f", named like {ids[0]!r} and {ids[len(firsts)]!r}" if clash else ""
    source.notes.append(f"Read a two-mode graph of {len(firsts):,} + {len(seconds):,} nodes{renamed}.")
    source.record(numbered=None)
    return ids
