"""A set of input files, read once, and the problems that can be built from it."""

import inspect
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from neotag import options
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
from neotag.problems.vectors import as_vectors

# The role that a file can play, as a flag and as a key of a study, with its reader.
READERS: dict[str, Callable[..., Any]] = {
    "graph": read_graph,
    "vectors": read_vectors,
    "kernel_matrix": read_vectors,
    "weights": read_weights,
    "cluster_constraints": read_cluster_constraints,
    "truth": read_clusters,
    "tags": read_tags,
    "clusters": read_clusters,
    "table": read_table_source,
}
# The roles of what can be clustered.
POINTS: dict[str, Callable[..., ClusteringProblem]] = {
    "graph": ClusteringProblem.from_graph,
    "vectors": ClusteringProblem.from_vectors,
    "kernel_matrix": ClusteringProblem.from_kernel,
}


@dataclass(frozen=True, eq=False)
class Dataset:
    """What was read, by its role."""

    parts: Mapping[str, Any]

    @property
    def points(self) -> Any:
        """The graph or the rows to cluster, if any."""
        return next((self.parts[role] for role in POINTS if role in self.parts), None)

    @property
    def truth(self) -> Any:
        return self.parts.get("truth") or getattr(self.points, "truth", None)

    def clustering_problem(self, settings: Mapping[str, Any]) -> ClusteringProblem:
        given = options.keywords(options.ProblemOptions, settings)
        if "k" not in given:
            raise InputError(f"Give the number of clusters with {named('k')}.")
        given["constraints"] = self.constraints(given)
        if self._tags_shape_clusters(given):
            given["tags"] = self.tags(settings)
        if objective_options := given.pop("objective_options", None):
            given["objective"] = find_objective(given.get("objective", "ncut"), objective_options)
        if "weights" in self.parts:
            given["weights"] = self.parts["weights"]
        role = next(role for role in POINTS if role in self.parts)
        for name in given:
            fitting = [each for each, build in POINTS.items() if name in inspect.signature(build).parameters]
            if role not in fitting:
                raise InputError(f"{named(name)} applies only to {' and '.join(map(named, fitting))}.")
        return POINTS[role](self.noted_points, **given)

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
        table, most = self.parts["tags"], settings.get("top_tags")
        if of_points:
            check_shared_ids(table, self.points.ids)
        return table if most is None else table.most_frequent(most)

    def description_problem(self, settings: Mapping[str, Any]) -> DescriptionProblem:
        tags, clusters = self.tags(settings, of_points=False), self.parts.get("clusters")
        return DescriptionProblem.from_tags(tags, clusters, community=settings.get("community"))


def as_file(given: Any) -> dict[str, Any] | None:
    """The path and the reader's keywords, or None for data that is already in memory."""
    if isinstance(given, str | os.PathLike):
        return {"path": given}
    is_file = isinstance(given, dict) and isinstance(given.get("path"), str | os.PathLike)
    return dict(given) if is_file else None


def table_roles(source: Collection[str]) -> list[str]:
    """The roles that a table plays, if `source` has one: those that no other file does."""
    played = {"vectors": not POINTS.keys() & set(source), "tags": "tags" not in source}
    return [role for role in played if played[role] and "table" in source]


def _with_note(part: Any, note: str) -> Any:
    notes = (*part.notes, f"{part.origin.path.name}: {note}")
    if isinstance(part, Clusters):
        part.notes = notes
        return part
    return replace(part, notes=notes)


def read_dataset(
    source: Mapping[str, Any], base: Path = Path(), needed: Collection[str] = READERS
) -> Dataset:
    """`source` has a file, or data, for each of its roles. Paths are relative to `base`.

    A table plays only the roles that are `needed`.
    """
    parts: dict[str, Any] = {}
    files: dict[str, dict[str, Any]] = {}
    for role in (role for role in READERS if role in source):
        given, own = source[role], {"weight": None} if role == "graph" and source.get("unweighted") else {}
        if (file := as_file(given)) is not None:
            paths = {key: base / Path(file[key]).expanduser() for key in ("path", "label_xml") if key in file}
            files[role] = file | paths | own
            parts[role] = READERS[role](**files[role])
        elif role in POINTS:
            parts[role] = as_graph(given, **own) if role == "graph" else as_vectors(given)
        elif role == "table":
            parts[role] = TableSource.of(given)
        elif role == "tags":
            parts[role] = as_tag_table(given)
        elif role == "weights":
            parts[role] = dict(given) if isinstance(given, Mapping) else np.array(given, dtype=float)
        elif role == "cluster_constraints":
            parts[role] = list(given)
        elif role == "truth":
            parts[role] = as_clusters(given, getattr(Dataset(parts).points, "ids", None))
        else:
            parts[role] = as_clusters(given, parts["tags"].items if "tags" in parts else None)
    for role, keywords, note in corrections(parts, files):
        if files[role]["path"].is_file():  # a pipe cannot be read again
            parts[role] = _with_note(READERS[role](**files[role] | keywords), note)
    if (table := parts.pop("table", None)) is not None:
        if not (roles := [role for role in table_roles(source) if role in needed]):
            raise InputError(f"The other files leave {named('table')} nothing to do; leave it or them out.")
        parts = table.parts(roles, parts) | parts
    return Dataset(parts)
