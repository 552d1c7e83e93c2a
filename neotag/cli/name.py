"""``neotag name``."""

from collections.abc import Sequence

import click

from neotag.cli.command import command
from neotag.cli.flags import FlagGroup, Given, argument, flag
from neotag.cli.inputs import DATA, FILES, read_points
from neotag.cli.output import finish, say
from neotag.errors import InputError

_NAMES = FlagGroup(
    "Names",
    argument("result"),
    click.Argument(["names"], nargs=-1, metavar="[CLUSTER=NAME]..."),
    flag("-o --output FILE", "Save to this file, in any format, and leave RESULT as it is."),
    flag("--json", "Print one JSON object instead of tables."),
)


@command(
    *(_NAMES, DATA, FILES),
    example='neotag name result.json 0=Europe "1=North America"',
    common="--graph -o",
)
def name(given: Given) -> None:
    """Name the clusters of a saved result. Without names, print it or save it in another format.

    The names are kept in RESULT, and go into every table, plot and file that is made from it.
    A .gexf or .graphml file needs the --graph for its edges. With the --table, a .md or .tex file also
    has each cluster's profile.
    """
    from neotag.io.result_files import load

    result = load(given.result)
    if given.names:
        result = result.with_names(_by_cluster(given.names))
        if given.output is None:
            if given.result.suffix.lower() != ".json" or not given.result.is_file():
                raise InputError(f"The names cannot be kept in {given.result}; say where with -o FILE.")
            given = given.but(output=given.result)
    graph = None
    attributes = None
    if given.graph or given.table:
        data = read_points(given, with_tags=bool(given.table))
        graph = data.parts.get("graph")
        attributes = data.attributes
    finish(result, given, graph, attributes)
    if given.output is not None:
        say(f"Wrote {given.output}")


def _by_cluster(words: Sequence[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for word in words:
        cluster, has_name, text = word.partition("=")
        if not has_name:
            raise InputError(f'Give each name as CLUSTER=NAME, such as "0=North America"; not {word!r}.')
        if cluster in names:
            raise InputError(f"The cluster {cluster!r} is given two names.")
        names[cluster] = text
    return names
