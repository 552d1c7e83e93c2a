"""What a user can say about how a file is written, where the file does not show it."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from neotag.errors import InputError, named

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
    first_id : the number of the first row, in a file without ids.
    node_ids : the attribute that names the nodes of a graph file, or ``"id"`` for the file's own ids.
    """

    encoding: str | None
    delimiter: str | None
    header: bool | None
    decimal: str | None
    sheet: str | None
    first_id: int | None
    node_ids: str | None


def check_layout(layout: Mapping[str, Any]) -> None:
    # The command line adds "shared": its options serve several files, so they yield to what a file shows.
    if unknown := sorted(set(layout) - {*Layout.__annotations__, "shared"}):
        raise TypeError(f"Unexpected keyword argument {unknown[0]!r}.")
    if layout.get("decimal") not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {layout['decimal']!r}.")
    if not isinstance(layout.get("header"), bool | None):
        raise InputError(f"header must be True, False or None, not {layout['header']!r}.")
    if not isinstance(layout.get("first_id"), int | None):
        raise InputError(f"{named('first_id')} takes a whole number, not {layout['first_id']!r}.")
    delimiter = as_delimiter(layout.get("delimiter"))
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n\0'):
        raise InputError(f"The delimiter must be one character, 'tab' or 'space', not {delimiter!r}.")
    try:
        "".encode(layout.get("encoding") or "utf-8")
    except LookupError:
        raise InputError(f"There is no encoding {layout['encoding']!r}; try cp1252 or utf-16.") from None


def as_delimiter(given: str | None) -> str | None:
    return None if given is None else _DELIMITER_WORDS.get(given.lower(), given)


def option(keyword: str) -> str:
    """A reader's keyword as `named` spells it, for those whose flag has another name."""
    flags = {
        "weight": "--weight-column",
        "ignore_columns": "--ignore-column",
    }
    return named(keyword, flag=flags.get(keyword))


def table_option() -> str:
    """The way to give a table of measurements."""
    return "--table" if named("table") == "--table" else "DescriptionProblem.from_table"


def as_names(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)
