"""`relax` and `cover_from` for modularity and correlation."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from neotag.api import clustering_results as results
from neotag.blas import one_blas_thread
from neotag.control import Run
from neotag.evaluation import cover as checks
from neotag.evaluation.pair_relaxation import measure_on_pairs
from neotag.models.clustering.pair_objectives import weights_of
from neotag.options import ClusterOptions, RelaxOptions
from neotag.problems import ClusteringProblem
from neotag.results import Cover, Relaxation, Status
from neotag.solvers.clustering.formulation_base import NoAnswer
from neotag.solvers.clustering.formulations.choice import choose_relaxation
from neotag.solvers.clustering.levels import lifted
from neotag.solvers.clustering.pairs import relaxations
from neotag.solvers.clustering.pairs.methods import finished
from neotag.solvers.clustering.pairs.task import PairTask
from neotag.solvers.clustering.task import Relaxed
from neotag.solvers.clustering.warm_starts import positions_in


def relax_on_pairs(problem: ClusteringProblem, options: RelaxOptions, run: Run) -> Relaxation:
    method, choice = choose_relaxation(problem, options, run.policy)
    options = replace(options, method=method.name)
    with one_blas_thread():
        try:
            relaxed = method.relax(PairTask.of(problem, options, run))
        except NoAnswer as failure:
            return results.no_relaxation(problem, failure, choice, options, run)
        with run.stage("verify"):
            status, violation = _judged(problem, relaxed, run)
    return results.relaxation_of(problem, relaxed, status, violation, choice, options, run)


def _judged(problem: ClusteringProblem, relaxed: Relaxed, run: Run) -> tuple[Status, float | None]:
    """The status that the point has earned, and its violation."""
    if relaxed.objective is None:
        return Status.UNKNOWN, None
    objective, violation = measure_on_pairs(problem, relaxed.factor, relaxed.matrix)
    checks.check_value(relaxed.objective, objective, checks.solver_error(problem))
    if violation > checks.FEASIBLE_VIOLATION:
        run.note(f"The point violates a constraint by {violation:.2g}, so its value may be far off.")
        return Status.UNKNOWN, violation
    # Near a value of zero, a gap counts against one node's weight.
    is_optimal = results.is_solved(relaxed, violation, weights_of(problem).total / problem.n)
    return Status.OPTIMAL if is_optimal else Status.FEASIBLE, violation


def round_on_pairs(
    problem: ClusteringProblem, relaxation: Relaxation, options: ClusterOptions, run: Run
) -> Cover:
    """The relaxation's own division, refined. No search from scratch is mixed in."""
    task = PairTask.of(problem, replace(options, seed=relaxation.seed), run)
    some_item = lifted(np.arange(problem.n), task.model.nodes)
    rows = positions_in(relaxation, problem)[some_item]
    with run.stage("round"):
        if relaxation.matrix is None:
            rounded = relaxations.rounded_factor(task, sparse.csr_array(relaxation.factor[rows]))
        else:
            rounded = relaxations.nearest_division(task, relaxation.matrix[np.ix_(rows, rows)])
    assert relaxation.objective is not None
    try:
        draft = finished(task, -relaxation.objective, rounded)
    except NoAnswer as failure:
        return results.no_cover(problem, failure, relaxation.solver, options, run)
    return results.checked_cover(problem, draft, relaxation.solver, options, run)
