"""``neotag explain``."""

from neotag.cli.command import command
from neotag.cli.flags import Given
from neotag.cli.formulation_flags import FORMULATION
from neotag.cli.inputs import DATA, FILES, TAGS
from neotag.cli.solving import METHOD, OUTPUT, PROBLEM, RUN, SOLVER, TAG_CHOICE, solve


@command(
    *(DATA, TAGS, TAG_CHOICE, PROBLEM, METHOD, *FORMULATION, SOLVER, FILES, RUN, OUTPUT),
    example="neotag explain --graph edges.csv --tags tags.csv -k 4 --overlap 0.2 -o result.json",
    common="--graph --vectors --tags -k --overlap --outliers --formulation --time-limit -o",
)
def explain(given: Given) -> int:
    """Find clusters, then choose a few tags for each."""
    return solve("explain", given)
