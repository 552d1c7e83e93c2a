"""One table in the place of several files: the points to cluster, the tags, the clusters and the truth."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, Unpack

from neotag.data import column_names
from neotag.data.columns import Columns, TableLike
from neotag.data.origin import Origin
from neotag.data.sheet import NONE, find_named
from neotag.data.table import Roles, TypedTable, as_table, column_labels, tidied, told_roles
from neotag.errors import InputError
from neotag.io.headers import Expected
from neotag.io.layout import Layout, as_names
from neotag.io.source import FilePath, Source, reading
from neotag.io.tables import Table
from neotag.io.text_columns import whole_columns
from neotag.problems.clusters import Clusters
from neotag.problems.conditions import table_tags
from neotag.problems.encoding import table_vectors
from neotag.problems.table import clusters_by_row
from neotag.results.columns import Role


@dataclass(frozen=True, eq=False)
class TableFile:
    """A file's cells, with the roles that the user gave to some columns."""

    source: Source
    columns: Columns

    def typed(self) -> TypedTable:
        """With a role for every column, and with notes and errors that name the file."""
        try:
            table = as_table(self.columns)
        except InputError as error:
            raise type(error)(f"{self.source.path}: {error}") from None
        ids = [name for name, role in table.roles.items() if role is Role.ID and self.columns.header]
        unused = [name for name, role in table.roles.items() if role is Role.IGNORED]
        self.source.record(id_column=next(iter(ids), None), ignored=tuple(unused))
        return replace(table, notes=self.source.all_notes(*table.notes), origin=self.source.origin)


def read_table_file(
    path: FilePath,
    *,
    id_column: str | None = None,
    ignore_columns: Sequence[str] = (),
    class_columns: Sequence[str | None] = (),
    roles: Roles | None = None,
    **layout: Unpack[Layout],
) -> TableFile:
    """`class_columns` hold clusters or known classes."""
    named = [(id_column, Role.ID), *((name, Role.CLUSTER) for name in class_columns)]
    named += [(name, Role.IGNORED) for name in as_names(ignore_columns) if name != id_column]
    with reading(path, layout) as source:
        names = [*(name for name, _ in named), *(roles or ())]
        table = Table(source, Expected(column_names.ITEM, names, numeric=True, gaps=True))
        columns = tidied(whole_columns(table))
        told = told_roles(columns, {} if roles is None else roles, named)
    return TableFile(source, replace(columns, told=told, find_ids=id_column != NONE))


@dataclass(frozen=True, eq=False)
class TableSource:
    """A table, and the clusters and known classes among its columns."""

    table: TypedTable
    clusters: Clusters | None = None
    truth: Clusters | None = None

    @classmethod
    def of(cls, table: TableLike, cluster_column: str | None = None, truth_column: str | None = None) -> Self:
        """By default the clusters are in a column called so, and the truth in one such as ``target``."""
        typed = as_table(table)
        called_so = [name for name in typed.classes if column_names.plain(name) == "cluster"]
        if cluster_column is None and called_so:
            cluster_column = called_so[0]
        others = [name for name in typed.classes if name != cluster_column and name not in called_so]
        if truth_column is None and len(others) == 1:
            truth_column = others[0]
        classes = {name: clusters_by_row(typed.items, values) for name, values in typed.classes.items()}
        return cls(typed, classes.get(cluster_column or ""), classes.get(truth_column or ""))

    @property
    def origin(self) -> Origin | None:
        return self.table.origin

    @property
    def notes(self) -> tuple[str, ...]:
        return self.table.notes

    def parts(self, wanted: Collection[str], others: Mapping[str, Any]) -> dict[str, Any]:
        """The "vectors" and "tags", if they are `wanted`. `others` came from files of their own."""
        found: dict[str, Any] = {}
        if "vectors" in wanted:
            found["vectors"] = table_vectors(self.table)
        if "tags" in wanted:
            found["tags"] = table_tags(replace(self.table, given=()), others.get("clusters", self.clusters))
        if self.truth is not None:
            found["truth"] = self.truth
        return found


def read_table_source(
    path: FilePath,
    *,
    id_column: str | None = None,
    ignore_columns: Sequence[str] = (),
    cluster_column: str | None = None,
    truth_column: str | None = None,
    roles: Roles | None = None,
    **layout: Unpack[Layout],
) -> TableSource:
    classes = (cluster_column, truth_column)
    file = read_table_file(
        path, id_column=id_column, ignore_columns=ignore_columns, class_columns=classes, roles=roles, **layout
    )
    labels = column_labels(file.columns)
    found = (None if (at := find_named(labels, name)) is None else labels[at] for name in classes)
    return TableSource.of(file.typed(), *found)
