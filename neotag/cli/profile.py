"""``neotag profile``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from neotag.cli.command import command
from neotag.cli.flags import FlagGroup, Given, flag
from neotag.cli.inputs import FILES, TAGS, read_files
from neotag.cli.output import print_json, print_line, print_table, saving, say_notes
from neotag.errors import InputError
from neotag.notes import Detail

if TYPE_CHECKING:
    import pandas as pd

    from neotag.evaluation.profiles import Profile

_PROFILE = FlagGroup(
    "Profile",
    flag("--clusters FILE", "A saved result, a table of (item, cluster), or one cluster a line."),
    flag("--vectors FILE", "In place of a table: a matrix of numbers, such as .npz or .mtx."),
    flag(
        "--top N", "The features of each cluster; by default 5 to read, and all in .csv and JSON.", type=int
    ),
    flag("--median", "Give the medians of numbers, and not their means."),
    flag("--p-values", "Test the features; only for those that had no part in the clustering."),
    flag("--plot FILE", "Save the dot plot, as .png, .pdf or .svg."),
    flag("-o --output FILE", "Save the table as .csv or .json, or for a paper as .md or .tex."),
    flag("--json", "Print one JSON object instead."),
)
_PICTURES = (".png", ".pdf", ".svg")
_DOTS_PER_INCH = 200


@command(
    *(_PROFILE, TAGS, FILES),
    example="neotag profile --table birds.csv --clusters result.json --plot dots.png",
    common="--table --tags --clusters --cluster-column --top --plot -o",
)
def profile(given: Given) -> None:
    """Rank the columns or tags that set each cluster apart."""
    from neotag.evaluation.profiles import Profile
    from neotag.io.profile_tables import TOP
    from neotag.io.table_text import as_document

    _check_flags(given)
    found = Profile.of(*_clusters_and_data(given))
    table = found.to_frame(given.median, given.p_values, given.top)
    if given.plot is not None:
        _save_plot(found, given.top, given.plot)
    with saving(lambda _, path: _save(found, table, given, path), None, given.output):
        if given.json:
            print_json(as_document(table))
        else:
            _show(found, table.groupby("cluster", sort=False).head(given.top or TOP), given)
        say_notes(table.attrs["notes"])


def _check_flags(given: Given) -> None:
    from neotag.evaluation.profiles import check_top
    from neotag.io.atomic import check_writable
    from neotag.io.table_text import check_table_path

    if len(list(filter(given.get, ("table", "tags", "vectors")))) != 1:
        raise InputError("Give exactly one of --table, --tags and --vectors.")
    if given.top is not None:
        check_top(given.top)
    if given.output is not None:
        check_table_path(given.output)
    if given.plot is not None:
        check_writable(given.plot)
        if given.plot.suffix.lower() not in _PICTURES:
            raise InputError(f"Cannot write {given.plot}: the name must end in .png, .pdf or .svg.")


def _clusters_and_data(given: Given) -> tuple[Any, Any]:
    from neotag.inputs.datasets import WHOLE_TABLE

    if given.vectors and given.cluster_column and not given.clusters:
        given = given.but(truth_column=given.cluster_column)
    dataset = read_files(given, "tags", "vectors", "table", "clusters", WHOLE_TABLE)
    if dataset.table is not None:
        data = dataset.table.table
        own = dataset.table.clusters
    elif given.tags:
        data = dataset.parts["tags"]
        own = data.clusters
    else:
        data = dataset.parts["vectors"]
        own = data.truth if given.cluster_column else None
    clusters = dataset.parts.get("clusters", own)
    if clusters is None:
        raise InputError("Give the clusters with --clusters FILE or --cluster-column NAME.")
    return clusters, data


def _show(found: "Profile", table: "pd.DataFrame", given: Given) -> None:
    from neotag.io.profile_tables import legend, readable

    cells = readable(table, found.shares)
    print_table(list(cells), cells.to_numpy(), left=["Cluster", "Feature"])
    print_line(f"\n{legend(given.median)}")
    for note in found.p_value_notes(given.p_values):
        if isinstance(note, Detail):  # any other follows as a warning
            print_line(note)


def _save(found: "Profile", table: "pd.DataFrame", given: Given, path: Path) -> None:
    from neotag.io.profile_tables import TOP, profile_table
    from neotag.io.result_files import PAPER_FORMATS
    from neotag.io.table_text import write_table, write_text

    format = PAPER_FORMATS.get(path.suffix.lower())
    if format is None:
        write_table(table, path)
    else:
        write_text(profile_table(found, format, given.top or TOP, given.median, given.p_values), path)


def _save_plot(found: "Profile", top: int | None, path: Path) -> None:
    from neotag.io.atomic import replacing
    from neotag.report.dots import draw
    from neotag.report.style import FittedFigure

    figure = FittedFigure(layout="constrained")
    draw(found, top, ax=figure.subplots())
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=_DOTS_PER_INCH)
