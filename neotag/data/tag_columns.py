"""Which columns of a table of tags hold the items and the tags, and how the tags are laid out."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from neotag.data import column_names
from neotag.data.cells import stands_for_number
from neotag.data.ids import check_one_id_column, item_column
from neotag.data.sheet import Sheet

Form: TypeAlias = Literal["long", "table", "lines", "categories"]

# A long table has at most this many columns beside the ids: the tag, a count, and perhaps a time.
_LONG_WIDTH = 3
# Another column of ids stands near the front, if there is one.
_COLUMNS_TO_LOOK_AT = 20


@dataclass(frozen=True)
class TagColumns:
    """Positions of columns. `rest` hold the tags in one way or another; `per_row` clusters or periods."""

    item: int | None
    rest: list[int]
    per_row: dict[str, int] = field(default_factory=dict)


def tag_columns(
    sheet: Sheet,
    per_row: dict[str, int],
    item: int | None = None,
    tag: int | None = None,
    ignored: Collection[int | None] = (),
    find_ids: bool = True,
) -> TagColumns:
    """`item` and `tag` are the columns that the user named, if any."""
    taken = {item, tag, *per_row.values(), *ignored}
    rest = [at for at in range(len(sheet.names)) if at not in taken]
    is_guessed = item is None and find_ids and bool(rest)
    if is_guessed:
        likely_tag = tag if tag is not None or len(rest) > _LONG_WIDTH else named_tag_column(sheet, rest)
        item = item_column(sheet, rest, likely_tag)
    # pandas and R write the rows' numbers under a blank header cell.
    if sheet.header and len(rest) > 1 and not column_names.plain(sheet.names[rest[0]]):
        if item == rest[0] and _has_ids_after_row_numbers(sheet, rest):
            item = rest[1]
        rest = rest[1:]
    rest = [at for at in rest if at != item]
    if is_guessed and item is not None and not sheet.has_types:
        others = rest[:_COLUMNS_TO_LOOK_AT]
        if len(rest) > _LONG_WIDTH:
            others = [at for at in others if not sheet.is_binary(at)]
        check_one_id_column(sheet, item, others)
    return TagColumns(item, rest, per_row)


def _has_ids_after_row_numbers(sheet: Sheet, free: Sequence[int]) -> bool:
    if len(free) < 3:
        return False
    return column_names.names_ids(sheet.names[free[1]]) or (
        len(free) == 3 and not sheet.holds_numbers(free[2])
    )


def named_tag_column(sheet: Sheet, free: Sequence[int]) -> int | None:
    surest_lists = column_names.TAG_LIST[:3]
    return sheet.known(surest_lists + column_names.TAG + column_names.TAG_LIST, among=free)


def node_label_column(sheet: Sheet, columns: TagColumns) -> int | None:
    """Gephi's table of nodes starts with ``Id,Label``. There the label is the node's name, and no tag."""
    starts_so = sheet.header and [column_names.plain(name) for name in sheet.names[:2]] == ["id", "label"]
    if not (starts_so and columns.item == 0 and 1 in columns.rest and len(columns.rest) > 1):
        return None
    labels = [label for label in sheet.column(1) if label]
    are_names = not labels or 4 * len(set(labels)) > 3 * len(labels)  # a few nodes may share a name
    return 1 if are_names and sheet.is_unique(0) else None


def form_with_header(sheet: Sheet, columns: TagColumns) -> Form | None:
    """None if some columns hold words that are neither tags nor categories."""
    rest = columns.rest
    tag = named_tag_column(sheet, rest)
    if len(rest) == 1:
        is_flag = tag is None and sheet.is_binary(rest[0]) and "x" not in sheet.column(rest[0])
        return "table" if is_flag else "long"
    words = [at for at in rest if not sheet.holds_numbers(at)]
    if tag is not None and (tag in words or (len(rest) <= _LONG_WIDTH and not sheet.is_binary(tag))):
        # A 0/1 table may have a column of classes that happens to be called "label" or "category".
        others = [at for at in rest if at != tag]
        if len(others) < _LONG_WIDTH or not all(map(sheet.is_binary, others)):
            return "long"
    if words == rest and all(re.fullmatch(r"\D+\d+", sheet.names[at]) for at in rest):
        return "lines"
    wordy = columns_of_words(sheet, words)
    if not wordy:
        return "table"
    return "categories" if wordy == rest and look_like_categories(sheet, columns) else None


def columns_of_words(sheet: Sheet, places: Sequence[int]) -> list[int]:
    """Those in which fewer than half of the cells are numbers."""
    cells = {at: sheet.column(at) for at in places}
    return [at for at, of in cells.items() if 2 * sum(map(stands_for_number, of)) < len(of)]


def look_like_categories(sheet: Sheet, columns: TagColumns) -> bool:
    """Each item has one row, and each column a few values."""
    if columns.item is not None and not sheet.is_unique(columns.item):
        return False
    return all(2 * len(set(cells)) <= len(cells) for cells in map(sheet.column, columns.rest))
