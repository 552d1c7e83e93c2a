"""A profile as a table for a reader: on the terminal, in the report, or in a paper."""

import math
from collections.abc import Container

import pandas as pd

from neotag.evaluation.profiles import Profile
from neotag.io.table_text import finished_table, with_caption
from neotag.labels import Label

TOP = 5
"""The features of each cluster that a reader is shown, unless another number is asked for."""

_HEADINGS = {
    "cluster": "Cluster",
    "feature": "Feature",
    "inside": "Inside",
    "outside": "Outside",
    "auc": "AUC",
    "p_value": "p",
    "adjusted_p": "Adjusted p",
}
# Below this, the normal approximation says only that p is tiny.
_SMALLEST_P = 1e-15


def legend(median: bool = False) -> str:
    return (
        f"Inside and outside are {'medians' if median else 'means'}, or shares of the items. "
        "AUC is the chance that a member is above an outsider: 0.5 is no difference."
    )


def readable(table: pd.DataFrame, shares: Container[Label]) -> pd.DataFrame:
    """The cells as text, with a cluster's name on its first row only. `shares` are shown in percent."""
    cells = {
        "cluster": table["cluster"].astype(str).mask(table["cluster"].duplicated(), ""),
        "feature": table["feature"].astype(str),
    }
    is_share = [feature in shares for feature in table["feature"]]
    for side in ("inside", "outside"):
        cells[side] = list(map(_level, table[side], is_share))
    cells["auc"] = ["" if math.isnan(auc) else f"{auc:.3f}" for auc in table["auc"]]
    for name in table.columns.intersection(["p_value", "adjusted_p"]):
        cells[name] = list(map(_p_value, table[name]))
    return pd.DataFrame(cells).rename(columns=_HEADINGS)


def _level(value: float, is_share: bool) -> str:
    if math.isnan(value):
        return ""
    if is_share:
        return f"{value:.1%}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def _p_value(value: float) -> str:
    if math.isnan(value):
        return ""
    return f"< {_SMALLEST_P:g}" if value < _SMALLEST_P else f"{value:.2g}"


def profile_table(
    found: Profile, format: str, top: int | None = TOP, median: bool = False, p_values: bool = False
) -> str:
    """As "markdown" or "latex", with a caption that explains it."""
    table = found.to_frame(median, p_values, top)
    cells = readable(table, found.shares)
    text = finished_table(cells, format, numeric=cells.columns[2:])
    caption = f"The features that set each cluster apart. {legend(median)}"
    if "p_value" in table:
        caption += " The p-values are those of the Mann-Whitney test, adjusted after Benjamini and Hochberg."
    if found.shaped_the_clusters().any():
        caption += " Features that made the clusters have no p-value."
    return with_caption(text, caption, format)
