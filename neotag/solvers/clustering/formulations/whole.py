"""Solving a formulation's whole model in one go, and saying why if it has no answer."""

from dataclasses import replace

import pyomo.environ as pyo

from neotag.control import Run
from neotag.evaluation.formulated import checked_clusters
from neotag.labels import counted
from neotag.models.clustering import instances
from neotag.models.description.components import Model
from neotag.problems import ClusteringProblem
from neotag.results import Status
from neotag.solvers.base import Settings
from neotag.solvers.clustering.formulation_base import NoAnswer, membership_of
from neotag.solvers.clustering.task import Draft
from neotag.solvers.milp import checked
from neotag.solvers.milp.base import ANSWERED, MilpSolver, Outcome
from neotag.solvers.milp.scaling import ScaledObjective

# Cutting a conflict down takes at most so many solves of so many nodes each. It is a courtesy, and no proof.
_MOST_TESTS = 60
_NODES_OF_A_TEST = 200


def solve_whole(problem: ClusteringProblem, solver: MilpSolver, settings: Settings) -> Draft:
    run = settings.run
    with run.stage("build"):
        instance = run.watch(lambda _: instances.build(problem))
    if instance is None:
        raise NoAnswer("The run was stopped before the model was built.", Status.UNKNOWN)
    with run.stage("solve"):
        outcome = checked.solve(solver, instance, settings, handover=handover(run))
        if outcome.status not in ANSWERED:
            raise without_answer(problem, instance, solver, settings, outcome)
    objective = instances.objective_value(instance)
    return Draft(
        membership_of(checked_clusters(problem, instance), problem.n),
        objective=objective,
        bound=objective if outcome.status is Status.OPTIMAL else outcome.bound,
        stop_reason=outcome.stop_reason,
        solution=instances.read_solution(instance),
        maximised=instance.negated,
    )


def handover(run: Run) -> float:
    """The seconds that it takes to give an instance to a solver: about as many as it took to build."""
    return run.seconds().get("build", 0.0)


def without_answer(
    problem: ClusteringProblem, instance: Model, solver: MilpSolver, settings: Settings, outcome: Outcome
) -> NoAnswer:
    if outcome.status is not Status.INFEASIBLE:
        message = f"{solver.name} was stopped before it had a cover, or a proof that there is none."
        return NoAnswer(message, Status.UNKNOWN, reason=outcome.stop_reason)
    conflict = [str(problem.constraints[at]) for at in _conflict(problem, instance, solver, settings)]
    shape = f"With {counted(problem.n, 'item')}"
    if not problem.free_k:
        shape += f" and {counted(problem.assignments, 'assignment')} in {counted(problem.k, 'cluster')}"
    if not conflict:
        return NoAnswer(f"{shape}, the formulation's model is infeasible.", Status.INFEASIBLE)
    subject = "these constraints cannot all" if len(conflict) > 1 else "this cannot"
    return NoAnswer(f"{shape}, {subject} hold: {'; '.join(conflict)}.", Status.INFEASIBLE, conflict)


def _conflict(
    problem: ClusteringProblem, instance: Model, solver: MilpSolver, settings: Settings
) -> list[int]:
    """The numbers of some constraints that leave the instance infeasible. Halves are dropped first."""
    settings = replace(settings, warm_start=False, node_limit=_NODES_OF_A_TEST)
    nothing = ScaledObjective.of("nothing", 0)

    def is_infeasible(kept: list[int]) -> bool:
        _keep_only(instance.cluster_constraint, set(kept))
        return checked.solve(solver, instance, settings, nothing).status is Status.INFEASIBLE

    conflict = list(range(len(problem.constraints)))
    chunk = len(conflict)
    tests = 0
    while chunk > 0:
        start = 0
        while start < len(conflict) and tests < _MOST_TESTS and not settings.run.should_stop:
            rest = conflict[:start] + conflict[start + chunk :]
            tests += 1
            if is_infeasible(rest):
                conflict = rest
            else:
                start += chunk
        chunk //= 2
    return conflict


def _keep_only(inequalities: pyo.Constraint, kept: set[int]) -> None:
    for (number, _), inequality in inequalities.items():
        if number in kept:
            inequality.activate()
        else:
            inequality.deactivate()
