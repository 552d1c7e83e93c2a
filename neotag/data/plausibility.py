"""Whether columns that were taken by their position look like what they were taken for."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from neotag.data import column_names
from neotag.data.values import to_float

_FRACTION = re.compile(r"[+-]?(\d*[.,]\d*[1-9]\d*([eE][+-]?\d+)?|\d[.,\d]*[eE]-\d+)")
# In fewer rows than this, numbers count upwards or repeat by chance.
ROWS_TO_TRUST_A_PATTERN = 10
_MOST_CLASSES = 30


def has_fractions(cells: Collection[str]) -> bool:
    """Whether these are measurements: mostly numbers, and some of them not whole."""
    numbers = sum(to_float(cell.replace(",", ".")) is not None for cell in cells)
    return 2 * numbers > len(cells) and any(map(_FRACTION.fullmatch, cells))


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether each cell is the whole number after the one above it."""
    if not (cells and cells[0].isascii() and cells[0].isdigit() and len(cells[0]) < 100):
        return False
    return all(cell == str(number) for number, cell in enumerate(cells, int(cells[0])))


def likelier_ends(cells: Mapping[int, Sequence[str]], chosen: tuple[int, int]) -> tuple[int, int] | None:
    """Two columns that look more like the ends of edges than the `chosen` ones do, if there are any.

    The ends of edges draw on one set of nodes. A row's id never repeats, and a relation has a few values
    of its own.
    """
    values = {at: set(column) for at, column in cells.items()}
    rows = len(cells[chosen[0]])

    def overlap(pair: tuple[int, int]) -> float:
        a, b = (values[at] for at in pair)
        return len(a & b) / len(a | b)

    def is_words(at: int) -> bool:
        return all(re.search(r"[^\W\d]", cell) and to_float(cell) is None for cell in values[at])

    def is_row_id(at: int) -> bool:
        return len(values[at]) == rows > 2

    def is_likelier(pair: tuple[int, int]) -> bool:
        nodes = values[pair[0]] | values[pair[1]]
        dropped, added = set(chosen) - set(pair), set(pair) - set(chosen)
        # Columns with gaps or decimals hold no nodes, and nor do those with too few values for so many edges.
        unfit = any("" in values[at] or has_fractions(values[at]) for at in added)
        if unfit or len(nodes) ** 2 < min(rows, 400) or cells[pair[0]] == cells[pair[1]]:
            return False
        few = {at for at in dropped if 2 * len(values[at]) <= len(nodes)}
        relations = few if rows >= ROWS_TO_TRUST_A_PATTERN else set(filter(is_words, few))
        explained = all(at in relations or is_row_id(at) for at in dropped)
        numbered = rows > 4 and [at for at in chosen if counts_rows(cells[at])] == list(dropped) == [
            chosen[0]
        ]
        if overlap(pair) * len(nodes) > 1.5 and overlap(pair) >= 0.25:
            # Weights overlap with numbered nodes by chance, but have fewer values.
            sizes = sorted(len(values[at]) for at in pair)
            balanced = len(added) == 1 and 2 * sizes[0] >= sizes[1] and rows > 4
            if balanced and (numbered or overlap(pair) > 5 * overlap(chosen)):
                return True
            return explained and overlap(pair) > 2 * overlap(chosen)
        # The two sides of a two-mode graph share no node either, so there only the variety of names tells.
        fewest = min(len(values[at]) for at in dropped)
        varied = all(is_words(at) and (numbered or len(values[at]) > 2 * fewest) for at in added)
        return explained and overlap(chosen) == 0 and varied and (numbered or all(map(is_words, dropped)))

    pairs = (pair for pair in combinations(cells, 2) if pair != chosen)
    return max(filter(is_likelier, pairs), key=overlap, default=None)


def doubtful_features(values: Any, names: Sequence[object]) -> dict[int, str]:
    """The columns of whole numbers that may hold "ids" or "classes", by name or by place and variety."""
    rows, width = values.shape
    if width < 2 or not isinstance(values, np.ndarray):
        return {}
    head = np.sort(values[:: max(1, rows // 2000)], axis=0)
    variety, whole = 1 + np.count_nonzero(np.diff(head, axis=0), axis=0), (head % 1 == 0).all(axis=0)
    doubts = {}
    for at in np.flatnonzero(whole & (variety > 1)).tolist():
        name, stands_out = (
            column_names.plain(names[at]),
            at in (0, width - 1) and rows >= ROWS_TO_TRUST_A_PATTERN,
        )
        usual = np.median(np.delete(variety, at)) if stands_out else 0
        few = variety[at] <= min(_MOST_CLASSES, len(head) / 2)
        if few and (name in column_names.TRUTH or variety[at] < usual):
            doubts[at] = "classes"
        elif (name.endswith("id") and column_names.names_ids(names[at])) or (
            stands_out and variety[at] >= 0.8 * len(head) and (whole.sum() == 1 or variety[at] > 2 * usual)
        ):
            doubts[at] = "ids"
    return doubts
