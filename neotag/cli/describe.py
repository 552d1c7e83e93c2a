"""``neotag describe``."""

from neotag.cli.command import command
from neotag.cli.flags import Given
from neotag.cli.formulation_flags import FORMULATION
from neotag.cli.inputs import CLUSTERS, FILES, TAGS
from neotag.cli.solving import OUTPUT, PERIODS, RUN, SERIES_SOLVER, SOLVER, TAG_CHOICE, solve

TAGGED_CLUSTERS = (TAGS, CLUSTERS, TAG_CHOICE, PERIODS)
SERIES_FLAGS = (*TAGGED_CLUSTERS, *FORMULATION, SERIES_SOLVER, FILES, RUN, OUTPUT)


@command(
    *(*TAGGED_CLUSTERS, *FORMULATION, SOLVER, FILES, RUN, OUTPUT),
    example="neotag describe --tags tags.csv --clusters clusters.json --max-tags 3",
    common="--tags --clusters --formulation --max-tags --folds --time-limit -o",
)
def describe(given: Given) -> int:
    """Choose a few tags for each of the given clusters."""
    return solve("describe", given)
