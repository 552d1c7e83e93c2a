"""Tables that are not delimited text: worksheets, Parquet, Feather, and the attributes of nodes."""

import json
from contextlib import suppress
from typing import Any

import pyarrow as pa

from neotag.data.values import check_shape
from neotag.errors import InputError
from neotag.io import networks
from neotag.io.rows import Record, Rows
from neotag.io.source import Source, parsing

_COLUMNAR = (".parquet", ".pq", ".feather", ".arrow")
_NO_TABLES = (".json", ".mtx", ".npz", ".npy", ".arff")
_CELLS_IN_A_BLOCK = 1_000_000


def read_stored(source: Source) -> tuple[list[Rows], bool]:
    """The rows, none for delimited text; and whether the first is known to name the columns."""
    if source.suffix in _NO_TABLES:
        raise InputError(f"A {source.suffix} file cannot be used here; give a table, such as a .csv file.")
    if source.suffix in (".xlsx", ".xlsm"):
        from neotag.io.workbooks import read_sheet

        return [Rows.of(read_sheet(source))], False
    if source.suffix in _COLUMNAR:
        with parsing(source.suffix):
            return _read_columnar(source), True
    if source.suffix in networks.WITH_ATTRIBUTES:
        ids, attributes = networks.read_network(source).named_nodes(source)
        if not attributes:
            raise InputError("The nodes of this graph have no attributes.")
        rows = [["node", *attributes], *zip(ids, *attributes.values(), strict=True)]
        return [Rows.of([Record(at, list(map(_as_cell, row))) for at, row in enumerate(rows)])], True
    return [], False


def _as_cell(value: Any) -> str:
    if isinstance(value, list):
        return json.dumps(value, default=_as_cell, ensure_ascii=False)
    if isinstance(value, bytes):  # as Impala and older Spark write text
        return value.decode(errors="backslashreplace")
    return "" if value is None else str(value)


def _read_columnar(source: Source) -> list[Rows]:
    from pyarrow import feather, parquet

    content = pa.BufferReader(source.content())
    if source.suffix in _COLUMNAR[:2]:
        file = parquet.ParquetFile(content)
        check_shape(file.metadata.num_rows // 10)  # an item may have many rows
        table = file.read()
    else:
        table = feather.read_table(content)
    table = _with_index_first(table)
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    blocks = [Rows.of([Record(0, names)])]
    number = 1
    for batch in table.to_batches(max(1, _CELLS_IN_A_BLOCK // len(names))):
        if len(batch):
            blocks.append(Rows.of_columns(list(map(_as_text, batch.columns)), number))
        number += len(batch)
    source.layout = {**source.layout, "decimal": None}  # the option can only be meant for another file
    return blocks


def _with_index_first(table: pa.Table) -> pa.Table:
    """pandas puts its index first in a CSV file. Here it comes last or, if it is a range, in the metadata."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    if len(index) == 1 and isinstance(index[0], dict):
        name = index[0]["name"]
        ids = range(index[0]["start"], index[0]["stop"], index[0]["step"])
        only_counts_rows = name is None and ids == range(len(table))
        # Another program may have dropped rows and kept the metadata.
        if only_counts_rows or len(ids) != len(table) or name in table.column_names:
            return table
        return table.add_column(0, "" if name is None else str(name), pa.array(ids, pa.int64()))
    stored = [name for name in index if name in table.column_names]
    return table.select([*stored, *(name for name in table.column_names if name not in stored)])


def _as_text(column: Any) -> Any:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_nested(column.type) or "binary" in str(column.type):
        return pa.array(map(_as_cell, column.to_pylist()), pa.string())
    if pa.types.is_floating(column.type):
        # Whole numbers turn into floats when one is missing, and must still be spelt the same.
        # Any other keeps its width: widened, the 0.1 of 32 bits would be above the threshold 0.1.
        with suppress(pa.ArrowInvalid):
            column = column.cast(pa.int64())
    return column.cast(pa.string()).fill_null("")
