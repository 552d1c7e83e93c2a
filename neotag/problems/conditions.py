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

from neotag.data import column_names
from neotag.data.values import as_list, is_pandas
from neotag.errors import InputError, TooLargeError
from neotag.labels import Label, counted, positions, preview
from neotag.problems.clusters import Clusters, as_clusters, group_pairs
from neotag.problems.table import (
    Categories,
    as_categories,
    as_frame,
    as_numbers,
    id_column,
    row_ids,
    table_columns,
)
from neotag.problems.tags import TagTable
from neotag.results.rules import Condition

THRESHOLDS = 32
"""The most thresholds of a column at its quantiles."""

# Every threshold costs an entry in each row, so a large table gets fewer of them, and a huge one is refused.
_FEWEST_THRESHOLDS, _COMFORTABLE_ENTRIES, _MAX_ENTRIES = 4, 50_000_000, 400_000_000
_WIDEST_GAPS = 2
_MAX_CATEGORIES = 1_000
_MAX_NEGATED_CATEGORIES = 12  # among more, "anything but this one" says next to nothing


def table_tags(table: Any, clusters: Any = None) -> TagTable:
    """The conditions that each row of a table meets, as its tags.

    `clusters` is the name of a column, or anything that `as_clusters` takes; by default a column called
    ``cluster``, if there is one. A column that holds the clusters gives no conditions.
    """
    frame = as_frame(table)
    source = _cluster_column(frame, clusters)
    found = table_columns(frame, [] if source is None else [source])
    cells = len(frame) * len(found.columns)
    if cells * _FEWEST_THRESHOLDS > _MAX_ENTRIES:
        raise TooLargeError(
            f"A table of {cells:,} cells is past the limit of {_MAX_ENTRIES // _FEWEST_THRESHOLDS:,}; "
            "keep fewer columns, or a sample of the rows."
        )
    count = min(THRESHOLDS, max(_FEWEST_THRESHOLDS, _COMFORTABLE_ENTRIES // cells))
    notes = list(found.notes)
    conditions = [
        each for name, column in found.columns.items() for each in _conditions(name, column, count, notes)
    ]
    if not conditions:
        raise InputError(" ".join(["No column of the table gives a condition.", *notes]))
    positions(conditions, "condition")
    named = _row_clusters(frame, found.items, clusters if source is None else frame[source])
    if named is not None:
        notes += _giveaways(found.columns, found.items, named)
    return replace(_tagged(found.items, found.columns, conditions), clusters=named, notes=tuple(notes))


def apply_conditions(table: Any, conditions: Sequence[Condition], clusters: Any = None) -> TagTable:
    """Which of the given conditions each row of another table meets. `clusters` is as in `table_tags`."""
    frame, needed = as_frame(table), dict.fromkeys(each.column for each in conditions)
    if absent := [name for name in needed if name not in frame.columns]:
        raise InputError(
            f"The table lacks {counted(len(absent), 'column')} that the rules use: {preview(absent)}."
        )
    numeric = {each.column for each in conditions if each.operator in (">", "<=")}
    typed: dict[str, np.ndarray | Categories] = {}
    for name in needed:
        typed[name], strays = as_numbers(frame[name]) if name in numeric else (as_categories(frame[name]), [])
        if strays:
            raise InputError(f"The rules need numbers in the column {name!r}, which holds {preview(strays)}.")
    source = _cluster_column(frame, clusters)
    items = row_ids(frame, id_column(frame, needed if source is None else [*needed, source]))
    named = _row_clusters(frame, items, clusters if source is None else frame[source])
    return replace(_tagged(items, typed, conditions), clusters=named)


def _tagged(
    items: tuple[Label, ...], typed: Mapping[str, np.ndarray | Categories], conditions: Sequence[Condition]
) -> TagTable:
    rows = [np.flatnonzero(_holds(each, typed[each.column])).astype(np.int32) for each in conditions]
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    indices = np.concatenate([np.empty(0, np.int32), *rows])
    by_condition = sparse.csc_array((np.ones(len(indices), bool), indices, starts), (len(items), len(rows)))
    return TagTable(items, tuple(conditions), by_condition.tocsr())


def _missing(column: np.ndarray | Categories) -> np.ndarray:
    return column.codes < 0 if isinstance(column, Categories) else np.isnan(column)


def _holds(condition: Condition, column: np.ndarray | Categories) -> np.ndarray:
    operator, value = condition.operator, condition.value
    if value is None:
        return _missing(column) == (operator == "is missing")
    if not isinstance(column, Categories):
        return column > float(value) if operator == ">" else column <= float(value)
    equal = column.codes == (column.names.index(value) if value in column.names else len(column.names))
    return equal if operator == "=" else ~equal & ~_missing(column)


def _conditions(
    name: str, column: np.ndarray | Categories, count: int, notes: list[str]
) -> Iterator[Condition]:
    if isinstance(column, Categories):
        yield from _category_conditions(name, column, notes)
    else:
        for threshold in thresholds(column, count):
            yield from (Condition(name, ">", threshold), Condition(name, "<=", threshold))
    if _missing(column).any():
        yield from (Condition(name, "is missing"), Condition(name, "is known"))


def _category_conditions(name: str, column: Categories, notes: list[str]) -> Iterator[Condition]:
    rows = np.bincount(column.codes[column.codes >= 0], minlength=len(column.names))
    kept = np.arange(len(rows))
    if len(rows) > _MAX_NEGATED_CATEGORIES:
        # A value that one row has, such as a name or a remark, could only learn that row by heart.
        commonest = np.argsort(-rows, kind="stable")[:_MAX_CATEGORIES]
        kept = np.sort(commonest[rows[commonest] > 1])
    if len(kept) < len(rows):
        rare = counted(len(rows) - len(kept), "rare value")
        notes.append(f"Made no condition of {rare} in the column {name!r}.")
    for at in kept:
        yield Condition(name, "=", column.names[at])
        if 2 < len(rows) <= _MAX_NEGATED_CATEGORIES:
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
        threshold = _roundest(float(distinct[low]), float(distinct[high]))
        cuts.setdefault(int(np.searchsorted(distinct, threshold, side="right")), threshold)
    return sorted(cuts.values())


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` to just under `high`; of several, the most central."""
    start, end = Decimal(repr(low)), Decimal(repr(high))
    exponent = max(abs(start), abs(end)).adjusted() + 1
    for step in (Decimal(digit).scaleb(exponent - at) for at in range(20) for digit in (5, 1)):
        first, last = math.ceil(start / step), math.ceil(end / step) - 1
        if first <= last:
            return float(min(max(round((start + end) / 2 / step), first), last) * step)
    return low


def _cluster_column(frame: Any, clusters: Any) -> str | None:
    names = list(frame.columns)
    if isinstance(clusters, str):
        if clusters not in names:
            raise InputError(f"The table has no column {clusters!r}; it has {preview(names, 10)}.")
        return clusters
    if clusters is None:
        at = column_names.find_column(names, ["cluster"])
        return None if at is None else names[at]
    taken_from_it = is_pandas(clusters, "Series") and clusters.name in names
    return clusters.name if taken_from_it and frame[clusters.name].equals(clusters) else None


def _row_clusters(frame: Any, items: Sequence[Label], clusters: Any) -> Clusters | None:
    if clusters is None:
        return None
    # A Series with the table's index goes with its rows, whichever column names them.
    if is_pandas(clusters, "Series") and clusters.index.name is None and clusters.index.equals(frame.index):
        held = (names if isinstance(names, list | tuple | set) else [names] for names in as_list(clusters))
        return group_pairs((item, name) for item, names in zip(items, held, strict=True) for name in names)
    return as_clusters(clusters, items)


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
