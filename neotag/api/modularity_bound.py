"""The bound that goes with a cover of ``communities``: the one on the graph's modularity."""

from dataclasses import replace

import numpy as np

from neotag.blas import one_blas_thread
from neotag.control import Run
from neotag.models.clustering.division_model import DivisionModel
from neotag.models.clustering.pair_weights import PairWeights
from neotag.problems import ClusteringProblem
from neotag.results import Cover
from neotag.solvers.clustering.pairs.relaxations import sdp_bound


def with_modularity_bound(cover: Cover, problem: ClusteringProblem, run: Run) -> Cover:
    """The cover with the metric ``modularity_bound``, which no division of the graph exceeds, at any k."""
    assert problem.graph is not None
    weights = PairWeights.of_modularity(problem.graph)
    # A node that is left out is spared the little that a cluster of its own would cost. The bound rises by
    # as much, so that it holds for this cover too.
    left_out = [problem.position(item) for item in cover.unassigned]
    spared = float(np.square(weights.masses[np.array(left_out, dtype=int)]).sum())
    known_notes = len(run.notes)
    with run.stage("bound"), one_blas_thread():
        bound = sdp_bound(DivisionModel.of(weights), cover.metrics["modularity"] - spared, run) + spared
    return replace(
        cover,
        metrics={**cover.metrics, "modularity_bound": bound},
        notes=(*cover.notes, *run.notes[known_notes:]),
        stop_reason=run.stop_reason(cover.stop_reason),
        seconds=run.seconds(),
    )
