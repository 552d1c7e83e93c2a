"""Whether columns that were taken by their position look like what they were taken for."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neotag.data import column_names
from neotag.data.ids import is_running_number
from neotag.data.sheet import ROWS_TO_TRUST_A_PATTERN

# About this many rows, evenly spread, are looked at.
_SAMPLED_ROWS = 2000
# Ids may repeat now and then.
_DISTINCT_SHARE = 0.8


def doubtful_features(values: Any, names: Sequence[object]) -> dict[int, str]:
    """The columns of whole numbers that may hold "ids" or "classes", by name or by place and variety."""
    rows, width = values.shape
    if width < 2 or not isinstance(values, np.ndarray):
        return {}
    sample = np.sort(values[:: max(1, rows // _SAMPLED_ROWS)], axis=0)
    variety = 1 + np.count_nonzero(np.diff(sample, axis=0), axis=0)
    is_whole = (sample % 1 == 0).all(axis=0)
    doubts = {}
    for at in np.flatnonzero(is_whole & (variety > 1)).tolist():
        at_an_end = at in (0, width - 1) and rows >= ROWS_TO_TRUST_A_PATTERN
        usual_variety = np.median(np.delete(variety, at)) if at_an_end else 0
        has_few = variety[at] <= min(column_names.MOST_CLASSES, len(sample) / 2)
        has_many = variety[at] >= _DISTINCT_SHARE * len(sample)
        stands_out = at_an_end and (is_whole.sum() == 1 or variety[at] > 2 * usual_variety)
        if has_few and (column_names.plain(names[at]) in column_names.TRUTH or variety[at] < usual_variety):
            doubts[at] = "classes"
        elif column_names.surely_names_ids(names[at]) or (
            has_many and (stands_out or is_running_number(values[:, at]))
        ):
            doubts[at] = "ids"
    return doubts
