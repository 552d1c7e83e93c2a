"""Files of vectors, kernel matrices and item weights."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from neotag.data import column_names
from neotag.data.cells import counts_rows, holds_words, is_whole
from neotag.data.plausibility import doubtful_features
from neotag.data.sheet import NONE, ROWS_TO_TRUST_A_PATTERN
from neotag.errors import InputError, named
from neotag.io import matrices
from neotag.io.headers import Expected
from neotag.io.layout import Layout, as_names, option
from neotag.io.source import FilePath, Source, reading
from neotag.io.table_values import numbers_by_label, numbers_in, read_columns, read_ids
from neotag.io.tables import Table
from neotag.problems.clusters import group_pairs
from neotag.problems.vectors import Vectors, as_vectors

# Such as $1.50, 12%, (3.1), 1 921,27 and 70.5 kg: faulty numbers, and not ids.
_DRESSED_NUMBER = re.compile(r"[^\w#@]*\d[\d\s.,']*(\W?|\s[^\W\d]{1,3})")


def read_vectors(
    path: FilePath,
    *,
    id_column: str | None = None,
    truth_column: str | None = None,
    ignore_columns: Sequence[str] = (),
    label_xml: FilePath | None = None,
    **layout: Unpack[Layout],
) -> Vectors:
    """Read one row of numbers an item, for `ClusteringProblem.from_vectors` or `from_kernel`.

    Parameters
    ----------
    path : .arff, .npy, .npz or .mtx; anything else is a table, as text, .xlsx or .parquet.
        Any may be packed.
    id_column, truth_column : the columns with the ids and with known classes, by name or by number
        from 1. ``"none"`` says that there is none. Without ids, the rows are "0", "1", ...
    ignore_columns : other columns that are not features.
    label_xml : Mulan's list of the label columns of an ARFF file; by default, the .xml beside it.
    **layout : ``encoding``, ``delimiter``, ``header``, ``decimal``, ``sheet`` and ``first_id``, for
        ambiguous files.

    Returns
    -------
    Vectors : with ``ids``, ``values``, the classes in the file as ``truth``, and ``notes``.
    """
    ignored = as_names(ignore_columns)
    with reading(path, layout) as source:
        if source.suffix == ".arff":
            from neotag.inputs.arff_files import Arff

            vectors = Arff(source, label_xml, id_column, truth_column, ignored).vectors()
        elif label_xml is not None:
            raise InputError("A label XML goes with an .arff file.")
        elif source.suffix in matrices.SUFFIXES:
            if any(type(name) is str and name != NONE for name in (id_column, truth_column, *ignored)):
                raise InputError(f"A {source.suffix} file has no named columns.")
            vectors = as_vectors(matrices.read_matrix(source, matrices.FEATURES))
            vectors = replace(vectors, ids=tuple(source.row_ids(len(vectors.ids))))
        else:
            vectors = _read_table(source, id_column, truth_column, ignored)
    return replace(vectors, notes=source.all_notes(*vectors.notes), origin=source.origin)


def read_weights(
    path: FilePath, *, id_column: str | None = None, **layout: Any
) -> dict[str, float] | np.ndarray:
    """Item weights: by id from two columns, or in the order of the items from one."""
    with reading(path, layout) as source:
        if source.suffix in matrices.SUFFIXES:
            return np.asarray(matrices.read_matrix(source)).ravel()
        table = Table(source, Expected({*column_names.ITEM, *column_names.WEIGHT}, [id_column], numeric=True))
        if len(table.names) == 1:
            return np.concatenate(read_columns(table, [], numbers_in(table, [0], negative=False))[1])[:, 0]
        item = table.find(id_column)
        item = table.known(column_names.ITEM) if item is None else item
        weight = table.known(column_names.WEIGHT, [item])
        if weight is None and len(table.names) > 2:
            raise InputError("Expected two columns, ids and weights, or a column named 'weight'.")
        names = (
            "item" if item is None else table.names[item],
            "weight" if weight is None else table.names[weight],
        )
        return numbers_by_label(table, names)


def _read_table(
    source: Source, id_column: str | None, truth_column: str | None, ignore: Sequence[str]
) -> Vectors:
    table = Table(source, Expected(column_names.ITEM, [id_column, truth_column, *ignore], numeric=True))
    ignored, item, truth = set(map(table.find, ignore)), table.find(id_column), table.find(truth_column)
    free = [at for at in range(len(table.names)) if at not in ignored and at not in (item, truth)]
    words = [at for at in free if holds_words(table.column(at))]
    if truth_column is None and (truth := _truth_column(table, free, words)) is not None:
        free.remove(truth)
        table.notes.append(
            f"The column {table.label(truth)} serves as the truth; see {named('truth_column')}."
        )
    numbered = (
        len(free) > 1 and table.header and column_names.plain(table.names[free[0]]) in column_names.ROW_NUMBER
    )
    numbered = numbered and all(map(is_whole, table.column(free[0])))
    if numbered and (id_column == NONE or item is not None or _named_id(table, free[1:], words) is not None):
        free.pop(0)  # the row numbers that pandas and R write in front of the real ids
    if item is None and id_column != NONE and len(free) > 1:
        item = _named_id(table, free, words)
        item = _counting_id(table, free) if item is None else item
        free = [at for at in free if at != item]
    if unusable := [at for at in words if at in free]:
        raise table.holds_text(unusable[0], "id_column", "truth_column")
    if not free:
        raise InputError("There is no numeric column.")

    table.record_use(item, {"features": free, "truth": [truth]}, note=False)
    coded, blocks = read_columns(
        table, [[at] for at in (item, truth) if at is not None], numbers_in(table, free), [truth]
    )
    matrix = np.concatenate(blocks)
    ids = read_ids(table, item, coded, len(matrix), f"; see {named('id_column')} and {named('truth_column')}")
    if ids[-1].casefold() in ("total", "sum", "mean", "average"):
        table.notes.append(
            f"The last row, {ids[-1]!r}, is read as an item; delete it if it sums up the others."
        )
    doubts = doubtful_features(matrix, [table.names[at] for at in free])
    if item is None and _may_hold_ids(table, free):
        doubts[0] = "ids"
    for at, role in doubts.items():
        keyword, settled = ("id_column", item) if role == "ids" else ("truth_column", truth)
        is_named_so = (
            column_names.names_ids(table.names[free[at]]) or table.known(column_names.TRUTH) == free[at]
        )
        if settled is not None and is_named_so:
            table.notes.append(
                f"Column {table.label(free[at])} is a feature; if it holds {role}, see "
                f"{option('ignore_columns')}."
            )
        elif settled is None and (id_column if role == "ids" else truth_column) != NONE:
            table.notes.append(
                f"Column {table.label(free[at])} is a feature; if it holds {role}, pass "
                f"{named(keyword, table.names[free[at]])}."
            )
    classes = None if truth is None else group_pairs(zip(ids, coded[-1].decoded(), strict=True))
    return Vectors(tuple(ids), matrix, classes or None)


def _truth_column(table: Table, free: list[int], words: list[int]) -> int | None:
    """A column named like ``class``. Among other whole numbers it must be the last: it may count a word."""
    found = table.known(column_names.TRUTH, among=free)
    if found is None or len(free) < 2:
        return None
    cells = table.column(found)
    whole = [
        at for at in free if all(is_whole(cell.removesuffix(".0").lstrip("-")) for cell in table.column(at))
    ]
    stands_out = found in words or (found in whole and (found == free[-1] or 2 * len(whole) <= len(free)))
    return found if stands_out and len(set(cells)) < len(cells) else None


def _named_id(table: Table, free: list[int], words: list[int]) -> int | None:
    """The column that is named like ids, or else the first whose text differs in every row."""
    first = free[0]
    could_be_ids = first in words or not table.names[first] or all(map(is_whole, table.column(first)))
    if table.header and column_names.names_ids(table.names[first]) and could_be_ids:
        return first
    called_so = table.known(("id", "item", "itemid"), among=free)
    for at in [*([] if called_so is None else [called_so]), *(at for at in words if at in free)]:
        cells = table.column(at)
        if len(set(cells)) == len(cells) and (
            at == called_so or not any(map(_DRESSED_NUMBER.fullmatch, cells))
        ):
            if at not in (called_so, first):
                table.notes.append(f"Read column {table.label(at)} as ids; see {named('id_column')}.")
            return at
    return None


def _may_hold_ids(table: Table, free: list[int]) -> bool:
    """Whether the first column has distinct whole numbers, and that is unlikely to be chance."""
    cells = table.column(free[0])
    if len(free) < 2 or not all(map(is_whole, cells)) or len(set(cells)) < max(3, len(cells)):
        return False
    fractions = not all(is_whole(row[at].lstrip("-")) for row in table.sample for at in free[1:])
    return fractions or len(cells) >= ROWS_TO_TRUST_A_PATTERN or _is_padded(cells)


def _is_padded(cells: list[str]) -> bool:
    return any(len(cell) > 1 and cell[0] == "0" for cell in cells)


def _counting_id(table: Table, free: list[int]) -> int | None:
    """A first column of distinct whole numbers, if they are padded like 007 or count the rows."""
    cells = table.column(free[0])
    if not _may_hold_ids(table, free) or not (_is_padded(cells) or (counts_rows(cells) and not table.header)):
        return None
    table.notes.append(
        f"Read column {table.label(free[0])} as ids; {named('id_column', NONE)} makes it a feature."
    )
    return free[0]
