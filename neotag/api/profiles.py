"""`profile`: what sets each cluster apart."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from neotag.data.table import Roles
from neotag.errors import NeotagWarning
from neotag.evaluation.profiles import Profile, check_top
from neotag.labels import Label
from neotag.notes import warnings_among

if TYPE_CHECKING:
    import pandas as pd


def profile(
    clusters: Any,
    data: Any,
    *,
    top: int | None = None,
    median: bool = False,
    p_values: bool = False,
    roles: Roles | None = None,
    features: Sequence[Label] | None = None,
) -> "pd.DataFrame":
    """Rank the columns or tags that set each cluster apart from all other items.

    Parameters
    ----------
    clusters : a result, a label for each row, ``{cluster: items}``, the name of a column of the table, or
        anything else that `DescriptionProblem.from_tags` takes.
    data : a table, tags, or a dense or sparse matrix with a row for each item.
    top : keep only this many features of each cluster.
    median : give the medians of numbers, and not their means.
    p_values : add ``p_value`` (Mann-Whitney) and ``adjusted_p`` (Benjamini-Hochberg). They mean something
        only for features that had no part in the clustering, and are withheld where a result shows one.
    roles : for a table, overrules what `column_roles` finds.
    features : the names of a matrix's columns.

    Returns
    -------
    DataFrame : ``cluster``, ``feature``, ``inside``, ``outside`` and ``auc``, the strongest first in each
        cluster. ``inside`` and ``outside`` are means, or shares for tags and categories. ``auc`` is the
        chance that a member's value is above an outsider's: 0.5 is no difference, and 0 is as strong as 1.
        ``attrs["notes"]`` has the rules that applied.

    Examples
    --------
    >>> birds = {"mass": [3.7, 3.9, 5.4, 5.6], "age": [2, 7, 3, 9]}
    >>> profile(["small", "small", "large", "large"], birds, top=1)
      cluster feature  inside  outside  auc
    0   large    mass     5.5      3.8  1.0
    1   small    mass     3.8      5.5  0.0
    """
    if top is not None:
        check_top(top)
    table = Profile.of(clusters, data, roles, features).to_frame(median, p_values, top)
    for note in warnings_among(table.attrs["notes"]):
        warnings.warn(note, NeotagWarning, stacklevel=2)
    return table
