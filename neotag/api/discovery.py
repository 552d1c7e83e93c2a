"""`discover`: choose the models from the data, then cluster and describe."""

import json
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neotag.api.clustering import cluster_under
from neotag.api.clustering_setup import step_options
from neotag.context import Context
from neotag.control import Progress, Run, gravest
from neotag.data.edges import as_edge_list
from neotag.data.table import Roles, TypedTable, as_table
from neotag.data.values import as_pandas, is_pandas
from neotag.discovery.planning import Wishes, plan_graph, plan_points, with_scaling
from neotag.discovery.resampling import default_resamples
from neotag.discovery.resolving import with_notes
from neotag.errors import InputError, named
from neotag.options import Amount, ClusterOptions, Count, DescribeOptions
from neotag.problems import ClusteringProblem, Graph, TagTable, Vectors
from neotag.problems.conditions import table_tags
from neotag.problems.graph import as_graph
from neotag.problems.tags import as_tag_table, check_shared_ids
from neotag.results import Explanation
from neotag.solvers.clustering.solving import check_method

_ROLE_FLAGS = {
    "number": "--number",
    "category": "--category",
    "id": "--id-column",
    "ignored": "--ignore-column",
}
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
    roles: Roles | None = None,
    standardize: bool | None = None,
    formulation: Any = None,
    constraints: Iterable[Any] = (),
    weight: str | None = "weight",
    truth: Any = None,
    resamples: int | None = None,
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
        each item. A DataFrame with columns such as ``source`` and ``target`` is a list of edges.
    tags : the items' tags. A table is described by its own columns; a graph without tags is not described.
    objective : as in `ClusteringProblem.from_graph` and `from_vectors`.
    use_tags : whether the tags shape the clusters of a graph. By default they do if that helps.
    roles : what some of a table's columns hold, such as ``{"zip": "category"}``; see `column_roles`.
    standardize : whether the columns are put on one scale, skewed amounts by their logarithm. By default a
        table's are, and those of `Vectors` are not. Give False for an embedding.
    formulation : as for `describe`; by default ``Distinctive(confirm=True)``.
    truth : known clusters to score against. They have no say in any choice.
    resamples : as for `cluster`. By default 10 for up to 2,000 items; 0 for none.
    cluster_options, describe_options : further keyword arguments of `cluster` and of `describe`.
        A ``time_limit`` or ``seed`` among them holds for that step.

    Examples
    --------
    >>> import networkx as nx
    >>> found = discover(nx.ring_of_cliques(3, 4))
    >>> found.clustering.clusters
    ((0, 1, 2, 3), (4, 5, 6, 7), (8, 9, 10, 11))
    >>> found.command
    'neotag cluster --graph EDGES --objective communities -k 3 --overlap 0 --outliers 0 --resamples 10'
    """
    clustering = step_options(
        ClusterOptions, "cluster_options", cluster_options, seed=seed, truth=truth, resamples=resamples
    )
    describing = step_options(DescribeOptions, "describe_options", describe_options, seed=seed)
    check_method(clustering)
    wishes = Wishes(k, overlap, outliers, objective, use_tags, constraints)
    with Run(time_limit, progress, clustering.policy) as run:
        with run.stage("choose"):
            points, table, files = _understood(data, tags, weight, roles)
            wishes = with_scaling(wishes, points, standardize)
            context = Context(run, clustering.seed)
            with run.share(run.policy.discovery_share):
                if isinstance(points, Graph):
                    problem, choices = plan_graph(points, table, wishes, context)
                else:
                    problem, choices = plan_points(points, wishes, context)
            del context  # with all that it has computed, which on a large graph is much
        problem = with_notes(problem, run.notes)
        if clustering.resamples is None:
            clustering = replace(clustering, resamples=default_resamples(problem, clustering))
        if table is None:
            found = _undescribed(run, problem, clustering)
        else:
            found = _described(run, problem, table, formulation, clustering, describing)
    others = [] if table is None else list(DESCRIBING_FLAGS)
    if seed != 0:
        others += ["--seed", str(seed)]
    # Objects that only Python can hold have no flags.
    has_flags = formulation is None and not (problem.constraints or cluster_options or describe_options)
    has_flags = has_flags and all(role in _ROLE_FLAGS for role in (roles or {}).values())
    for name, role in (roles or {}).items() if has_flags else ():
        files += [_ROLE_FLAGS[role], str(name)]
    command = command_for(found, files, others) if has_flags else ""
    return replace(found, choices=choices, command=command)


def _understood(
    data: Any, tags: Any, weight: str | None, roles: Roles | None
) -> tuple[Graph | Vectors | TypedTable, TagTable | None, list[str]]:
    """What to cluster, what to describe it with, and the flags that stand for their files."""
    data = as_pandas(data)
    table = None if tags is None else as_tag_table(tags)
    edges = as_edge_list(data, roles) if is_pandas(data) else None
    is_table = edges is None and _is_table(data)
    if roles and edges is None and not is_table:
        raise InputError(f"{named('roles')} applies only to a table.")
    points: Graph | Vectors | TypedTable
    if isinstance(data, Vectors):
        points = data
        files = ["--vectors", "VECTORS"] if data.table is None else ["--table", "TABLE"]
    elif is_table:
        points = as_table(data, roles)
        points.check_features()
        files = ["--table", "TABLE"]
        if table is None:
            table = table_tags(points)
    else:
        points = as_graph(data if edges is None else edges, weight, signed=True)  # the objective may refuse
        files = ["--graph", "EDGES"]
        if weight is None:
            files.append("--unweighted")
    if table is not None:
        check_shared_ids(table, points.items if isinstance(points, TypedTable) else points.ids)
    if tags is not None:
        files += ["--tags", "TAGS"]
    return points, table, files


def _described(
    run: Run,
    problem: ClusteringProblem,
    tags: TagTable,
    formulation: Any,
    clustering: ClusterOptions,
    describing: DescribeOptions,
) -> Explanation:
    from neotag.api.explanation import explain_under  # Pyomo is slow to load
    from neotag.models.description.catalog import as_formulation
    from neotag.models.description.distinctive import Distinctive

    model = Distinctive(confirm=True) if formulation is None else as_formulation(formulation)
    return explain_under(run, problem, tags, model, clustering, describing)


def _undescribed(run: Run, problem: ClusteringProblem, clustering: ClusterOptions) -> Explanation:
    before = run.stop_reason()
    with run.stage("cluster"), clustering.step_of(run) as step:
        cover = cluster_under(step, replace(clustering, time_limit=step.time_limit), problem)
    return Explanation(
        clustering=cover,
        description=None,
        status=cover.status,
        objective=cover.objective,
        bound=cover.bound,
        solver=cover.solver,
        stop_reason=gravest(before, cover.stop_reason),
        parameters={"clustering": dict(cover.parameters), "description": None},
        seed=cover.seed,
        input_hash=cover.input_hash,
        notes=cover.notes,
        seconds=run.seconds(),
    )


def command_for(found: Explanation, files: Sequence[str], others: Sequence[str]) -> str:
    """The command that repeats `found`, given the flags for its files and those that were not chosen."""
    used = found.clustering.parameters
    described = found.description is not None
    words = ["neotag", "explain" if described else "cluster", *files]
    if "scaling" in used:
        words += ["--scaling", used["scaling"]]
    if used.get("standardize"):
        words.append("--standardize")
    if "objective" in used:
        words += ["--objective", used["objective"]]
        for name, value in used.get("objective_options", {}).items():
            words += ["--objective-option", f"{name}={json.dumps(value)}"]
        if described and used["data"] == "graph" and used["objective"] != "ncut" and "use_tags" not in used:
            words.append("--no-use-tags")
    words += ["-k", "auto" if used.get("free_k") else str(used["k"])]
    for name in ("overlap", "outliers"):
        words += [f"--{name}", np.format_float_positional(used[name], trim="-")]
    if used.get("resamples") is not None and "--resamples" not in others:
        words += ["--resamples", str(used["resamples"])]
    return shlex.join([*words, *others])


def _is_table(data: Any) -> bool:
    """Whether this array or frame is no adjacency matrix."""
    if isinstance(data, np.ndarray):
        return not np.array_equal(data, data.T) or data.ndim == 1
    if not is_pandas(data):
        return isinstance(data, TypedTable)
    return not (data.index.equals(data.columns) and data.equals(data.T))
