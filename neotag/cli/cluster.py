"""``neotag cluster`` and ``neotag relax``."""

from neotag.cli.command import command
from neotag.cli.flags import Given
from neotag.cli.inputs import DATA, FILES, TAGS
from neotag.cli.solving import (
    CONSTRAINTS_ALIAS,
    METHOD,
    OUTPUT,
    PROBLEM,
    RELAX,
    RUN,
    SDP_ALIASES,
    TAG_CHOICE,
    solve,
)


@command(
    *(DATA, TAGS, TAG_CHOICE, PROBLEM, METHOD, SDP_ALIASES, CONSTRAINTS_ALIAS, FILES, RUN, OUTPUT),
    example="neotag cluster --graph edges.csv -k 4 --overlap 0.2 -o clusters.json",
    common="--graph --vectors -k --overlap --outliers --objective --truth --time-limit -o",
)
def cluster(given: Given) -> int:
    """Find clusters that may overlap and leave items out."""
    return solve("cluster", given)


@command(
    *(DATA, TAGS, TAG_CHOICE, PROBLEM, RELAX, SDP_ALIASES, CONSTRAINTS_ALIAS, FILES, RUN, OUTPUT),
    example="neotag relax --graph edges.csv -k 3 --overlap 0.2 --method sdp --model published",
    common="--graph --vectors -k --overlap --outliers --method --model -o",
)
def relax(given: Given) -> int:
    """Solve the SDP or its low-rank model, without rounding."""
    return solve("relax", given)
