"""A whole table of text in memory, column by column, with no Python object for a cell."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from neotag.data.cells import GAPS_AMONG_NUMBERS
from neotag.data.columns import Categories, Column, Columns
from neotag.io.rows import all_text, take, text_bounds, to_numpy
from neotag.io.table_values import plain_numbers
from neotag.io.tables import Table
from neotag.labels import Label

# Rows are turned into columns this many bytes at a time, so that a wide table's columns have few pieces.
_BATCH_BYTES = 1 << 26
_IN_NUMBERS = b"0123456789+-eE.,"


class TextColumn(Column):
    def __init__(self, cells: pa.ChunkedArray) -> None:
        self._cells = cells

    def rows(self, start: int, stop: int | None = None) -> Self:
        return type(self)(self._cells[start:stop])

    def labels(self) -> list[Label]:
        return self._cells.to_pylist()

    def cells(self, rows: int) -> list[str]:
        return self._cells[:rows].to_pylist()

    def _joined(self) -> pa.Array:
        return pa.concat_arrays(self._cells.chunks)

    def plain_numbers(self, mark: str | None = ".") -> np.ndarray | None:
        cells = self._joined()
        if _has_padded_number(cells):
            return None
        if not all_text(cells).translate(None, _IN_NUMBERS):
            numbers = plain_numbers(cells, mark)
            if numbers is not None:
                return numbers
        is_gap = to_numpy(pc.is_in(pc.utf8_lower(cells), pa.array(GAPS_AMONG_NUMBERS)))
        numbers = np.full(len(cells), np.nan)
        if is_gap.all():
            return numbers
        known = plain_numbers(take(cells, np.flatnonzero(~is_gap)), mark)
        if known is None:
            return None
        numbers[~is_gap] = known
        return numbers

    @cached_property
    def spelt(self) -> Categories:
        distinct = self._joined().dictionary_encode()
        return Categories.of(distinct.dictionary.to_pylist(), to_numpy(distinct.indices))

    def has_commas(self) -> bool:
        return b"," in all_text(self._joined())


def _has_padded_number(cells: pa.Array) -> bool:
    """Whether a cell starts like the code 007."""
    bounds = text_bounds(cells)
    starts = bounds[:-1][np.diff(bounds) > 1]
    text = np.frombuffer(all_text(cells), np.uint8)
    after_zero = text[starts[text[starts] == ord("0")] + 1]
    return bool(((after_zero >= ord("0")) & (after_zero <= ord("9"))).any())


def whole_columns(table: Table) -> Columns:
    width = len(table.names)
    pieces: list[list[pa.Array]] = [[] for _ in table.names]
    size = 0
    for by_row in _batches(table):
        rows = len(by_row) // width
        by_column = take(by_row, np.arange(len(by_row), dtype=np.int32).reshape(rows, width).T.ravel())
        for at, of_column in enumerate(pieces):
            of_column.append(by_column.slice(at * rows, rows))
        size += rows
    return Columns(
        names=list(table.names),
        columns=[TextColumn(pa.chunked_array(of_column)) for of_column in pieces],
        size=size,
        notation=table.notation,
        numbering=table.source.row_ids,
        header=table.header,
        of_nodes=table.of_nodes,
    )


def _batches(table: Table) -> Iterator[pa.Array]:
    """The cells row after row, in a few long arrays."""
    blocks: list[pa.Array] = []
    held = 0
    for rows in table.blocks():
        blocks.append(rows.columns(table.used))
        held += blocks[-1].nbytes
        if held >= _BATCH_BYTES:
            yield pa.concat_arrays(blocks)
            blocks.clear()
            held = 0
    if blocks:
        yield pa.concat_arrays(blocks)
