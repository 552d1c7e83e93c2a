"""Numbers in text cells, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Iterable

from neotag.data.values import fault_of, to_float
from neotag.errors import InputError, named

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


def holds_words(cells: list[str]) -> bool:
    """A few words among numbers are faulty values, to be reported with their row."""
    return 2 * sum(bool(cell) and not stands_for_number(cell) for cell in cells) > len(cells)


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
                f"say which is the decimal one with {named('decimal')}."
            )
        marked, mark = (commas, ",") if commas else (points, ".")
        if not marked:
            return
        # Semicolons go with decimal commas. There, 1.234 beside plain whole numbers may be a thousand.
        unusual = (mark == "." and len(marked) < len(numbers)) if self._delimiter == ";" else mark == ","
        if unusual and all(map(_GROUPED[mark].fullmatch, marked)):
            raise InputError(
                f"In {marked[0]!r} the {mark!r} may mark decimals or thousands; "
                f"name the decimal mark with {named('decimal')}."
            )
        self.mark = mark

    def convert(self, cell: str, negative: bool = True) -> float | str:
        """The cell's finite number or, as text, what is wrong with it."""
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
            return f"missing ({cell!r})" if cell else "missing"
        if number is not None:
            return fault_of(number)
        if is_number(cell):
            return f"{cell!r}, but the decimal mark is {self.mark!r}; see {named('decimal')}"
        return f"{cell[:60]!r}, not a number"
