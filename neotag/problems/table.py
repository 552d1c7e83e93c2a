"""A table together with the clusters of its rows, which may be one of its columns."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from neotag.data.columns import Columns, TableLike, as_frame
from neotag.data.table import Roles, TypedTable, as_table
from neotag.data.values import as_list, is_pandas
from neotag.errors import InputError
from neotag.labels import Label, preview
from neotag.problems.clusters import Clusters, as_clusters, group_pairs
from neotag.results.columns import Role


def table_with_clusters(
    table: TableLike,
    clusters: Any = None,
    roles: Roles | None = None,
    read: Callable[[TableLike, Roles], TypedTable] = as_table,
) -> tuple[TypedTable, Clusters | None]:
    """`clusters` is the name of a column, or anything that `as_clusters` takes.

    By default it is the column that has the role "cluster" in `roles`, or is called so.
    """
    frame = None if isinstance(table, TypedTable | Columns) else as_frame(table)
    if frame is not None and _is_column_of(frame, clusters):
        clusters = clusters.name
    if frame is not None and isinstance(clusters, str) and clusters not in frame.columns:
        raise InputError(f"The table has no column {clusters!r}; it has {preview(list(frame.columns), 10)}.")
    told = {} if roles is None else roles
    if isinstance(clusters, str):
        told = {**told, clusters: Role.CLUSTER}
    typed = read(table if frame is None else frame, told)
    if clusters is None:
        clusters = typed.cluster_column
    if clusters is None:
        return typed, None
    if isinstance(clusters, str):
        return typed, clusters_by_row(typed.items, typed.classes[clusters])
    # A Series with the table's index goes with its rows, whichever column names them.
    is_unnamed_series = is_pandas(clusters, "Series") and clusters.index.name is None
    if frame is not None and is_unnamed_series and clusters.index.equals(frame.index):
        subheaders = len(frame) - len(typed.items)
        return typed, clusters_by_row(typed.items, as_list(clusters)[subheaders:])
    return typed, as_clusters(clusters, typed.items)


def _is_column_of(frame: Any, clusters: Any) -> bool:
    if not is_pandas(clusters, "Series") or clusters.name not in frame.columns:
        return False
    return frame[clusters.name].equals(clusters)


def clusters_by_row(items: Sequence[Label], names: Iterable[Any]) -> Clusters:
    """Each row has the name of one cluster, a list of several, or a gap."""
    held = (own if isinstance(own, list | tuple | set) else [own] for own in names)
    return group_pairs((item, name) for item, own in zip(items, held, strict=True) for name in own)
