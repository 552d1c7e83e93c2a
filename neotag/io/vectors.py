"""Files of vectors, kernel matrices and item weights."""

import re
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, Unpack

import numpy as np

from neotag.errors import InputError
from neotag.io import matrices
from neotag.io.headers import Expected
from neotag.io.layout import Layout
from neotag.io.numerals import is_whole, stands_for_number
from neotag.io.source import FilePath, Source, from_file, reading
from neotag.io.tables import Table, numbers_by_label
from neotag.labels import counted, spell
from neotag.problems import columns
from neotag.problems.clusters import group_pairs
from neotag.problems.vectors import Vectors, as_vectors

NO_COLUMN = "none"
# Fewer rows than this can count upwards by chance.
_ROWS_TO_TRUST_A_COUNTER = 10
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
    path : .arff, .npy, .npz or .mtx; anything else is a table, as text or .xlsx. Any may be gzipped.
    id_column, truth_column : the columns with the ids and with known classes, by name or by number
        from 1. ``"none"`` says that there is none. Without ids, the rows are "0", "1", ...
    ignore_columns : other columns that are not features.
    label_xml : Mulan's list of the label columns of an ARFF file; by default, the .xml beside it.
    **layout : ``encoding``, ``delimiter``, ``header``, ``decimal`` and ``sheet``, for ambiguous files.

    Returns
    -------
    Vectors : with ``ids``, ``values``, the classes in the file as ``truth``, and ``notes``.
    """
    ignored = [ignore_columns] if isinstance(ignore_columns, str) else list(ignore_columns)
    with reading(path, layout.get("encoding")) as source:
        if source.suffix == ".arff":
            from neotag.io.arff_files import read_arff

            vectors = read_arff(source, label_xml, id_column, truth_column, ignored)
        elif label_xml is not None:
            raise InputError("A label XML goes with an .arff file.")
        elif source.suffix in matrices.SUFFIXES:
            if any(type(name) is str and name != NO_COLUMN for name in (id_column, truth_column, *ignored)):
                raise InputError(f"A {source.suffix} file has no named columns.")
            vectors = as_vectors(matrices.read_matrix(source))
            vectors = replace(vectors, ids=tuple(spell(vectors.ids)))
        else:
            vectors = _read_table(source, id_column, truth_column, ignored, layout)
    return replace(vectors, notes=from_file(path, vectors.notes))


def read_weights(
    path: FilePath, *, id_column: str | None = None, **layout: Any
) -> dict[str, float] | np.ndarray:
    """Item weights: by id from two columns, or in the order of the items from one."""
    with reading(path, layout.get("encoding")) as source:
        if source.suffix in matrices.SUFFIXES:
            return np.asarray(matrices.read_matrix(source)).ravel()
        table = Table(source, layout, Expected({*columns.ITEM, *columns.WEIGHT}, [id_column], numeric=True))
        if len(table.names) == 1:
            numerals = table.numerals([0])
            return np.array(
                [numerals.one(cells[0], row, table.label(0), False) for row, cells in table.rows()]
            )
        item = table.find(id_column)
        item = table.known(columns.ITEM) if item is None else item
        weight = table.known(columns.WEIGHT, [item])
        if weight is None and len(table.names) > 2:
            raise InputError("Expected two columns, ids and weights, or a column named 'weight'.")
        names = (
            "item" if item is None else table.names[item],
            "weight" if weight is None else table.names[weight],
        )
        return numbers_by_label(table, names)


def _read_table(
    source: Source,
    id_column: str | None,
    truth_column: str | None,
    ignore_columns: Sequence[str],
    layout: Mapping[str, Any],
) -> Vectors:
    named = [name for name in (id_column, truth_column, *ignore_columns) if name != NO_COLUMN]
    table = Table(source, layout, Expected(columns.ITEM, named, numeric=True))
    ignored = set(map(table.find, ignore_columns))
    item, truth = (None if name == NO_COLUMN else table.find(name) for name in (id_column, truth_column))
    free = [at for at in range(len(table.names)) if at not in ignored and at not in (item, truth)]
    words = [at for at in free if _holds_words(table.column(at))]
    if truth_column is None and (truth := _truth_column(table, free, words)) is not None:
        free.remove(truth)
        table.notes.append(f"The column {table.label(truth)} serves as the truth; see --truth-column.")
    numbered = len(free) > 1 and table.header and columns.plain(table.names[free[0]]) in columns.ROW_NUMBER
    numbered = numbered and all(map(is_whole, table.column(free[0])))
    if numbered and (
        id_column == NO_COLUMN or item is not None or _named_id(table, free[1:], words) is not None
    ):
        free.pop(0)  # the row numbers that pandas and R write in front of the real ids
    if item is None and id_column != NO_COLUMN and len(free) > 1:
        item = _named_id(table, free, words)
        item = _counting_id(table, free) if item is None else item
        free = [at for at in free if at != item]
    if unusable := [at for at in words if at in free]:
        raise table.holds_text(unusable[0], "--id-column, --truth-column or --ignore-column")
    if not free:
        raise InputError("There is no numeric column.")

    numerals, names = table.numerals(free), [table.label(at) for at in free]
    values, classes = array("d"), []
    row_of: dict[str, int] = {}
    for number, cells in table.rows():
        name = str(len(row_of)) if item is None else cells[item]
        if item is not None and (not name or row_of.setdefault(name, number) != number):
            fault = f"repeats the id {name!r} of row {row_of[name]}" if name else "has no id"
            raise InputError(
                f"Row {number} {fault} in column {table.label(item)}; see --id-column and --truth-column."
            )
        row_of[name] = number
        values.frombytes(numerals.parse([cells[at] for at in free], number, names).tobytes())
        classes.append(None if truth is None else cells[truth])
    if (last := next(reversed(row_of))).casefold() in ("total", "sum", "mean", "average"):
        table.notes.append(f"The last row, {last!r}, is read as an item; delete it if it sums up the others.")
    matrix = np.frombuffer(values).reshape(len(row_of), len(free))
    named_classes = group_pairs(zip(row_of, classes, strict=True)) or None
    return Vectors(tuple(row_of), matrix, named_classes, tuple(table.notes))


def _holds_words(cells: list[str]) -> bool:
    """A few words among numbers are faulty values, to be reported with their row."""
    return 2 * sum(bool(cell) and not stands_for_number(cell) for cell in cells) > len(cells)


def _truth_column(table: Table, free: list[int], words: list[int]) -> int | None:
    """A column named like ``class``. With numbers it must be the last: elsewhere it may count a word."""
    found = table.known(columns.TRUTH, among=free)
    if found is None or len(free) < 2:
        return None
    cells = table.column(found)
    whole = all(is_whole(cell.removesuffix(".0").lstrip("-")) for cell in cells)
    return (
        found if len(set(cells)) < len(cells) and (found in words or (found == free[-1] and whole)) else None
    )


def _named_id(table: Table, free: list[int], words: list[int]) -> int | None:
    """The column that is named like ids, or else the first whose text differs in every row."""
    first = free[0]
    could_be_ids = first in words or not table.names[first] or all(map(is_whole, table.column(first)))
    if table.header and columns.names_ids(table.names[first]) and could_be_ids:
        return first
    named = table.known(("id", "item", "itemid"), among=free)
    for at in [*([] if named is None else [named]), *(at for at in words if at in free)]:
        cells = table.column(at)
        if len(set(cells)) == len(cells) and (at == named or not any(map(_DRESSED_NUMBER.fullmatch, cells))):
            if at not in (named, first):
                table.notes.append(f"Read column {table.label(at)} as ids; see --id-column.")
            return at
    return None


def _counting_id(table: Table, free: list[int]) -> int | None:
    """A first column of distinct whole numbers, if they are padded like 007 or count the rows."""
    first, cells = free[0], table.column(free[0])
    if not all(map(is_whole, cells)) or len(set(cells)) < len(cells) or len(cells) < 3:
        return None
    fractions = not all(is_whole(row[at].lstrip("-")) for row in table.sample for at in free[1:])
    counts = all(int(b) == int(a) + 1 for a, b in pairwise(cells))
    padded = any(len(cell) > 1 and cell[0] == "0" for cell in cells)
    if padded or (counts and not table.header and (fractions or len(cells) >= _ROWS_TO_TRUST_A_COUNTER)):
        table.notes.append(f"Read column {table.label(first)} as ids; --id-column none makes it a feature.")
        return first
    if fractions or len(cells) >= _ROWS_TO_TRUST_A_COUNTER:
        table.notes.append(
            f"Column {table.label(first)} is one of {counted(len(free), 'feature')}; "
            f"if it holds ids, pass --id-column {table.names[first]}."
        )
    return None
