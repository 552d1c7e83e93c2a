"""`describe`: a few tags for each cluster."""

from collections.abc import Mapping
from typing import Any

from neotag.control import Progress, Run, check_seed
from neotag.errors import InputError
from neotag.evaluation import description as evaluation
from neotag.evaluation.formulations import verified_objectives
from neotag.models.description.catalog import as_formulation, recorded
from neotag.models.description.formulation import Formulation
from neotag.models.description.rules import Rules
from neotag.models.description.values import as_json
from neotag.problems import DescriptionProblem
from neotag.results import Description, SolverChoice, Status, StopReason
from neotag.solvers.base import Settings, Solver
from neotag.solvers.description import pipeline
from neotag.solvers.description.base import Answer


def describe(
    problem: DescriptionProblem,
    formulation: Formulation | str | None = None,
    *,
    solver: str | Solver | type[Solver] = "auto",
    solver_options: Mapping[str, Any] | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Description:
    """Choose a few tags for each cluster. The answer is checked without a solver before it is returned.

    Parameters
    ----------
    formulation : what makes a description valid and best; by default `MinForget`.
    solver : "auto", a name from ``neotag solvers``, any MILP solver that Pyomo knows, or your own.
    solver_options : passed to the named solver.
    time_limit : seconds for the whole call. At the limit, or on Ctrl-C, the best answer so far is returned.

    Returns
    -------
    A `Description`. Its `status` is "infeasible" or "unknown" when it has no answer.

    Examples
    --------
    >>> import neotag
    >>> tags = {"ann": ["cats", "tea"], "bob": ["cats"], "cy": ["dogs", "tea"]}
    >>> problem = neotag.DescriptionProblem.from_tags(tags, {"A": ["ann", "bob"], "B": ["cy"]})
    >>> neotag.describe(problem, neotag.Basic(banned=["tea"])).descriptors
    {'A': ('cats',), 'B': ('dogs',)}
    """
    if not isinstance(problem, DescriptionProblem):
        raise InputError(f"Expected a neotag.DescriptionProblem, not a {type(problem).__name__}.")
    formulation = as_formulation(formulation)
    with Run(time_limit, progress) as run:
        settings = Settings(run, check_seed(seed), dict(solver_options or {}))
        rules = formulation.rules(problem)
        answer, choice = pipeline.solve(problem, formulation, rules, solver, settings)
        parameters = {
            "solver": solver if isinstance(solver, str) else choice.name,
            "solver_options": as_json(settings.options),
            "time_limit": run.time_limit,
        }
        return checked_description(problem, formulation, rules, answer, choice, settings, parameters)


def checked_description(
    problem: DescriptionProblem,
    formulation: Formulation,
    rules: Rules,
    answer: Answer,
    choice: SolverChoice,
    settings: Settings,
    parameters: Mapping[str, Any],
) -> Description:
    """Verify an answer, and recompute everything that the result says about it."""
    run, objectives, objective, bound = settings.run, {}, None, answer.bound
    finished = answer.status in (Status.OPTIMAL, Status.INFEASIBLE)
    stop_reason = StopReason.FINISHED
    if run.interrupted:
        stop_reason = StopReason.INTERRUPTED
    elif not finished and run.time_limit is not None:
        stop_reason = StopReason.TIME_LIMIT
    with run.stage("verify"):
        if answer.selection is not None:
            objectives = verified_objectives(problem, formulation, rules, answer.selection, answer.instance)
            objective = next(iter(objectives.values()), 0.0)
            if answer.status is Status.OPTIMAL:
                bound = objective
            elif bound is not None:
                bound = min(bound, objective)
        fields = evaluation.report(problem, answer.selection)
    if getattr(answer.instance, "negated", False):
        run.note("The formulation maximises its objective, which is reported with the sign reversed.")
    return Description(
        status=answer.status,
        objective=objective,
        bound=None if bound is None else float(bound),
        objectives=objectives,
        solver=choice,
        stop_reason=stop_reason,
        seconds=run.seconds(),
        parameters=recorded(formulation) | dict(parameters),
        seed=settings.seed,
        input_hash=problem.input_hash,
        notes=(*problem.notes, *rules.notes, *run.notes),
        **fields,
    )
