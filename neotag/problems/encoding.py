"""From a table to points that can be clustered: numbers scaled, categories encoded, gaps filled."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from neotag.labels import counted, preview
from neotag.problems.table import Categories, table_columns
from neotag.problems.vectors import Vectors, vectors_from_matrix

MAX_ENCODED_CATEGORIES = 50
"""Of a column with more categories, only this many of the commonest are told apart."""


def table_vectors(table: Any, ignored: Iterable[str] = ()) -> Vectors:
    """A point for each row, with the ids that `table_tags` gives the rows. `ignored` columns are left out.

    Numbers get unit variance. Two different categories are one standard deviation apart: any farther, and
    a column such as sex would split every cluster in two. A missing value counts as its column's mean.
    """
    found = table_columns(table, ignored)
    blocks = {
        name: _indicators(column) / np.sqrt(2) if isinstance(column, Categories) else _scaled(column)
        for name, column in found.columns.items()
    }
    encoded = [name for name, column in found.columns.items() if isinstance(column, Categories)]
    done = {
        "Scaled {} to unit variance: {}.": [name for name in blocks if name not in encoded],
        "Encoded {} of categories: {}.": encoded,
        "For clustering, filled the gaps of {} with the mean: {}.": [
            name for name, block in blocks.items() if np.isnan(block).any()
        ],
    }
    notes = [text.format(counted(len(of), "column"), preview(of)) for text, of in done.items() if of]
    values = np.hstack([_centred(block) for block in blocks.values()])
    return vectors_from_matrix(values, found.items, notes=[*found.notes, *notes])


def _scaled(numbers: np.ndarray) -> np.ndarray:
    known = np.isfinite(numbers)
    spread = numbers[known].std(dtype=float) if known.any() else 0.0
    return np.where(known, numbers / (spread or 1.0), np.nan)[:, None]


def _indicators(column: Categories) -> np.ndarray:
    rows = np.bincount(column.codes[column.codes >= 0])
    commonest = np.argsort(-rows, kind="stable")[:MAX_ENCODED_CATEGORIES]
    return np.where(column.codes[:, None] < 0, np.nan, column.codes[:, None] == commonest)


def _centred(block: np.ndarray) -> np.ndarray:
    means = np.nansum(block, axis=0) / np.maximum((~np.isnan(block)).sum(axis=0), 1)
    return np.nan_to_num(block - means)
