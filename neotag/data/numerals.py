"""Numbers as people write them: ``1,234.50``, ``1 234,5``, ``$12``, ``12.5%``, ``(3.1)`` and ``70 kg``."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from neotag.errors import InputError, on_command_line

_OTHER_MARK = {".": ",", ",": "."}
_THOUSANDS_SPACE = "[ \u00a0\u202f\u2009'\u2019]"
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪])"
_NUMERAL = re.compile(
    rf"""
    (?P<bracket>\()?
    (?P<sign>[+\-\u2212])?
    (?: (?P<currency>{_CURRENCY}) \s? (?P<late_sign>[\-\u2212])? )?
    (?P<digits>
        \d+ (?:[.,]\d*)?
      | [.,] \d+
      | [1-9]\d{{0,2}} (?:,\d\d)* (?:,\d{{3}})+ (?:\.\d*)?    # in India, the higher groups have two digits
      | [1-9]\d{{0,2}} (?:\.\d{{3}})+ (?:,\d*)?
      | [1-9]\d{{0,2}} (?:{_THOUSANDS_SPACE}\d{{3}})+ (?:[.,]\d*)?
    )
    (?P<exponent>[eE][+-]?\d+)?
    (?P<unit> \s?(?:{_CURRENCY}|%|°[CF]?) | \s[^\W\d_]{{1,3}} )?
    (?(bracket)\))
    """,
    re.VERBOSE,
)
_DECIMALS_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# Amounts in these currencies are written with a decimal point.
_POINT_CURRENCIES = ("$", "£")


class Numeral(NamedTuple):
    """A cell that spells a number. `digits` still have their points and commas."""

    cell: str
    negative: bool
    digits: str
    exponent: str
    unit: str

    @property
    def signs(self) -> list[str]:
        """Which of the point and the comma it has."""
        return [sign for sign in ".," if sign in self.digits]

    @property
    def mark(self) -> str | None:
        """The decimal mark that its own digits show. ``1,234`` and ``12`` show none."""
        signs = self.signs
        if not signs or (_DECIMALS_OR_THOUSANDS.fullmatch(self.digits) and not self.exponent):
            return None
        last = max(signs, key=self.digits.rindex)
        return last if self.digits.count(last) == 1 else _OTHER_MARK[last]

    def value(self, mark: str) -> float:
        digits = self.digits.replace(_OTHER_MARK[mark], "").replace(",", ".")
        size = float(digits + self.exponent)
        return -size if self.negative else size


def numeral(cell: str) -> Numeral | None:
    """The parts of a number, or None if the cell spells none. Accountants put a loss in brackets."""
    found = _NUMERAL.fullmatch(cell)
    if found is None:
        return None
    negative = bool(found["bracket"] or found["late_sign"]) or found["sign"] in ("-", "\u2212")
    digits = re.sub(_THOUSANDS_SPACE, "", found["digits"])
    unit = (found["currency"] or "") + (found["unit"] or "").strip()
    return Numeral(cell, negative, digits, found["exponent"] or "", unit)


def is_number(cell: str) -> bool:
    """Whether the cell is a bare number: one without a unit, brackets or spaces."""
    found = _NUMERAL.fullmatch(cell)
    return found is not None and not (found["bracket"] or found["currency"] or found["unit"] or " " in cell)


@dataclass(frozen=True)
class Notation:
    """What is known about a table's decimal mark before its cells are seen.

    Attributes
    ----------
    stated : the mark that the user named.
    semicolons : they separate the columns, which goes with decimal commas.
    typed : the file stores numbers as numbers, so a point in a cell never marks thousands.
    """

    stated: str | None = None
    semicolons: bool = False
    typed: bool = False

    def mark_of(self, number: Numeral) -> str | None:
        return number.mark or ("." if self.typed and number.signs == ["."] else None)

    def value(self, number: Numeral, mark: str | None) -> float | None:
        """None if the number is written with the other decimal mark."""
        return number.value(mark or ".") if self.mark_of(number) in (None, mark) else None

    def decimal_mark(self, numbers: Iterable[Numeral], elsewhere: str | None = None) -> str | None:
        """The mark of these numbers, or None if they need none. It is an error if that is in doubt.

        `elsewhere` is the mark that the table's other columns show.
        """
        if self.stated is not None:
            return self.stated
        numbers = list(numbers)
        example_of = {self.mark_of(number): number.cell for number in reversed(numbers) if number.signs}
        if "," in example_of and "." in example_of:
            raise _both_marks(example_of[","], example_of["."])
        if shown := [mark for mark in example_of if mark is not None]:
            return shown[0]
        if not example_of:
            return None
        return elsewhere or self._usual_mark(numbers)

    def _usual_mark(self, numbers: list[Numeral]) -> str:
        """For numbers such as 1,234 and 1.234, with nothing beside them that settles it."""
        marked = [number for number in numbers if number.signs]
        example_of = {number.signs[0]: number.cell for number in reversed(marked)}
        if len(example_of) == 2:
            raise _both_marks(example_of[","], example_of["."])
        (sign,) = example_of
        if marked[0].unit in _POINT_CURRENCIES:
            return "."
        if sign == "," and self.semicolons:
            return ","
        # Between semicolons, 1.234 beside whole numbers may well be a thousand.
        if sign == "." and not (self.semicolons and len(marked) < len(numbers)):
            return "."
        raise InputError(
            f"In {marked[0].cell!r} the {sign!r} may mark decimals or thousands; "
            f"name the decimal mark with {_decimal_option()}."
        )


def _decimal_option() -> str:
    return "--decimal" if on_command_line() else "decimal= when the file is read"


def _both_marks(with_comma: str, with_point: str) -> InputError:
    return InputError(
        f"The numbers {with_comma!r} and {with_point!r} use both marks; "
        f"say which is the decimal one with {_decimal_option()}."
    )
