"""``neotag report``."""

from neotag.cli.command import command
from neotag.cli.flags import FlagGroup, Given, argument, flag
from neotag.cli.inputs import DATA, FILES, POINT_FILES, point_files, read_points
from neotag.cli.output import print_line, progress_display
from neotag.errors import InputError, named

_PAGE = FlagGroup(
    "Page",
    argument("result"),
    flag("-o --output FILE", "Where to write the page; by default RESULT with .html."),
    flag("--title TEXT", "The page's heading."),
)


@command(
    *(_PAGE, DATA, FILES),
    example="neotag report result.json --graph edges.csv -o report.html",
    common="--graph --vectors --title -o",
)
def report(given: Given) -> None:
    """Write a result that was saved as .json as one HTML page.

    Give the data too, to see the clusters drawn on it.
    """
    from neotag.io.result_files import load
    from neotag.report.page import check_page_path, clusters_of, write_report

    with progress_display() as progress:
        saved = load(given.result)
        output = given.output or given.result.with_suffix(".html")
        drawn_on = None
        check_page_path(output)
        if roles := point_files(given):
            parameters = {} if saved.kind == "description" else clusters_of(saved).parameters
            kind = "vectors" if parameters.get("kernel") == "rbf" else parameters.get("data")
            needed = "kernel_matrix" if kind == "kernel" else kind
            if needed in POINT_FILES and needed not in roles:
                raise InputError(f"These clusters were found with {named(needed)}, not {named(roles[0])}.")
            drawn_on = read_points(given).points
        progress("drawing", "")
        write_report(saved, output, data=drawn_on, title=given.title)
    print_line(f"Wrote {output}")
