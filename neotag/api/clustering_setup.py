"""Checking the arguments of `cluster` and `relax`, and turning them into a method and a plan."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neotag.control import Run, check_seed
from neotag.errors import InputError, TooLargeError
from neotag.evaluation.metrics import groups
from neotag.labels import counted, preview, spell
from neotag.models.clustering.model import CoverModel, Totals, check_model_name
from neotag.problems import ClusteringProblem
from neotag.problems.clustering import MAX_ASSIGNMENT_CELLS
from neotag.results import Relaxation, SolverChoice
from neotag.solvers import registry, thresholds
from neotag.solvers.base import ModelKind
from neotag.solvers.clustering.estimation import estimate_amounts
from neotag.solvers.clustering.methods import METHODS, FullSdp, Method, RelaxingMethod
from neotag.solvers.clustering.plan import Plan
from neotag.solvers.products import Product
from neotag.solvers.threads import Workers


@dataclass(frozen=True, eq=False)
class Request:
    """The arguments that `cluster` and `relax` share. None leaves a setting to the method."""

    method: str
    model: str
    seed: int
    restarts: int | None = None
    rank: int | None = None
    warm_start: Any = None
    tolerance: float | None = None
    max_iterations: int | None = None
    solver: Any = None
    solver_options: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        check_model_name(self.model)
        check_seed(self.seed)
        for name in ("restarts", "rank", "max_iterations"):
            value = getattr(self, name)
            if value is not None and (not isinstance(value, numbers.Integral) or int(value) < 1):
                raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")
        if self.tolerance is not None and not (isinstance(self.tolerance, float) and 0 < self.tolerance < 1):
            raise InputError(f"tolerance must be above 0 and below 1, not {self.tolerance!r}.")

    def _given(self) -> set[str]:
        """The optional settings that were set."""
        values = vars(self) | {"solver_options": self.solver_options or None}
        unset = {"method", "model", "seed", *(["solver"] if self.solver == "auto" else [])}
        return {name for name, value in values.items() if value is not None} - unset

    def choose(self, problem: ClusteringProblem, relaxing: bool) -> tuple[Method, Any, SolverChoice]:
        """The method, the SDP solver if it needs one, and what to tell the user."""
        if not isinstance(problem, ClusteringProblem):
            raise InputError(
                "Give a ClusteringProblem; make one with ClusteringProblem.from_graph or from_vectors."
            )
        offered = [name for name, each in METHODS.items() if not relaxing or isinstance(each, RelaxingMethod)]
        name, reason = (self.method, "as asked") if self.method != "auto" else self._automatic(problem.n)
        if name not in offered:
            raise InputError(f"The method must be one of auto, {', '.join(offered)}; not {name!r}.")
        method = METHODS[name]
        if unused := sorted(self._given() - method.settings):
            raise InputError(f"The method {name} does not take {' or '.join(unused)}.")
        if method.graphs_only and problem.kind != "graph":
            raise InputError(f"The method {name} only takes graphs.")
        if self.rank is not None and not problem.k <= self.rank <= problem.n:
            raise InputError(
                f"rank must be from {problem.k} (k) to {problem.n} (the items), not {self.rank}."
            )
        if (self.rank or 0) * problem.n > MAX_ASSIGNMENT_CELLS:
            raise TooLargeError(f"Items x rank is past the limit of {MAX_ASSIGNMENT_CELLS:,}.")
        if not isinstance(method, FullSdp):
            return method, None, SolverChoice(name, reason)
        from neotag.models.clustering.sdp import check_fits

        solver: Any = registry.find(self.solver if "solver" in self._given() else "scs", ModelKind.SDP)
        check_fits(problem.n, self.model == "tight", solver.interior_point)
        return method, solver, SolverChoice(solver.name, f"the full SDP, {reason}")

    def _automatic(self, n: int) -> tuple[str, str]:
        given, limit = self._given(), thresholds.SDP_ITEMS
        if given & {"solver", "solver_options"}:
            return "sdp", "since its solver was set"
        if only_low_rank := sorted(given - FullSdp.settings):
            return "lowrank", f"since {only_low_rank[0]} was set"
        if n <= limit:
            return "sdp", f"which is affordable for {counted(n, 'item')} (up to {limit}) and gives a bound"
        return "lowrank", f"{counted(n, 'item')}, and the full SDP is slow above {limit}"

    def plan(self, problem: ClusteringProblem, sdp_solver: Any, run: Run, workers: Workers) -> Plan:
        plan = _default_plan(problem, self.seed, run, workers)
        start = None if self.warm_start is None else _starting_factor(problem, plan.model, self.warm_start)
        if start is not None and start.shape[1] > (self.rank or problem.k):
            raise InputError(f"The warm start has {start.shape[1]} columns; set rank to at least that.")
        return replace(
            plan,
            totals=Totals.of(problem, self.model),
            tight=self.model == "tight",
            start=start,
            restarts=self.restarts or (None if start is None else 1),
            rank=self.rank,
            tolerance=self.tolerance,
            max_iterations=self.max_iterations,
            sdp_solver=sdp_solver,
            solver_options=self.solver_options or {},
        )

    def parameters(self, problem: ClusteringProblem, method: Method, run: Run) -> dict[str, Any]:
        """What a result records; enough to repeat the call."""
        whole = {name: getattr(self, name) for name in ("restarts", "rank", "max_iterations")}
        return {
            "data": problem.kind,
            "k": problem.k,
            "overlap": problem.overlap,
            "outliers": problem.outliers,
            **problem.preparation,
            "method": method.name,
            "model": self.model,
            **{name: None if value is None else int(value) for name, value in whole.items()},
            "tolerance": self.tolerance,
            "warm_start": self.warm_start is not None,
            "solver_options": {
                name: value if isinstance(value, int | float) and math.isfinite(value) else str(value)
                for name, value in (self.solver_options or {}).items()
            },
            "time_limit": run.time_limit,
        }


def _default_plan(problem: ClusteringProblem, seed: int, run: Run, workers: Workers) -> Plan:
    model = CoverModel.of(problem)
    return Plan(model, Product(model.kernel, workers), model.totals, True, np.random.default_rng(seed), run)


def with_amounts(problem: ClusteringProblem, seed: int, run: Run, workers: Workers) -> ClusteringProblem:
    """The problem, with a number in place of each "auto"."""
    if not problem.needs_estimate:
        return problem
    with run.stage("estimate"):
        disjoint = problem.with_parameters(overlap=0, outliers=0)
        extra, outliers = estimate_amounts(_default_plan(disjoint, seed, run, workers))
    if not math.isnan(problem.outliers):
        outliers = problem.outliers
    # The outliers give up their own assignment, so that "no extra pairs" means no overlap.
    overlap = (
        max(extra - outliers, problem.k / problem.n - 1) if math.isnan(problem.overlap) else problem.overlap
    )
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
