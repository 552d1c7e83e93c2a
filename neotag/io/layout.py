"""What a user can say about how a table is written, where the file does not show it."""

from collections.abc import Mapping
from typing import Any, TypedDict

from neotag.errors import InputError

WHITESPACE = " "
_DELIMITER_WORDS = {"tab": "\t", "\\t": "\t", "space": WHITESPACE, "comma": ",", "semicolon": ";"}


class Layout(TypedDict, total=False):
    """The keywords that every reader takes. None, the default, leaves each to the documented rule.

    Attributes
    ----------
    encoding : of a text file; UTF-8 by default.
    delimiter : one character, ``"tab"``, or ``"space"`` for any run of spaces and tabs.
    header : whether the first row, below any title, names the columns.
    decimal : ``"."`` or ``","``.
    sheet : the name of the worksheet in an .xlsx file.
    """

    encoding: str | None
    delimiter: str | None
    header: bool | None
    decimal: str | None
    sheet: str | None


class SharedName(str):
    """A column name given for several files at once. It applies to those that have such a column."""

    found = False


def check_layout(layout: Mapping[str, Any]) -> None:
    # The command line adds "shared": its options serve several files, so they yield to what a file shows.
    if unknown := sorted(set(layout) - {*Layout.__annotations__, "shared"}):
        raise TypeError(f"Unexpected keyword argument {unknown[0]!r}.")
    if layout.get("decimal") not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {layout['decimal']!r}.")
    if not isinstance(layout.get("header"), bool | None):
        raise InputError(f"header must be True, False or None, not {layout['header']!r}.")
    delimiter = as_delimiter(layout.get("delimiter"))
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise InputError(f"The delimiter must be one character, 'tab' or 'space', not {delimiter!r}.")


def as_delimiter(given: str | None) -> str | None:
    return None if given is None else _DELIMITER_WORDS.get(given.lower(), given)
