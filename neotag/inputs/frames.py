"""A table of items and their attributes, as a DataFrame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

import numpy as np

from neotag.data.columns import Categories, Column
from neotag.data.roles import TypedColumn, without_gaps
from neotag.data.table import ROLES_ATTRIBUTE, Roles
from neotag.inputs.table_source import read_table_file
from neotag.io.layout import Layout
from neotag.io.source import FilePath
from neotag.results.columns import Role

if TYPE_CHECKING:
    import pandas as pd


def read_table(
    path: FilePath,
    *,
    id_column: str | None = None,
    ignore_columns: Sequence[str] = (),
    roles: Roles | None = None,
    **layout: Unpack[Layout],
) -> "pd.DataFrame":
    """Read a table of numbers and categories as a DataFrame, with the ids as its index.

    A column of numbers has floats, and any other has text. An empty cell, ``N/A``, ``NaN``, ``null`` and
    ``?`` are missing. ``frame.attrs["notes"]`` has the rules that applied.

    Parameters
    ----------
    path : a table as text, .xlsx or .parquet, or a graph file whose nodes have attributes. Any may be packed.
    id_column : by name or by number from 1. By default it is a column that is named like ids, or a first
        one of text, if it has no repeats. Without one, or with ``"none"``, the rows are "0", "1", ...
    ignore_columns : columns to leave out.
    roles : overrules what `column_roles` finds. The frame remembers them.
    **layout : ``encoding``, ``delimiter``, ``header``, ``decimal``, ``sheet``, ``first_id`` and ``node_ids``,
        for ambiguous files.
    """
    import pandas as pd

    file = read_table_file(path, id_column=id_column, ignore_columns=ignore_columns, roles=roles, **layout)
    table = file.typed()
    values = {}
    for at, (name, typed) in enumerate(table.columns.items()):
        if typed.role is Role.ID or (typed.role is Role.IGNORED and typed.values is None):
            continue
        values[name] = _values(typed, file.columns.columns[at])
    frame = pd.DataFrame(values, index=pd.Index(table.items, dtype=object, name="item"))
    given = {name: table.roles[name].value for name in values if name in table.given}
    frame.attrs = {"notes": table.notes, "origin": table.origin, ROLES_ATTRIBUTE: given}
    return frame


def _values(typed: TypedColumn, column: Column) -> np.ndarray:
    if isinstance(typed.values, np.ndarray):
        return typed.values
    numbers = None if typed.role is Role.CATEGORY else column.plain_numbers()
    if numbers is not None and not np.isnan(numbers).all():
        return numbers
    words = typed.values if isinstance(typed.values, Categories) else without_gaps(column.spelt)
    return np.array(words.by_row(), dtype=object)
