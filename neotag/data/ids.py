"""Which column names the items. Every reader of files and of DataFrames asks here."""

from collections.abc import Iterable, Sequence

import numpy as np

from neotag.data import column_names
from neotag.data.cells import counts_rows, has_fractions, is_padded, is_whole
from neotag.data.sheet import ROWS_TO_TRUST_A_PATTERN, Sheet
from neotag.errors import InputError, named
from neotag.labels import Label

# Of 30 measurements among 60 possible values, all differ about once in 10,000 times.
_ROWS_TO_TRUST_NO_TIES = 30
# A running number may skip or repeat in the other rows.
_COUNTING_SHARE = 0.9


def row_id_column(sheet: Sheet, free: Sequence[int], only_numbers: bool = False) -> int | None:
    """The column of ids, among the `free` ones of a table that has one row for each item.

    It differs in every row. It is named like ids; or else is the first, and holds words or codes such as 007.
    If the other columns must hold `only_numbers`, a column of words is the ids wherever it stands.
    """
    called_so = [at for at in free if sheet.header and _is_named_like_ids(sheet, at, free[0])]
    # The row numbers that pandas and R write yield to real ids.
    called_so.sort(key=lambda at: column_names.plain(sheet.names[at]) in column_names.ROW_NUMBER)
    for at in called_so:
        if sheet.is_unique(at) and not has_fractions(sheet.column(at)):
            return at
    if len(free) < 2:
        return None
    for at in free if only_numbers else free[:1]:
        if _holds_names(sheet, at):
            return at
    first = sheet.column(free[0])
    is_coded = any(map(is_padded, first)) or (counts_rows(first) and not sheet.header)
    return free[0] if is_coded and may_hold_ids(sheet, free) else None


def _is_named_like_ids(sheet: Sheet, at: int, first: int) -> bool:
    """Further along a short table, "user" or "no" above numbers may be a count that happens not to repeat."""
    name = sheet.names[at]
    if not column_names.names_ids(name) or (not name and at != first):
        return False
    if at == first or column_names.surely_names_ids(name):
        return True
    return len(sheet.column(at)) >= ROWS_TO_TRUST_A_PATTERN or sheet.holds_words(at)


def _holds_names(sheet: Sheet, at: int) -> bool:
    return sheet.holds_words(at) and sheet.is_unique(at)


def may_hold_ids(sheet: Sheet, free: Sequence[int]) -> bool:
    """Whether the first free column has distinct whole numbers, and that is unlikely to be chance."""
    cells = sheet.column(free[0])
    if len(free) < 2 or len(cells) < 3 or not all(map(is_whole, cells)) or not sheet.is_unique(free[0]):
        return False
    if len(cells) >= ROWS_TO_TRUST_A_PATTERN or any(map(is_padded, cells)):
        return True
    return any(has_fractions(sheet.column(at)) for at in free[1:])


def numbers_the_rows(sheet: Sheet, at: int) -> bool:
    """Whether it is the first column, and holds the row numbers that pandas and R write."""
    is_named_so = sheet.header and column_names.plain(sheet.names[at]) in column_names.ROW_NUMBER
    return at == 0 and is_named_so and all(map(is_whole, sheet.column(at))) and sheet.is_unique(at)


def is_running_number(numbers: np.ndarray) -> bool:
    """Whether whole numbers count the rows: in order, shuffled, or with some rows filtered out."""
    rows = len(numbers)
    if rows < ROWS_TO_TRUST_A_PATTERN:
        return False
    if np.count_nonzero(np.diff(numbers) == 1) >= _COUNTING_SHARE * (rows - 1):
        return bool(len(np.unique(numbers)) >= _COUNTING_SHARE * rows)
    room = np.ptp(numbers) + 1
    most_room = 2 * rows if rows >= _ROWS_TO_TRUST_NO_TIES else rows
    return bool(rows <= room <= most_room and len(np.unique(numbers)) == rows)


def item_column(sheet: Sheet, free: Sequence[int], tag: int | None = None) -> int | None:
    """The column of ids in a table of tags, where an item may have several rows.

    It is named like ids, or else is the first of the `free` columns that does not hold the `tag`.
    """
    called_so = [at for at in free if column_names.plain(sheet.names[at]) in column_names.ITEM]
    if tag is None:
        called_so = [at for at in called_so if not _is_tag_named_like_ids(sheet, at, free)]
    if (found := sheet.known(column_names.ITEM, among=called_so)) is not None:
        return found
    first = next((at for at in free if at != tag), None)
    if first is None or (sheet.has_types and len(free) < 2):
        return None
    if not sheet.has_types:
        only_flags = len(free) > 2 and len(sheet.column(first)) > 2 and all(map(sheet.is_binary, free))
        return None if only_flags else first
    is_count = tag is None and sheet.holds_numbers(first) and not may_hold_ids(sheet, free)
    return None if is_count and not column_names.names_ids(sheet.names[first]) else first


def _is_tag_named_like_ids(sheet: Sheet, at: int, free: Sequence[int]) -> bool:
    """In a table with a column for each tag, one of the tags may be "user" or "name"."""
    if not sheet.holds_numbers(at):
        return False
    if at == free[0] or (len(free) < 3 and not sheet.has_types):
        return len(free) > 2 and len(sheet.column(at)) > 2 and all(map(sheet.is_binary, free))
    others_count = all(sheet.holds_numbers(other) for other in free if other != at)
    return sheet.is_binary(at) or (others_count and not sheet.is_unique(at))


def check_one_id_column(sheet: Sheet, item: int, others: Iterable[int]) -> None:
    """Refuse to choose between the ids of two kinds of thing, such as ``userId`` and ``movieId``."""
    own = column_names.plain(sheet.names[item])
    if not sheet.header or own in ("item", "node", "vertex"):
        return
    for at in others:
        name = column_names.plain(sheet.names[at])
        names_other_ids = name.endswith("id") and name not in column_names.TAG + column_names.CLUSTER
        if not (names_other_ids and column_names.names_ids(sheet.names[at]) and all(sheet.column(at))):
            continue
        if not sheet.is_unique(item):
            in_doubt = own != "id"
        elif sheet.is_unique(at):
            in_doubt = column_names.name_two_kinds(own, name)
        else:  # a plain "id" may just number the pairs of an item and a tag
            in_doubt = own == "id" and sheet.known(("tag", "tagid")) is not None
        if in_doubt:
            raise InputError(
                f"Both {sheet.label(item)} and {sheet.label(at)} hold ids; "
                f"say which are the items with {named('id_column')}."
            )


def total_row_notes(ids: Sequence[Label]) -> list[str]:
    if str(ids[-1]).casefold() not in ("total", "grand total", "sum", "mean", "average"):
        return []
    return [f"The last row, {ids[-1]!r}, is read as an item; delete it if it sums up the others."]
