"""``neotag explain``."""

from typing import TYPE_CHECKING

from neotag.cli.cluster import CoverOptions, MethodOptions, ProblemOptions, show_cover
from neotag.cli.describe import SolverOptions, show_description
from neotag.cli.formulation_options import FormulationOptions
from neotag.cli.inputs import DataInput, FileOptions, TagInput, read_data_and_tags
from neotag.cli.options import RunOptions, with_option_groups
from neotag.cli.output import finish, print_line, progress_display

if TYPE_CHECKING:
    from neotag.results import Explanation


@with_option_groups
def explain(
    data: DataInput,
    tags: TagInput,
    shape: ProblemOptions,
    method: MethodOptions,
    after: CoverOptions,
    wanted: FormulationOptions,
    solver: SolverOptions,
    files: FileOptions,
    run: RunOptions,
) -> None:
    """Find clusters, then choose a few tags for each."""
    import neotag

    with progress_display() as progress:
        formulation = wanted.make(files)
        read, table = read_data_and_tags(data, tags, files)
        result = neotag.explain(
            shape.problem(read),
            table,
            formulation,
            cluster_options=method.arguments(files) | vars(after) | {"truth": read.truth},
            describe_options=solver.arguments(),
            seed=run.seed,
            time_limit=run.time_left(),
            progress=progress,
        )
    finish(result, show_explanation, run.as_json, run.output)


def show_explanation(result: "Explanation") -> None:
    print_line("== Clusters ==")
    show_cover(result.clustering)
    print_line("\n== Tags ==")
    show_description(result.description)
