"""Whether columns that were taken by their position look like what they were taken for."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neotag.data import column_names
from neotag.data.sheet import ROWS_TO_TRUST_A_PATTERN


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
        few = variety[at] <= min(column_names.MOST_CLASSES, len(head) / 2)
        if few and (name in column_names.TRUTH or variety[at] < usual):
            doubts[at] = "classes"
        elif (name.endswith("id") and column_names.names_ids(names[at])) or (
            stands_out and variety[at] >= 0.8 * len(head) and (whole.sum() == 1 or variety[at] > 2 * usual)
        ):
            doubts[at] = "ids"
    return doubts
