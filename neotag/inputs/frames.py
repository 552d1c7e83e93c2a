"""A table of items and their attributes, as a DataFrame."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from neotag.data import column_names
from neotag.data.values import as_labels
from neotag.errors import named
from neotag.io.headers import Expected
from neotag.io.layout import NONE, Layout, as_names
from neotag.io.numerals import MISSING, Numerals, is_number
from neotag.io.source import FilePath, reading
from neotag.io.table_values import Coded, read_columns, read_ids
from neotag.io.tables import Table

# "None" is a usual category, as in a column of symptoms.
_NO_CATEGORY = MISSING - {"none"}


def read_table(
    path: FilePath,
    *,
    id_column: str | None = None,
    ignore_columns: Sequence[str] = (),
    **layout: Unpack[Layout],
) -> Any:
    """Read a table of numbers and categories as a DataFrame, with the ids as its index.

    A column of numbers has floats, and any other has text. An empty cell, ``NA``, ``NaN``, ``null`` and ``?``
    are missing. ``frame.attrs["notes"]`` has the rules that applied.

    Parameters
    ----------
    path : a table as text, .xlsx or .parquet, or a graph file whose nodes have attributes. Any may be packed.
    id_column : by name or by number from 1. By default it is a column that is named like ids, or a first
        one of text, if it has no repeats. Without one, or with ``"none"``, the rows are "0", "1", ...
    ignore_columns : columns to leave out.
    **layout : ``encoding``, ``delimiter``, ``header``, ``decimal``, ``sheet``, ``first_id`` and ``node_ids``,
        for ambiguous files.
    """
    import pandas as pd

    with reading(path, layout) as source:
        ignored = as_names(ignore_columns)
        table = Table(source, Expected(column_names.ITEM, [id_column, *ignored], numeric=True))
        item, free = (
            table.find(id_column),
            sorted(set(range(len(table.names))) - set(map(table.find, ignored))),
        )
        free += [item] if item is not None and item not in free else []
        coded, _ = read_columns(table, [[at] for at in free], optional=[at for at in free if at != item])
        cells = dict(zip(free, coded, strict=True))
        if item is None and id_column != NONE:
            item = _id_column(table, cells)
        rows = len(coded[0].codes) if coded else 0
        ids = read_ids(
            table, item, [] if item is None else [cells[item]], rows, f"; see {named('id_column')}"
        )
        # A column without a name has the row numbers that pandas and R write.
        free = [at for at in free if at != item and table.names[at]]
        names = as_labels([table.names[at] for at in free], "column")
        values = {name: _values(table, cells[at]) for name, at in zip(names, free, strict=True)}
        table.record_use(item, {"attributes": free}, note=False)
    frame = pd.DataFrame(values, index=pd.Index(ids, dtype=object, name="item"))
    frame.attrs = {"notes": source.all_notes(), "origin": source.origin}
    return frame


def _id_column(table: Table, cells: dict[int, Coded]) -> int | None:
    unique = [at for at, (labels, codes) in cells.items() if len(labels) == len(codes) and all(labels)]
    called_so = [at for at in unique if table.header and column_names.names_ids(table.names[at])]
    called_so.sort(key=lambda at: column_names.plain(table.names[at]) in column_names.ROW_NUMBER)
    first_text = [
        at for at in unique if at == 0 and len(cells) > 1 and not any(map(is_number, cells[at].labels))
    ]
    return next(iter(called_so + first_text), None)


def _values(table: Table, column: Coded) -> np.ndarray:
    """Numbers if every cell that is not missing is one, and otherwise text."""
    labels, codes = column.labels, column.codes[:, 0]
    present = [label for label in labels if label.lower() not in MISSING]
    # A code such as 007 or a postcode is no amount.
    if present and all(
        is_number(label) and not (label[0] == "0" and label[1:2].isdigit()) for label in present
    ):
        numerals = Numerals(present, table.delimiter, table.source.layout.get("decimal"))
        numbers = [np.nan if label.lower() in MISSING else numerals.convert(label) for label in labels]
        if not any(isinstance(number, str) for number in numbers):
            return np.array(numbers)[codes]
    return np.array([None if label.lower() in _NO_CATEGORY else label for label in labels], dtype=object)[
        codes
    ]
