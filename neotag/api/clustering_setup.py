"""What comes before solving in `cluster` and `relax`: the method, the amounts, the warm start."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from neotag.api.choosing_k import with_k
from neotag.control import Run
from neotag.errors import InputError, TooLargeError
from neotag.evaluation.metrics import groups
from neotag.labels import counted, preview, spell
from neotag.models.clustering.model import CoverModel
from neotag.options import RelaxOptions
from neotag.policy import Policy
from neotag.problems import ClusteringProblem
from neotag.problems.clustering import MAX_ASSIGNMENT_CELLS
from neotag.results import Relaxation, SolverChoice
from neotag.solvers import registry
from neotag.solvers.base import ModelKind
from neotag.solvers.clustering.base import ClusteringMethod, check_cells, given_settings
from neotag.solvers.clustering.communities import amounts
from neotag.solvers.clustering.communities.objective import Communities
from neotag.solvers.clustering.constrained.feasibility import overlap_range, with_valid_cover
from neotag.solvers.clustering.estimation import estimate_amounts
from neotag.solvers.clustering.task import Task
from neotag.solvers.clustering.threads import Workers


def choose_method(
    problem: ClusteringProblem, options: RelaxOptions, run: Run
) -> tuple[ClusteringMethod, SolverChoice]:
    """The method, and what to tell the user about it."""
    if not isinstance(problem, ClusteringProblem):
        raise InputError(
            "Give a ClusteringProblem; make one with ClusteringProblem.from_graph or from_vectors."
        )
    name, reason = (
        _automatic(problem, options, run) if options.method == "auto" else (options.method, "as asked")
    )
    method: Any = registry.find(name, ModelKind.CLUSTERING)
    choice, rank = method.accept(problem, options, reason), options.rank
    if rank is not None and not problem.k <= rank <= problem.n:
        raise InputError(f"rank must be from {problem.k} (k) to {problem.n} (the items), not {rank}.")
    if (rank or 0) * problem.n > MAX_ASSIGNMENT_CELLS:
        raise TooLargeError(f"Items x rank is past the limit of {MAX_ASSIGNMENT_CELLS:,}.")
    return method, choice


def _automatic(problem: ClusteringProblem, options: RelaxOptions, run: Run) -> tuple[str, str]:
    given, limit, items = given_settings(options), run.policy.sdp_items, counted(problem.n, "item")
    if given & {"solver", "solver_options"}:
        return "sdp", "since its solver was set"
    if only_low_rank := sorted(given & {"restarts", "rank", "warm_start"}):
        return "lowrank", f"since {only_low_rank[0]} was set"
    if problem.n <= limit:
        return "sdp", f"which is affordable for {items} (up to {limit}) and gives a bound"
    plain = not given and options.model == "tight" and getattr(options, "refine", False) is not False
    if plain and _suits_multilevel(problem, run.policy):
        return "multilevel", f"which is the quickest for {items} in {counted(problem.k, 'cluster')}"
    return "lowrank", f"{items}, and the full SDP is slow above {limit}"


def _suits_multilevel(problem: ClusteringProblem, policy: Policy) -> bool:
    cells = problem.n * problem.k
    if problem.kind == "kernel":
        return False
    if problem.overlap + 1 > policy.multilevel_memberships:
        return cells > MAX_ASSIGNMENT_CELLS
    if isinstance(problem.objective, Communities):
        return True  # its cores leave a relaxation nothing to find
    fewest = policy.multilevel_nodes if problem.kind == "graph" else policy.multilevel_vectors
    return problem.n >= fewest or cells >= policy.multilevel_cells


def make_task(problem: ClusteringProblem, options: RelaxOptions, run: Run, workers: Workers) -> Task:
    """Raises `NoCover` if the constraints cannot be met."""
    task = with_valid_cover(Task.of(with_amounts(problem, options.seed, run, workers), options, run, workers))
    if options.warm_start is None:
        return task
    start = _starting_factor(task.problem, task.model, options.warm_start)
    if start.shape[1] > (options.rank or problem.k):
        raise InputError(f"The warm start has {start.shape[1]} columns; set rank to at least that.")
    return replace(task, start=start).with_options(restarts=options.restarts or 1)


def parameters(problem: ClusteringProblem, options: RelaxOptions, method: str) -> dict[str, Any]:
    """What a result records; enough to repeat the call. The seed and the solver have fields of their own."""
    own: dict[str, Any] = {"data": problem.source, "k": problem.k}
    own |= {"overlap": problem.overlap, "outliers": problem.outliers}
    if problem.constraints:
        own["constraints"] = [each.record() for each in problem.constraints]
    chosen = {name: value for name, value in options.recorded().items() if name not in ("seed", "solver")}
    return {**own, **problem.preparation, **chosen, "method": method}


def with_amounts(problem: ClusteringProblem, seed: int, run: Run, workers: Workers) -> ClusteringProblem:
    """The problem, with a number in place of each "auto"."""
    problem = with_k(problem, run)
    if not problem.needs_estimate:
        return problem
    with run.stage("estimate"):
        disjoint = problem.with_parameters(overlap=0, outliers=0).with_constraints(())
        if problem.network and isinstance(problem.objective, Communities):
            extra, outliers = amounts.estimate_amounts(problem.network, problem.k)
        else:
            check_cells(problem, problem.n * problem.k, "estimating overlap and outliers")
            task = Task.of(disjoint, RelaxOptions(seed=seed), run, workers)
            if (estimated := task.in_time(estimate_amounts)) is None:
                run.note("The run was stopped before overlap and outliers could be estimated.")
            extra, outliers = estimated or (0.0, 0.0)
    if not math.isnan(problem.outliers):
        outliers = problem.outliers
    # The outliers give up their own assignment, so that "no extra pairs" means no overlap.
    least, most = overlap_range(problem)
    overlap = max(min(extra - outliers, most), least) if math.isnan(problem.overlap) else problem.overlap
    found = {"overlap": overlap, "outliers": max(outliers, -overlap)}
    estimates = {name: value for name, value in found.items() if math.isnan(getattr(problem, name))}
    note = f"Estimated {' and '.join(f'{name} {value:.4g}' for name, value in estimates.items())}."
    return replace(problem, overlap=overlap, outliers=found["outliers"], notes=(*problem.notes, note))


def rows_of(problem: ClusteringProblem, relaxation: Relaxation) -> np.ndarray:
    """The relaxation's factor, with a row for each of the problem's items."""
    row = {item: at for at, item in enumerate(spell(relaxation.items))}
    if missing := [item for item in spell(problem.ids) if item not in row]:
        raise InputError(f"The relaxation has no row for {preview(missing)}.")
    return relaxation.factor[[row[item] for item in spell(problem.ids)]]


def _starting_factor(problem: ClusteringProblem, model: CoverModel, given: Any) -> np.ndarray:
    """V, from a relaxation, a factor Y, a boolean membership matrix, or clusters of ids."""
    if isinstance(given, Relaxation):
        given = rows_of(problem, given)
    elif not isinstance(given, np.ndarray) or given.ndim == 1:
        row = {item: at for at, item in enumerate(spell(problem.ids))}
        clusters, isolated = groups(given, problem.input_ids), set(spell(problem.isolated))
        if unknown := [item for ids in clusters for item in ids if item not in row and item not in isolated]:
            raise InputError(f"The warm start has items that are not in the data: {preview(unknown)}.")
        if len(clusters) != problem.k:
            raise InputError(f"The warm start has {counted(len(clusters), 'cluster')}, and k is {problem.k}.")
        given = np.zeros((problem.n, problem.k), dtype=bool)
        for column, ids in enumerate(clusters):
            given[[row[item] for item in ids if item in row], column] = True
    elif given.ndim == 2 and problem.isolated and len(given) == len(problem.input_ids):
        given = given[problem.is_clustered]
    if given.ndim != 2 or len(given) != problem.n or given.shape[1] < problem.k:
        raise InputError(
            f"A warm start needs {problem.n} rows and {problem.k} columns, not shape {given.shape}."
        )
    if not (np.isfinite(given).all() and (given >= 0).all() and given.any(axis=0)[: problem.k].all()):
        raise InputError("A warm start must be finite and non-negative, with no empty column.")
    is_membership = ((given == 0) | (given == 1)).all()
    factor = model.factor(given > 0) if is_membership else given / model.kernel.root_weights[:, None]
    return np.ascontiguousarray(factor * np.sqrt(problem.k / np.vdot(factor, factor)))


def known_truth(problem: ClusteringProblem, truth: Any, run: Run) -> list[list[str]]:
    """The true clusters among the items of the data."""
    known, clusters = set(spell(problem.input_ids)), groups(truth, problem.input_ids)
    kept = [[item for item in members if item in known] for members in clusters]
    if not any(kept):
        raise InputError("The truth and the data have no id in common.")
    if unknown := {item for members in clusters for item in members} - known:
        run.note(f"Left out of the scores: {counted(len(unknown), 'item')} that only the truth has.")
    return kept
