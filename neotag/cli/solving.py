"""What the commands that solve one problem share."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neotag import options
from neotag.cli.flags import FlagGroup, Given, flag, keywords, option_flags
from neotag.cli.formulation_flags import chosen_formulation
from neotag.cli.inputs import read_files, read_points, read_tagged_clusters
from neotag.cli.output import ExitCode, finish, progress_display
from neotag.errors import InputError

if TYPE_CHECKING:
    from neotag.studies.tasks import Task

PROBLEM = option_flags("Clusters", options.ProblemOptions)
RELAX = option_flags("Method", options.RelaxOptions)
METHOD = option_flags("Method", options.ClusterOptions)
TAG_CHOICE = option_flags("Tags", options.TagOptions)
PERIODS = option_flags("Tags", options.PeriodOptions)
SOLVER = option_flags("Solver", options.DescribeOptions)
SERIES_SOLVER = option_flags("Solver", options.SolverOptions)
RUN = option_flags("Run", options.RunOptions)
SEED = option_flags("Run", options.RunOptions, only=["seed"])
# Where there is no description solver, the plain flags name the SDP's.
SDP_ALIASES = FlagGroup(
    "Method",
    flag("--solver NAME", "The same as --sdp-solver."),
    flag("--solver-option NAME=VALUE", "The same as --sdp-option.", multiple=True, callback=keywords),
)
CONSTRAINTS_ALIAS = FlagGroup("Data", flag("--constraints FILE", "The same as --cluster-constraints."))
OUTPUT = FlagGroup(
    "Run",
    flag(
        "-o --output FILE",
        "Save as .json, .csv or .xlsx; descriptors also as .md, .tex or .sql, clusters as .graphml or .gexf.",
    ),
    flag("--json", "Print one JSON object instead of tables."),
)


def solve(task: "Task", given: Given, **arguments: object) -> ExitCode:
    """Read the files, do the task, and deliver its result. `arguments` are further keywords of its call."""
    from neotag.io.result_files import check_destination
    from neotag.studies.tasks import prepare

    clusters = task in ("cluster", "relax", "explain")
    describes = task not in ("cluster", "relax")
    if given.output is not None:
        has_cover = task in ("cluster", "explain")
        check_destination(given.output, has_cover, describes=task in ("describe", "explain"))
    settings = given.of(PROBLEM, RELAX if task == "relax" else METHOD, TAG_CHOICE, PERIODS, RUN)
    if describes:
        settings |= given.of(SOLVER)
    else:
        given = _with_constraints_alias(given)
        settings["sdp_solver"] = given.solver or given.sdp_solver
        settings["sdp_options"] = {**(given.sdp_options or {}), **(given.solver_option or {})}
        if given.tags:
            settings.setdefault("use_tags", True)  # there is nothing else for them to do
    with progress_display() as progress:
        formulation = chosen_formulation(given) if describes else None
        if clusters:
            data = read_points(given, with_tags=describes or bool(given.tags))
        else:
            data = read_tagged_clusters(given)
        if "warm_start" in settings:
            settings["warm_start"] = _read_start(given, given.warm_start)
        call = prepare(task, data, settings, formulation)
        result = call(time_limit=given.time_left(), progress=progress, **arguments)
    return finish(result, given, data.parts.get("graph"), data.attributes)


def _with_constraints_alias(given: Given) -> Given:
    if given.constraints and given.cluster_constraints:
        raise InputError("Here --constraints is the same as --cluster-constraints; give one file.")
    return given.but(cluster_constraints=given.cluster_constraints or given.constraints)


def _read_start(given: Given, path: Path) -> Any:
    from neotag.io.result_files import load
    from neotag.results import Relaxation

    with contextlib.suppress(InputError):  # if it is no result, the reader of clusters says what is wrong
        if isinstance(saved := load(path), Relaxation):
            return saved
    start = given.but(clusters=path, cluster_column=None)
    return read_files(start, "clusters", strict=False).parts["clusters"]
