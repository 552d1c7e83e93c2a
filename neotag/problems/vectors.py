"""Points as neotag clusters them: one finite float64 row an item."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from neotag.data import column_names
from neotag.data.columns import frame_columns
from neotag.data.ids import total_row_notes
from neotag.data.origin import Origin
from neotag.data.table import TypedTable
from neotag.data.values import (
    as_labels,
    as_pandas,
    float_matrix,
    is_collection,
    is_pandas,
    refuse_path,
    to_float,
)
from neotag.data.vector_columns import doubts, vector_columns
from neotag.errors import InputError
from neotag.labels import Label, counted, spell
from neotag.problems.clusters import group_pairs
from neotag.problems.kernels import deviations
from neotag.results.columns import Encoding
from neotag.results.placement import Space

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Vectors:
    """One row of numbers for each item, as `read_vectors` returns them.

    Attributes
    ----------
    ids : the items.
    values : their rows, dense or sparse.
    truth : the classes that came with the data, if any, as ``{class: ids}``.
    notes : the rules that were applied.
    origin : the file and the columns that were read.
    features : the names of the columns, if they have any.
    table, encoding : if the points were made from a table, its typed columns, and how they became numbers.
    """

    ids: tuple[Label, ...]
    values: np.ndarray | sparse.csr_array
    truth: Mapping[Label, tuple[Label, ...]] | None = None
    notes: tuple[str, ...] = ()
    origin: Origin | None = None
    features: tuple[str, ...] | None = None
    table: TypedTable | None = None
    encoding: Encoding | None = None

    def space(self, standardize: bool) -> Space:
        """What a cover records, so that new rows become points in the same way."""
        scales = tuple(deviations(self.values).tolist()) if standardize else None
        return Space(self.values.shape[1], self.features, self.encoding, scales)

    def __repr__(self) -> str:
        return f"<Vectors: {counted(len(self.ids), 'item')}, {counted(self.values.shape[1], 'feature')}>"


def as_vectors(vectors: Any) -> Vectors:
    """Copy an array, a sparse matrix, a DataFrame, ``{id: vector}`` or ``{id: {feature: value}}``.

    A flat array is one feature. A DataFrame's ids are its index, or its column of ids.
    """
    refuse_path(vectors, "read_vectors")
    if isinstance(vectors, Vectors):
        return vectors
    if is_pandas(vectors := as_pandas(vectors), "Series"):
        vectors = (
            vectors.to_dict() if vectors.dtype == object and vectors.index.is_unique else vectors.to_frame()
        )
    if is_pandas(vectors):
        return _from_frame(vectors)
    if isinstance(vectors, Mapping) and not sparse.issparse(vectors):
        return _from_mapping(vectors)
    if isinstance(vectors, list | tuple) and not any(map(is_collection, vectors)):
        vectors = np.array(vectors)
    if getattr(vectors, "ndim", 2) == 1:
        vectors = vectors.reshape((vectors.shape[0], 1))
    return vectors_from_matrix(vectors)


def vectors_from_matrix(
    matrix: Any,
    ids: Sequence[Label] | None = None,
    features: Sequence[Label] | None = None,
    notes: Sequence[str] = (),
) -> Vectors:
    """Check and copy the rows; without `ids` they are numbered from 0."""
    names = None if ids is None else as_labels(ids, "id")
    values = float_matrix(matrix, "vectors", names, features)
    if 0 in values.shape:
        raise InputError(f"The vectors have no {'rows' if values.shape[0] == 0 else 'numeric columns'}.")
    return Vectors(names or tuple(range(values.shape[0])), values, notes=tuple(notes))


def _from_frame(frame: "pd.DataFrame") -> Vectors:
    if frame.empty:
        return vectors_from_matrix(frame.to_numpy())  # which says what is missing
    sheet = frame_columns(frame)
    columns = vector_columns(sheet)
    names = [frame.columns[at] for at in columns.features]
    vectors = vectors_from_matrix(frame.iloc[:, columns.features].to_numpy(), sheet.ids(columns.item), names)
    sheet.notes += total_row_notes(vectors.ids)
    for at, what in doubts(sheet, columns, np.asarray(vectors.values)).items():
        sheet.notes.append(f"The column {sheet.label(at)} is a feature; if it holds {what}, leave it out.")
    truth = None
    if columns.truth is not None:
        truth = group_pairs(zip(vectors.ids, sheet.columns[columns.truth].labels(), strict=True))
    features = None if column_names.are_default_names(spell(names)) else tuple(spell(names))
    return replace(vectors, truth=truth, notes=tuple(sheet.notes), features=features)


def few_points_notes(values: np.ndarray | sparse.csr_array, k: int) -> tuple[str, ...]:
    """A note if k is above the number of distinct rows."""
    seen = set()
    for at in range(values.shape[0]):
        if isinstance(values, np.ndarray):
            seen.add((values[at] + 0.0).tobytes())  # adding 0 turns -0 into 0
        else:
            row = slice(values.indptr[at], values.indptr[at + 1])
            seen.add(values.indices[row].tobytes() + values.data[row].tobytes())
        if len(seen) >= k:
            return ()
    return (
        f"The data has only {counted(len(seen), 'distinct point')} for {k:,} clusters, "
        "so identical items end up apart.",
    )


def _from_mapping(vectors: Mapping[Label, Any]) -> Vectors:
    rows = list(vectors.values())
    if not rows:
        raise InputError("The vectors have no rows.")
    if not all(isinstance(row, Mapping) for row in rows):
        return vectors_from_matrix([row if is_collection(row) else [row] for row in rows], list(vectors))
    features = list(dict.fromkeys(name for row in rows for name in row))
    column = {name: at for at, name in enumerate(features)}
    numbers = np.array([to_float(value) for row in rows for value in row.values()], dtype=float)
    indices = np.array([column[name] for row in rows for name in row], dtype=np.int32)
    pointers = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    matrix = sparse.csr_array((numbers, indices, pointers), shape=(len(rows), len(features)))
    return replace(vectors_from_matrix(matrix, list(vectors), features), features=tuple(spell(features)))
