"""Checks and conversions that graphs, vectors, tags and clusters share."""

import math
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from neotag.errors import InputError, TooLargeError
from neotag.labels import Label, positions

MAX_ITEMS = 50_000_000
MAX_COLUMNS = 50_000_000


def is_pandas(value: object, kind: str = "DataFrame") -> bool:
    # Whoever holds a DataFrame has imported pandas; nobody else should wait for it.
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))


def as_pandas(value: Any) -> Any:
    """A table or column of Polars or Arrow, or one of pandas that Arrow backs, with NumPy's types.

    Anything else is returned as it is.
    """
    library = type(value).__module__.partition(".")[0]
    if library == "polars":
        return as_pandas((value.collect() if hasattr(value, "collect") else value).to_arrow())
    if library == "pyarrow" and hasattr(value, "to_pandas"):
        if not hasattr(value, "column_names"):
            return value.to_pylist()  # a column has no index, so it is matched by position
        return as_pandas(value.to_pandas(integer_object_nulls=True))
    if is_pandas(value) and any(map(_is_arrow_backed, [value.index.dtype, *value.dtypes])):
        value = value.set_axis(_with_numpy_type(value.index))
        for at, dtype in enumerate(value.dtypes):
            if _is_arrow_backed(dtype):
                value.isetitem(at, _with_numpy_type(value.iloc[:, at]))
    elif is_pandas(value, "Series") and _is_arrow_backed(value.dtype):
        return _with_numpy_type(value)
    return value


def _is_arrow_backed(dtype: Any) -> bool:
    return hasattr(dtype, "pyarrow_dtype")


def _with_numpy_type(column: Any) -> Any:
    if not _is_arrow_backed(column.dtype):
        return column
    exact = column.dtype.kind in "fmM" or (column.dtype.kind in "biu" and not column.hasnans)
    return column.astype(column.dtype.numpy_dtype if exact else object)


def is_missing(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def as_list(values: Any) -> list[Any]:
    """The elements, with NumPy's scalars as Python's."""
    return list(values.tolist() if hasattr(values, "tolist") else values)


def natural_key(label: Label) -> tuple[list[Any], str]:
    """Sorts ``c2`` before ``c10``."""
    parts: list[Any] = re.split(r"([0-9]+)", text := str(label))
    parts[1::2] = [(len(digits.lstrip("0")), digits.lstrip("0")) for digits in parts[1::2]]
    return parts, text


def refuse_path(value: object, reader: str) -> None:
    if isinstance(value, str | os.PathLike):
        raise InputError(f"Expected data, not the text {str(value)!r}; read a file with neotag.{reader}.")


def check_shape(rows: int, columns: int = 0) -> None:
    if rows > MAX_ITEMS:
        raise TooLargeError(f"{rows:,} items are past the limit of {MAX_ITEMS:,}.")
    if columns > MAX_COLUMNS:
        raise TooLargeError(f"{columns:,} columns are past the limit of {MAX_COLUMNS:,}.")


def as_labels(values: Any, what: str) -> tuple[Label, ...]:
    """Labels that are all present, and spelt differently."""
    labels = tuple(as_list(values))
    if set(map(type, labels)) - {str, int} and any(map(is_missing, labels)):
        raise InputError(f"The {what} at position {list(map(is_missing, labels)).index(True)} is missing.")
    positions(labels, what)
    return labels


def encode(values: Iterable[Any], what: str) -> tuple[list[Label], np.ndarray]:
    """The labels in order of first appearance, and each value's position among them."""
    values = as_list(values)
    index: dict[str, int] = {}
    codes = np.array([index.setdefault(str(value), len(index)) for value in values], dtype=np.int64)
    first = np.unique(codes, return_index=True)[1].tolist()
    for at in first:
        if is_missing(values[at]):
            raise InputError(f"The {what} in row {at} is missing.")
    return [values[at] for at in first], codes


def float_matrix(
    values: Any,
    what: str,
    rows: Sequence[Label] | None = None,
    columns: Sequence[Label] | None = None,
    *,
    negative: bool = True,
) -> np.ndarray | sparse.csr_array:
    """A finite float64 copy of a two-dimensional array, C-ordered or CSR. Errors name the cell."""
    if not sparse.issparse(values):
        values = _dense(values, what)
    if values.ndim != 2:
        raise InputError(f"The {what} must have rows and columns, not the shape {values.shape}.")
    if values.dtype.kind in "cmMV":
        raise InputError(f"The {what} must hold real numbers, not {values.dtype}.")
    check_shape(*values.shape)

    def cell(row: int, column: int) -> str:
        row_name = row if rows is None else repr(str(rows[row]))
        column_name = column if columns is None else repr(str(columns[column]))
        return f"Row {row_name}, column {column_name} of the {what}"

    if sparse.issparse(values):
        matrix = sparse.csr_array(values.astype(float), copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        entries = matrix.data
    else:
        try:
            matrix = np.array(values, dtype=float, order="C")
        except (TypeError, ValueError, OverflowError):
            row, column = next(at for at, value in np.ndenumerate(values) if to_float(value) is None)
            value = values[row, column]
            fault = "missing" if is_missing(value) else f"{str(value)!r}, not a number"
            raise InputError(f"{cell(row, column)} is {fault}.") from None
        entries = matrix.ravel()
    valid = np.isfinite(entries) if negative else np.isfinite(entries) & (entries >= 0)
    if not valid.all():
        at = int(valid.argmin())
        if sparse.issparse(matrix):
            row = int(np.searchsorted(matrix.indptr, at, side="right")) - 1
            column = int(matrix.indices[at])
        else:
            row, column = divmod(at, matrix.shape[1])
        raise InputError(f"{cell(row, column)} is {fault_of(entries[at])}.")
    return matrix


def _dense(values: Any, what: str) -> np.ndarray:
    if isinstance(values, Mapping) or not (is_collection(values) or hasattr(values, "__array__")):
        raise InputError(f"The {what} cannot be made from a value of type {type(values).__name__}.")
    if np.ma.isMaskedArray(values):
        return np.ma.filled(values.astype(float), np.nan)
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of the {what} differ in length.") from None


def to_float(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def fault_of(number: float) -> str:
    """Why a number that is not finite, or is negative, cannot be used."""
    if math.isnan(number):
        return "missing (NaN)"
    return "infinite" if math.isinf(number) else f"{number:g}, and must not be negative"
