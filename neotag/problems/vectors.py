"""Points as neotag clusters them: one finite float64 row an item."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from neotag.data import column_names
from neotag.data.origin import Origin
from neotag.data.plausibility import doubtful_features
from neotag.data.table import TypedTable
from neotag.data.values import (
    as_labels,
    as_list,
    as_pandas,
    float_matrix,
    is_collection,
    is_pandas,
    refuse_path,
    to_float,
)
from neotag.errors import InputError
from neotag.labels import Label, counted
from neotag.results.columns import Encoding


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
    table, encoding : if the points were made from a table, its typed columns, and how they became numbers.
    """

    ids: tuple[Label, ...]
    values: np.ndarray | sparse.csr_array
    truth: Mapping[Label, tuple[Label, ...]] | None = None
    notes: tuple[str, ...] = ()
    origin: Origin | None = None
    table: TypedTable | None = None
    encoding: Encoding | None = None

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


def _from_frame(frame: Any) -> Vectors:
    ids, notes = frame.index, []
    if frame.shape[1] > 1 and len(frame):
        name, first = frame.columns[0], frame.iloc[:, 0]
        holds_text = first.dtype.kind == "O" and all(to_float(value) is None for value in first)
        if (holds_text or (column_names.names_ids(name) and first.dtype.kind != "f")) and first.is_unique:
            ids, frame = first, frame.iloc[:, 1:]
            notes.append(f"The column {str(name)!r} holds the ids, and is not a feature.")
    names = as_list(frame.columns)
    vectors = vectors_from_matrix(frame.to_numpy(), as_list(ids), names)
    notes += [
        f"The column {str(names[at])!r} is a feature; if it holds {role}, leave it out."
        for at, role in doubtful_features(vectors.values, names).items()
    ]
    return replace(vectors, notes=tuple(notes))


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
    return vectors_from_matrix(matrix, list(vectors), features)
