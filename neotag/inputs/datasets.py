"""A set of input files, read once, and the problems that can be built from it."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from neotag import options
from neotag.data.table import TypedTable
from neotag.errors import InputError, named
from neotag.inputs.clusters import read_clusters
from neotag.inputs.graphs import read_graph
from neotag.inputs.joins import corrections
from neotag.inputs.table_source import TableSource, read_table_source
from neotag.inputs.tags import read_tags
from neotag.inputs.vectors import read_vectors, read_weights
from neotag.io.constraints import read_cluster_constraints
from neotag.models.clustering.constraints.built_in import take_constraints
from neotag.problems import ClusteringProblem, DescriptionProblem, TagTable
from neotag.problems.clusters import Clusters, as_clusters, shared_id_notes
from neotag.problems.graph import as_graph
from neotag.problems.objectives import find_objective
from neotag.problems.tags import as_tag_table, check_shared_ids
from neotag.problems.vectors import Vectors, as_vectors


class Reader(NamedTuple):
    """A function that reads a file, and its keywords other than the path and the `Layout`."""

    read: Callable[..., Any]
    keywords: tuple[str, ...] = ()


_VECTORS = Reader(read_vectors, ("id_column", "truth_column", "ignore_columns", "label_xml"))
_CLUSTERS = Reader(read_clusters, ("id_column", "cluster_column", "list_separator", "form", "items"))
_COLUMNS_OF_TAGS = ("id_column", "tag_column", "cluster_column", "period_column", "ignore_columns")

# The parts that a file can play. Each is a flag, and a key of a study.
READERS = {
    "graph": Reader(read_graph, ("weight", "edge_columns", "two_mode")),
    "vectors": _VECTORS,
    "kernel_matrix": _VECTORS,
    "weights": Reader(read_weights, ("id_column",)),
    "cluster_constraints": Reader(read_cluster_constraints),
    "truth": _CLUSTERS,
    "tags": Reader(read_tags, (*_COLUMNS_OF_TAGS, "list_separator", "form", "label_xml")),
    "clusters": _CLUSTERS,
    "table": Reader(
        read_table_source, ("id_column", "ignore_columns", "cluster_column", "truth_column", "roles")
    ),
}
# The parts that can be clustered.
POINTS = ("graph", "vectors", "kernel_matrix")
WHOLE_TABLE = "whole table"
# The settings of a problem that suit only some of those.
_ONLY_FOR = {
    "tags": ("graph",),
    "weights": ("vectors", "kernel_matrix"),
    "standardize": ("vectors",),
    "kernel": ("vectors",),
    "gamma": ("vectors",),
}


@dataclass(frozen=True, eq=False)
class Dataset:
    """What was read, by the part that it plays. A `table` may have given some of the parts."""

    parts: Mapping[str, Any]
    table: TableSource | None = None

    @property
    def points(self) -> Any:
        """The graph or the rows to cluster, if any."""
        return next((self.parts[part] for part in POINTS if part in self.parts), None)

    @property
    def truth(self) -> Any:
        own = self.points.truth if isinstance(self.points, Vectors) else None
        return self.parts.get("truth") or own

    @property
    def attributes(self) -> TypedTable | TagTable | None:
        """What the clusters can be profiled on: the table, or else the tags unless they change over time."""
        if self.table is not None:
            return self.table.table
        tags = self.parts.get("tags")
        return tags if tags is not None and tags.periods is None else None

    def clustering_problem(self, settings: Mapping[str, Any]) -> ClusteringProblem:
        given = options.keywords(options.ProblemOptions, settings)
        _make_objective(given)
        if "objective" in given and given["objective"].decides_k:
            given.setdefault("k", "auto")
        if "k" not in given:
            raise InputError(f"Give the number of clusters with {named('k')}, or use {named('k', 'auto')}.")
        given["constraints"] = self.constraints(given)
        if self._tags_shape_clusters(given):
            given["tags"] = self.tags(settings)
        if "weights" in self.parts:
            given["weights"] = self.parts["weights"]
        part = next(part for part in POINTS if part in self.parts)
        for name in given:
            if part not in (suited := _ONLY_FOR.get(name, POINTS)):
                raise InputError(f"{named(name)} applies only to {' and '.join(map(named, suited))}.")
        if part == "graph":
            return ClusteringProblem.from_graph(self.noted_points, **given)
        if part == "vectors":
            return ClusteringProblem.from_vectors(self.noted_points, **given)
        return ClusteringProblem.from_kernel(self.noted_points, **given)

    def constraints(self, given: dict[str, Any]) -> list[Any]:
        """Those of the file and of the `given` settings, from which they are removed."""
        return [*self.parts.get("cluster_constraints", ()), *take_constraints(given)]

    def _tags_shape_clusters(self, given: dict[str, Any]) -> bool:
        if (asked := given.pop("use_tags", None)) is None:
            return "tags" in self.parts and find_objective(given.get("objective", "ncut")).uses_tags
        if asked and "tags" not in self.parts:
            raise InputError(f"{named('use_tags', True)} needs tags.")
        return asked

    @property
    def noted_points(self) -> Any:
        """`points`, with notes on the ids that the other files do not share."""
        return replace(self.points, notes=(*self.points.notes, *self._id_notes()))

    def _id_notes(self) -> list[str]:
        notes = []
        if (truth := self.parts.get("truth")) is not None:
            members = (item for ids in truth.values() for item in ids)
            notes += [*truth.notes, *shared_id_notes(self.points.ids, members, "the data", "the truth")]
        if isinstance(weights := self.parts.get("weights"), dict):
            notes += shared_id_notes(self.points.ids, weights, "the data", "the weights")
        return notes

    def tags(self, settings: Mapping[str, Any], of_points: bool = True) -> TagTable:
        """Tags `of_points` are matched with them now, before any clustering starts."""
        table = self.parts["tags"]
        most = settings.get("top_tags")
        if of_points:
            check_shared_ids(table, self.points.ids)
        return table if most is None else table.most_frequent(most)

    def description_problem(self, settings: Mapping[str, Any]) -> DescriptionProblem:
        tags = self.tags(settings, of_points=False)
        clusters = self.parts.get("clusters")
        return DescriptionProblem.from_tags(tags, clusters, community=settings.get("community"))


def _make_objective(given: dict[str, Any]) -> None:
    """Put the objective itself in place of its name and its options."""
    objective_options = dict(given.pop("objective_options", None) or {})
    if (resolution := given.pop("resolution", None)) is not None:
        if given.get("objective", "ncut") == "ncut":
            raise InputError(f"{named('resolution')} is for {named('objective', 'modularity')}.")
        objective_options["resolution"] = resolution
    if objective_options or "objective" in given:
        given["objective"] = find_objective(given.get("objective", "ncut"), objective_options)


def as_file(given: Any) -> dict[str, Any] | None:
    """The path and the reader's keywords, or None for data that is already in memory."""
    if isinstance(given, str | os.PathLike):
        return {"path": given}
    is_file = isinstance(given, dict) and isinstance(given.get("path"), str | os.PathLike)
    return dict(given) if is_file else None


def parts_of_table(source: Collection[str]) -> list[str]:
    """The parts that a table plays, if `source` has one: those that no other file does."""
    parts = []
    if "table" in source and not any(part in source for part in POINTS):
        parts.append("vectors")
    if "table" in source and "tags" not in source:
        parts.append("tags")
    return parts


def _with_note(part: Any, note: str) -> Any:
    notes = (*part.notes, f"{part.origin.path.name}: {note}")
    if isinstance(part, Clusters):
        part.notes = notes
        return part
    if isinstance(part, TableSource):
        return replace(part, table=replace(part.table, notes=notes))
    return replace(part, notes=notes)


def read_dataset(
    source: Mapping[str, Any], base: Path = Path(), needed: Collection[str] = READERS
) -> Dataset:
    """`source` has a file, or data, for each of its parts. Paths are relative to `base`.

    A table plays only the parts that are `needed`. With `WHOLE_TABLE` among them, it plays none.
    """
    parts: dict[str, Any] = {}
    files: dict[str, dict[str, Any]] = {}
    for part in (part for part in READERS if part in source):
        own = {"weight": None} if part == "graph" and source.get("unweighted") else {}
        file = as_file(source[part])
        if file is None:
            parts[part] = _from_memory(part, source[part], parts, own)
            continue
        paths = {key: base / Path(file[key]).expanduser() for key in ("path", "label_xml") if key in file}
        files[part] = file | paths | own
        parts[part] = READERS[part].read(**files[part])
    for part, keywords, note in corrections(parts, files):
        if files[part]["path"].is_file():  # a pipe cannot be read again
            parts[part] = _with_note(READERS[part].read(**files[part] | keywords), note)
    table = parts.pop("table", None)
    if table is None or WHOLE_TABLE in needed:
        return Dataset(parts, table)
    played = [part for part in parts_of_table(source) if part in needed]
    if not played:
        raise InputError(f"The other files leave {named('table')} nothing to do; leave it or them out.")
    return Dataset(table.parts(played, parts) | parts, table)


def _from_memory(part: str, data: Any, earlier: Mapping[str, Any], keywords: Mapping[str, Any]) -> Any:
    """Labels without ids go with the items of the parts that were read `earlier`."""
    if part == "graph":
        return as_graph(data, signed=True, **keywords)
    if part in POINTS:
        return as_vectors(data)
    if part == "table":
        return TableSource.of(data)
    if part == "tags":
        return as_tag_table(data)
    if part == "weights":
        return dict(data) if isinstance(data, Mapping) else np.array(data, dtype=float)
    if part == "cluster_constraints":
        return list(data)
    if part == "truth":
        points = Dataset(earlier).points
        return as_clusters(data, None if points is None else points.ids)
    return as_clusters(data, earlier["tags"].items if "tags" in earlier else None)
