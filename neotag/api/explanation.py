"""`explain`: cluster, then describe."""

from collections.abc import Mapping
from typing import Any

from neotag.api.clustering import cluster
from neotag.api.description import describe
from neotag.control import Progress, Run
from neotag.errors import InputError
from neotag.problems import ClusteringProblem, DescriptionProblem
from neotag.problems.fingerprint import fingerprint
from neotag.problems.tags import as_tag_table, check_shared_ids
from neotag.results import Cover, Description, Explanation, Status, StopReason

_NO_TIME = 1e-3
_NOT_INDEPENDENT = (
    "The tags shaped these clusters, so their description is not independent evidence for them."
)


def explain(
    problem: ClusteringProblem,
    tags: Any,
    formulation: Any = None,
    *,
    seed: int = 0,
    time_limit: float | None = None,
    cluster_options: Mapping[str, Any] | None = None,
    describe_options: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Explanation:
    """Find overlapping clusters, and describe each with a few of its members' tags.

    Parameters
    ----------
    tags : ``{item: tags}``, or anything else that `DescriptionProblem.from_tags` takes.
    formulation : as for `describe`; by default `MinForget`, which always has an answer.
    time_limit : for both steps together. Clustering gets at most half.
    cluster_options, describe_options : further keyword arguments of `cluster` and of `describe`.

    Examples
    --------
    >>> import networkx as nx
    >>> problem = ClusteringProblem.from_graph(nx.barbell_graph(3, 0), k=2)
    >>> tags = {node: ["left" if node < 3 else "right"] for node in range(6)}
    >>> explain(problem, tags).description.descriptors
    {'0': ('left',), '1': ('right',)}
    """
    if not isinstance(problem, ClusteringProblem):
        raise InputError(
            "Give a ClusteringProblem; make one with ClusteringProblem.from_graph or from_vectors."
        )
    # Only the clock: each step handles Ctrl-C itself.
    run = Run(time_limit, policy=(cluster_options or {}).get("policy"))
    table = as_tag_table(tags)
    check_shared_ids(table, problem.input_ids)

    def left(share: float) -> float | None:
        return None if run.time_limit is None else max(_NO_TIME, share * run.remaining)

    with run.stage("cluster"):
        cover = cluster(
            problem,
            seed=seed,
            time_limit=left(run.policy.clustering_share),
            progress=progress,
            **cluster_options or {},
        )
    with run.stage("describe"):
        description = (
            _undescribed(cover)
            if not cover.clusters
            else describe(
                DescriptionProblem.from_tags(table, cover),
                formulation,
                seed=seed,
                time_limit=_NO_TIME if cover.stop_reason == StopReason.INTERRUPTED else left(1),
                progress=progress,
                **describe_options or {},
            )
        )
    circular = (_NOT_INDEPENDENT,) * ("use_tags" in problem.preparation)
    only_one_proven = description.status == Status.OPTIMAL and cover.status != Status.OPTIMAL
    return Explanation(
        clustering=cover,
        description=description,
        status=Status.FEASIBLE if only_one_proven else description.status,
        objective=description.objective,
        bound=description.bound,
        solver=description.solver,
        stop_reason=run.stop_reason(cover.stop_reason, description.stop_reason),
        parameters={"clustering": dict(cover.parameters), "description": dict(description.parameters)},
        seed=cover.seed,
        input_hash=fingerprint([cover.input_hash, description.input_hash]),
        notes=tuple(dict.fromkeys(cover.notes + description.notes + circular)),
        seconds=run.seconds(),
    )


def _undescribed(cover: Cover) -> Description:
    """For a cover without clusters, which is what contradictory constraints give."""
    return Description(status=cover.status, objective=None, solver=cover.solver, seconds={"total": 0.0})
