"""Reading columns of labels as integer codes."""

from array import array
from collections.abc import Sequence

import numpy as np

from neotag.errors import InputError
from neotag.io.bulk import Coded, read_in_bulk
from neotag.io.tables import Table

# Below this, importing pandas or Numba takes longer than reading row by row.
BULK_BYTES = 2_000_000


def read_coded(
    table: Table, groups: Sequence[Sequence[int]], number: int | None = None, optional: Sequence[int] = ()
) -> tuple[list[Coded], np.ndarray | None]:
    """Code each group of columns with labels of its own, and read the non-negative column `number`.

    Only the columns in `optional` may have empty cells.
    """
    numerals = table.numerals([] if number is None else [number])
    large = table.source.size * (4 if table.source.zipped else 1) >= BULK_BYTES
    if large and table.delimiter is not None and (read := read_in_bulk(table, groups, number, numerals)):
        return read
    indexes: list[dict[str, int]] = [{} for _ in groups]
    codes, numbers = [array("i") for _ in groups], array("d")
    plan = [(at, indexes[g], codes[g].append) for g, group in enumerate(groups) for at in group]
    name = "" if number is None else table.label(number)
    for row, cells in table.rows():
        for at, index, append in plan:
            if not cells[at] and at not in optional:
                raise InputError(f"The value in row {row}, column {table.label(at)} is missing.")
            append(index.setdefault(cells[at], len(index)))
        if number is not None:
            numbers.append(numerals.one(cells[number], row, name, negative=False))
    coded = [
        Coded(list(index), np.array(flat).reshape(-1, len(group)))
        for index, flat, group in zip(indexes, codes, groups, strict=True)
    ]
    return coded, None if number is None else np.array(numbers)
