"""A table of items: which column names them, and which hold numbers or categories."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from neotag.data import column_names
from neotag.data.attributes import is_graph, node_attributes
from neotag.data.values import as_labels, as_list, as_pandas, check_shape, is_collection, is_pandas
from neotag.errors import InputError
from neotag.labels import Label, counted, positions, preview, spell


@dataclass(frozen=True, eq=False)
class Categories:
    """A column of categories. `codes` has each row's position in `names`, or -1 where it is missing."""

    names: tuple[str, ...]
    codes: np.ndarray


@dataclass(frozen=True, eq=False)
class Columns:
    """The rows' ids, and each column by name: floats with NaN where missing, or `Categories`."""

    items: tuple[Label, ...]
    columns: Mapping[str, np.ndarray | Categories]
    notes: tuple[str, ...] = ()


def as_frame(table: Any) -> Any:
    """A DataFrame from one, from ``{column: values}``, or from an array, whose columns become x0, x1..."""
    import pandas as pd

    if not is_pandas(table := node_attributes(table) if is_graph(table) else as_pandas(table)):
        if not is_collection(table):
            raise InputError(f"Expected a table such as a DataFrame, not a {type(table).__name__}.")
        try:
            table = pd.DataFrame(table)
        except (TypeError, ValueError) as error:
            raise InputError(f"Cannot make a table of this {type(table).__name__}: {error}.") from error
    if table.empty:
        raise InputError("The table is empty.")
    check_shape(*table.shape)
    unnamed = isinstance(table.columns, pd.RangeIndex)
    names = [f"x{at}" for at in table.columns] if unnamed else spell(table.columns)
    positions(names, "column")
    return table.set_axis(names, axis=1)


def id_column(frame: Any, ignored: Iterable[str] = ()) -> str | None:
    """The column that names the rows, unless the index does: one called so, or a first one of text."""
    if frame.index.name is not None or frame.index.dtype.kind not in "iu":
        return None
    names = [name for name in frame.columns if name not in ignored]
    called_so = sorted(
        filter(column_names.names_ids, names), key=lambda n: column_names.plain(n) in column_names.ROW_NUMBER
    )
    first_text = [name for name in names[:1] if len(names) > 1 and frame[name].dtype.kind == "O"]
    unique = (name for name in (*called_so, *first_text) if frame[name].is_unique and not frame[name].hasnans)
    return next(unique, None)


def row_ids(frame: Any, column: str | None) -> tuple[Label, ...]:
    return as_labels(frame.index if column is None else frame[column], "item")


def table_columns(table: Any, ignored: Iterable[str] = ()) -> Columns:
    """Sort a table's columns into ids, numbers and categories. Any other is left out, with a note."""
    frame, ignored = as_frame(table), set(ignored)
    ids = id_column(frame, ignored)
    notes = [] if ids is None else [f"The column {ids!r} names the items."]
    typed: dict[str, np.ndarray | Categories] = {}
    left_out: dict[str, list[str]] = {}
    for name in (name for name in frame.columns if name != ids and name not in ignored):
        column = frame[name]
        if reason := _unusable(name, column):
            left_out.setdefault(reason, []).append(name)
        elif column.dtype.kind in "iuf":
            typed[name] = as_numbers(column)[0]
        else:
            typed[name] = _text_column(name, column, notes)
    notes += [
        f"Left out {counted(len(of), 'column')} {reason}: {preview(of)}." for reason, of in left_out.items()
    ]
    if not typed:
        raise InputError(" ".join(["The table has no column of numbers or categories that vary.", *notes]))
    return Columns(row_ids(frame, ids), typed, tuple(notes))


def _unusable(name: str, column: Any) -> str | None:
    if column.dtype.kind in "mMc" or (column.dtype == object and any(map(is_collection, column))):
        return "of dates, lists or complex numbers"
    distinct = column.nunique(dropna=False)
    if distinct == 1:
        return "with one value"
    if distinct == len(column) and column_names.names_ids(name) and column.dtype.kind != "f":
        return "of ids"
    return None


def _text_column(name: str, column: Any, notes: list[str]) -> np.ndarray | Categories:
    """Numbers that were stored as text are numbers. Booleans and declared categories never are."""
    if column.dtype.name == "category" or set(map(type, column.dropna().unique())) <= {bool, np.bool_}:
        return as_categories(column)
    numbers, strays = as_numbers(column)
    if not strays:
        return numbers
    if len(np.unique(numbers[~np.isnan(numbers)])) > 5 * len(strays):
        notes.append(
            f"The column {name!r} is taken for categories, because it holds {preview(strays, 3)} among its "
            "numbers. If that means a missing value, leave the cell empty."
        )
    return as_categories(column)


def as_numbers(column: Any) -> tuple[np.ndarray, list[str]]:
    """The column as floats, with NaN where it is missing; and its values that are no numbers."""
    import pandas as pd

    if column.dtype.kind in "biuf":
        # Widened, the 0.1 of a 32-bit column would be above the threshold 0.1.
        narrow = column.dtype.name.lower() == "float32"
        return column.to_numpy(dtype=np.float32 if narrow else float, na_value=np.nan), []
    spelt = as_categories(column)
    numbers = pd.to_numeric(pd.Series([*spelt.names, None], dtype=object), errors="coerce").to_numpy(float)
    strays = [text for text, number in zip(spelt.names, numbers, strict=False) if math.isnan(number)]
    return numbers[spelt.codes], strays


def as_categories(column: Any) -> Categories:
    """Categories are matched by their spelling, without the spaces around it. Empty text is missing."""
    codes, values = column.factorize()
    # A column of whole numbers turns into floats when one is missing, and must still be spelt the same.
    spelt = [str(int(v) if isinstance(v, float) and v.is_integer() else v).strip() for v in as_list(values)]
    names = sorted(set(spelt) - {""})
    position = {name: at for at, name in enumerate(names)}
    return Categories(tuple(names), np.array([*(position.get(text, -1) for text in spelt), -1])[codes])
