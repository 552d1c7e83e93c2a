"""Numbers, labels and tables as they are shown to a reader, on the terminal and on a page alike."""

import decimal
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

DIGITS = 4  # significant ones: enough to compare two runs by eye
ALL_DIGITS = 10  # as many as a solver's tolerances leave meaningful
RELAXED_DIGITS = 7  # the papers compare relaxations at six decimals
_PLAIN_FROM = 1e-4  # a number outside this range is shorter with an exponent
_PLAIN_BELOW = 1e12


@dataclass
class Listing:
    """Finished cells. `words` says which columns hold text; the others hold numbers."""

    columns: list[str]
    rows: list[list[str]]
    words: list[bool]
    left_out: int = 0

    @classmethod
    def of(
        cls, columns: Mapping[str, Sequence[str]], words: Sequence[str], most_rows: int | None = None
    ) -> Self:
        """From each column's cells. `words` names the columns that hold text."""
        rows = [list(row) for row in zip(*columns.values(), strict=True)]
        shown = rows[:most_rows]
        return cls(list(columns), shown, [name in words for name in columns], len(rows) - len(shown))


def number(value: float | None, digits: int = DIGITS, rounding: str = decimal.ROUND_HALF_EVEN) -> str:
    """To `digits` significant digits. The digits before the point are all kept, so a count is exact.

    Examples
    --------
    >>> number(0.09302054155), number(18745.3), number(2.0), number(3.14159e-7)
    ('0.09302', '18,745', '2', '3.142e-7')
    """
    if value is None:
        return "none"
    if isinstance(value, numbers.Integral):
        return f"{int(value):,}"
    # The last digits of a float are noise, which must not turn a bound of 3 into 2.999.
    exact = decimal.Decimal(f"{value + 0.0:.13g}")
    is_plain = value == 0 or _PLAIN_FROM <= abs(value) < _PLAIN_BELOW
    if is_plain:
        digits = max(digits, exact.adjusted() + 1)
    rounded = decimal.Context(prec=digits, rounding=rounding).normalize(exact)
    return format(rounded, ",f" if is_plain else "e")


def lower_bound(value: float, digits: int = DIGITS) -> str:
    """Rounded down, so that it is still a bound."""
    return number(value, digits, decimal.ROUND_FLOOR)


def upper_bound(value: float, digits: int = DIGITS) -> str:
    return number(value, digits, decimal.ROUND_CEILING)


def share(value: float) -> str:
    """A score from 0 to 1. Only a perfect one shows as 1.00."""
    return f"{min(value, 0.99) if value < 1 - 1e-9 else value:.2f}"


def some_of(texts: Sequence[str], limit: int | None) -> str:
    """``a, b and 7 more``."""
    shown = texts[:limit]
    if len(shown) == len(texts):
        return ", ".join(shown)
    return f"{', '.join(shown)} and {len(texts) - len(shown):,} more"


def printable(label: object) -> str:
    """The label, with escapes for the characters that no font draws and that XML forbids."""
    text = str(label)
    if text.isprintable():
        return text
    return "".join(ascii(each)[1:-1] if _is_control(each) else each for each in text)


def _is_control(character: str) -> bool:
    code = ord(character)
    return code < 0x20 or 0x7F <= code < 0xA0 or 0xD800 <= code < 0xE000 or code in (0xFFFE, 0xFFFF)
