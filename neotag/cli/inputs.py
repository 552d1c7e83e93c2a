"""The options that name input files, and the reading of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from neotag.cli.options import option


@dataclass
class FileOptions:
    id_column: Annotated[str | None, option("Files", "The column of item ids.")] = None

    def layout(self) -> dict[str, Any]:
        return {}


@dataclass
class InputData:
    kind: str
    data: Any
    weights: Any = None
    truth: Any = None


@dataclass
class DataInput:
    graph: Annotated[Path | None, option("Data", "A graph.")] = None
    vectors: Annotated[Path | None, option("Data", "Vectors.")] = None
    unweighted: Annotated[bool, option("Data", "Ignore edge weights.", "--unweighted")] = False
    truth: Annotated[Path | None, option("Data", "True clusters.")] = None

    def read(self, files: FileOptions) -> InputData:
        from neotag.io import clusters, graphs, vectors

        truth = clusters.read_clusters(self.truth) if self.truth else None
        if self.graph:
            graph = graphs.read_graph(self.graph, weight=None if self.unweighted else "weight")
            return InputData("graph", graph, None, truth)
        rows = vectors.read_vectors(self.vectors)
        return InputData("vectors", rows, None, truth or rows.truth)


@dataclass
class TagInput:
    tags: Annotated[Path, option("Tags", "The tags of each item.")]
    cluster_column: Annotated[str | None, option("Tags", "The column that names the clusters.")] = None

    def read(self, files: FileOptions) -> Any:
        from neotag.io.tags import read_tags

        return read_tags(self.tags, id_column=files.id_column, cluster_column=self.cluster_column)


@dataclass
class ClusterInput:
    clusters: Annotated[Path | None, option("Tags", "The clusters to describe.")] = None

    def problem(self, tags: TagInput, files: FileOptions) -> Any:
        from neotag.io.clusters import read_clusters
        from neotag.problems import DescriptionProblem

        return DescriptionProblem.from_tags(tags.read(files), self.clusters and read_clusters(self.clusters))
