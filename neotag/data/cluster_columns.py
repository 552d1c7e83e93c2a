"""Which columns of a table of clusters hold the items and the clusters."""

from dataclasses import dataclass

from neotag.data import column_names
from neotag.data.sheet import Sheet


@dataclass(frozen=True)
class ClusterColumns:
    """Positions of columns. Without a `cluster`, the `rest` should each say who is in one cluster."""

    item: int | None
    cluster: int | None
    rest: list[int]


def cluster_columns(
    sheet: Sheet,
    item: int | None = None,
    cluster: int | None = None,
    find_ids: bool = True,
    wide: bool = False,
) -> ClusterColumns:
    """`item` and `cluster` are the columns that the user named, and `wide` says that each cluster has one.

    Unless `find_ids`, only a column that is named like ids holds them.
    """
    if item is None:
        item = sheet.known(column_names.ITEM + column_names.MEMBER_LIST, [cluster])
    if cluster is None and not wide:
        cluster = sheet.known(column_names.CLUSTER + column_names.CLUSTER_LIST, [item])
    rest = [at for at in range(len(sheet.names)) if at not in (item, cluster)]
    unknown = [item, cluster].count(None)
    if len(rest) > max(unknown, 1) and not sheet.names[rest[0]]:
        rest.pop(0)  # the row numbers that pandas and R write
    if item is None and find_ids and len(rest) >= unknown and not _are_flags(sheet, rest, cluster):
        item = rest.pop(0)
    if cluster is None and not wide and _holds_cluster_names(sheet, rest):
        cluster = rest.pop(0)
    return ClusterColumns(item, cluster, rest)


def _are_flags(sheet: Sheet, places: list[int], cluster: int | None) -> bool:
    """Whether all are memberships. A file of two rows may just number them 0 and 1."""
    has_enough_rows = sheet.has_types or (sheet.header and len(sheet.column(places[0])) > 2)
    return cluster is None and has_enough_rows and all(map(sheet.is_binary, places))


def _holds_cluster_names(sheet: Sheet, rest: list[int]) -> bool:
    """Whether the first of them does."""
    if len(rest) < 2:
        return bool(rest)
    return not sheet.header and not all(map(sheet.is_binary, rest))
