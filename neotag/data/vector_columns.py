"""Which columns of a table of vectors hold the ids, the known classes and the features."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from neotag.data import column_names
from neotag.data.cells import is_whole
from neotag.data.ids import may_hold_ids, numbers_the_rows, row_id_column
from neotag.data.plausibility import doubtful_features
from neotag.data.sheet import NONE, Sheet
from neotag.errors import named
from neotag.notes import Detail


@dataclass(frozen=True)
class VectorColumns:
    item: int | None
    truth: int | None
    features: list[int]


def vector_columns(
    sheet: Sheet, id_column: str | None = None, truth_column: str | None = None, ignored: Collection[str] = ()
) -> VectorColumns:
    """The arguments are the user's words, if any. What was assumed is added to the sheet's notes."""
    item = sheet.find(id_column)
    truth = sheet.find(truth_column)
    taken = {item, truth, *map(sheet.find, ignored)}
    free = [at for at in range(len(sheet.names)) if at not in taken]
    if truth_column is None and (truth := _truth_column(sheet, free)) is not None:
        free.remove(truth)
        sheet.notes.append(
            Detail(f"The column {sheet.label(truth)} serves as the truth{_see(sheet, 'truth_column')}.")
        )
    if item is None and id_column != NONE and len(free) > 1:
        item = _id_column(sheet, free)
    features = [at for at in free if at != item]
    if len(features) > 1 and numbers_the_rows(sheet, features[0]):
        features.pop(0)
    if id_column != NONE:
        features = _without_other_ids(sheet, features)
    return VectorColumns(item, truth, features)


def _see(sheet: Sheet, option: str) -> str:
    """Only the readers of files have these options."""
    return "" if sheet.has_types else f"; see {named(option)}"


def _id_column(sheet: Sheet, free: list[int]) -> int | None:
    item = row_id_column(sheet, free, only_numbers=True)
    first = free[0]
    if item is None:
        # Words can be no feature, and a message about the id that repeats is the more helpful one.
        is_named_so = sheet.header and column_names.names_ids(sheet.names[first])
        return first if is_named_so and sheet.holds_words(first) else None
    is_evident = column_names.names_ids(sheet.names[item]) or (item == first and sheet.holds_words(first))
    note = f"Read column {sheet.label(item)} as ids"
    if is_evident:
        sheet.notes.append(Detail(f"{note}."))
    elif sheet.has_types or sheet.holds_words(item):
        sheet.notes.append(f"{note}{_see(sheet, 'id_column')}.")
    else:
        sheet.notes.append(f"{note}; {named('id_column', NONE)} makes it a feature.")
    return item


def _without_other_ids(sheet: Sheet, features: list[int]) -> list[int]:
    """Whole numbers under a name such as ``customer_id`` are no amounts, even if some repeat."""
    called_so = [at for at in features if column_names.surely_names_ids(sheet.names[at])]
    ids = [at for at in called_so if _is_whole(sheet, at) and not sheet.is_binary(at)]
    if not ids or len(ids) == len(features):
        return features
    sheet.notes.append(f"Left out the {sheet.labels(ids)} as ids; under another name it would be a feature.")
    return [at for at in features if at not in ids]


def _is_whole(sheet: Sheet, at: int) -> bool:
    return all(is_whole(cell.removesuffix(".0").lstrip("-")) for cell in sheet.column(at))


def _truth_column(sheet: Sheet, free: list[int]) -> int | None:
    """A column named like ``class``. Among other whole numbers it must be the last: it may count a word."""
    found = sheet.known(column_names.TRUTH, among=free)
    if found is None or len(free) < 2:
        return None
    cells = sheet.column(found)
    if len(set(cells)) == len(cells):
        return None
    if sheet.holds_words(found):
        return found
    if not _is_whole(sheet, found):
        return None
    stands_out = found == free[-1] or 2 * sum(_is_whole(sheet, at) for at in free) <= len(free)
    return found if stands_out else None


def doubts(sheet: Sheet, columns: VectorColumns, values: np.ndarray) -> dict[int, str]:
    """The features that may hold "ids" or "classes", by their positions in the sheet."""
    found = doubtful_features(values, [sheet.names[at] for at in columns.features])
    if columns.item is None and may_hold_ids(sheet, columns.features):
        found[0] = "ids"
    return {columns.features[at]: what for at, what in found.items()}
