"""The points that a scatter plot draws, from whatever the caller passed as the data."""

from typing import Any

import numpy as np

from neotag.data.new_rows import as_new_rows
from neotag.data.table import TypedTable
from neotag.data.values import is_pandas
from neotag.problems import ClusteringProblem, Vectors
from neotag.problems.encoding import encoded
from neotag.problems.vectors import as_vectors
from neotag.report.overview import parts_of
from neotag.results import Result
from neotag.results.columns import Encoding


def points_of(data: Any, result: object) -> Vectors:
    """A table becomes points as it did when `result` was found, so the picture shows what was clustered."""
    if isinstance(data, ClusteringProblem):
        return Vectors(data.ids, data.data)
    encoding = _saved_encoding(result)
    table = data.table if isinstance(data, Vectors) else None
    if encoding is not None and is_pandas(data) and set(encoding.encoded) <= set(map(str, data.columns)):
        table = as_new_rows(data, encoding.columns, encoding.encoded)
    if table is not None and (plane := _as_plane(table)) is not None:
        return plane
    if table is not None and encoding is not None and _has_same_roles(table, encoding):
        return Vectors(table.items, encoded(table, encoding))
    return as_vectors(data)


def _saved_encoding(result: object) -> Encoding | None:
    cover = parts_of(result)[0] if isinstance(result, Result) else None
    return None if cover is None or cover.space is None else cover.space.encoding


def _has_same_roles(table: TypedTable, encoding: Encoding) -> bool:
    return all(table.roles.get(name) is encoding.columns[name].role for name in encoding.encoded)


def _as_plane(table: TypedTable) -> Vectors | None:
    """Two columns of numbers without gaps are drawn as they are, in their own units."""
    numbers = {name: values for name, values in table.features.items() if isinstance(values, np.ndarray)}
    if len(numbers) != 2 or len(table.features) != 2:
        return None
    values = np.column_stack(list(numbers.values()))
    return Vectors(table.items, values, features=tuple(numbers)) if np.isfinite(values).all() else None
