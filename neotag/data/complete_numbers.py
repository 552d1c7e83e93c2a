"""Columns in which every cell must be a finite number, as in vectors and weights, a block at a time."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from neotag.data.amounts import fits_unit, usual_unit
from neotag.data.cells import GAPS_AMONG_NUMBERS, INFINITIES, TRUTH_VALUES
from neotag.data.numerals import Notation, Numeral, numeral
from neotag.data.values import fault_of
from neotag.errors import named


class FaultyCellError(Exception):
    """Its text says what the cell is instead, and `position` counts the cells row after row."""

    def __init__(self, fault: str, position: int) -> None:
        super().__init__(fault)
        self.position = position


class NumberReader:
    """The first cells with a point or a comma settle the decimal `mark`, and the `sample` settles the units.

    `words` gives values to cells that are no numbers.
    """

    def __init__(
        self, sample: Sequence[Sequence[str]], notation: Notation, negative: bool, words: Mapping[str, float]
    ) -> None:
        self._notation = notation
        self._negative = negative
        self._words = words
        self._sample = _numerals(cell for column in sample for cell in column)
        self.mark = notation.decimal_mark(self._sample.values())
        self.has_units = any(number.unit for number in self._sample.values())
        self._units = [""] * len(sample)
        if self.has_units:
            self._units = [usual_unit(list(_numerals(column).values())) for column in sample]

    def read(self, cells: Sequence[str], codes: np.ndarray) -> np.ndarray:
        """The numbers of a block whose rows and columns are `codes`, positions among the distinct `cells`."""
        numbers = _numerals(cells)
        if self.mark is None:
            first_shown = next(filter(None, map(self._notation.mark_of, numbers.values())), None)
            self.mark = first_shown or self._notation.decimal_mark((self._sample | numbers).values())
        values = np.empty(len(cells))
        for code, cell in enumerate(cells):
            value = self._value(cell, numbers.get(cell))
            if isinstance(value, str):
                raise FaultyCellError(value, int(np.argmax(codes == code)))
            values[code] = value
        if self.has_units or any(number.unit for number in numbers.values()):
            self._check_units([numbers.get(cell) for cell in cells], codes)
        return values[codes]

    def _value(self, cell: str, number: Numeral | None) -> float | str:
        """The cell's value or, as text, what is wrong with it."""
        if cell in self._words:
            return self._words[cell]
        if number is not None:
            value = self._notation.value(number, self.mark)
            if value is None:
                return f"{cell!r}, but the decimal mark is {self.mark!r}; see {named('decimal')}"
            is_usable = math.isfinite(value) and (self._negative or value >= 0)
            return value if is_usable else fault_of(value)
        if cell.lower() in TRUTH_VALUES:
            return TRUTH_VALUES[cell.lower()]
        if cell.lower() in INFINITIES:
            return "infinite"
        if cell.lower() in GAPS_AMONG_NUMBERS:
            return f"missing ({cell!r})" if cell else "missing"
        return f"{cell[:60]!r}, not a number"

    def _check_units(self, numbers: Sequence[Numeral | None], codes: np.ndarray) -> None:
        for column, unit in enumerate(self._units):
            for code in np.unique(codes[:, column]).tolist():
                number = numbers[code]
                if number is not None and not fits_unit(number, unit):
                    others = f"are in {unit!r}" if unit else "have no unit"
                    position = int(np.argmax(codes[:, column] == code)) * codes.shape[1] + column
                    raise FaultyCellError(f"{number.cell!r}, but the others {others}", position)


def _numerals(cells: Iterable[str]) -> dict[str, Numeral]:
    return {cell: number for cell in dict.fromkeys(cells) if (number := numeral(cell)) is not None}
