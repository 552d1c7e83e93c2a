"""From a table to tags: conditions such as ``flipper_length_mm > 206`` and ``island = Biscoe``.

The conditions come from the columns alone. The clusters have no say in them, so that a test against
shuffled clusters, or on items held out, stays fair.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from neotag.data.cells import truth_of
from neotag.data.columns import TableLike
from neotag.data.new_rows import as_new_rows
from neotag.data.roles import FEW_CATEGORIES
from neotag.data.table import Categories, Roles, TypedTable
from neotag.errors import InputError, TooLargeError
from neotag.labels import Label, counted, positions
from neotag.notes import Detail
from neotag.problems.clusters import Clusters
from neotag.problems.table import table_with_clusters
from neotag.problems.tags import TagTable
from neotag.results.columns import Role, SavedColumn
from neotag.results.rules import Condition

THRESHOLDS = 32
"""The most thresholds of a column at its quantiles."""

# Every threshold costs an entry in each row, so a large table gets fewer of them, and a huge one is refused.
_FEWEST_THRESHOLDS = 4
_COMFORTABLE_ENTRIES = 50_000_000
_MAX_ENTRIES = 400_000_000
# Beside its quantiles, a column is cut in this many of its widest gaps.
_WIDEST_GAPS = 2
# Only the commonest values of a column give conditions.
_MAX_CATEGORIES = 1_000


def table_tags(table: TableLike, clusters: Any = None, roles: Roles | None = None) -> TagTable:
    """The conditions that each row of a table meets, as its tags.

    `clusters` is as in `table_with_clusters`. A column that holds clusters gives no conditions.
    """
    typed, named = table_with_clusters(table, clusters, roles)
    typed.check_features()
    cells = len(typed.items) * len(typed.features)
    if cells * _FEWEST_THRESHOLDS > _MAX_ENTRIES:
        raise TooLargeError(
            f"A table of {cells:,} cells is past the limit of {_MAX_ENTRIES // _FEWEST_THRESHOLDS:,}; "
            "keep fewer columns, or a sample of the rows."
        )
    count = min(THRESHOLDS, max(_FEWEST_THRESHOLDS, _COMFORTABLE_ENTRIES // cells))
    notes = list(typed.notes)
    conditions = [
        each for name, column in typed.features.items() for each in _conditions(name, column, count, notes)
    ]
    if not conditions:
        raise InputError(" ".join(["No column of the table gives a condition.", *notes]))
    positions(conditions, "condition")
    if named is not None:
        notes += _giveaways(typed.features, typed.items, named)
    tags = conditions_met(typed.items, typed.features, conditions)
    return replace(tags, clusters=named, notes=tuple(notes), origin=typed.origin, columns=typed.saved())


def apply_conditions(
    table: TableLike,
    conditions: Sequence[Condition],
    clusters: Any = None,
    columns: Mapping[str, SavedColumn] | None = None,
) -> TagTable:
    """Which of the given conditions each row of another table meets. `clusters` is as in `table_tags`.

    `columns` say how the first table was read. Without them, the conditions must show it.
    """
    saved = {**_columns_shown_by(conditions), **(columns or {})}
    needed = dict.fromkeys(each.column for each in conditions)

    def read(table: TableLike, roles: Roles) -> TypedTable:
        return as_new_rows(table, saved, needed, roles)

    typed, named = table_with_clusters(table, clusters, read=read)
    return replace(conditions_met(typed.items, typed.features, conditions), clusters=named, notes=typed.notes)


def _columns_shown_by(conditions: Sequence[Condition]) -> dict[str, SavedColumn]:
    values: dict[str, list[float | str]] = {each.column: [] for each in conditions}
    for each in conditions:
        if each.value is not None:
            values[each.column].append(each.value)
    saved = {}
    for name, tested in values.items():
        words = tuple(value for value in tested if isinstance(value, str))
        if len(words) < len(tested):
            saved[name] = SavedColumn(Role.NUMBER)
            continue
        is_flag = all(len(word) > 1 and truth_of(word) is not None for word in words)
        saved[name] = SavedColumn(Role.FLAG if is_flag else Role.CATEGORY, values=words, is_partial=True)
    return saved


def conditions_met(
    items: tuple[Label, ...], typed: Mapping[str, np.ndarray | Categories], conditions: Sequence[Condition]
) -> TagTable:
    rows = [np.flatnonzero(holds(each, typed[each.column])).astype(np.int32) for each in conditions]
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    indices = np.concatenate([np.empty(0, np.int32), *rows])
    by_condition = sparse.csc_array((np.ones(len(indices), bool), indices, starts), (len(items), len(rows)))
    return TagTable(items, tuple(conditions), by_condition.tocsr())


def _missing(column: np.ndarray | Categories) -> np.ndarray:
    return column.codes < 0 if isinstance(column, Categories) else np.isnan(column)


def holds(condition: Condition, column: np.ndarray | Categories) -> np.ndarray:
    """For each row, whether it meets the condition."""
    return np.where(_missing(column), condition.passes_gaps, _holds_if_known(condition, column))


def _holds_if_known(condition: Condition, column: np.ndarray | Categories) -> np.ndarray | bool:
    operator = condition.operator
    value = condition.value
    if value is None:
        return operator == "is known"
    if not isinstance(column, Categories):
        return column > float(value) if operator == ">" else column <= float(value)
    equal = column.codes == (column.names.index(value) if value in column.names else len(column.names))
    return equal if operator == "=" else ~equal


def _conditions(
    name: str, column: np.ndarray | Categories, count: int, notes: list[str]
) -> Iterator[Condition]:
    if isinstance(column, Categories):
        yield from _category_conditions(name, column, notes)
    else:
        for threshold in thresholds(column, count):
            yield from (Condition(name, ">", threshold), Condition(name, "<=", threshold))
    if _missing(column).any():
        yield Condition(name, "is missing")
        yield Condition(name, "is known")


def _category_conditions(name: str, column: Categories, notes: list[str]) -> Iterator[Condition]:
    rows = column.counts()
    kept = np.arange(len(rows))
    if len(rows) > FEW_CATEGORIES:
        # A value that one row has, such as a name or a remark, could only learn that row by heart.
        commonest = np.argsort(-rows, kind="stable")[:_MAX_CATEGORIES]
        kept = np.sort(commonest[rows[commonest] > 1])
    if len(kept) < len(rows):
        rare = counted(len(rows) - len(kept), "rare value")
        notes.append(Detail(f"Made no condition of {rare} in the column {name!r}."))
    for at in kept:
        yield Condition(name, "=", column.names[at])
        if 2 < len(rows) <= FEW_CATEGORIES:
            yield Condition(name, "!=", column.names[at])


def thresholds(numbers: np.ndarray, count: int = THRESHOLDS) -> list[float]:
    """Round numbers that cut a column in different places: near `count` quantiles, and in its widest gaps.

    Examples
    --------
    >>> thresholds(np.array([1.37, 1.62, 9.84, 31.9]))
    [1.5, 5.0, 20.0]
    """
    ordered = np.sort(numbers[np.isfinite(numbers)]).astype(float)
    distinct = np.unique(ordered)
    gaps = np.argsort(-np.diff(distinct), kind="stable")
    # A small group that stands far off, which no quantile would separate, lies beyond a wide gap.
    spans = [(at, at + 1) for at in (gaps if len(gaps) <= count else gaps[:_WIDEST_GAPS])]
    if len(gaps) > count:
        marks = np.searchsorted(
            distinct, np.quantile(ordered, (np.arange(count + 1) + 0.5) / (count + 1), method="lower")
        )
        spans += [
            (min(low, len(gaps) - 1), min(max(high, low + 1), len(gaps))) for low, high in pairwise(marks)
        ]
    cuts: dict[int, float] = {}
    for low, high in spans:
        threshold = roundest(float(distinct[low]), float(distinct[high]))
        cuts.setdefault(int(np.searchsorted(distinct, threshold, side="right")), threshold)
    return sorted(cuts.values())


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` to just under `high`; of several, the most central."""
    start = Decimal(repr(low))
    end = Decimal(repr(high))
    exponent = max(abs(start), abs(end)).adjusted() + 1
    for step in (Decimal(digit).scaleb(exponent - at) for at in range(20) for digit in (5, 1)):
        first = math.ceil(start / step)
        last = math.ceil(end / step) - 1
        if first <= last:
            return float(min(max(round((start + end) / 2 / step), first), last) * step)
    return low


def _giveaways(
    typed: Mapping[str, np.ndarray | Categories], items: Sequence[Label], clusters: Clusters
) -> Iterable[str]:
    """A note for each column of categories that is the clusters under other names."""
    suspects = {
        name: column
        for name, column in typed.items()
        if isinstance(column, Categories) and len(column.names) == len(clusters) > 1
    }
    row = positions(items, "item") if suspects else {}
    for name, column in suspects.items():
        held = [
            {column.codes[row[str(item)]] for item in ids if str(item) in row} for ids in clusters.values()
        ]
        if all(len(codes) == 1 for codes in held) and len(set().union(*held)) == len(held):
            yield f"The column {name!r} repeats the clusters; leave it out to see what else tells them apart."
