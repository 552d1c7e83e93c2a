"""Numbers in text cells, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from neotag.errors import InputError
from neotag.problems.values import fault_of, to_float

NUMBER = re.compile(r"[+\-\u2212]?(\d+([.,]\d*)*|[.,]\d+)([eE][+-]?\d+)?")
TRUTH_VALUES = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "?"))
_NUMBER_WORDS = {*TRUTH_VALUES, *MISSING, "inf", "-inf", "infinity", "-infinity"} - {""}
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def stands_for_number(cell: str) -> bool:
    """Whether the cell belongs in a column of numbers, as ``NaN`` and ``TRUE`` do."""
    return is_number(cell) or cell.lower() in _NUMBER_WORDS


def is_whole(cell: str) -> bool:
    return cell.isascii() and cell.isdigit() and len(cell) < 100


class Numerals:
    """Converts the numeric cells of one table. The first cells with a mark settle what it means."""

    def __init__(self, sample: Iterable[str], delimiter: str | None, decimal: str | None) -> None:
        self.mark = decimal
        self._stated = decimal is not None
        self._delimiter = delimiter
        self._sample = set(sample)
        self._settle(())

    def _settle(self, cells: Iterable[str]) -> None:
        if self.mark is not None:
            return
        numbers = sorted(filter(is_number, {*self._sample, *cells}))
        commas, points = ([cell for cell in numbers if mark in cell] for mark in ",.")
        if both := next((cell for cell in commas if "." in cell), None):  # as in 1,234.5
            self.mark, self._stated = max(".,", key=both.rindex), True
            return
        if commas and points:
            raise InputError(
                f"The numbers {commas[0]!r} and {points[0]!r} use both marks; "
                "say which is the decimal one with --decimal."
            )
        marked, mark = (commas, ",") if commas else (points, ".")
        if not marked:
            return
        # Semicolons go with decimal commas. There, 1.234 beside plain whole numbers may be a thousand.
        unusual = (mark == "." and len(marked) < len(numbers)) if self._delimiter == ";" else mark == ","
        if unusual and all(map(_GROUPED[mark].fullmatch, marked)):
            raise InputError(
                f"In {marked[0]!r} the {mark!r} may mark decimals or thousands; "
                "name the decimal mark with --decimal."
            )
        self.mark = mark

    def parse(
        self, cells: Sequence[str], row: int, columns: Sequence[str], negative: bool = True
    ) -> np.ndarray:
        """The cells of one row as finite numbers."""
        joined = "".join(cells)
        if self.mark is None and ("," in joined or "." in joined):
            self._settle(cells)
        if "_" not in joined and not (self.mark == "," and "." in joined):
            try:
                values = np.array([c.replace(",", ".") for c in cells] if self.mark == "," else cells, float)
                if np.isfinite(values).all() and (negative or (values >= 0).all()):
                    return values
            except ValueError:
                pass
        return np.array(
            [self.one(cell, row, name, negative) for cell, name in zip(cells, columns, strict=True)]
        )

    def one(self, cell: str, row: int, column: str, negative: bool = True) -> float:
        if self.mark is None and ("," in cell or "." in cell):
            self._settle([cell])
        text = cell.replace("\u2212", "-")
        other = "." if self.mark == "," else ","
        if self._stated and other in text and _GROUPED[other].fullmatch(text.partition(self.mark or ".")[0]):
            text = text.replace(other, "")
        number = None if other in text or "_" in text else to_float(text.replace(",", "."))
        if number is None:
            number = TRUTH_VALUES.get(text.lower())
        if number is not None and math.isfinite(number) and (negative or number >= 0):
            return number
        if cell.lower() in MISSING:
            fault = f"missing ({cell!r})" if cell else "missing"
        elif number is not None:
            fault = fault_of(number)
        elif is_number(cell):
            fault = f"{cell!r}, but the decimal mark is {self.mark!r}; see --decimal"
        else:
            fault = f"{cell[:60]!r}, not a number"
        raise InputError(f"The value in row {row}, column {column} is {fault}.")


def cells_of(rows: Iterable[Sequence[str]], columns: Sequence[int]) -> Iterable[str]:
    return chain.from_iterable(map(row.__getitem__, columns) for row in rows)
