"""Files of vectors, kernel matrices and item weights."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from neotag.data import column_names
from neotag.data.ids import total_row_notes
from neotag.data.sheet import NONE
from neotag.data.vector_columns import doubts, vector_columns
from neotag.errors import InputError, named
from neotag.io import matrices
from neotag.io.headers import Expected
from neotag.io.layout import Layout, as_names, option
from neotag.io.source import FilePath, Source, reading
from neotag.io.table_values import numbers_by_label, numbers_in, read_columns, read_ids
from neotag.io.tables import Table
from neotag.problems.clusters import group_pairs
from neotag.problems.vectors import Vectors, as_vectors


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
    columns = vector_columns(table, id_column, truth_column, ignore)
    item = columns.item
    truth = columns.truth
    features = columns.features
    if unusable := [at for at in features if table.holds_words(at)]:
        raise table.holds_text(unusable[0], "id_column", "truth_column")
    if not features:
        raise InputError("There is no numeric column.")

    table.record_use(item, {"features": features, "truth": [truth]}, note=False)
    label_columns = [[at] for at in (item, truth) if at is not None]
    coded, blocks = read_columns(table, label_columns, numbers_in(table, features), [truth])
    matrix = np.concatenate(blocks)
    ids = read_ids(table, item, coded, len(matrix), f"; see {named('id_column')} and {named('truth_column')}")
    table.notes += total_row_notes(ids)
    for at, what in doubts(table, columns, matrix).items():
        if what == "ids":
            _note_doubt(table, at, what, "id_column", is_settled=item is not None or id_column == NONE)
        else:
            _note_doubt(table, at, what, "truth_column", is_settled=truth is not None or truth_column == NONE)
    classes = None if truth is None else group_pairs(zip(ids, coded[-1].decoded(), strict=True))
    names = tuple(table.names[at] for at in features) if table.header else None
    return Vectors(tuple(ids), matrix, classes or None, features=names)


def _note_doubt(table: Table, at: int, what: str, keyword: str, is_settled: bool) -> None:
    """Once the ids or the classes are settled, only a column that is named like them is worth a note."""
    name = table.names[at]
    if not is_settled:
        advice = f"pass {named(keyword, name)}"
    elif column_names.names_ids(name) or column_names.plain(name) in column_names.TRUTH:
        advice = f"see {option('ignore_columns')}"
    else:
        return
    table.notes.append(f"Column {table.label(at)} is a feature; if it holds {what}, {advice}.")
