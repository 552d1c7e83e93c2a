"""From named settings and a data set to a call of neotag, for the command line and for sweeps alike."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import neotag
from neotag import options
from neotag.inputs.datasets import Dataset
from neotag.results import Result

_DESCRIBING = ("describe", "tradeoff", "alternatives")
_OPTIONS = {
    "cluster": (options.ProblemOptions, options.ClusterOptions),
    "relax": (options.ProblemOptions, options.RelaxOptions),
    "describe": (options.TagOptions, options.PeriodOptions, options.DescribeOptions),
    "explain": (options.ProblemOptions, options.ClusterOptions, options.TagOptions, options.DescribeOptions),
}


def _settings(*groups: type) -> dict[str, tuple[options.Option, Any]]:
    own = {o.key or name: (o, default) for g in groups for name, (o, default) in options.declared(g).items()}
    # The seed goes last, so that the runs of one setting follow each other.
    last = {name: own.pop(name) for name in ("time_limit", "seed")}
    return {key: each for key, each in (own | last).items() if each[0].kind is not Path}


# The keys that a study may give for each task, with their options and defaults.
SETTINGS = {task: _settings(*groups) for task, groups in _OPTIONS.items()}


def prepare(task: str, data: Dataset, settings: Mapping[str, Any], formulation: Any) -> Callable[..., Result]:
    """Build the problem, and return the call that solves it."""
    # Looked up by name, so that clustering does not spend a second of its time limit on importing Pyomo.
    function, run = getattr(neotag, task), options.keywords(options.RunOptions, settings)

    def own(group: type) -> dict[str, Any]:
        return {name: value for name, value in options.keywords(group, settings).items() if name not in run}

    describing = own(options.DescribeOptions)
    if task in _DESCRIBING:
        return partial(function, data.description_problem(settings), formulation, **describing, **run)
    problem = data.clustering_problem(settings)
    if task == "relax":
        return partial(function, problem, **own(options.RelaxOptions), **run)
    clustering = own(options.ClusterOptions) | {"truth": data.truth}
    if task == "cluster":
        return partial(function, problem, **clustering, **run)
    steps: dict[str, Any] = {"cluster_options": clustering, "describe_options": describing}
    return partial(function, problem, data.tags(settings), formulation, **steps, **run)


def takers(keyword: str, formulations: Sequence[str]) -> list[str]:
    """Those of these formulations that a keyword given to them all is meant for.

    Every formulation takes a limit such as `max_tags`. Beside `bounded`, which is defined by it, it is
    meant for that one alone.
    """
    from neotag.models.description.catalog import find_formulation

    kinds = {name: find_formulation(name) for name in formulations}
    defined_by = [
        name for name, kind in kinds.items() if keyword in inspect.signature(kind.__init__).parameters
    ]
    return defined_by or [
        name for name, kind in kinds.items() if keyword in inspect.signature(kind).parameters
    ]
