"""One table in the place of several files: the points to cluster, the tags, the clusters and the truth."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

from neotag.data import column_names
from neotag.data.origin import Origin
from neotag.errors import InputError
from neotag.inputs.frames import read_table
from neotag.io.layout import Layout, SharedName
from neotag.io.source import FilePath
from neotag.labels import preview
from neotag.problems.clusters import Clusters, group_pairs
from neotag.problems.conditions import table_tags
from neotag.problems.encoding import table_vectors
from neotag.problems.table import as_categories


@dataclass(frozen=True, eq=False)
class TableSource:
    """A table's attributes, and apart from them its columns of clusters and of known classes."""

    frame: Any
    clusters: Clusters | None = None
    truth: Clusters | None = None
    notes: tuple[str, ...] = ()
    origin: Origin | None = None

    def parts(self, roles: Collection[str], others: Mapping[str, Any]) -> dict[str, Any]:
        """Its part for each of the roles "vectors" and "tags". `others` came from files of their own."""
        found: dict[str, Any] = {}
        if "vectors" in roles:
            found["vectors"] = table_vectors(self.frame)
        if "tags" in roles:
            found["tags"] = table_tags(self.frame, others.get("clusters", self.clusters))
        found = {
            role: replace(part, notes=(*self.notes, *part.notes), origin=self.origin)
            for role, part in found.items()
        }
        return found | ({} if self.truth is None else {"truth": self.truth})


def read_table_source(
    path: FilePath,
    *,
    id_column: str | None = None,
    ignore_columns: Sequence[str] = (),
    cluster_column: str | None = None,
    truth_column: str | None = None,
    **layout: Unpack[Layout],
) -> TableSource:
    frame = read_table(path, id_column=id_column, ignore_columns=ignore_columns, **layout)
    notes, names = list(frame.attrs["notes"]), list(frame.columns)
    if cluster_column is None and (at := column_names.find_column(names, ["cluster"])) is not None:
        cluster_column = names[at]
        notes.append(f"The column {cluster_column!r} is taken for clusters, and not for an attribute.")
    taken = [_found(name, names, path) for name in (cluster_column, truth_column)]
    clusters, truth = (None if name is None else _classes(frame[name]) for name in taken)
    attributes = frame[[name for name in names if name not in taken]]
    origin = frame.attrs["origin"]
    apart = [
        f", less {name!r} as the {role}"
        for name, role in zip(taken, ("clusters", "truth"), strict=True)
        if name
    ]
    origin = replace(origin, parts=origin.parts + "".join(apart))
    return TableSource(attributes, clusters, truth, tuple(notes), origin)


def _found(name: str | None, names: list[str], path: FilePath) -> str | None:
    at = (
        None
        if name is None
        else names.index(name)
        if name in names
        else column_names.find_column(names, [column_names.plain(name)])
    )
    if isinstance(name, SharedName):
        name.found |= at is not None
    elif name is not None and at is None:
        raise InputError(f"{path} has no column {name!r}; it has {preview(names, 10)}.")
    return None if at is None else names[at]


def _classes(column: Any) -> Clusters:
    found = as_categories(column)
    return group_pairs(zip(column.index, ((*found.names, None)[code] for code in found.codes), strict=True))
