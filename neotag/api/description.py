"""`describe`: a few tags for each cluster."""

from collections.abc import Mapping
from dataclasses import replace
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
from neotag.solvers.description import diagnosis, pipeline
from neotag.solvers.description.base import Answer

_SECONDS_TO_CHECK_A_NONZERO = 1e-7


def describe(
    problem: DescriptionProblem,
    formulation: Formulation | str | None = None,
    *,
    solver: str | Solver | type[Solver] = "auto",
    solver_options: Mapping[str, Any] | None = None,
    presolve: bool = True,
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
    presolve : whether to shrink the problem first, which keeps its optimum.
    time_limit : seconds for the whole call. At the limit, or on Ctrl-C, the best answer so far is returned.

    Returns
    -------
    A `Description`. Its `status` is "infeasible" or "unknown" when it has no answer. If it is
    infeasible, its `conflict` says why, and its `forget_budgets` what would work.

    Examples
    --------
    >>> import neotag
    >>> tags = {"ann": ["cats", "tea"], "bob": ["cats"], "cy": ["dogs", "tea"]}
    >>> problem = neotag.DescriptionProblem.from_tags(tags, {"A": ["ann", "bob"], "B": ["cy"]})
    >>> neotag.describe(problem, neotag.Basic(banned=["tea"])).descriptors
    {'A': ('cats',), 'B': ('dogs',)}
    """
    formulation = as_formulation(formulation)
    with Run(time_limit, progress) as run:
        settings = Settings(run, check_seed(seed), dict(solver_options or {}))
        rules = formulation.rules(checked_problem(problem))
        _, result = solved(problem, formulation, rules, solver, settings, pipeline.Plan(presolve=presolve))
        return with_reasons(result, problem, formulation, rules, settings)


def checked_problem(problem: DescriptionProblem) -> DescriptionProblem:
    if not isinstance(problem, DescriptionProblem):
        raise InputError(f"Expected a neotag.DescriptionProblem, not a {type(problem).__name__}.")
    return problem


def solved(
    problem: DescriptionProblem,
    formulation: Formulation,
    rules: Rules,
    solver: Any,
    settings: Settings,
    plan: pipeline.Plan,
) -> tuple[Answer, Description]:
    """Solve and verify, within the time that is left."""
    run = settings.run
    _ = problem.input_hash  # cached now, so that it is not computed after the time is up
    checking = _SECONDS_TO_CHECK_A_NONZERO * problem.incidence.nnz
    with run.share(max(0.5, 1 - checking / max(run.remaining, 1e-9))):
        answer, choice = pipeline.solve(problem, formulation, rules, solver, settings, plan)
    parameters = {
        "solver": solver if isinstance(solver, str) else choice.name,
        "solver_options": as_json(settings.options),
        "presolve": bool(plan.presolve),
        "time_limit": run.time_limit,
    }
    return answer, checked_description(problem, formulation, rules, answer, choice, settings, parameters)


def with_reasons(
    result: Description,
    problem: DescriptionProblem,
    formulation: Formulation,
    rules: Rules,
    settings: Settings,
) -> Description:
    """An infeasible result with its conflict and the forget budgets that would work; any other as it is."""
    if result.status is not Status.INFEASIBLE or not formulation.built_in:
        return result
    run = settings.run
    with run.stage("diagnose"):
        budgets = diagnosis.forget_budgets(problem, rules, settings)
        conflict = diagnosis.conflict(problem, formulation, rules, settings)
    stop_reason = StopReason.INTERRUPTED if run.interrupted else result.stop_reason
    return replace(
        result, conflict=conflict, forget_budgets=budgets, seconds=run.seconds(), stop_reason=stop_reason
    )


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
    elif not finished and choice.name == "search" and not run.timed_out:
        stop_reason = StopReason.STALLED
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
