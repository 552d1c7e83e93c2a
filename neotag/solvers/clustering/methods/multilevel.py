"""The method for large problems: solve a small stand-in, and refine its cover on the whole."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neotag.errors import InputError, named
from neotag.models.clustering.kernel import Kernel
from neotag.options import RelaxOptions
from neotag.problems import ClusteringProblem
from neotag.results import SolverChoice, StopReason
from neotag.results.clustering import Checkpoint
from neotag.solvers.clustering.base import ClusteringMethod
from neotag.solvers.clustering.multilevel import graphs, vectors
from neotag.solvers.clustering.multilevel.graph_search import GraphSearch
from neotag.solvers.clustering.task import Draft, Relaxed, Task

# In an emergency, an item's likeness to this many others stands in for its coordinates.
_KERNEL_COLUMNS = 64


def _solve(task: Task, distinct: bool) -> Sequence[GraphSearch | vectors.Step]:
    if task.model.kernel.is_graph:
        return graphs.solve(task, distinct)
    return vectors.solve(task, distinct)


class Multilevel(ClusteringMethod):
    name, takes = "multilevel", "graphs and vectors, in time and memory that hardly grow with k"
    settings = frozenset({"restarts"})

    def cells(self, problem: ClusteringProblem) -> int:
        dense = super().cells(problem)  # constraints are met on the dense matrix
        return dense if problem.constraints else min(dense, round(8 * problem.n * (1 + problem.overlap)))

    def accept(self, problem: ClusteringProblem, options: RelaxOptions, reason: str) -> SolverChoice:
        if problem.kind == "kernel":
            raise InputError(
                f"The method {self.name} takes no kernel matrix; use {named('method', 'lowrank')}."
            )
        return super().accept(problem, options, reason)

    def draft(self, task: Task) -> Draft:
        model, distinct = task.model, not getattr(task.options, "allow_duplicates", False)
        free = replace(task, model=replace(model, constraints=None))
        share = 1 if model.constraints is None else task.run.policy.method_share
        with task.run.stage(self.name), task.run.share(share):
            steps = _solve(free, distinct)
        # A sample's objective is scaled up to all items.
        values = [step.rank.objective * (model.n / step.task.model.n) for step in steps]
        history = tuple(
            Checkpoint(number, value, step.rank.shortfall / model.n)
            for number, (value, step) in enumerate(zip(values, steps, strict=True))
        )
        coarse = Relaxed(np.zeros((0, model.k)), values[0], len(steps), StopReason.FINISHED, history)
        stages = dict(zip(("relaxed", "rounded", "refined"), values, strict=True))
        return Draft(steps[-1].membership, coarse, None, values[-1], stages, steps[-1].rank.duplicates > 0)

    def emergency_draft(self, task: Task) -> Draft:
        """A cover of any problem without constraints, for when another method has run out of time."""
        kernel = task.model.kernel
        if kernel.is_graph or kernel.factored:
            return self.draft(task)
        picks = task.rng.choice(kernel.n, min(kernel.n, _KERNEL_COLUMNS), replace=False)
        stand_in = Kernel(kernel.matrix[:, picks], True, kernel.root_weights)
        draft = self.draft(task.on(replace(task.model, kernel=stand_in)))
        objective = 0.0
        columns = draft.membership.tocsc()
        for members in np.split(columns.indices, columns.indptr[1:-1]):
            objective += kernel.restricted(members).diagonal.sum()
        return Draft(draft.membership, objective=objective, duplicates=draft.duplicates)


method = Multilevel()
