"""A whole column as numbers, and the decimal mark that a table's columns share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neotag.data.cells import GAPS_AMONG_NUMBERS, INFINITIES, TRUTH_VALUES, holds_words, is_padded
from neotag.data.columns import Column, Columns
from neotag.data.numerals import Numeral, numeral
from neotag.data.sheet import SAMPLE_ROWS
from neotag.labels import preview


@dataclass(frozen=True, eq=False)
class Amounts:
    """A column read as numbers.

    Attributes
    ----------
    values : NaN for a gap and for a stray.
    strays : the distinct cells that are neither numbers nor gaps.
    unit : such as ``%`` or ``$``.
    is_padded : some are written like the code 007.
    notes : on what was assumed, each to follow the column's name.
    """

    values: np.ndarray
    strays: tuple[str, ...] = ()
    unit: str = ""
    is_padded: bool = False
    notes: tuple[str, ...] = ()


class AmountReader:
    """Reads the columns of one table. Where a column leaves its decimal mark open, the others settle it."""

    def __init__(self, table: Columns) -> None:
        self._table = table
        self._notation = table.notation

    @cached_property
    def _commas_are_decimal(self) -> bool:
        columns = (column for column in self._table.columns if column.has_commas())
        return any(self._marks_shown(column) == {","} for column in columns)

    @cached_property
    def _table_mark(self) -> str | None:
        shown = {mark for column in self._table.columns for mark in self._marks_shown(column)}
        return shown.pop() if len(shown) == 1 else None

    @cached_property
    def has_na_among_numbers(self) -> bool:
        """Then the table writes a gap so, as R does, and ``NA`` among its words is no region."""
        samples = (column.cells(SAMPLE_ROWS) for column in self._table.columns if not column.is_numeric)
        return any("NA" in cells and not holds_words(cells) and any(map(numeral, cells)) for cells in samples)

    def _marks_shown(self, column: Column) -> set[str]:
        """By the first cells, if they are all numbers."""
        cells = [cell for cell in column.cells(SAMPLE_ROWS) if cell.lower() not in GAPS_AMONG_NUMBERS]
        marks = set()
        for number in map(numeral, cells):
            if number is None:
                return set()
            marks.add(self._notation.mark_of(number))
        return {mark for mark in marks if mark is not None}

    def read(self, column: Column) -> Amounts:
        values = self._quickly(column)
        return self._cell_by_cell(column) if values is None else Amounts(values)

    def _quickly(self, column: Column) -> np.ndarray | None:
        notation = self._notation
        if notation.typed or notation.stated:
            return column.plain_numbers("." if notation.typed else notation.stated)
        if not (notation.semicolons or self._commas_are_decimal):
            return column.plain_numbers(".")
        # Here a point may mark thousands, unless the column itself shows otherwise.
        shown = self._marks_shown(column)
        return column.plain_numbers(shown.pop() if len(shown) == 1 else None)

    def _cell_by_cell(self, column: Column) -> Amounts:
        cells = column.spelt.names
        parsed = [number for number in map(numeral, cells) if number is not None]
        unit = usual_unit(parsed)
        numbers = [number for number in parsed if fits_unit(number, unit)]
        filled = [cell for cell in cells if cell.lower() not in GAPS_AMONG_NUMBERS]
        # Among words, "1,234" is no reason to ask for the decimal mark.
        mark = self._mark(numbers) if 2 * len(numbers) >= len(filled) else "."
        value_of = {number.cell: self._notation.value(number, mark) for number in numbers}
        value_of |= {cell: float(cell) for cell in filled if cell.lower() in INFINITIES}
        if all(cell.lower() in TRUTH_VALUES for cell in filled):
            value_of = {cell: TRUTH_VALUES[cell.lower()] for cell in filled}
        values = np.array([*map(value_of.get, cells), None], dtype=float)
        return Amounts(
            values[column.spelt.codes],
            strays=tuple(cell for cell in filled if value_of.get(cell) is None),
            unit=unit,
            is_padded=any(is_padded(number.cell) for number in numbers),
            notes=self._thousands_notes(numbers, mark),
        )

    def _mark(self, numbers: Sequence[Numeral]) -> str | None:
        marked = [number for number in numbers if number.signs]
        is_open = marked and not any(map(self._notation.mark_of, marked))
        return self._notation.decimal_mark(numbers, self._table_mark if is_open else None)

    def _thousands_notes(self, numbers: Sequence[Numeral], mark: str | None) -> tuple[str, ...]:
        """Said only where nothing in the column itself shows that a sign marks thousands."""
        if self._notation.stated or any(number.mark for number in numbers):
            return ()
        grouped = [number for number in numbers if number.signs and number.signs != [mark]]
        if not grouped or mark is None:
            return ()
        example = grouped[0]
        return (f"has thousands: {preview([example.cell])} is read as {example.value(mark):g}.",)


def usual_unit(numbers: Sequence[Numeral]) -> str:
    """The commonest unit, if most numbers have one."""
    units = [number.unit for number in numbers if number.unit]
    return max(sorted(set(units)), key=units.count) if 2 * len(units) >= len(numbers) > 0 else ""


def fits_unit(number: Numeral, unit: str) -> bool:
    """Beside 5%, a bare 0.05 may or may not mean the same. Other units are often just left out."""
    if number.unit == unit:
        return True
    return not number.unit and (unit != "%" or not number.digits.strip("0.,"))
