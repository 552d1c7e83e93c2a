"""``neotag tradeoff`` and ``neotag alternatives``."""

from typing import TYPE_CHECKING, Annotated

from neotag.cli.describe import SolverOptions, show_description
from neotag.cli.formulation_options import FormulationOptions
from neotag.cli.inputs import ClusterInput, FileOptions, TagInput
from neotag.cli.options import RunOptions, option, with_option_groups
from neotag.cli.output import finish, print_line, print_outcome, print_table, progress_display
from neotag.errors import InputError
from neotag.labels import spell

if TYPE_CHECKING:
    from neotag.results import Alternatives, Tradeoff


@with_option_groups
def tradeoff(
    tags: TagInput,
    clusters: ClusterInput,
    model: FormulationOptions,
    solver: SolverOptions,
    files: FileOptions,
    run: RunOptions,
    budgets: Annotated[
        str | None, option("Curve", "Numbers of tags; by default up to twelve of them.", metavar="N,N,...")
    ] = None,
) -> None:
    """Show how many members each number of tags can cover."""
    import neotag

    if model.forget or model.min_coverage or model.budget is not None:
        raise InputError("The curve takes --budgets, and not --budget, --forget or --min-coverage.")
    try:
        limits = None if budgets is None else [float(word) for word in budgets.split(",")]
    except ValueError:
        raise InputError(f"--budgets takes numbers with commas between, not {budgets!r}.") from None
    with progress_display() as progress:
        formulation = model.make(files)
        result = neotag.tradeoff(
            clusters.problem(tags, files),
            formulation,
            budgets=limits,
            **solver.arguments(),
            time_limit=run.time_left(),
            seed=run.seed,
            progress=progress,
        )
    finish(result, show_tradeoff, run.as_json, run.output)


def show_tradeoff(result: "Tradeoff") -> None:
    print_line(f"Status: {result.status}, in {result.seconds['total']:.2f} s\n")
    rows = []
    for row, point in zip(result.to_frame().itertuples(), result, strict=True):
        cells = ["", "", "", ""]
        if point.objective is not None:
            cells = [
                f"{row.tags:,}",
                f"{row.forgotten:,}",
                f"{row.coverage:.1%}",
                f"{row.coverage_bound:.1%}",
            ]
        rows.append([f"{row.budget:,.6g}", *cells, row.status, point.solver.name])
    columns = ["budget", "tags", "forgotten", "coverage", "at most", "status", "solver"]
    print_table(columns, rows, left=["status", "solver"])


@with_option_groups
def alternatives(
    tags: TagInput,
    clusters: ClusterInput,
    model: FormulationOptions,
    solver: SolverOptions,
    files: FileOptions,
    run: RunOptions,
    count: Annotated[
        int, option("Alternatives", "How many descriptions, the best included.", metavar="N")
    ] = 3,
) -> None:
    """Show the best description and the next few."""
    import neotag

    with progress_display() as progress:
        formulation = model.make(files)
        result = neotag.alternatives(
            clusters.problem(tags, files),
            formulation,
            count=count,
            **solver.arguments(),
            time_limit=run.time_left(),
            seed=run.seed,
            progress=progress,
        )
    finish(result, show_alternatives, run.as_json, run.output)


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
