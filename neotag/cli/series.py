"""``neotag tradeoff`` and ``neotag alternatives``."""

from typing import TYPE_CHECKING

from neotag.cli.command import command
from neotag.cli.describe import SERIES_FLAGS, show_description
from neotag.cli.flags import FlagGroup, Given, flag
from neotag.cli.output import print_line, print_outcome, print_table
from neotag.cli.solving import solve
from neotag.errors import InputError
from neotag.labels import spell

if TYPE_CHECKING:
    from neotag.results import Alternatives, Tradeoff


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
    return solve("tradeoff", given, show_tradeoff, budgets=budgets)


def show_tradeoff(result: "Tradeoff") -> None:
    print_line(f"Status: {result.status}, in {result.seconds['total']:.2f} s\n")
    rows, frame = [], result.to_frame()
    goal, form = (["errors", "at least"], ".4f") if "errors" in frame else (["coverage", "at most"], ".1%")
    for row, point in zip(frame.itertuples(index=False), result, strict=True):
        cells = ["", "", "", ""]
        if point.objective is not None:
            cells = [f"{row.tags:,}", f"{row.forgotten:,}", *(format(each, form) for each in row[3:5])]
        rows.append([f"{row.budget:,.6g}", *cells, row.status, point.solver.name])
    columns = ["budget", "tags", "forgotten", *goal, "status", "solver"]
    print_table(columns, rows, left=["status", "solver"])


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
    return solve("alternatives", given, show_alternatives, count=given.count)


def show_alternatives(result: "Alternatives") -> None:
    """The first in full, and each other as its difference from the first."""
    best = result[0]
    if not best.descriptors:
        show_description(best)
        return
    print_outcome(result)
    rows = []
    for rank, point in enumerate(result, 1):
        head = [rank, ", ".join(f"{name} {value:,.10g}" for name, value in point.objectives.items())]
        for name, tags in point.descriptors.items():
            before = best.descriptors[name] if rank > 1 else ()
            added, dropped = [t for t in tags if t not in before], [t for t in before if t not in tags]
            if added or dropped or rank == 1:
                rows.append([*head, name, ", ".join(spell(added)), ", ".join(spell(dropped))])
                head = ["", ""]
    print_line()
    columns = ["rank", "objective", "cluster", "with", "without"]
    print_table(columns, rows, left=columns[1:])
    if len(result) > 1:
        print_line("\nEach later description is the first, with and without the tags shown.")
