"""Rows of text cells, held as one Arrow array so that a column of millions costs no Python objects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

# What the start of a line says. MARKED is a start like "#word", which tags and ids have too.
DATA, COMMENT, MARKED = range(3)


class Record(NamedTuple):
    """One row, with the number of its line."""

    number: int
    cells: list[str]
    mark: int = DATA


@dataclass(frozen=True, eq=False)
class Rows:
    """Row r has the cells from ``starts[r]`` up to ``stops[r]``. Cell 0 is empty, and pads short rows."""

    cells: Any
    starts: np.ndarray
    stops: np.ndarray
    numbers: np.ndarray
    marks: np.ndarray

    @classmethod
    def of(cls, records: Sequence[Record]) -> Self:
        numbers, cells, marks = zip(*records, strict=True)
        bounds = np.cumsum([1, *map(len, cells)])
        flat = pa.array(["", *chain(*cells)], pa.string())
        return cls(flat, bounds[:-1], bounds[1:], np.array(numbers), np.array(marks))

    @classmethod
    def of_columns(cls, columns: Sequence[Any], first_number: int) -> Self:
        """From Arrow arrays of text."""
        rows = len(columns[0])
        width = len(columns)
        by_row = np.arange(rows * width).reshape(width, rows).T.ravel()
        flat = take(pa.concat_arrays([pa.array([""]), *columns]), np.append(0, by_row + 1))
        starts = 1 + width * np.arange(rows)
        return cls(flat, starts, starts + width, first_number + np.arange(rows), np.full(rows, DATA))

    def __len__(self) -> int:
        return len(self.starts)

    def where(self, keep: np.ndarray) -> Self:
        if keep.all():
            return self
        return replace(self, **{name: held[keep] for name, held in vars(self).items() if name != "cells"})

    def columns(self, places: Sequence[int]) -> Any:
        """The cells at these places, row after row."""
        at = self.starts[:, np.newaxis] + np.array(places)
        if (self.stops - self.starts).min() <= max(places):
            at[at >= self.stops[:, np.newaxis]] = 0
        return take(self.cells, at.ravel())

    def filled_from(self, place: int) -> np.ndarray:
        """For each row, whether it has any text at or after this place."""
        bounds = text_bounds(self.cells)
        return bounds[self.stops] > bounds[np.minimum(self.starts + place, self.stops)]

    def records(self) -> Iterator[Record]:
        cells = self.cells.to_pylist()
        for row in np.column_stack([self.numbers, self.starts, self.stops, self.marks]).tolist():
            yield Record(row[0], cells[row[1] : row[2]], row[3])


# Arrow's own conversions from and to NumPy import pandas, which takes longer than reading most files.


def take(cells: Any, at: np.ndarray) -> Any:
    return cells.take(to_arrow(at))


def to_arrow(numbers: np.ndarray) -> Any:
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, pa.py_buffer(numbers)]
    )


def to_numpy(values: Any) -> np.ndarray:
    """A read-only view of numbers or booleans."""
    if values.type == pa.bool_():
        return to_numpy(values.cast(pa.uint8())).view(bool)
    return np.from_dlpack(values)


def text_bounds(cells: Any) -> np.ndarray:
    """Where each cell starts in the bytes of all of them, and where the last one ends."""
    return np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1)


def all_text(cells: Any) -> bytes:
    """The cells end to end."""
    return cells.buffers()[2].to_pybytes()[: text_bounds(cells)[-1]]
