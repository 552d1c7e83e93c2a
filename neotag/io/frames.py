"""A table of items and their attributes, as a DataFrame."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from neotag.errors import InputError
from neotag.io.headers import Expected
from neotag.io.layout import Layout
from neotag.io.numerals import MISSING, is_number
from neotag.io.source import FilePath, from_file, reading
from neotag.io.tables import Table
from neotag.problems import columns


def read_table(
    path: FilePath,
    *,
    id_column: str | None = None,
    ignore_columns: Sequence[str] = (),
    **layout: Unpack[Layout],
) -> Any:
    """Read a table of numbers and categories. ``frame.attrs["notes"]`` has the rules that applied."""
    import pandas as pd

    with reading(path, layout.get("encoding")) as source:
        named = [name for name in (id_column, *ignore_columns) if name != "none"]
        table = Table(source, layout, Expected(columns.ITEM, named, numeric=True))
        numbers, rows = zip(*table.rows(), strict=True)
        cells = list(zip(*rows, strict=True))
        ignored = set(map(table.find, ignore_columns))
        free = [at for at in range(len(cells)) if at not in ignored]
        item = None if id_column == "none" else table.find(id_column)
        if item is None and id_column != "none":
            called_so = (at for at in free if table.header and columns.names_ids(table.names[at]))
            item = next((at for at in called_so if len(set(cells[at])) == len(rows)), None)
        ids = [str(row) for row in range(len(rows))] if item is None else cells[item]
        if len(set(ids)) < len(ids):
            raise InputError("The column of ids repeats an id.")
        values: dict[str, Any] = {}
        for at in (at for at in free if at != item):
            held = [None if cell.lower() in MISSING - {"none"} else cell for cell in cells[at]]
            if all(is_number(cell) for cell in held if cell):
                numerals = table.numerals([at])
                pairs = zip(held, numbers, strict=True)
                held = [numerals.one(c, row, table.label(at)) if c else np.nan for c, row in pairs]  # type: ignore[misc]
            values[table.names[at]] = held
    frame = pd.DataFrame(values, index=pd.Index(ids, dtype=object, name="item"))
    frame.attrs["notes"] = from_file(path, table.notes)
    return frame
