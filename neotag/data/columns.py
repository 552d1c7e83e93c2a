"""Whole columns in memory, from a file's cells or from a DataFrame, before any has a role."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from neotag.data.attributes import is_graph, node_attributes
from neotag.data.cells import as_cell
from neotag.data.numerals import Notation
from neotag.data.sheet import SAMPLE_ROWS, Sheet
from neotag.data.values import as_list, as_pandas, check_shape, is_collection, is_pandas
from neotag.errors import InputError
from neotag.labels import Label, spell
from neotag.results.columns import Role

if TYPE_CHECKING:
    import pandas as pd

TableLike: TypeAlias = Any
"""A DataFrame of pandas or Polars, an Arrow table, ``{column: values}``, an array or a graph's nodes."""

# What pandas calls a column under a blank header cell.
_UNNAMED = re.compile(r"Unnamed: \d+")


@dataclass(frozen=True, eq=False)
class Categories:
    """A column of categories. `codes` has each row's position in `names`, or -1 where it is missing."""

    names: tuple[str, ...]
    codes: np.ndarray

    @classmethod
    def of(cls, spellings: Sequence[str], codes: np.ndarray) -> Self:
        """With the names sorted, and equal ones merged. An empty one is missing, like the code -1."""
        names = sorted(set(spellings) - {""})
        position = {name: at for at, name in enumerate(names)}
        new_codes = np.array([*(position.get(text, -1) for text in spellings), -1])
        return cls(tuple(names), new_codes[codes])

    def respelt(self, spelling: Callable[[str], str]) -> Self:
        return self.of([spelling(name) for name in self.names], self.codes)

    def counts(self) -> np.ndarray:
        """The number of rows of each of `names`."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.names))

    def by_row(self) -> list[str | None]:
        return np.array([*self.names, None], dtype=object)[self.codes].tolist()


class Column(ABC):
    """The values of one column.

    Attributes
    ----------
    declared : the role that its type leaves no doubt about, such as that of pandas' dates.
    is_numeric : it holds numbers and not text, so that their spelling is lost.
    may_hold_words : False if its type is that of numbers or of truth values.
    """

    declared: Role | None = None
    is_numeric: bool = False
    may_hold_words: bool = True

    @abstractmethod
    def rows(self, start: int, stop: int | None = None) -> Self:
        """Some of its rows."""

    @abstractmethod
    def labels(self) -> list[Label]:
        """The values as they were given, for ids and the names of clusters."""

    @abstractmethod
    def plain_numbers(self, mark: str | None = ".") -> np.ndarray | None:
        """Floats, if they can be had without a look at each cell; NaN for a gap.

        `mark` is the decimal mark of text. With None, no cell of text may have one.
        """

    @property
    @abstractmethod
    def spelt(self) -> Categories:
        """The text of the cells. Only an empty one is missing."""

    @abstractmethod
    def has_commas(self) -> bool: ...

    def is_unique(self) -> bool:
        return len(self.spelt.names) == len(self.spelt.codes)

    def cells(self, rows: int) -> list[str]:
        return [cell or "" for cell in self.rows(0, rows).spelt.by_row()]


class FrameColumn(Column):
    def __init__(self, series: "pd.Series") -> None:
        self._series = series
        dtype = series.dtype
        self.is_numeric = dtype.kind in "iuf" and dtype.name != "category"
        self.may_hold_words = not (self.is_numeric or dtype.kind == "b")
        if dtype.name == "category":
            self.declared = Role.CATEGORY
        elif dtype.kind in "mM" or dtype.name.startswith("period"):
            self.declared = Role.DATE
        elif dtype.kind == "c" or (dtype.name == "object" and any(map(is_collection, series))):
            self.declared = Role.TEXT

    def rows(self, start: int, stop: int | None = None) -> Self:
        return type(self)(self._series.iloc[start:stop])

    def labels(self) -> list[Label]:
        return as_list(self._series)

    def plain_numbers(self, mark: str | None = ".") -> np.ndarray | None:
        if not self.is_numeric:
            return None
        if "float32" in self._series.dtype.name.lower():
            return _as_printed(self._series.to_numpy(dtype=np.float32, na_value=np.nan))
        return self._series.to_numpy(dtype=float, na_value=np.nan, copy=True)

    @cached_property
    def spelt(self) -> Categories:
        series = self._series.map(as_cell) if self.declared is Role.TEXT else self._series
        codes, values = series.factorize()
        distinct = values.to_numpy() if self.is_numeric else as_list(values)
        return Categories.of([as_cell(value) for value in distinct], codes)

    def has_commas(self) -> bool:
        return not (self.is_numeric or self.declared) and any("," in name for name in self.spelt.names)


def _as_printed(numbers: np.ndarray) -> np.ndarray:
    """32-bit numbers by their shortest spelling. Merely widened, 0.1 would be above the threshold 0.1."""
    import pyarrow as pa

    return pa.array(numbers).cast(pa.string()).cast(pa.float64()).to_numpy()


@dataclass(eq=False)
class Columns(Sheet):
    """A whole table. A column under a blank header cell has the name "".

    Attributes
    ----------
    index : the labels of a DataFrame's rows.
    numbering : gives ids to so many rows of a file, if no column does.
    told : the roles that the user gave when the file was read, by the positions of their columns.
    find_ids : False if the user said that no column holds ids.
    """

    names: list[str]
    columns: list[Column]
    size: int
    notation: Notation = field(default_factory=Notation)
    index: "pd.Index | None" = None
    numbering: Callable[[int], Sequence[Label]] = range
    told: Mapping[int, Role] = field(default_factory=dict)
    find_ids: bool = True
    header: bool = True
    has_types: bool = False
    of_nodes: bool = False
    notes: list[str] = field(default_factory=list)

    def column(self, at: int, rows: int = SAMPLE_ROWS) -> list[str]:
        return self.columns[at].cells(rows)

    def is_unique(self, at: int) -> bool:
        return super().is_unique(at) and self.columns[at].is_unique()

    def holds_words(self, at: int) -> bool:
        return self.columns[at].may_hold_words and super().holds_words(at)

    def holds_numbers(self, at: int) -> bool:
        return not self.columns[at].may_hold_words or super().holds_numbers(at)

    def without_blank_columns(self) -> Self:
        """Without those that have neither a name nor a value, as spreadsheets leave them."""
        kept = [at for at, name in enumerate(self.names) if name or self.columns[at].spelt.names]
        return replace(self, names=[self.names[at] for at in kept], columns=[self.columns[at] for at in kept])

    @property
    def has_row_labels(self) -> bool:
        """Whether the index names the rows, and does not just number them."""
        return self.index is not None and (self.index.name is not None or self.index.dtype.kind not in "iu")

    def ids(self, at: int | None) -> Sequence[Label]:
        """The values of a column, or without one the index or the rows' numbers."""
        if at is not None:
            return self.columns[at].labels()
        return self.numbering(self.size) if self.index is None else as_list(self.index)


def as_frame(table: TableLike) -> "pd.DataFrame":
    """A DataFrame whose columns' names are text. Those of an array become x0, x1..."""
    import pandas as pd

    frame = node_attributes(table) if is_graph(table) else as_pandas(table)
    if not is_pandas(frame):
        if not is_collection(frame):
            raise InputError(f"Expected a table such as a DataFrame, not a {type(table).__name__}.")
        try:
            frame = pd.DataFrame(frame)
        except (TypeError, ValueError) as error:
            raise InputError(f"Cannot make a table of this {type(table).__name__}: {error}.") from error
    if frame.empty:
        raise InputError("The table is empty.")
    check_shape(*frame.shape)
    is_unnamed = isinstance(frame.columns, pd.RangeIndex)
    return frame.set_axis([f"x{at}" for at in frame.columns] if is_unnamed else spell(frame.columns), axis=1)


def frame_columns(frame: "pd.DataFrame") -> Columns:
    names = ["" if _UNNAMED.fullmatch(name) else name for name in spell(frame.columns)]
    columns: list[Column] = [FrameColumn(series) for _, series in frame.items()]
    return Columns(names, columns, len(frame), index=frame.index, has_types=True)
