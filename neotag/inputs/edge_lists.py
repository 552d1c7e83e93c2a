"""Graphs as tables with a row for each edge."""

import ast
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from neotag.data import column_names
from neotag.data.cells import has_fractions, is_whole, stands_for_number
from neotag.data.edges import ROWS_TO_COMPARE, end_columns
from neotag.errors import InputError, named
from neotag.inputs.matrix_tables import read_matrix_table, two_mode_ids
from neotag.inputs.oddities import odd_id_notes
from neotag.io.headers import Expected
from neotag.io.layout import WHITESPACE, option
from neotag.io.network_lines import MULTILINE_REFUSAL
from neotag.io.source import Source
from neotag.io.table_values import numbers_in, read_columns
from neotag.io.tables import Table
from neotag.problems.graph import DEFAULT_WEIGHT, Graph, graph_from_edges, graph_from_values

# Unix time has had nine digits or more since 1973.
_TIMESTAMP_DIGITS = 9


def read_edge_table(
    source: Source, weight: str | None, edge_columns: Sequence[str] | None, two_mode: bool | None
) -> Graph:
    given = [*(edge_columns or ()), None if weight == DEFAULT_WEIGHT else weight]
    table = Table(source, Expected({*chain(*column_names.ENDS), *column_names.WEIGHT}, given))
    if len(table.names) < 2:
        raise InputError(f"An edge list needs two columns, and this has one; see {named('delimiter')}.")
    if edge_columns is None and (graph := read_matrix_table(table, weight is not None, two_mode)):
        return graph
    if not table.header and any(cell.startswith(("{}", "{'")) for cell in table.column(1)):
        raise InputError(MULTILINE_REFUSAL)
    ends = _end_columns(table, edge_columns)
    # NetworkX writes each edge's attributes as a dict.
    has_dicts = not table.header and len(table.names) == 3 and table.sample[0][2].startswith("{")
    weights = 2 if has_dicts else _weight_column(table, ends, weight)
    table.record_use(
        None, {"edges": ends, "weights": [] if has_dicts else [weights]}, weight is not None and not has_dicts
    )
    if two_mode is None:  # KONECT states it in the first line
        two_mode = bool(table.delimiter and re.match(r"%\s*bip\b", next(source.lines()))) or None
    groups: list[Sequence[int]] = [[at] for at in ends] if two_mode else [ends]
    convert = None if has_dicts or weights is None else numbers_in(table, [weights])
    if has_dicts:
        groups.append([2])
    coded, numbers = read_columns(table, groups, convert)
    ids, codes = coded[0]
    if two_mode:
        names = [table.names[at] for at in ends] if table.header else ["row", "column"]
        codes = np.hstack([codes, coded[1].codes + len(ids)])
        ids = two_mode_ids(source, (names[0], ids), (names[1], coded[1].labels))
    else:
        table.notes += odd_id_notes(ids)
        if two_mode is None and table.header:
            _check_one_kind(table, ends, codes)
        if not table.header and source.layout.get("header") is None:
            _check_first_edge(ids, codes)
    if has_dicts:
        values = [_attribute(text, weight) for text in coded[-1].labels]
        return graph_from_values(ids, codes, [values[at] for at in coded[-1].codes[:, 0]], weight)
    return graph_from_edges(ids, codes, np.concatenate(numbers)[:, 0] if numbers else None)


def _attribute(text: str, name: str | None) -> Any:
    if name is None or f"'{name}'" not in text:
        return None
    try:
        attributes: Any = ast.parse(text, mode="eval").body
        value = next(
            (v for k, v in zip(attributes.keys, attributes.values, strict=True) if k.value == name), None
        )
        # NumPy's numbers are written as calls: np.float64(0.5).
        return value and ast.literal_eval(value.args[0] if isinstance(value, ast.Call) else value)
    except (ValueError, SyntaxError, AttributeError, TypeError, IndexError, MemoryError):
        raise InputError(f"The edge attributes {text[:60]!r} are not a dict of plain values.") from None


def _end_columns(table: Table, given: Sequence[str] | None) -> tuple[int, int]:
    if given is not None:
        found = [at for at in map(table.find, given) if at is not None]
        if len(set(found)) != 2 or len(given) != 2:
            raise InputError(f"An edge has two ends in different columns, not {given!r}.")
        return found[0], found[1]
    if table.delimiter == WHITESPACE and not table.header:
        _check_ids_without_spaces(table)
    return end_columns(table, f"name the right ones with {named('edge_columns')}")


def _check_ids_without_spaces(table: Table) -> None:
    if table.is_even and not table.sample[0][-1].startswith("{"):
        return
    later_cells = (cell for at in range(2, len(table.names)) for cell in table.column(at, ROWS_TO_COMPARE))
    if any(cell[:1].isalpha() and not stands_for_number(cell) for cell in later_cells):
        raise InputError(
            "The rows have more than two words, so the ends of the edges cannot be told. If the ids "
            "hold spaces, quote them or use commas; if each line lists a node's neighbours, name the "
            "file .adjlist."
        )


def _check_first_edge(ids: list[str], codes: np.ndarray) -> None:
    """Some formats start with the numbers of nodes and edges."""
    nodes, edges = (ids[code] for code in codes[0])
    if edges == str(len(codes) - 1) and len(codes) > 4 and nodes == str(len(np.unique(codes[1:]))):
        raise InputError(
            f"The first row, {nodes} and {edges}, may count the nodes and edges. Pass "
            f"{named('header', True)} to skip it, or {named('header', False)} if it is an edge; a METIS "
            "file must be named .metis."
        )


def _check_one_kind(table: Table, ends: Sequence[int], codes: np.ndarray) -> None:
    """User 1 and film 1 must not become one node."""
    if (
        column_names.name_two_kinds(*(table.names[at] for at in ends))
        and np.isin(codes[:, 0], codes[:, 1]).any()
    ):
        raise InputError(
            f"The {table.labels(ends)} name two kinds of node, but share ids. Pass "
            f"{named('two_mode', True)} to keep the kinds apart, or {named('two_mode', False)} if one id is "
            "always one node."
        )


def _weight_column(table: Table, ends: Sequence[int], weight: str | None) -> int | None:
    if weight != DEFAULT_WEIGHT:
        if (given := table.find(weight)) in ends:
            raise InputError(
                f"The column {weight!r} holds an end of the edges, so it cannot hold the weights."
            )
        return given
    others = [at for at in range(len(table.names)) if at not in ends]
    numeric = [at for at in others if table.names[at] and any(map(stands_for_number, table.column(at)))]
    found = table.known(column_names.WEIGHT, ends)
    unweighted = named("weight", None, flag="--unweighted")
    if table.header and found is None and numeric:
        table.notes.append(
            f"No column is named 'weight', so the graph is unweighted; see {option('weight')}."
        )
    numeric = [at for at in numeric if at > max(ends) or has_fractions(table.column(at))]  # not a row's id
    if not table.header and numeric:
        found = numeric[0]
        cells = table.column(numeric[0])
        times = all(is_whole(cell) and len(cell) >= _TIMESTAMP_DIGITS for cell in cells)
        if times or len(others) > 1:
            doubt = "looks like times" if times else "may or may not hold weights, as there is no header"
            naming = named("weight", table.names[found], flag=f"--weight-column {table.names[found]}")
            raise InputError(
                f"Column {table.label(found)} {doubt}; name the weights with {naming}, or pass {unweighted}."
            )
    if found is not None and column_names.plain(table.names[found]) != DEFAULT_WEIGHT:
        table.notes.append(f"Read column {table.label(found)} as weights; {unweighted} ignores it.")
    return found
