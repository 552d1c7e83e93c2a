"""What every clustering method is."""

from dataclasses import fields
from typing import ClassVar

import numpy as np

from neotag.errors import InputError, TooLargeError, named
from neotag.notes import Detail
from neotag.options import RelaxOptions, RunOptions
from neotag.problems import ClusteringProblem
from neotag.problems.clustering import MAX_ASSIGNMENT_CELLS
from neotag.results import SolverChoice, StopReason
from neotag.solvers.base import ModelKind, Solver
from neotag.solvers.clustering.rounding import completed, k_columns, round_factor
from neotag.solvers.clustering.task import Draft, Relaxed, Task

_FOR_EVERY_METHOD = {"method", "model", "bound", *(each.name for each in fields(RunOptions))}
LOW_RANK_SETTINGS = frozenset({"restarts", "tolerance", "max_iterations"})


def given_settings(options: RelaxOptions) -> set[str]:
    """The options that only some methods take, and that the caller has set."""
    values = {each.name: getattr(options, each.name) for each in fields(RelaxOptions)}
    values["solver"] = None if options.solver == "auto" else options.solver
    values["solver_options"] = options.solver_options or None
    return {name for name, value in values.items() if value is not None} - _FOR_EVERY_METHOD


def check_cells(problem: ClusteringProblem, cells: int, purpose: str) -> None:
    if cells > MAX_ASSIGNMENT_CELLS:
        if problem.constraints:
            purpose += " with constraints"
        raise TooLargeError(
            f"{problem.n:,} items x {problem.k:,} clusters is past the limit of {MAX_ASSIGNMENT_CELLS:,} for "
            f"{purpose}."
        )


class ClusteringMethod(Solver):
    """A way to cluster. A subclass needs only `cover`.

    Attributes
    ----------
    settings : the optional settings that it reads from ``task.options``; any other is refused.
    refined : whether its cover is refined by default. The baselines are left as their authors define them.
    """

    kind: ClassVar[ModelKind] = ModelKind.CLUSTERING
    takes = "any clustering problem"
    settings: frozenset[str] = frozenset()
    refined = True
    graphs_only = False

    def cover(self, task: Task) -> np.ndarray:
        """A boolean items x k matrix for ``task.problem``, with a member in every column.

        The cheapest adds and drops then bring it to the problem's overlap and outliers. Draw random
        numbers from ``task.rng``, and return soon after ``task.run.should_stop``.
        """
        raise NotImplementedError

    def cells(self, problem: ClusteringProblem) -> int:
        """The entries of its largest array."""
        return problem.n * problem.k

    def accept(self, problem: ClusteringProblem, options: RelaxOptions, reason: str) -> SolverChoice:
        """Refuse what this method cannot do, before any work. Returns what to tell the user."""
        if unused := sorted(given_settings(options) - self.settings):
            raise InputError(f"The method {self.name} does not take {' or '.join(unused)}.")
        check_cells(problem, self.cells(problem), f"the method {self.name}")
        if self.graphs_only and problem.graph is None:
            raise InputError(f"The method {self.name} only takes graphs.")
        # It is refinement that fits any method's clusters to the constraints, and a baseline has none.
        if problem.constraints and not (self.refined or getattr(options, "refine", None)):
            raise InputError(
                f"The method {self.name} cannot honour constraints. Choose another, or add "
                f"{named('refine', True)} to start from its clusters."
            )
        return SolverChoice(self.name, reason)

    def draft(self, task: Task) -> Draft:
        """A valid cover, still unrefined."""
        with task.run.stage(self.name), task.run.share(task.run.policy.method_share):
            membership = np.asarray(self.cover(task), dtype=bool)
            if membership.shape != (task.model.n, task.model.k) or not membership.any(axis=0).all():
                raise InputError(
                    f"The method {self.name} must return a {task.model.n} x {task.model.k} matrix "
                    "with a member in every column."
                )
            return Draft(completed(task, membership))


class RelaxingMethod(ClusteringMethod):
    """A method whose cover comes from rounding a relaxation. A subclass needs only `relax`."""

    def accept(self, problem: ClusteringProblem, options: RelaxOptions, reason: str) -> SolverChoice:
        self.accept_constraints(problem, options)
        return super().accept(problem, options, reason)

    def accept_constraints(self, problem: ClusteringProblem, options: RelaxOptions) -> None:
        # A low-rank point meets the constraints by being a cover, as it is in the tight model at rank k.
        ends_in_cover = options.model == "tight" and options.rank in (None, problem.k)
        if problem.constraints and "rank" in self.settings and not ends_in_cover:
            raise InputError(
                f"The method {self.name} honours constraints only in the tight model at rank k; "
                f"use that, or {named('method', 'sdp')}."
            )

    def relax(self, task: Task) -> Relaxed:
        raise NotImplementedError

    def draft(self, task: Task) -> Draft:
        with task.run.stage("relax"), task.run.share(task.run.policy.method_share):
            relaxed = self.relax(task)
        return rounded(task, relaxed)


def rounded(task: Task, relaxed: Relaxed) -> Draft:
    if relaxed.stop_reason == StopReason.ITERATION_LIMIT and relaxed.matrix is None:
        task.run.note(Detail(f"The relaxation was rounded at its limit of {relaxed.iterations:,} steps."))
    with task.run.stage("round"):
        membership = round_factor(task, k_columns(task, relaxed))
    return Draft(membership, relaxed, relaxed.bound if task.tight else None)
