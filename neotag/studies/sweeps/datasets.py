"""The data of a study: read once, identified by content, and handed to the workers."""

import dataclasses
import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from neotag.errors import InputError
from neotag.io.clusters import read_clusters
from neotag.io.graphs import read_graph
from neotag.io.layout import Layout
from neotag.io.tags import read_tags
from neotag.io.vectors import read_vectors, read_weights
from neotag.problems import ClusteringProblem, DescriptionProblem
from neotag.problems.clusters import as_clusters
from neotag.problems.fingerprint import fingerprint
from neotag.problems.graph import as_graph
from neotag.problems.tags import as_tag_table
from neotag.problems.vectors import as_vectors
from neotag.studies.sweeps.keys import check_keys

POINTS = ("graph", "vectors", "kernel_matrix")
READERS: dict[str, Callable[..., Any]] = {
    "graph": read_graph,
    "vectors": read_vectors,
    "kernel_matrix": read_vectors,
    "weights": read_weights,
    "truth": read_clusters,
    "tags": read_tags,
    "clusters": read_clusters,
}
_USED_BY = {
    "cluster": (*POINTS, "weights", "truth"),
    "relax": (*POINTS, "weights"),
    "describe": ("tags", "clusters"),
    "explain": (*POINTS, "weights", "truth", "tags"),
}


@dataclass(frozen=True, eq=False)
class Dataset:
    """What was read for each of the keys of `READERS` that the study gives."""

    parts: Mapping[str, Any]

    def digest(self, task: str) -> dict[str, str]:
        """The content of what `task` uses. A file's name, date and format play no part."""
        return {role: digest for role, digest in self._digests.items() if role in _USED_BY[task]}

    @cached_property
    def _digests(self) -> dict[str, str]:
        return {role: _digest(part) for role, part in self.parts.items()}

    @property
    def truth(self) -> Any:
        rows = self.parts.get("vectors") or self.parts.get("kernel_matrix")
        return self.parts.get("truth") or (rows and rows.truth)

    def clustering_problem(
        self, k: int, overlap: Any, outliers: Any, **preparation: Any
    ) -> ClusteringProblem:
        weights = self.parts.get("weights")
        if "vectors" in self.parts:
            return ClusteringProblem.from_vectors(
                self.parts["vectors"], k, overlap, outliers, weights=weights, **preparation
            )
        if preparation:
            raise InputError(f"{next(iter(preparation))} applies only to vectors.")
        if "graph" in self.parts:
            return ClusteringProblem.from_graph(self.parts["graph"], k, overlap, outliers)
        return ClusteringProblem.from_kernel(
            self.parts["kernel_matrix"], k, overlap, outliers, weights=weights
        )

    def tags(self, top_tags: int | None) -> Any:
        return self.parts["tags"] if top_tags is None else self.parts["tags"].most_frequent(top_tags)

    def description_problem(self, top_tags: int | None, community: str | None) -> DescriptionProblem:
        return DescriptionProblem.from_tags(
            self.tags(top_tags), self.parts.get("clusters"), community=community
        )


def _digest(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return fingerprint(value)
    if sparse.issparse(value):
        return fingerprint(value.shape, sparse.csr_array(value))
    if isinstance(value, Mapping):
        return fingerprint(list(value), list(map(_digest, value.values())))
    if dataclasses.is_dataclass(value):
        return _digest(
            {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.name != "notes"}
        )
    return fingerprint(value if isinstance(value, tuple | list) else [repr(value)])


def _file(given: Any) -> dict[str, Any] | None:
    """The path and the reader's keywords, or None for data that is already in memory."""
    if isinstance(given, str | os.PathLike):
        return {"path": given}
    is_file = isinstance(given, dict) and isinstance(given.get("path"), str | os.PathLike)
    return dict(given) if is_file else None


def _reader_keywords(role: str) -> list[str]:
    own = inspect.signature(READERS[role]).parameters
    return [*(name for name in own if name != "layout"), *Layout.__annotations__]


def check_source(name: str, source: Any, in_memory: bool) -> None:
    """Refuse a ``[data.NAME]`` table that is wrong whatever the files hold."""
    where = f"[data.{name}]"
    if not isinstance(source, Mapping):
        raise InputError(f"Give each data set a name of its own: [data.NAME], with {name} = ... below it.")
    for key in source:
        if role := next((role for role in source if role in READERS and key in _reader_keywords(role)), None):
            raise InputError(
                f'In {where}, {key} goes with its file: {role} = {{ path = "...", {key} = ... }}.'
            )
    check_keys(source, [*READERS, "unweighted"], where)
    if sum(role in source for role in POINTS) > 1 or not {*POINTS, "tags"} & set(source):
        raise InputError(f"{where} needs one of graph, vectors and kernel_matrix, or tags.")
    if not isinstance(source.get("unweighted", False), bool):
        raise InputError(f"In {where}, unweighted must be true or false.")
    if "graph" in source and "weights" in source:
        raise InputError(f"In {where}, weights does not apply to a graph, whose nodes weigh their degree.")
    if "graph" not in source and "unweighted" in source:
        raise InputError(f"In {where}, unweighted applies only to a graph.")
    for role in (role for role in source if role in READERS):
        if (file := _file(source[role])) is not None:
            check_keys(file, _reader_keywords(role), f"{role} of {where}")
        elif not in_memory:
            raise InputError(f'In {where}, {role} must be one file: "name" or {{ path = "name", ... }}.')


def can_serve(source: Mapping[str, Any], task: str) -> bool:
    has_points = any(role in source for role in POINTS)
    if task != "describe":
        return has_points and (task != "explain" or "tags" in source)
    if "tags" not in source:
        return False
    file = _file(source["tags"])
    return (
        "clusters" in source or not has_points or bool({"cluster_column", "period_column"} & set(file or ()))
    )


def read_dataset(source: Mapping[str, Any], base: Path) -> Dataset:
    """Paths are relative to `base`."""
    parts: dict[str, Any] = {}
    for role in (role for role in READERS if role in source):
        given = source[role]
        if (file := _file(given)) is not None:
            paths = {key: base / Path(file[key]).expanduser() for key in ("path", "label_xml") if key in file}
            unweighted = {"weight": None} if role == "graph" and source.get("unweighted") else {}
            parts[role] = READERS[role](**file | paths | unweighted)
        elif role == "graph":
            parts[role] = as_graph(given, None if source.get("unweighted") else "weight")
        elif role in POINTS:
            parts[role] = as_vectors(given)
        elif role == "tags":
            parts[role] = as_tag_table(given)
        elif role == "weights":
            parts[role] = dict(given) if isinstance(given, Mapping) else np.array(given, dtype=float)
        elif role == "truth":
            parts[role] = as_clusters(
                given, next((parts[each].ids for each in POINTS if each in parts), None)
            )
        else:
            parts[role] = as_clusters(given, parts["tags"].items if "tags" in parts else None)
    return Dataset(parts)
