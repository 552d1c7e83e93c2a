"""What the text of a cell spells: a gap, a truth value, a whole number or a date."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from neotag.data.numerals import is_number, numeral
from neotag.data.values import is_missing

# All of these are in lower case.
TRUTH_VALUES = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
GAPS = frozenset(("", "na", "n/a", "#n/a", "nan", "<na>", "null", "?"))
# Among words these may be a category, as "None" is among symptoms.
GAPS_AMONG_NUMBERS = GAPS | {"none", "-", "--", "\u2013", "\u2014", ".", "..", "n.a.", "missing"}
INFINITIES = frozenset(("inf", "-inf", "infinity", "-infinity"))

_FLAG_VALUES = TRUTH_VALUES | {"1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0}
_INITIALS = {"t": 1.0, "f": 0.0, "y": 1.0, "n": 0.0}
_MARKS_A_TAG = {"", "x", *_FLAG_VALUES}
_NUMBER_WORDS = {*TRUTH_VALUES, *GAPS, "none", *INFINITIES} - {""}
_LONGEST_WHOLE_NUMBER = 100  # Python refuses to convert far longer ones

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_TIME = r"[0-2]?\d:[0-5]\d(?::[0-6]\d(?:[.,]\d+)?)?(?:\s?[ap]m)?(?:\s?(?:z|utc|[+-]\d\d:?(?:\d\d)?))?"
_DATE = re.compile(
    rf"""
    (?: \d{{4}} [-/.] [01]?\d [-/.] {_DAY}
      | {_DAY} [-/] {_DAY} [-/] \d\d(?:\d\d)?
      | {_DAY} \. {_DAY} \. \d{{4}}
      | [0-3]\d \. [01]\d \. \d\d
      | {_DAY} \.? [-\s] {_MONTH} ,? [-\s] \d\d(?:\d\d)?
      | (?:[a-z]+,\s)? {_MONTH} \s {_DAY} ,? \s \d{{4}}
    )
    (?: (?:t|,?\s) {_TIME} )?
    | {_TIME}
    """,
    re.VERBOSE | re.IGNORECASE,
)


def as_cell(value: object) -> str:
    """A value of a DataFrame as a file would spell it, without the spaces around it."""
    if is_missing(value):
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
    # A column of whole numbers turns into floats when one is missing, and must still be spelt the same.
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return str(value).strip()


def stands_for_number(cell: str) -> bool:
    """Whether the cell belongs in a column of numbers, as ``NaN`` and ``TRUE`` do."""
    return is_number(cell) or cell.lower() in _NUMBER_WORDS


def is_whole(cell: str) -> bool:
    return cell.isascii() and cell.isdigit() and len(cell) < _LONGEST_WHOLE_NUMBER


def is_padded(cell: str) -> bool:
    """Whether it is a code such as 007, which is no amount."""
    return cell[:1] == "0" and cell[1:2].isdigit()


def is_date(cell: str) -> bool:
    """Whether it is a date or a time of day. Which number is the month does not matter here."""
    return _DATE.fullmatch(cell) is not None


def truth_of(cell: str) -> float | None:
    """1 or 0 for the value of a flag, such as ``TRUE``, ``no``, ``Y`` or ``0``."""
    text = cell.lower()
    return _FLAG_VALUES.get(text, _INITIALS.get(text))


def spellings_of_truth(truth: float) -> list[str]:
    """Every cell, in lower case, whose `truth_of` is this."""
    return [text for text, value in (_FLAG_VALUES | _INITIALS).items() if value == truth]


def holds_words(cells: Sequence[str]) -> bool:
    """A few words among numbers are faulty values, to be reported with their row."""
    words = [cell for cell in cells if cell and not (stands_for_number(cell) or numeral(cell))]
    return 2 * len(words) > len(cells)


def is_binary(cells: Collection[str]) -> bool:
    """Whether each cell says only if its row has the column's tag."""
    return {cell.lower() for cell in set(cells)} <= _MARKS_A_TAG


def has_fractions(cells: Collection[str]) -> bool:
    """Whether these are measurements: mostly numbers, and some of them not whole."""
    numbers = [number for number in map(numeral, cells) if number is not None]
    if 2 * len(numbers) <= len(cells):
        return False
    return any(number.value(number.mark or [*number.signs, "."][0]) % 1 > 0 for number in numbers)


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether each cell is the whole number after the one above it."""
    if not (cells and is_whole(cells[0])):
        return False
    return all(cell == str(number) for number, cell in enumerate(cells, int(cells[0])))
