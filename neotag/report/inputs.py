"""Finding, in what the caller passed, the part that a plot draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from neotag.errors import InputError
from neotag.labels import Label, counted, preview, spell
from neotag.results import Cover, Description, Explanation


def cover_of(result: Any) -> Cover:
    found = result.clustering if isinstance(result, Explanation) else result
    if not isinstance(found, Cover):
        raise InputError(f"This plot draws the result of cluster or explain, not {kind_of(result)}.")
    if not found.clusters:
        raise InputError(f"There are no clusters to draw: the cover's status is {found.status}.")
    return found


def description_of(result: Any) -> Description:
    found = result.description if isinstance(result, Explanation) else result
    if found is None and result is not None:
        raise InputError("There are no tags to draw: these clusters were found without any.")
    if not isinstance(found, Description):
        raise InputError(f"This plot draws the result of describe or explain, not {kind_of(result)}.")
    if not found.descriptors:
        raise InputError(f"There are no tags to draw: the description's status is {found.status}.")
    return found


def kind_of(value: Any) -> str:
    return f"a value of type {type(value).__name__}"


def rows_for(items: Sequence[Label], ids: Sequence[Label], source: str) -> np.ndarray:
    """Where each of the result's `items` is among the `ids` of `source`, matched by spelling."""
    row = {text: at for at, text in enumerate(spell(ids))}
    wanted = spell(items)
    if missing := [text for text in wanted if text not in row]:
        raise InputError(
            f"The result has {counted(len(missing), 'item')} missing from {source}: {preview(missing)}."
        )
    return np.array([row[text] for text in wanted], dtype=np.int64)


def membership_of(cover: Cover) -> sparse.csr_array:
    """Items x clusters, of zeros and ones. Sparse, since k may be as large as n."""
    row = {item: at for at, item in enumerate(cover.items)}
    rows = np.array([row[item] for members in cover.clusters for item in members], dtype=np.int64)
    columns = np.repeat(np.arange(len(cover.clusters)), [len(members) for members in cover.clusters])
    shape = (len(cover.items), len(cover.clusters))
    return sparse.csr_array((np.ones(len(rows), dtype=np.int64), (rows, columns)), shape=shape)
