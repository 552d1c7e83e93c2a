"""``neotag tradeoff`` and ``neotag alternatives``."""

from neotag.cli.command import command
from neotag.cli.describe import SERIES_FLAGS
from neotag.cli.flags import FlagGroup, Given, flag
from neotag.cli.solving import solve
from neotag.errors import InputError


@command(
    FlagGroup("Curve", flag("--budgets N,N,...", "Numbers of tags; by default up to twelve of them.")),
    *SERIES_FLAGS,
    example="neotag tradeoff --tags tags.csv --clusters clusters.json --budgets 4,8,16",
    common="--tags --clusters --budgets --time-limit -o",
)
def tradeoff(given: Given) -> int:
    """Show how many members each number of tags can cover."""
    if given.forget or given.min_coverage or given.budget is not None:
        raise InputError("The curve takes --budgets, and not --budget, --forget or --min-coverage.")
    try:
        budgets = None if given.budgets is None else [float(word) for word in given.budgets.split(",")]
    except ValueError:
        raise InputError(f"--budgets takes numbers with commas between, not {given.budgets!r}.") from None
    return solve("tradeoff", given, budgets=budgets)


@command(
    FlagGroup(
        "Alternatives", flag("--count N", "How many descriptions, the best included.", type=int, default=3)
    ),
    *SERIES_FLAGS,
    example="neotag alternatives --tags tags.csv --clusters clusters.json --count 3",
    common="--tags --clusters --count --formulation --time-limit -o",
)
def alternatives(given: Given) -> int:
    """Show the best description and the next few."""
    return solve("alternatives", given, count=given.count)
