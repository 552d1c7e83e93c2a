"""Which item has which tag."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from neotag.labels import Label


@dataclass(frozen=True, eq=False)
class TagTable:
    """Items and tags with their boolean items x tags matrix.

    `clusters` is set when the table names them itself, in a cluster or period column.
    """

    items: tuple[Label, ...]
    tags: tuple[Label, ...]
    incidence: sparse.csr_array
    clusters: Mapping[Label, tuple[Label, ...]] | None = None
    notes: tuple[str, ...] = ()


def as_tag_table(tags: Any) -> TagTable:
    """Convert ``{item: tags}`` or an items x tags matrix, leaving it untouched."""
    if isinstance(tags, TagTable):
        return tags
    if not isinstance(tags, Mapping):
        incidence = sparse.csr_array(tags) != 0
        return TagTable(tuple(range(incidence.shape[0])), tuple(range(incidence.shape[1])), incidence)
    # Sorted, because the order of a set changes from one process to the next.
    names = tuple(sorted({tag for held in tags.values() for tag in held}, key=str))
    column = {tag: at for at, tag in enumerate(names)}
    rows = [sorted({column[tag] for tag in held}) for held in tags.values()]
    indices = np.array([at for row in rows for at in row], dtype=np.int32)
    pointers = np.cumsum([0, *map(len, rows)])
    incidence = sparse.csr_array((np.ones(len(indices), bool), indices, pointers), (len(rows), len(names)))
    return TagTable(tuple(tags), names, incidence)
