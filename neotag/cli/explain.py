"""``neotag explain``."""

from typing import TYPE_CHECKING

from neotag.cli.cluster import show_cover
from neotag.cli.command import command
from neotag.cli.describe import show_description
from neotag.cli.flags import Given
from neotag.cli.formulation_flags import FORMULATION
from neotag.cli.inputs import DATA, FILES, TAGS
from neotag.cli.output import print_line
from neotag.cli.solving import METHOD, OUTPUT, PROBLEM, RUN, SOLVER, TAG_CHOICE, solve

if TYPE_CHECKING:
    from neotag.results import Explanation


@command(
    *(DATA, TAGS, TAG_CHOICE, PROBLEM, METHOD, *FORMULATION, SOLVER, FILES, RUN, OUTPUT),
    example="neotag explain --graph edges.csv --tags tags.csv -k 4 --overlap 0.2 -o result.json",
    common="--graph --vectors --tags -k --overlap --outliers --formulation --time-limit -o",
)
def explain(given: Given) -> int:
    """Find clusters, then choose a few tags for each."""
    return solve("explain", given, show_explanation)


def show_explanation(result: "Explanation") -> None:
    print_line("== Clusters ==")
    show_cover(result.clustering)
    if result.description is not None and result.clustering.clusters:
        print_line("\n== Tags ==")
        show_description(result.description)
