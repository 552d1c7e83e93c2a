"""``neotag report``."""

from neotag.cli.command import command
from neotag.cli.flags import FlagGroup, Given, argument, flag
from neotag.cli.inputs import DATA, FILES, POINT_FILES, TAGS, point_files, read_files, read_points
from neotag.cli.output import print_line, progress_display
from neotag.errors import InputError, named

_PAGE = FlagGroup(
    "Page",
    argument("result"),
    flag("-o --output FILE", "Where to write the page; by default RESULT with .html."),
    flag("--title TEXT", "The page's heading."),
)


@command(
    *(_PAGE, DATA, TAGS, FILES),
    example="neotag report result.json --graph edges.csv -o report.html",
    common="--graph --vectors --table --tags --title -o",
)
def report(given: Given) -> None:
    """Write a result that was saved as .json as one HTML page.

    Give the data too, to see the clusters drawn on it, and a table or tags to see what sets them apart.
    """
    from neotag.io.result_files import load
    from neotag.report.page import check_page_path, clusters_of, write_report

    with progress_display() as progress:
        saved = load(given.result)
        output = given.output or given.result.with_suffix(".html")
        drawn_on = None
        attributes = None
        check_page_path(output)
        if roles := point_files(given):
            parameters = {} if saved.kind == "description" else clusters_of(saved).parameters
            kind = "vectors" if parameters.get("kernel") == "rbf" else parameters.get("data")
            needed = "kernel_matrix" if kind == "kernel" else kind
            if needed in POINT_FILES and needed not in roles:
                raise InputError(f"These clusters were found with {named(needed)}, not {named(roles[0])}.")
            data = read_points(given, with_tags=bool(given.tags or given.table))
            drawn_on = data.points
            attributes = data.parts["tags"] if given.tags else data.attributes
        elif given.tags:
            attributes = read_files(given, "tags").attributes
        progress("drawing", "")
        write_report(saved, output, data=drawn_on, profile=attributes, title=given.title)
    print_line(f"Wrote {output}")
