"""The description paper's worked example and its scaling tables."""

from functools import partial
from typing import Any

import numpy as np

from neotag.api.clustering import cluster
from neotag.api.description import describe
from neotag.inputs.graphs import read_graph
from neotag.inputs.tags import read_tags
from neotag.labels import spell
from neotag.models.description.built_in import Basic, CoverOrForget, MinForget
from neotag.problems import ClusteringProblem, DescriptionProblem
from neotag.problems.graph import Graph
from neotag.results import Cover, Description
from neotag.studies.experiments.base import Bench
from neotag.studies.figures import description_figures
from neotag.studies.timing import preload, timed

_ACCOUNTS = {
    "A": ["MAGA"],
    "B": ["CrookedHillary"],
    "C": ["MAGA", "Trump2016"],
    "D": ["Trump2016", "CrookedHillary"],
    "E": ["ImWithHer"],
    "F": ["ImWithHer"],
    "G": ["ImWithHer", "Dems2016"],
}
_COMMUNITIES = {"red": ["A", "B", "C", "D"], "blue": ["E", "F", "G"]}
_PUBLISHED_DESCRIPTION = "red: CrookedHillary, MAGA; blue: ImWithHer"

# Nodes, k and tags; then the published seconds and nodes forgotten.
BY_NODES = (
    (1000, 2, 136, 0.5, 5),
    (2000, 4, 136, 1.1, 46),
    (3000, 8, 136, 15.3, 56),
    (4000, 16, 136, 32.6, 89),
    (5000, 32, 136, 88.1, 123),
)
BY_TAGS = (
    (5000, 32, 25, 232.1, 783),
    (5000, 32, 50, 153.5, 325),
    (5000, 32, 75, 143.1, 178),
    (5000, 32, 100, 123.4, 155),
    (5000, 32, 136, 88.1, 123),
)
SCALING_SECONDS = 20.0


def _in_words(result: Description) -> str:
    if not result.descriptors:
        return result.status.value
    parts = [f"{name}: {', '.join(sorted(spell(tags)))}" for name, tags in result.descriptors.items()]
    forgotten = [item for items in result.forgotten.values() for item in spell(items)]
    return "; ".join([*parts, *([f"forgets {', '.join(forgotten)}"] if forgotten else [])])


def figure_1(bench: Bench) -> None:
    bench.report.differences += [
        "The tags are rebuilt from the caption, which gives those of A, B and E. "
        "Those of C, D, F and G are filled in to agree with it.",
    ]
    bench.report.notes += [
        "With the dotted line, E has only MAGA, as A does. The last row lets blue forget one account."
    ]
    dotted = _ACCOUNTS | {"E": ["MAGA"]}
    cases = (
        ("without the dotted line", _ACCOUNTS, Basic(), _PUBLISHED_DESCRIPTION),
        ("with it", dotted, Basic(), "infeasible"),
        ("with it", dotted, CoverOrForget({"red": 0, "blue": 1}), f"{_PUBLISHED_DESCRIPTION}; forgets E"),
    )
    for case, tags, formulation, published in cases:
        result = bench.solve(describe, DescriptionProblem.from_tags(tags, _COMMUNITIES), formulation)
        cells = {"formulation": formulation.name, "published": published, "ours": _in_words(result)}
        bench.report.add("Descriptions", case=case, **cells)


def busiest(graph: Graph, nodes: int) -> Graph:
    """The subgraph of the nodes with the highest degrees."""
    kept = np.sort(np.argsort(-graph.adjacency.sum(axis=1), kind="stable")[:nodes])
    return Graph(tuple(graph.ids[at] for at in kept), graph.adjacency[kept][:, kept])


def scaling(bench: Bench) -> None:
    report = bench.report
    limit = bench.time_limit or (2.0 if bench.quick else SCALING_SECONDS)
    report.notes += [
        "bound is a certified lower bound on forgotten. untagged counts the members that have none of the "
        "tags, and so must be forgotten. The status is optimal only if the tags are proven fewest too.",
        f"Each description has {limit:g} s; the time to find the communities is not counted.",
    ]
    report.differences += [
        "The paper's Twitter data is not at hand. This is the Twitch ENGB graph with its 136 most frequent "
        "tags, so neither the counts nor the times are comparable, only their trends.",
        "A row takes the nodes of highest degree, less any that are then isolated, and k Louvain "
        "communities, the small ones merged into one. The paper does not say how many nodes its second "
        "table has; 5,000 is inferred from the row that the two tables share.",
        "The paper does not say how it set its forget budgets. Here min-forget finds the fewest to forget. "
        "The published times are MATLAB's intlinprog on one core of a 2016 laptop.",
        *(["Quick mode: the first row only."] if bench.quick else []),
    ]
    if not (files := bench.files("twitch/edges.csv", "twitch/tags.csv")):
        return
    graph = read_graph(files[0])
    tags = read_tags(files[1])
    communities: dict[tuple[int, int], Cover] = {}
    measured: dict[tuple[int, int, int], dict[str, Any]] = {}
    preload("describe")

    def measure(nodes: int, k: int, top_tags: int) -> dict[str, Any]:
        bench.progress(f"{nodes} nodes", f"k {k}, {top_tags} tags")
        if (nodes, k) not in communities:
            to_cluster = ClusteringProblem.from_graph(busiest(graph, nodes), k)
            communities[nodes, k] = bench.solve(cluster, to_cluster, method="louvain", time_limit=None)
        problem = DescriptionProblem.from_tags(tags, communities[nodes, k], top_tags=top_tags)
        result = timed(partial(bench.solve, describe, problem, MinForget(), time_limit=limit))
        return {
            "forgotten": description_figures(result).get("forgotten"),
            "bound": result.bound,
            "untagged": int((np.diff(problem.incidence.indptr) == 0).sum()),
            "status": result.status.value,
            "seconds": result.seconds["total"],
        }

    tables = {"By nodes": BY_NODES[:1]} if bench.quick else {"By nodes": BY_NODES, "By tags": BY_TAGS}
    for title, rows in tables.items():
        for nodes, k, top_tags, seconds, forgotten in rows:
            if (nodes, k, top_tags) not in measured:
                measured[nodes, k, top_tags] = measure(nodes, k, top_tags)
            published = {"published_forgotten": forgotten, "published_s": seconds}
            report.add(title, nodes=nodes, k=k, tags=top_tags, **published, **measured[nodes, k, top_tags])
