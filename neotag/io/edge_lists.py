"""Graphs in tables: edge lists and adjacency matrices."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from neotag.errors import InputError
from neotag.io.headers import Expected
from neotag.io.long_tables import read_coded
from neotag.io.numerals import is_number, is_whole, stands_for_number
from neotag.io.oddities import odd_id_notes
from neotag.io.source import Source
from neotag.io.tables import Table
from neotag.problems import columns
from neotag.problems.graph import (
    DEFAULT_WEIGHT,
    Graph,
    graph_from_edges,
    graph_from_matrix,
    graph_from_values,
)
from neotag.problems.values import as_labels, to_float

# Unix time has had nine digits or more since 1973.
_TIMESTAMP_DIGITS = 9


def read_edge_table(
    source: Source, weight: str | None, edge_columns: Sequence[str] | None, layout: Mapping[str, Any]
) -> Graph:
    named = [*(edge_columns or ()), None if weight == DEFAULT_WEIGHT else weight]
    table = Table(source, layout, Expected({*chain(*columns.ENDS), *columns.WEIGHT}, named))
    if len(table.names) < 2:
        raise InputError(
            "An edge list needs two columns, and this has one; name the delimiter with --delimiter."
        )
    if edge_columns is None and _is_matrix(table):
        graph = _read_matrix(table, weight is not None)
    else:
        graph = _read_edges(table, _end_columns(table, edge_columns), weight)
    return replace(graph, notes=(*table.notes, *graph.notes))


def _read_edges(table: Table, ends: Sequence[int], weight: str | None) -> Graph:
    if not table.header and len(table.names) == 3 and table.sample[0][2].startswith("{"):
        (nodes, attributes), _ = read_coded(table, [ends, [2]])
        values = [_attribute(text, weight) for text in attributes.labels]
        return graph_from_values(
            nodes.labels, nodes.codes, [values[at] for at in attributes.codes[:, 0]], weight
        )
    weight_column = _weight_column(table, ends, weight)
    if weight is not None:
        table.note_ignored([*ends, weight_column])
    (nodes,), weights = read_coded(table, [ends], weight_column)
    table.notes += odd_id_notes(nodes.labels)
    return graph_from_edges(nodes.labels, nodes.codes, weights)


def _attribute(text: str, name: str | None) -> Any:
    try:
        return None if name is None or f"'{name}'" not in text else ast.literal_eval(text).get(name)
    except (ValueError, SyntaxError, AttributeError, TypeError, MemoryError):
        raise InputError(f"The edge attributes {text[:60]!r} are not a dict of plain values.") from None


def _end_columns(table: Table, given: Sequence[str] | None) -> Sequence[int]:
    if given is not None:
        found = [at for at in map(table.find, given) if at is not None]
        if len(set(found)) != 2 or len(given) != 2:
            raise InputError(f"An edge has two ends in different columns, not {given!r}.")
        return found
    if table.header and (ends := columns.find_ends(table.names)):
        return ends
    others = range(len(table.names))
    if table.header and len(others) > 2:
        skipped = table.known(columns.WEIGHT), table.known((*columns.ROW_NUMBER, "id", "edge", "edgeid"))
        if len(left := [at for at in others if at not in skipped]) > 2:
            table.notes.append(
                f"Read the columns {table.label(left[0])} and {table.label(left[1])} as the edges; "
                "--edge-columns names others."
            )
        if len(left) >= 2:
            return left[:2]
    return 0, 1


def _weight_column(table: Table, ends: Sequence[int], weight: str | None) -> int | None:
    if weight != DEFAULT_WEIGHT:
        if (named := table.find(weight)) in ends:
            raise InputError(
                f"The column {weight!r} holds an end of the edges, so it cannot hold the weights."
            )
        return named
    others = [at for at in range(len(table.names)) if at not in ends]
    numeric = [at for at in others if table.names[at] and any(map(stands_for_number, table.column(at)))]
    if table.header:
        found = table.known(columns.WEIGHT, ends)
        if found is not None and columns.plain(table.names[found]) != DEFAULT_WEIGHT:
            table.notes.append(f"Read the column {table.label(found)} as weights; --unweighted ignores it.")
        if found is None and numeric:
            table.notes.append(
                "No column is named 'weight', so the graph is unweighted; see --weight-column."
            )
        return found
    if not numeric:
        return None
    times = all(is_whole(cell) and len(cell) >= _TIMESTAMP_DIGITS for cell in table.column(numeric[0]))
    if times or len(others) > 1:
        doubt = "looks like times" if times else f"is one of {len(others)} after the ends, with no header"
        raise InputError(
            f"Column {table.label(numeric[0])} {doubt}; name the weights with --weight-column "
            f"{table.names[numeric[0]]}, or pass --unweighted."
        )
    table.notes.append(f"Read column {table.label(numeric[0])} as weights; --unweighted ignores it.")
    return numeric[0]


def _is_matrix(table: Table) -> bool:
    """A square of numbers, with the same labels on both sides if it has any."""
    width, rows = len(table.names), table.sample
    if table.header and columns.find_ends(table.names):
        return False
    if table.header and width > 2 and table.column(0) == table.names[1 : len(rows) + 1]:
        return True
    if width < 3 or len(rows) > width or not all(is_number(cell) for cell in rows[0]):
        return False
    corner = range(min(len(rows), 20))
    symmetric = all(rows[a][b] == rows[b][a] for a in corner for b in corner)
    no_loops = all(to_float(rows[at][at].replace(",", ".")) == 0 for at in corner)
    # Three or four rows of three or four cells are also the shape of a few weighted edges.
    evident = (symmetric and no_loops) if width == 3 else (symmetric or no_loops or width > 4)
    return evident and sum(1 for _ in table.records()) == width


def _read_matrix(table: Table, weighted: bool) -> Graph:
    labelled = table.header and table.column(0) == table.names[1 : len(table.sample) + 1]
    numeric = range(labelled, len(table.names))
    numerals, names = table.numerals(numeric), [table.label(at) for at in numeric]
    ids = as_labels(table.names[labelled:], "node") if table.header else tuple(map(str, numeric))
    rows = []
    for at, (number, cells) in enumerate(table.rows()):
        if labelled and ids[at : at + 1] != (cells[0],):
            raise InputError(f"Row {number} is labelled {cells[0]!r}, unlike the column in the same place.")
        values = numerals.parse(cells[labelled:], number, names, negative=not weighted)
        rows.append(sparse.csr_array(values[np.newaxis]))
    table.notes.append("Read the table as an adjacency matrix.")
    return graph_from_matrix(sparse.vstack(rows), ids, weighted=weighted)
