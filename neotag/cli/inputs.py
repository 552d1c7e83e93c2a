"""The options that name input files, and the reading of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from neotag.cli.options import option
from neotag.errors import InputError

if TYPE_CHECKING:
    from neotag.problems import DescriptionProblem, TagTable
    from neotag.problems.clusters import Clusters


class TagsForm(StrEnum):
    LONG = "long"
    TABLE = "table"
    LINES = "lines"


class ClustersForm(StrEnum):
    LONG = "long"
    LINES = "lines"
    NAMED_LINES = "named-lines"
    TABLE = "table"


def _file(panel: str, help: str) -> Any:
    return option(panel, help, metavar="FILE")


def _column(panel: str, help: str) -> Any:
    return option(panel, help, metavar="NAME")


@dataclass
class FileOptions:
    """How files are written. With several files, each option applies where it fits."""

    id_column: Annotated[
        str | None, _column("Files", "The column of ids, by name or number; 'none' numbers the rows.")
    ] = None
    ignore_column: Annotated[
        list[str] | None, _column("Files", "A column that is neither feature nor tag. Repeatable.")
    ] = None
    header: Annotated[
        bool | None, option("Files", "Whether the first row names the columns.", "--header/--no-header")
    ] = None
    delimiter: Annotated[
        str | None, option("Files", "Between columns: a character, 'tab' or 'space'.", metavar="CHAR")
    ] = None
    list_separator: Annotated[
        str | None, option("Files", "Between the labels in one cell; also 'space' or 'none'.", metavar="CHAR")
    ] = None
    decimal: Annotated[str | None, option("Files", "The decimal mark: '.' or ','.", metavar="CHAR")] = None
    encoding: Annotated[str | None, _column("Files", "Of text that is not UTF-8, such as cp1252.")] = None
    sheet: Annotated[str | None, _column("Files", "The worksheet of an .xlsx file.")] = None
    clusters_form: Annotated[
        ClustersForm | None, option("Files", "How a file of clusters is laid out.", metavar="FORM")
    ] = None
    only_in: Annotated[
        list[Path] | None, _file("Files", "Apply the options above to this file alone. Repeatable.")
    ] = None

    def __post_init__(self) -> None:
        self._paths: list[Path] = []
        self._shared: dict[str, Any] = {}

    @contextmanager
    def reading(self, *paths: Path | None) -> Iterator[None]:
        """Around the reading of a command's files: a column that none of them has is an error."""
        if self._paths:
            yield
            return
        self._paths = [path.resolve() for path in paths if path is not None]
        try:
            yield
            if unused := [name for name, shared in self._shared.items() if not shared.found]:
                raise InputError(f"No input file has a column {unused[0]!r}.")
        finally:
            self._paths, self._shared = [], {}

    def _applies_to(self, path: Path | None) -> bool:
        for named in self.only_in or ():
            if not named.exists():
                raise InputError(f"--only-in names {named}, which does not exist.")
        return not self.only_in or (path is not None and path.resolve() in map(Path.resolve, self.only_in))

    @property
    def _serves_several(self) -> bool:
        return not self.only_in and len(self._paths) != 1

    def column(self, name: str | None, path: Path) -> str | None:
        """`name` as the reader of `path` should get it."""
        from neotag.io.layout import SharedName

        if name is None or not self._applies_to(path):
            return None
        if name == "none" or not self._serves_several:
            return name
        return self._shared.setdefault(name, SharedName(name))

    def ignored(self, path: Path) -> list[str]:
        return [found for name in self.ignore_column or () if (found := self.column(name, path))]

    def layout(self, path: Path | None = None) -> dict[str, Any]:
        """The keywords for any reader."""
        if not self._applies_to(path):
            return {}
        names = ("encoding", "delimiter", "header", "decimal", "sheet")
        return {name: getattr(self, name) for name in names} | {"shared": self._serves_several}

    def labels(self, path: Path) -> dict[str, Any]:
        """The keywords for a reader of tags or clusters."""
        separator = self.list_separator if self._applies_to(path) else None
        # With several files, "none" is meant for the vectors, whose ids are the ones that can be in doubt.
        ids = None if self.id_column == "none" and self._serves_several else self.column(self.id_column, path)
        return {"id_column": ids, "list_separator": separator, **self.layout(path)}

    def read_clusters(self, path: Path, column: str | None = None) -> "Clusters":
        from neotag.io.clusters import read_clusters

        form: Any = self.clusters_form and self.clusters_form.value
        return read_clusters(path, cluster_column=column, form=form, **self.labels(path))


@dataclass
class InputData:
    """What to cluster: a `Graph`, or `Vectors` whose rows are points or a kernel matrix."""

    kind: Literal["graph", "vectors", "kernel"]
    data: Any
    weights: Any = None
    truth: Any = None


@dataclass
class DataInput:
    graph: Annotated[Path | None, _file("Data", "An edge list, .gml, .graphml, .mtx or .npz.")] = None
    vectors: Annotated[Path | None, _file("Data", "One row of numbers an item: a table, .npy or .arff.")] = (
        None
    )
    kernel_matrix: Annotated[Path | None, _file("Data", "A precomputed n x n kernel: a table or .npy.")] = (
        None
    )
    unweighted: Annotated[bool, option("Data", "Ignore the weights of edges.", "--unweighted")] = False
    weight_column: Annotated[str | None, _column("Data", "The column or attribute with edge weights.")] = None
    edge_columns: Annotated[
        tuple[str, str] | None, option("Data", "The columns with the ends of each edge.", metavar="A B")
    ] = None
    weights: Annotated[Path | None, _file("Data", "A weight for each item, with or without its id.")] = None
    truth: Annotated[Path | None, _file("Data", "Known clusters to score against, or Mulan's XML.")] = None
    truth_column: Annotated[str | None, _column("Data", "The column with the known classes.")] = None
    label_xml: Annotated[Path | None, _file("Data", "Mulan's XML, if it is not beside the .arff file.")] = (
        None
    )

    def __post_init__(self) -> None:
        if self.truth is not None and self.truth.suffix.lower() == ".xml":
            self.label_xml, self.truth = self.truth, None

    @property
    def paths(self) -> list[Path | None]:
        return [self.graph, self.vectors, self.kernel_matrix, self.weights, self.truth]

    def read(self, files: FileOptions) -> InputData:
        given = [path for path in (self.graph, self.vectors, self.kernel_matrix) if path is not None]
        if len(given) != 1:
            raise InputError("Give exactly one of --graph, --vectors and --kernel-matrix.")
        self._check_flags()
        with files.reading(*self.paths):
            read = self._read_graph(given[0], files) if self.graph else self._read_rows(given[0], files)
            if self.truth is not None:
                read.truth = files.read_clusters(self.truth, self.truth_column)
        notes = [*self._truth_notes(read), *self._weight_notes(read)]
        return replace(read, data=replace(read.data, notes=(*read.data.notes, *notes)))

    def _check_flags(self) -> None:
        of_graphs = {"--weight-column": self.weight_column, "--edge-columns": self.edge_columns}
        own_truth = self.truth is None and self.truth_column
        of_rows = {"--weights": self.weights, "--label-xml": self.label_xml, "--truth-column": own_truth}
        misplaced: dict[str, Any] = of_rows if self.graph else {"--unweighted": self.unweighted, **of_graphs}
        for flag, value in misplaced.items():
            if value:
                raise InputError(f"{flag} {'does not apply' if self.graph else 'applies only'} to --graph.")
        if self.unweighted and self.weight_column:
            raise InputError("--unweighted and --weight-column contradict each other.")

    def _read_graph(self, path: Path, files: FileOptions) -> InputData:
        from neotag.io.graphs import read_graph

        weight = None if self.unweighted else self.weight_column or "weight"
        graph = read_graph(path, weight=weight, edge_columns=self.edge_columns, **files.layout(path))
        return InputData("graph", graph)

    def _read_rows(self, path: Path, files: FileOptions) -> InputData:
        from neotag.io.vectors import read_vectors, read_weights

        rows = read_vectors(
            path,
            id_column=files.column(files.id_column, path),
            truth_column=None if self.truth else self.truth_column,
            ignore_columns=files.ignored(path),
            label_xml=self.label_xml,
            **files.layout(path),
        )
        weights = self.weights and read_weights(
            self.weights, id_column=files.column(files.id_column, self.weights), **files.layout(self.weights)
        )
        return InputData("vectors" if self.vectors else "kernel", rows, weights, rows.truth)

    def _truth_notes(self, read: InputData) -> list[str]:
        from neotag.problems.clusters import shared_id_notes

        if self.truth is None:
            return []
        members = (item for ids in read.truth.values() for item in ids)
        return [*read.truth.notes, *shared_id_notes(read.data.ids, members, "the data", "the truth")]

    def _weight_notes(self, read: InputData) -> list[str]:
        from neotag.problems.clusters import shared_id_notes

        if not isinstance(read.weights, dict):
            return []
        return shared_id_notes(read.data.ids, read.weights, "the data", "the weights")


@dataclass
class TagInput:
    tags: Annotated[Path | None, _file("Tags", "The tags of each item: a long or 0/1 table, or .json.")] = (
        None
    )
    top_tags: Annotated[int | None, option("Tags", "Use only the most frequent tags.", metavar="N")] = None
    tag_column: Annotated[str | None, _column("Tags", "The column with a tag, or a list of tags.")] = None
    cluster_column: Annotated[str | None, _column("Tags", "The column that names each item's cluster.")] = (
        None
    )
    tags_form: Annotated[
        TagsForm | None, option("Tags", "How the file is laid out: long, table or lines.", metavar="FORM")
    ] = None

    def read(self, files: FileOptions, period_column: str | None = None) -> "TagTable":
        from neotag.io.tags import read_tags

        if self.tags is None:
            raise InputError("Give the tags with --tags FILE.")
        form: Any = self.tags_form and self.tags_form.value
        with files.reading(self.tags):
            table = read_tags(
                self.tags,
                tag_column=self.tag_column,
                cluster_column=self.cluster_column,
                period_column=period_column,
                ignore_columns=files.ignored(self.tags),
                form=form,
                **files.labels(self.tags),
            )
        return table if self.top_tags is None else table.most_frequent(self.top_tags)


def read_data_and_tags(data: DataInput, tags: TagInput, files: FileOptions) -> tuple[InputData, "TagTable"]:
    """Everything that ``explain`` needs, read and matched before any solving starts."""
    from neotag.problems.tags import check_shared_ids

    with files.reading(*data.paths, tags.tags):
        read, table = data.read(files), tags.read(files)
    check_shared_ids(table, read.data.ids)
    return read, table


@dataclass
class ClusterInput:
    clusters: Annotated[
        Path | None, _file("Tags", "A table of (item, cluster), one cluster a line, or a saved result.")
    ] = None
    period_column: Annotated[
        str | None, _column("Tags", "Describe each period in this column, instead of each cluster.")
    ] = None
    community: Annotated[
        str | None, _column("Tags", "With --period-column: the one cluster to follow over time.")
    ] = None

    def problem(self, tags: TagInput, files: FileOptions) -> "DescriptionProblem":
        from neotag.io.layout import SharedName
        from neotag.problems import DescriptionProblem

        if tags.tags is None:
            raise InputError("Give the tags with --tags FILE.")
        if self.community is not None and self.period_column is None:
            raise InputError("--community follows a cluster over time, so it needs --period-column.")
        if self.clusters is None and tags.cluster_column is None and self.period_column is None:
            raise InputError("Give the clusters with --clusters FILE or --cluster-column NAME.")
        clusters = None
        with files.reading(tags.tags, self.clusters):
            if self.clusters is None:
                table = tags.read(files, self.period_column)
            else:
                # The clusters file decides. A column of that name in the tags is just not a tag.
                column = None if tags.cluster_column is None else SharedName(tags.cluster_column)
                table = replace(tags, cluster_column=column).read(files, self.period_column)
                clusters = files.read_clusters(self.clusters, column)
                if column is not None and not column.found:
                    raise InputError(f"No input file has a column {tags.cluster_column!r}.")
        return DescriptionProblem.from_tags(table, clusters, community=self.community)
