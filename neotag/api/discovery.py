"""`discover`: choose the models from the data, then cluster and describe."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neotag.api.clustering import cluster
from neotag.api.discovery_choices import Wishes, plan_graph, plan_points
from neotag.control import Progress, Run, check_seed
from neotag.data.values import as_pandas, is_pandas
from neotag.errors import InputError, named
from neotag.problems.clustering import Amount, Count
from neotag.problems.conditions import table_tags
from neotag.problems.encoding import table_vectors
from neotag.problems.graph import as_graph
from neotag.problems.tags import as_tag_table, check_shared_ids
from neotag.problems.vectors import Vectors
from neotag.results import Cover, Explanation

_NO_TIME = 1e-3
_EDGE_COLUMNS = (["source", "target"], ["from", "to"])
DESCRIBING_FLAGS = ("--formulation", "distinctive", "--confirm")


def discover(
    data: Any,
    tags: Any = None,
    *,
    k: Count = "auto",
    overlap: Amount = "auto",
    outliers: Amount = "auto",
    objective: Any = "auto",
    use_tags: bool | None = None,
    formulation: Any = None,
    constraints: Iterable[Any] = (),
    weight: str | None = "weight",
    truth: Any = None,
    seed: int = 0,
    time_limit: float | None = None,
    cluster_options: Mapping[str, Any] | None = None,
    describe_options: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Explanation:
    """Find the clusters of a graph or a table, and the rules that tell them apart.

    Whatever is left at "auto" is chosen from the data alone. The result's `choices` say what and why, and
    its `command` gives the same result with every choice spelt out.

    Parameters
    ----------
    data : a graph, in any form that `ClusteringProblem.from_graph` takes, or a DataFrame with a row for
        each item. A DataFrame that starts with the columns ``source`` and ``target`` is a list of edges.
    tags : the items' tags. A table is described by its own columns; a graph without tags is not described.
    objective : for a graph, as in `ClusteringProblem.from_graph`.
    use_tags : whether the tags shape the clusters of a graph. By default they do if that helps.
    formulation : as for `describe`; by default ``Distinctive(confirm=True)``.
    truth : known clusters to score against. They have no say in any choice.
    cluster_options, describe_options : further keyword arguments of `cluster` and of `describe`.

    Examples
    --------
    >>> import networkx as nx
    >>> found = discover(nx.ring_of_cliques(3, 4))
    >>> found.clustering.clusters
    ((0, 1, 2, 3), (4, 5, 6, 7), (8, 9, 10, 11))
    >>> found.command
    'neotag cluster --graph EDGES --objective communities -k 3 --overlap 0 --outliers 0'
    """
    run = Run(time_limit, progress)  # only the clock: each step handles Ctrl-C itself
    wishes = Wishes(k, overlap, outliers, objective, use_tags, constraints, check_seed(seed))
    data = as_pandas(data)
    files = ["--graph", "EDGES", *["--unweighted"] * (weight is None)]
    with run.stage("choose"):
        table = None if tags is None else as_tag_table(tags)
        if isinstance(data, Vectors) or _is_table(data):
            if objective != "auto" or use_tags is not None:
                raise InputError(f"{named('objective')} and {named('use_tags')} apply only to a graph.")
            points, files = data, ["--vectors", "VECTORS"]
            if not isinstance(data, Vectors):
                points, files = table_vectors(data), ["--table", "TABLE"]
                table = table_tags(data) if table is None else table
        else:
            points = as_graph(data, weight)
        if table is not None:
            check_shared_ids(table, points.ids)
        if isinstance(points, Vectors):
            problem, choices = plan_points(points, wishes, run)
        else:
            problem, choices = plan_graph(points, table, wishes, run)
    clustering = {"truth": truth, **(cluster_options or {})}
    left = None if run.time_limit is None else max(_NO_TIME, run.remaining)
    shared: dict[str, Any] = {"seed": seed, "time_limit": left, "progress": progress}
    if table is None:
        found = _without_tags(cluster(problem, **clustering, **shared))
    else:
        from neotag.api.explanation import explain  # Pyomo is slow to load
        from neotag.models.description.distinctive import Distinctive

        model = Distinctive(confirm=True) if formulation is None else formulation
        steps: dict[str, Any] = {"cluster_options": clustering, "describe_options": describe_options}
        found = explain(problem, table, model, **steps, **shared)
    files += ["--tags", "TAGS"] * (tags is not None)
    # Objects that only Python can hold have no flags.
    spelt_out = formulation is None and not (problem.constraints or cluster_options or describe_options)
    others = [*DESCRIBING_FLAGS * (table is not None), *["--seed", str(seed)] * (seed != 0)]
    command = command_for(found, files, others) if spelt_out else ""
    return replace(found, choices=choices, command=command, seconds={**found.seconds, **run.seconds()})


def command_for(found: Explanation, files: Sequence[str], others: Sequence[str]) -> str:
    """The command that repeats `found`, given the flags for its files and those that were not chosen."""
    used, described = found.clustering.parameters, found.description is not None
    words = ["neotag", "explain" if described else "cluster", *files]
    if "objective" in used:
        words += ["--objective", used["objective"]]
        words += ["--no-use-tags"] * (described and used["objective"] != "ncut" and "use_tags" not in used)
    words += ["-k", str(used["k"])]
    for name in ("overlap", "outliers"):
        words += [f"--{name}", np.format_float_positional(used[name], trim="-")]
    return shlex.join([*words, *others])


def _is_table(data: Any) -> bool:
    """Neither a list of edges nor an adjacency matrix."""
    if isinstance(data, np.ndarray):
        return not np.array_equal(data, data.T) or data.ndim == 1
    if not is_pandas(data):
        return False
    is_edge_list = [str(name).lower() for name in data.columns[:2]] in _EDGE_COLUMNS
    return not is_edge_list and not (data.index.equals(data.columns) and data.equals(data.T))


def _without_tags(cover: Cover) -> Explanation:
    same = ("status", "objective", "bound", "solver", "stop_reason", "seed", "input_hash", "notes")
    return Explanation(
        clustering=cover,
        description=None,
        parameters={"clustering": dict(cover.parameters), "description": None},
        seconds={"cluster": cover.seconds["total"]},
        **{name: getattr(cover, name) for name in same},
    )
