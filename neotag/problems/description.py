"""Clusters of tagged items, to be described."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, repeat
from typing import Any, Self

import numpy as np
from scipy import sparse

from neotag.data.table import Roles
from neotag.data.values import encode, natural_key
from neotag.errors import InputError, named, on_command_line
from neotag.labels import Label, counted, positions, preview, spell
from neotag.notes import Detail
from neotag.problems.clusters import Clusters, as_clusters, check_shared
from neotag.problems.conditions import table_tags
from neotag.problems.fingerprint import fingerprint
from neotag.problems.tags import TagTable, as_tag_table
from neotag.results.columns import SavedColumn

# Tags that nearly every item has are most likely columns of measurements, if there are enough items to tell.
_NEARLY_ALL = 0.9
_ENOUGH_ITEMS = 10


@dataclass(frozen=True, eq=False, repr=False)
class DescriptionProblem:
    """Build one with `from_tags` or `from_table`.

    Attributes
    ----------
    items : the ids of the items that are in some cluster. When the clusters are periods, an id
        appears once for each period; it is never twice in one cluster.
    incidence : the boolean items x tags matrix, with sorted indices.
    members : for each of `cluster_names`, the sorted positions of its members in `items`.
    unclustered : the tags of the items in no cluster, as in `incidence`. They count only in the scores.
    columns : if the tags are conditions on a table, how each of its columns was read.
    """

    items: tuple[Label, ...]
    tags: tuple[Label, ...]
    incidence: sparse.csr_array
    cluster_names: tuple[Label, ...]
    members: tuple[np.ndarray, ...]
    notes: tuple[str, ...] = ()
    unclustered: sparse.csr_array | None = None
    columns: Mapping[str, SavedColumn] | None = None

    @classmethod
    def from_tags(
        cls, tags: Any, clusters: Any = None, *, top_tags: int | None = None, community: Label | None = None
    ) -> Self:
        """Join the tags of items with their clusters, matching ids by their spelling.

        Items in no cluster have no say in the description, but count in its precision. A member that has no
        tags, or is not among the tagged items at all, stays in its cluster, where no tag can match it.

        Parameters
        ----------
        tags : ``{item: tags}``, a DataFrame, an items x tags matrix, or what `read_tags` returns.
        clusters : ``{cluster: items}``, a cover, a list of sets, ``{item: cluster}``, a DataFrame or an
            array of labels. Leave it out if the tags have a cluster or period column.
        top_tags : use only this many tags, the most frequent ones.
        community : if the tags have a period column, each period gets a descriptor. This names the
            one cluster whose members are followed over time; by default all items are.

        Examples
        --------
        >>> tags = {"ann": ["jazz"], "bob": ["jazz", "chess"], "cat": ["chess"]}
        >>> DescriptionProblem.from_tags(tags, {"band": ["ann", "bob"], "club": ["bob", "cat"]})
        <DescriptionProblem: 3 items, 2 tags, 2 clusters>
        """
        table = as_tag_table(tags)
        if top_tags is not None:
            table = table.most_frequent(top_tags)
        if not table.tags:
            raise InputError("No item has a tag.")
        given = table.clusters if clusters is None else clusters
        groups = None if given is None else as_clusters(given, table.items)
        notes = [*table.notes, *(groups.notes if groups else ()), *_measurement_notes(table)]
        if table.periods is not None:
            items = table.items
            listed = _members_of_periods(table, groups, community, notes)
        elif community is not None:
            raise InputError("A community is followed over time, so the tags need a period column.")
        elif groups is None:
            raise InputError("There are no clusters to describe: give them, or name a cluster column.")
        else:
            items, listed = _members_of_clusters(table, groups, notes)

        is_kept = _is_listed(listed.values(), len(items))
        kept = np.flatnonzero(is_kept)
        in_table = kept < len(table.items)
        incidence = _tags_of(table, kept[in_table])
        incidence.resize(len(kept), len(table.tags))
        incidence.sort_indices()
        if len(bare := kept[(np.diff(incidence.indptr) == 0) & in_table]):
            ids = list(dict.fromkeys(items[at] for at in bare))
            notes.append(f"No tag can cover {counted(len(ids), 'item')} without tags: {preview(ids)}.")
        others = np.flatnonzero(~is_kept)
        # Periods are told from each other, and never from the items outside the community.
        has_unclustered = len(others) > 0 and table.periods is None
        place = np.cumsum(is_kept) - 1
        return cls(
            items=tuple(compress(items, is_kept.tolist())),
            tags=table.tags,
            incidence=incidence,
            cluster_names=tuple(listed),
            members=tuple(place[members] for members in listed.values()),
            notes=tuple(dict.fromkeys(notes)),
            unclustered=_tags_of(table, others) if has_unclustered else None,
            columns=table.columns,
        )

    @classmethod
    def from_table(cls, table: Any, clusters: Any = None, *, roles: Roles | None = None) -> Self:
        """Describe the rows of a table by conditions on its numbers, categories and missing values.

        The rows are named by a column such as ``id``, or else by the index.

        Parameters
        ----------
        table : a DataFrame, ``{column: values}`` or an array.
        clusters : the name of a column, or as in `from_tags`. By default the column called ``cluster``.
        roles : overrules what `column_roles` finds, as in ``{"zip": "category"}``.

        Examples
        --------
        >>> birds = {"mass": [3.7, 3.8, 5.4], "island": ["Dream", "Dream", "Biscoe"]}
        >>> DescriptionProblem.from_table(birds, ["small", "small", "large"]).tags[2:]
        ('mass > 5', 'mass <= 5', 'island = Biscoe', 'island = Dream')
        """
        return cls.from_tags(table_tags(table, clusters, roles))

    @property
    def scored_incidence(self) -> sparse.csr_array:
        """The tags of every item that rules will meet: `items`, and then those in no cluster."""
        if self.unclustered is None:
            return self.incidence
        return sparse.vstack([self.incidence, self.unclustered], format="csr")

    @cached_property
    def input_hash(self) -> str:
        return fingerprint(self.items, self.tags, self.incidence, self.cluster_names, *self.members)

    def __repr__(self) -> str:
        sizes = {"item": self.items, "tag": self.tags, "cluster": self.cluster_names}
        return f"<DescriptionProblem: {', '.join(counted(len(of), noun) for noun, of in sizes.items())}>"


def _is_listed(clusters: Iterable[np.ndarray], items: int) -> np.ndarray:
    """For each item, whether any of these lists of positions has it."""
    is_listed = np.zeros(items, dtype=bool)
    for members in clusters:
        is_listed[members] = True
    return is_listed


def _tags_of(table: TagTable, rows: np.ndarray) -> sparse.csr_array:
    held = sparse.csr_array(table.incidence[rows], dtype=bool)
    held.eliminate_zeros()
    return held


def _measurement_notes(table: TagTable) -> list[str]:
    if table.columns is not None:  # they were given as a table
        return []
    holders = np.bincount(table.incidence.indices, minlength=len(table.tags))
    everywhere = [table.tags[at] for at in np.flatnonzero(holders >= _NEARLY_ALL * len(table.items))]
    if len(table.items) < _ENOUGH_ITEMS or 2 * len(everywhere) <= len(table.tags):
        return []
    way = "--table" if on_command_line() else "DescriptionProblem.from_table"
    return [
        f"Nearly every item has {preview(everywhere, 3)}, so these tags tell no clusters apart. If they are "
        f"columns of measurements, give them as a table, with {way}."
    ]


def _members_of_clusters(
    table: TagTable, clusters: Clusters, notes: list[str]
) -> tuple[tuple[Label, ...], dict[Label, np.ndarray]]:
    """The table's items followed by the members it lacks, and each cluster's positions among them."""
    if empty := [name for name, ids in clusters.items() if not ids]:
        notes.append(f"Left out {counted(len(empty), 'empty cluster')}: {preview(empty)}.")
    if len(empty) == len(clusters):
        raise InputError("There are no clusters to describe: none has a member.")
    row = positions(table.items, "item")
    rows = {name: _rows_of(ids, row) for name, ids in clusters.items() if ids}
    strangers = (clusters[name][at] for name in rows for at in np.flatnonzero(rows[name] < 0).tolist())
    missing = {str(item): item for item in strangers}
    unknown = sorted(missing, key=natural_key)
    is_member = _is_listed((each[each >= 0] for each in rows.values()), len(row))
    if not is_member.any():
        check_shared(row, missing, "the tags", "the clusters")
    if outside := list(compress(table.items, (~is_member).tolist())):
        notes.append(
            Detail(
                f"Ignored {counted(len(outside), 'tagged item')} in no cluster, except in precision and F1: "
                f"{preview(outside)}."
            )
        )
    if unknown:
        notes.append(
            f"No tag can cover {counted(len(unknown), 'cluster member')} "
            f"missing from the tags: {preview(unknown)}."
        )
        row |= {text: at for at, text in enumerate(unknown, len(row))}
        rows = {name: _rows_of(clusters[name], row) for name in rows}
    items = (*table.items, *(missing[text] for text in unknown))
    return items, {name: _sorted_once(each) for name, each in rows.items()}


def _rows_of(ids: tuple[Label, ...], row: Mapping[str, int]) -> np.ndarray:
    """-1 for an id that has no row."""
    return np.fromiter(map(row.get, map(str, ids), repeat(-1)), np.int64, len(ids))


def _sorted_once(rows: np.ndarray) -> np.ndarray:
    """As `np.unique`, which hashes, and so is many times slower on rows that are nearly in order."""
    rows = np.sort(rows)
    return rows[np.diff(rows, prepend=-1) > 0]


def _members_of_periods(
    table: TagTable, clusters: Clusters | None, community: Label | None, notes: list[str]
) -> dict[Label, np.ndarray]:
    """For each period, the rows of the items that appear in it."""
    followed = np.ones(len(table.items), dtype=bool)
    if clusters is not None or community is not None:
        members, ids = dict.fromkeys(spell(_community(clusters, community))), spell(table.items)
        check_shared(tagged := dict.fromkeys(ids), members, "the tags", "the community")
        followed = np.array([item in members for item in ids])
        if absent := [item for item in members if item not in tagged]:
            notes.append(f"Ignored {counted(len(absent), 'member')} seen in no period: {preview(absent)}.")
    names, period_of_row = encode(table.periods or (), "period")
    rows = {name: np.flatnonzero(followed & (period_of_row == at)) for at, name in enumerate(names)}
    if quiet := [name for name in names if not len(rows[name])]:
        notes.append(f"Left out {counted(len(quiet), 'period')} with no member: {preview(quiet)}.")
    notes.append(Detail("Each period is described by the tags of the items that appear in it."))
    # Numbers and ISO dates have an order of their own; names of months keep that of the input.
    if all(str(name).replace("-", "").isdigit() for name in names):
        names.sort(key=natural_key)
    return {name: rows[name] for name in names if len(rows[name])}


def _community(clusters: Clusters | None, community: Label | None) -> tuple[Label, ...]:
    if clusters is None:
        raise InputError(f"To follow the community {str(community)!r}, give the clusters too.")
    by_spelling = {str(name): members for name, members in clusters.items()}
    if community is None and len(clusters) == 1:
        return next(iter(clusters.values()))
    if community is None:
        option = named("community")
        raise InputError(f"Name the cluster to follow over time with {option}: {preview(list(clusters))}.")
    if str(community) not in by_spelling:
        raise InputError(
            f"There is no cluster {str(community)!r}; the clusters are {preview(list(clusters))}."
        )
    return by_spelling[str(community)]
