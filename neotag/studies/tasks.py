"""From named settings and a data set to a call of neotag, for the command line and for sweeps alike."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

# Its functions load on first use, so clustering spends no second of its time limit on importing Pyomo.
import neotag
from neotag import options
from neotag.inputs.datasets import Dataset
from neotag.results import Result

if TYPE_CHECKING:
    from neotag.models.description.formulation import Formulation

Task: TypeAlias = Literal["cluster", "relax", "describe", "explain", "tradeoff", "alternatives"]
Settings: TypeAlias = Mapping[str, Any]

_OPTIONS = {
    "cluster": (options.ProblemOptions, options.ClusterOptions),
    "relax": (options.ProblemOptions, options.RelaxOptions),
    "describe": (options.TagOptions, options.PeriodOptions, options.DescribeOptions),
    "explain": (options.ProblemOptions, options.ClusterOptions, options.TagOptions, options.DescribeOptions),
}


def _study_keys(groups: tuple[type, ...]) -> dict[str, tuple[options.Option, Any]]:
    keys = {}
    for group in groups:
        for name, (option, default) in options.declared(group).items():
            if option.kind is not Path:
                keys[option.key or name] = (option, default)
    # The seed goes last, so that the runs of one setting follow each other.
    for name in ("time_limit", "seed"):
        keys[name] = keys.pop(name)
    return keys


# The keys that a study may give for each task, with their options and defaults.
SETTINGS = {task: _study_keys(groups) for task, groups in _OPTIONS.items()}


def prepare(
    task: Task, data: Dataset, settings: Settings, formulation: "Formulation | None"
) -> Callable[..., Result]:
    """Build the problem, and return the call that solves it."""
    run = options.keywords(options.RunOptions, settings)
    relaxing = _keywords(options.RelaxOptions, settings)
    clustering = _keywords(options.ClusterOptions, settings) | {"truth": data.truth}
    describing = _keywords(options.DescribeOptions, settings)
    match task:
        case "cluster":
            return partial(neotag.cluster, data.clustering_problem(settings), **clustering, **run)
        case "relax":
            return partial(neotag.relax, data.clustering_problem(settings), **relaxing, **run)
        case "explain":
            return partial(
                neotag.explain,
                data.clustering_problem(settings),
                data.tags(settings),
                formulation,
                cluster_options=clustering,
                describe_options=describing,
                **run,
            )
    problem = data.description_problem(settings)
    match task:
        case "describe":
            return partial(neotag.describe, problem, formulation, **describing, **run)
        case "tradeoff":
            return partial(neotag.tradeoff, problem, formulation, **describing, **run)
        case "alternatives":
            return partial(neotag.alternatives, problem, formulation, **describing, **run)


def _keywords(group: type, settings: Settings) -> dict[str, Any]:
    """Without the seed and the time limit, which are for the whole call."""
    of_the_run = options.declared(options.RunOptions)
    return {
        name: value for name, value in options.keywords(group, settings).items() if name not in of_the_run
    }
