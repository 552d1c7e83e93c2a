"""`explain`: cluster, then describe."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from neotag.api.clustering import cluster_under
from neotag.api.clustering_setup import step_options
from neotag.api.description import describe_under
from neotag.control import Progress, Run, gravest
from neotag.discovery.resolving import checked_problem
from neotag.models.description.catalog import as_formulation, recorded
from neotag.models.description.formulation import Formulation
from neotag.options import ClusterOptions, DescribeOptions
from neotag.problems import ClusteringProblem, DescriptionProblem, TagTable
from neotag.problems.fingerprint import fingerprint
from neotag.problems.tags import as_tag_table, check_shared_ids
from neotag.results import Cover, Description, Explanation, Status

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
        A ``time_limit`` or ``seed`` among them holds for that step.

    Examples
    --------
    >>> import networkx as nx
    >>> problem = ClusteringProblem.from_graph(nx.barbell_graph(3, 0), k=2)
    >>> tags = {node: ["left" if node < 3 else "right"] for node in range(6)}
    >>> explain(problem, tags).description.descriptors
    {'0': ('left',), '1': ('right',)}
    """
    checked_problem(problem)
    clustering = step_options(ClusterOptions, "cluster_options", cluster_options, seed=seed)
    describing = step_options(DescribeOptions, "describe_options", describe_options, seed=seed)
    with Run(time_limit, progress, clustering.policy) as run:
        table = as_tag_table(tags)
        check_shared_ids(table, problem.input_ids)
        return explain_under(run, problem, table, as_formulation(formulation), clustering, describing)


def explain_under(
    run: Run,
    problem: ClusteringProblem,
    tags: TagTable,
    formulation: Formulation,
    clustering: ClusterOptions,
    describing: DescribeOptions,
) -> Explanation:
    """`explain` as part of a longer call."""
    before = run.stop_reason()
    with run.stage("cluster"), clustering.step_of(run, run.policy.clustering_share) as step:
        cover = cluster_under(step, replace(clustering, time_limit=step.time_limit), problem)
    with run.stage("describe"), describing.step_of(run) as step:
        if cover.clusters:
            clusters = DescriptionProblem.from_tags(tags, cover)
            description = describe_under(step, describing, clusters, formulation)
        else:
            description = _undescribed(cover, formulation)
    notes = [*cover.notes, *description.notes]
    if "use_tags" in cover.parameters and cover.clusters:
        notes.append(_NOT_INDEPENDENT)
    only_one_proven = description.status == Status.OPTIMAL and cover.status != Status.OPTIMAL
    return Explanation(
        clustering=cover,
        description=description,
        status=Status.FEASIBLE if only_one_proven else description.status,
        objective=description.objective,
        bound=description.bound,
        solver=description.solver,
        stop_reason=gravest(before, cover.stop_reason, description.stop_reason),
        parameters={"clustering": dict(cover.parameters), "description": dict(description.parameters)},
        seed=cover.seed,
        input_hash=fingerprint([cover.input_hash, description.input_hash]),
        notes=tuple(dict.fromkeys(notes)),
        seconds=run.seconds(),
    )


def _undescribed(cover: Cover, formulation: Formulation) -> Description:
    """For a cover without clusters, which is what contradictory constraints give."""
    return Description(
        status=cover.status,
        objective=None,
        solver=cover.solver,
        seconds={"total": 0.0},
        parameters=recorded(formulation),
    )
