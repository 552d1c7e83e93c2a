"""Cells that hold a list, such as ``jazz;chess``."""

import ast
import json
from collections import Counter
from collections.abc import Sequence

from neotag.data.sheet import NONE
from neotag.errors import InputError, named
from neotag.io.layout import WHITESPACE, as_delimiter


def split_cells(
    cells: Sequence[str], separator: str | None, *, plural: bool, one_row_each: bool, notes: list[str]
) -> list[list[str]]:
    """The labels in each distinct cell of a column.

    Parameters
    ----------
    plural : the column's name says that it holds lists.
    one_row_each : no id has two rows, as some would in a long table.
    """
    if separator is None and (plural or one_row_each):
        filled = [cell for cell in cells if cell]
        if are_literals(filled):
            return [_literal(cell) if cell else [] for cell in cells]
        separator = _find_separator(filled, plural, one_row_each, notes)
    elif separator is None and (mark := next((m for m in ";|" if any(m in cell for cell in cells)), None)):
        notes.append(f"Cells with {mark!r} are read whole; {named('list_separator')} splits them.")
    if separator in (None, NONE, ""):
        return [[cell] if cell else [] for cell in cells]
    return [_split(cell, as_delimiter(separator) or "") for cell in cells]


def are_literals(cells: Sequence[str]) -> bool:
    """Whether the cells that are not empty are all lists in brackets."""
    return any(cells) and all(cell[0] + cell[-1] == "[]" for cell in cells if cell)


def holds_lists(cells: Sequence[str]) -> bool:
    """Whether most distinct cells split at one mark into labels that recur, whatever the column's name."""
    return any(
        2 * sum(mark in cell for cell in cells) > len(cells) and _pieces_recur(cells, mark) for mark in "|;,"
    )


def _pieces_recur(cells: Sequence[str], mark: str) -> bool:
    pieces = Counter(piece for cell in cells for piece in set(_split(cell, mark)))
    return max(pieces.values(), default=0) > 1


def _split(cell: str, separator: str) -> list[str]:
    return list(filter(None, map(str.strip, cell.split(None if separator == WHITESPACE else separator))))


def _literal(cell: str) -> list[str]:
    """A list as JSON or Python writes it. pandas saves a column of lists that way."""
    try:
        values = json.loads(cell, parse_int=str, parse_float=str)
    except ValueError:
        try:
            values = ast.literal_eval(cell) if "' '" not in cell else _split(cell[2:-2], "' '")
        except (ValueError, SyntaxError, TypeError, MemoryError):
            values = _split(cell[1:-1], "," if "," in cell else WHITESPACE)
    return [str(value) for value in values]


def _find_separator(cells: Sequence[str], plural: bool, one_row_each: bool, notes: list[str]) -> str | None:
    present = [mark for mark in "|;,\t" if any(mark in cell for cell in cells)]
    if present[:2] == ["|", ";"]:
        raise InputError(
            f"The lists in the cells hold both '|' and ';'; choose with {named('list_separator')}."
        )
    if present:
        # Without a plural name, only labels that recur in different cells tell a list from "Paris, Texas".
        if plural or present[0] != "," or _pieces_recur(cells, ","):
            if not plural or len(present) > 1:
                notes.append(f"Split the cells into lists at {present[0]!r}; see {named('list_separator')}.")
            return present[0]
        notes.append(f"Cells with ',' are read whole; {named('list_separator')} splits them.")
        return None
    spaced = [cell for cell in cells if len(cell.split()) > 1]
    words = [word for cell in spaced for word in cell.split()]
    if spaced and (all(word[0] in "#@" for word in words) or all(map(str.isdigit, words))):
        return WHITESPACE
    if spaced and plural and one_row_each:
        raise InputError(
            f"The cell {spaced[0][:60]!r} may be one label or several; "
            f"say which with {named('list_separator', NONE)} or {named('list_separator', 'space')}."
        )
    return None
