"""The flags that name input files, and which reader each of them is for."""

from typing import TYPE_CHECKING

import click

from neotag.cli.flags import FlagGroup, Given, flag
from neotag.cli.output import say
from neotag.errors import InputError, named

if TYPE_CHECKING:
    from neotag.inputs.datasets import Dataset

_TABLE = flag("--table FILE", "A row an item, with numbers and categories: to cluster, or as tags.")
DATA = FlagGroup(
    "Data",
    flag("--graph FILE", "An edge list, a matrix, or .gml, .graphml, .gexf, .net or .sif."),
    flag("--vectors FILE", "One row of numbers an item: a table, .npy or .arff."),
    flag("--kernel-matrix FILE", "A precomputed n x n kernel: a table or .npy."),
    _TABLE,
    flag("--unweighted", "Ignore the weights of edges."),
    flag("--weight-column NAME", "The column or attribute with edge weights."),
    flag("--edge-columns A B", "The columns with the ends of each edge."),
    flag(
        "--two-mode/--no-two-mode", "Whether the ends of an edge are two kinds of node, as users and films."
    ),
    flag("--weights FILE", "A weight for each item, with or without its id."),
    flag("--cluster-constraints FILE", "Rows of rule,first,second, such as must-link,A,B or max-size,40%."),
    flag("--truth FILE", "Known clusters to score against, or Mulan's XML."),
    flag("--truth-column NAME", "The column, or the nodes' attribute, with the known classes."),
    flag("--label-xml FILE", "Mulan's XML, if it is not beside the .arff file."),
)
TAGS = FlagGroup(
    "Tags",
    flag("--tags FILE", "The tags of each item: a long or 0/1 table, .json, .arff, or a graph file."),
    _TABLE,
    flag("--tag-column NAME", "The column with a tag, or a list of tags."),
    flag("--cluster-column NAME", "The column that names each item's cluster."),
    flag(
        "--tags-form",
        "How the file is laid out.",
        type=click.Choice(["long", "table", "lines", "categories"]),
    ),
)
CLUSTERS = FlagGroup(
    "Tags",
    flag("--clusters FILE", "A table of (item, cluster), one cluster a line, or a saved result."),
    flag("--period-column NAME", "Describe each period in this column, instead of each cluster."),
)
FILES = FlagGroup(
    "Files",
    flag("--id-column NAME", "The column of ids, by name or number; 'none' numbers the rows."),
    flag("--ignore-column NAME", "A column that is neither feature nor tag.", multiple=True),
    flag("--number NAME", "A column of the --table that holds amounts.", multiple=True),
    flag(
        "--category NAME", "A column of the --table whose values are names, as postcodes are.", multiple=True
    ),
    flag("--header/--no-header", "Whether the first row names the columns."),
    flag("--delimiter CHAR", "Between columns: a character, 'tab' or 'space'."),
    flag("--list-separator CHAR", "Between the labels in one cell; also 'space' or 'none'."),
    flag("--decimal CHAR", "The decimal mark: '.' or ','."),
    flag("--encoding NAME", "The encoding of text that is not UTF-8, such as cp1252."),
    flag("--first-id N", "The number of the first row, in a file without ids.", type=int),
    flag("--node-ids NAME", "The attribute that names the nodes of a graph file; 'id' keeps its ids."),
    flag("--sheet NAME", "The worksheet of an .xlsx file."),
    flag(
        "--clusters-form",
        "How a file of clusters is laid out.",
        type=click.Choice(["long", "lines", "named-lines", "item-lines", "table"]),
    ),
    flag("--only-in FILE", "Apply the options for files to this file alone.", multiple=True),
)

POINT_FILES = ("graph", "vectors", "kernel_matrix")
_ONLY_FOR_GRAPHS = ("unweighted", "weight_column", "edge_columns", "two_mode")
_WITH_NODE_ATTRIBUTES = {".gml", ".graphml", ".gexf", ".net", ".paj", ".xml", ".zip"}
_NOT_FOR_GRAPHS = ("weights", "label_xml")


def read_files(given: Given, *parts: str, strict: bool = True) -> "Dataset":
    """Read those of these files that were given. If `strict`, a column that none of them has is an error."""
    from neotag.cli.file_flags import FileFlags
    from neotag.inputs.datasets import read_dataset
    from neotag.inputs.joins import summary

    paths = {part: path for part in parts if (path := given.get(part)) is not None}
    if strict and "table" not in paths:
        for name in filter(given.get, ("number", "category")):
            raise InputError(f"{named(name)} applies only to --table.")
    files = FileFlags(given, paths, several=len(paths) > 1 or not strict)
    sources = {part: files.source(part) for part in paths}
    dataset = read_dataset(sources | {"unweighted": given.get("unweighted")}, needed=parts)
    if strict and (unused := [name for name, column in files.shared.items() if not column.found]):
        raise InputError(f"No input file has a column {unused[0]!r}.")
    say(summary(dataset.parts, dataset.table))
    return dataset


def point_files(given: Given) -> list[str]:
    """The parts of the files to cluster. A table is the vectors, unless there is another such file."""
    files = list(filter(given.get, POINT_FILES))
    return ["vectors"] if given.get("table") and not files else files


def read_points(given: Given, with_tags: bool = False) -> "Dataset":
    """What to cluster."""
    if len(point_files(given)) != 1:
        raise InputError("Give exactly one of --graph, --vectors and --kernel-matrix, or a --table.")
    if given.truth is not None and given.truth.suffix.lower() == ".xml":
        given = given.but(label_xml=given.truth, truth=None)
    has_attributes = given.graph and _WITH_NODE_ATTRIBUTES & set(map(str.lower, given.graph.suffixes))
    if has_attributes and given.truth_column and not (given.truth or given.get("table")):
        given = given.but(truth=given.graph)
    misplaced = list(_NOT_FOR_GRAPHS if given.graph else _ONLY_FOR_GRAPHS)
    if given.graph and not (given.truth or given.get("table")):
        misplaced.append("truth_column")
    for name in filter(given.get, misplaced):
        raise InputError(f"{named(name)} {'does not apply' if given.graph else 'applies only'} to --graph.")
    if given.unweighted and given.weight_column:
        raise InputError("--unweighted and --weight-column contradict each other.")
    parts = [*POINT_FILES, "weights", "cluster_constraints", "truth", "table"]
    if with_tags:
        _check_tags(given)
        parts.append("tags")
    return read_files(given, *parts)


def read_tagged_clusters(given: Given) -> "Dataset":
    """What to describe."""
    _check_tags(given)
    if given.community is not None and given.period_column is None:
        raise InputError("--community follows a cluster over time, so it needs --period-column.")
    if given.clusters is None and given.cluster_column is None and given.period_column is None:
        raise InputError("Give the clusters with --clusters FILE or --cluster-column NAME.")
    return read_files(given, "tags", "table", "clusters")


def _check_tags(given: Given) -> None:
    if given.tags is None and given.table is None:
        raise InputError("Give the tags with --tags FILE, or a table of attributes with --table FILE.")
    for name in filter(given.get, ("tag_column", "tags_form", "period_column") if given.tags is None else ()):
        raise InputError(f"{named(name)} applies only to --tags.")
