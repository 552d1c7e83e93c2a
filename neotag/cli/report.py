"""``neotag report``."""

from pathlib import Path
from typing import Annotated

import typer

from neotag.cli.inputs import DataInput, FileOptions
from neotag.cli.options import option, with_option_groups
from neotag.cli.output import print_line, progress_display
from neotag.errors import InputError

_FLAGS = {"graph": "--graph", "vectors": "--vectors", "kernel": "--kernel-matrix"}


@with_option_groups
def report(
    result: Annotated[Path, typer.Argument(help="Any result saved as .json.", metavar="RESULT")],
    data: DataInput,
    files: FileOptions,
    output: Annotated[
        Path | None,
        option("Page", "Where to write it; by default RESULT with .html.", "-o", "--output", metavar="FILE"),
    ] = None,
    title: Annotated[str | None, option("Page", "Its heading.", metavar="TEXT")] = None,
) -> None:
    """Write a saved result as one HTML page. Give the data too, to see the clusters drawn on it."""
    from neotag.io.result_files import load
    from neotag.report.page import check_page_path, clusters_of, write_report

    with progress_display() as progress:
        saved, output, drawn_on = load(result), output or result.with_suffix(".html"), None
        check_page_path(output)
        if given := [kind for kind, path in zip(_FLAGS, data.paths, strict=False) if path is not None]:
            parameters = clusters_of(saved).parameters
            needed = "vectors" if parameters.get("kernel") == "rbf" else parameters.get("data")
            if needed in _FLAGS and needed not in given:
                raise InputError(f"These clusters were found with {_FLAGS[needed]}, not {_FLAGS[given[0]]}.")
            drawn_on = data.read(files).data
        progress("drawing", "")
        write_report(saved, output, data=drawn_on, title=title)
    print_line(f"Wrote {output}")
