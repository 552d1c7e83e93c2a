"""Reading a table's columns as labels and as numbers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from neotag.data import column_names
from neotag.data.complete_numbers import FaultyCellError, NumberReader
from neotag.errors import InputError, named
from neotag.io.headers import Expected
from neotag.io.rows import Rows, all_text, text_bounds, to_arrow, to_numpy
from neotag.io.source import FilePath, reading
from neotag.io.tables import Table
from neotag.labels import preview

# The smallest number with each count of digits.
_SMALLEST = np.array([0, 0, *(10**power for power in range(1, 9))], np.uint32)


class Coded(NamedTuple):
    """Labels in order of first appearance, and for each row and column a position among them."""

    labels: list[str]
    codes: np.ndarray

    def decoded(self) -> list[str]:
        return [self.labels[code] for code in self.codes.ravel().tolist()]


def read_columns(
    table: Table,
    groups: Sequence[Sequence[int]],
    convert: Callable[[Rows], Any] | None = None,
    optional: Sequence[int | None] = (),
) -> tuple[list[Coded], list[Any]]:
    """Code each group of columns with labels of its own, and `convert` each block of rows.

    Only the groups that start with a column in `optional` may have empty cells.
    """
    coders = [_Coder(table.source.size) for _ in groups]
    converted = []
    for rows in table.blocks():
        for group, coder in zip(groups, coders, strict=True):
            cells = rows.columns([table.used[at] for at in group])
            sizes = np.diff(text_bounds(cells))
            if group[0] not in optional and not sizes.all():
                raise _fault(table, rows, group, int(sizes.argmin()), "missing")
            coder.add(cells, sizes)
        if convert is not None:
            converted.append(convert(rows))
    return [coder.coded(len(group)) for group, coder in zip(groups, coders, strict=True)], converted


def _fault(table: Table, rows: Rows, places: Sequence[int], cell: int, fault: str) -> InputError:
    row = rows.numbers[cell // len(places)]
    column = table.label(places[cell % len(places)])
    return InputError(f"The value in row {row}, column {column} is {fault}.")


class _Coder:
    """Numbers labels by first appearance.

    While they are whole numbers below `limit`, an array indexed by the number does that, several times
    faster than hashing.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._code_of = np.empty(0, np.int32)
        self._numbers: list[int] = []
        self._codes: list[np.ndarray] = []
        self._texts: list[Any] = []

    def add(self, cells: Any, sizes: np.ndarray) -> None:
        numbers = None if self._texts else _as_integers(cells, sizes)
        if numbers is None or (top := int(numbers.max())) >= self._limit:
            self._texts.append(cells.cast(pa.large_string()))
            return
        if top >= len(self._code_of):
            self._code_of = np.pad(
                self._code_of, (0, top + top // 4 + 1 - len(self._code_of)), constant_values=-1
            )
        codes = self._code_of.take(numbers)
        if len(unseen := np.flatnonzero(codes < 0)):
            new = to_numpy(pc.unique(to_arrow(numbers[unseen])))
            self._code_of[new] = len(self._numbers) + np.arange(len(new))
            codes[unseen] = self._code_of[numbers[unseen]]
            self._numbers += new.tolist()
        self._codes.append(codes)

    def coded(self, width: int) -> Coded:
        labels = to_arrow(np.array(self._numbers, np.int32)).cast(pa.large_string())
        codes = self._codes
        if self._texts:  # the numbers come first, so they keep their codes
            chunks = pa.chunked_array([labels, *self._texts]).dictionary_encode().chunks
            labels = chunks[-1].dictionary
            codes = codes + [to_numpy(chunk.indices) for chunk in chunks[-len(self._texts) :]]
        return Coded(labels.to_pylist(), np.concatenate(codes).reshape(-1, width))


def _as_integers(cells: Any, sizes: np.ndarray) -> np.ndarray | None:
    """None if that would respell a cell, as it would 007 or +7."""
    if sizes.min() == 0 or sizes.max() >= len(_SMALLEST) or not all_text(cells).isdigit():
        return None
    numbers = to_numpy(cells.cast(pa.uint32()))
    return numbers if (numbers >= _SMALLEST.take(sizes)).all() else None


def numbers_in(
    table: Table, places: Sequence[int], negative: bool = True, words: Mapping[str, float] | None = None
) -> Callable[[Rows], np.ndarray]:
    """A converter of these columns to finite numbers. `words` gives values to other cells."""
    reader = NumberReader([table.column(at) for at in places], table.notation, negative, words or {})
    in_file = [table.used[at] for at in places]

    def convert(rows: Rows) -> np.ndarray:
        cells = rows.columns(in_file)
        numbers = None if words or reader.has_units else plain_numbers(cells, reader.mark)
        if numbers is None or not np.isfinite(numbers).all() or (not negative and numbers.min() < 0):
            distinct = cells.dictionary_encode()
            codes = to_numpy(distinct.indices).reshape(len(rows), -1)
            try:
                return reader.read(distinct.dictionary.to_pylist(), codes)
            except FaultyCellError as error:
                raise _fault(table, rows, places, error.position, str(error)) from None
        return numbers.reshape(len(rows), -1)

    return convert


def plain_numbers(cells: Any, mark: str | None) -> np.ndarray | None:
    """None unless the cells have only digits, signs, exponents and the decimal mark."""
    if mark != "." and b"." in all_text(cells):
        return None
    try:
        return to_numpy((pc.replace_substring(cells, ",", ".") if mark == "," else cells).cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def check_unique(table: Table, codes: np.ndarray, name: Callable[[int], str], advice: str = "") -> None:
    """Refuse two rows with one code. `name` gives the words for a row's id."""
    first = np.unique(codes, return_index=True, return_inverse=True)
    earlier = first[1][first[2]]
    if len(repeats := np.flatnonzero(earlier != np.arange(len(codes)))):
        row = int(repeats[0])
        raise InputError(
            f"Row {table.line_of(row)} repeats the {name(row)} of row {table.line_of(earlier[row])}{advice}."
        )


def read_ids(
    table: Table, item: int | None, coded: Sequence[Coded], rows: int, advice: str = ""
) -> list[str]:
    """One id for each row: the first of `coded`, which is the column `item`, or else the row's number."""
    if item is None:
        return table.source.row_ids(rows)
    labels, codes = coded[0]
    check_unique(table, codes[:, 0], lambda row: f"id {labels[codes[row, 0]]!r}", advice)
    return labels


def _in_order(table: Table, names: Sequence[str]) -> list[int]:
    """The columns in the order of `names`: by the header if it has them, else by position."""
    found = [table.known([column_names.plain(name)]) for name in names]
    free = (at for at in range(len(table.names)) if at not in found)
    order = [next(free, None) if at is None else at for at in found]
    if None in order[:2] or (not table.header and next(free, None) is not None):
        raise InputError(
            f"Expected the columns {preview(names)}, and found {len(table.names)}; see {named('delimiter')}."
        )
    return [at for at in order if at is not None]


def read_rows(path: FilePath, names: Sequence[str], **layout: Any) -> list[tuple[str, ...]]:
    """A small table with the columns `names`; its header, and cells after the second, are optional."""
    with reading(path, layout) as source:
        table = Table(source, Expected(list(map(column_names.plain, names)), ragged=True, only_known=True))
        order = _in_order(table, names)
        coded, _ = read_columns(table, [[at] for at in order], optional=order[2:])
    return [(*row, *[""] * (len(names) - len(row))) for row in zip(*map(Coded.decoded, coded), strict=True)]


def read_numbers(path: FilePath, names: tuple[str, str], **layout: Any) -> dict[str, float]:
    """``{label: number}`` from two columns, whose header is optional. No number may be negative."""
    with reading(path, layout) as source:
        return numbers_by_label(
            Table(source, Expected(list(map(column_names.plain, names)), numeric=True)), names
        )


def numbers_by_label(table: Table, names: tuple[str, str]) -> dict[str, float]:
    label, number = _in_order(table, names)
    ((labels, codes),), blocks = read_columns(table, [[label]], numbers_in(table, [number], negative=False))
    check_unique(table, codes[:, 0], lambda row: f"{names[0]} {labels[codes[row, 0]]!r}")
    return dict(zip(labels, np.concatenate(blocks)[:, 0].tolist(), strict=True))
