"""Clusters of tagged items, to be described."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from neotag.labels import Label, positions, spell
from neotag.problems.fingerprint import fingerprint
from neotag.problems.tags import as_tag_table
from neotag.results import Cover


@dataclass(frozen=True, eq=False)
class DescriptionProblem:
    """Build one with `from_tags`.

    Attributes
    ----------
    items : the ids of the items that are in some cluster.
    incidence : the boolean items x tags matrix, with sorted indices.
    members : for each of `cluster_names`, the sorted positions of its members in `items`.
    """

    items: tuple[Label, ...]
    tags: tuple[Label, ...]
    incidence: sparse.csr_array
    cluster_names: tuple[Label, ...]
    members: tuple[np.ndarray, ...]
    notes: tuple[str, ...] = ()

    @classmethod
    def from_tags(cls, tags: Any, clusters: Any = None) -> Self:
        """Join ``{item: tags}`` with ``{cluster: items}`` or a cover."""
        table = as_tag_table(tags)
        if isinstance(clusters, Cover):
            clusters = clusters.named_clusters()
        named: Any = table.clusters if clusters is None else clusters
        row = positions(table.items, "item")
        known = ([row[item] for item in spell(ids) if item in row] for ids in named.values())
        rows = [np.unique(ids).astype(np.int64) for ids in known]
        kept = np.unique(np.concatenate(rows))
        members = tuple(np.searchsorted(kept, of_cluster) for of_cluster in rows)
        items = tuple(table.items[at] for at in kept)
        return cls(items, table.tags, table.incidence[kept], tuple(named), members, table.notes)

    @cached_property
    def input_hash(self) -> str:
        return fingerprint(self.items, self.tags, self.incidence, self.cluster_names, *self.members)
