"""The part of a cover that says what kind of clusters it has, with notes on those that look useless."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neotag.blas import one_blas_thread
from neotag.control import Run
from neotag.errors import named
from neotag.evaluation import communities
from neotag.evaluation.centres import centres_of, fits_a_result, membership_matrix
from neotag.evaluation.cover import has_giant
from neotag.evaluation.metrics import cut_scores
from neotag.evaluation.pairs import disagreements, positive_part
from neotag.labels import counted
from neotag.models.clustering.formulation import formulation_of
from neotag.models.clustering.pair_objectives import Correlation
from neotag.problems import ClusteringProblem
from neotag.results.clustering import EXAMPLES

_STRENGTH_DIGITS = 4


def diagnose(problem: ClusteringProblem, clusters: Sequence[np.ndarray], run: Run) -> dict[str, Any]:
    """Fields of a `Cover`. `clusters` has the positions of each one's members."""
    cover = communities.Assignments.of(clusters)
    nested = communities.nested_pairs(cover) if problem.assignments > problem.min_covered else []
    found: dict[str, Any] = {"nested": tuple(nested), "k_evidence": problem.k_evidence}
    graph = problem.graph
    if graph is None:
        space = problem.given if problem.kind == "graph" else problem
        strengths = ties = np.concatenate([communities.closeness(space, each) for each in clusters])
        typicality = strengths
        found |= _for_new_items(problem, clusters)
    else:
        is_signed = graph.data.min() < 0
        positive = positive_part(graph) if is_signed else graph
        inside = communities.look_inside(positive, cover)
        ties = inside.links
        degrees = positive.sum(axis=1)[cover.items]
        strengths = np.divide(ties, degrees, out=np.zeros(len(ties)), where=degrees > 0)
        # By its share alone a leaf would be typical, and by its edges alone a hub of the whole graph.
        typicality = inside.links * strengths**2
        largest = max(map(len, clusters))
        metrics: dict[str, float] = {}
        if not is_signed:  # cuts and modularity mean nothing with negative weights
            volumes = np.bincount(cover.clusters, degrees)
            cuts = np.maximum(volumes - np.bincount(cover.clusters, inside.links), 0)
            metrics |= cut_scores(cuts, volumes, graph.data.sum())
            metrics |= communities.modularities(graph, cover, inside)
        if isinstance(problem.objective, Correlation):
            metrics["disagreements"] = disagreements(graph, clusters)
        found["pieces"] = tuple(inside.pieces.tolist())
        found["metrics"] = metrics | {
            "largest_share": largest / problem.n,
            "disconnected_clusters": float((inside.pieces > 1).sum()),
            "nested_clusters": float(len(nested)),
        }
        _note_giant(problem, largest, run)
    by_cluster = np.split(strengths.round(_STRENGTH_DIGITS), cover.starts[1:-1])
    return found | {
        "strengths": tuple(tuple(each.tolist()) for each in by_cluster),
        "typical": tuple(
            tuple(problem.ids[at] for at in members.tolist())
            for members in communities.most_typical(cover, typicality, EXAMPLES)
        ),
        "bridges": tuple(problem.ids[at] for at in communities.bridges(cover, ties).tolist()),
    }


def _for_new_items(problem: ClusteringProblem, clusters: Sequence[np.ndarray]) -> dict[str, Any]:
    """Only under plain NEO-K-Means do the clusters lie around the means of the vectors."""
    space = problem.given.space
    is_plain = problem.objective is None and problem.kind == "vectors"
    if space is None or not is_plain or not fits_a_result(problem.data, len(clusters)):
        return {"space": space}
    with one_blas_thread():
        return {
            "space": space,
            "centres": centres_of(problem.data, membership_matrix(clusters, problem.n), problem.weights),
        }


def _note_giant(problem: ClusteringProblem, largest: int, run: Run) -> None:
    if problem.kind == "graph" and formulation_of(problem) is None and has_giant(problem, largest):
        run.note(
            f"One cluster holds {largest:,} of the {counted(problem.n, 'node')}: the normalised cut favours "
            f"one giant beside small, tight clusters. Use {named('objective', 'communities')} for even ones."
        )
