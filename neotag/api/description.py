"""`describe`: a few tags for each cluster."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from neotag.api import validation
from neotag.api.keywords import lists_keywords
from neotag.control import Run
from neotag.errors import InputError
from neotag.evaluation import description as evaluation
from neotag.evaluation.formulations import verified_objectives
from neotag.models.description.catalog import as_formulation, recorded
from neotag.models.description.formulation import Formulation
from neotag.models.description.specification import Specification
from neotag.models.description.values import as_json
from neotag.notes import Detail
from neotag.options import DescribeOptions, SolverOptions
from neotag.problems import DescriptionProblem
from neotag.results import Description, SolverChoice, Status, StopReason
from neotag.solvers.base import Settings
from neotag.solvers.description import diagnosis, pipeline
from neotag.solvers.description.base import Answer, Guidance


@lists_keywords(DescribeOptions)
def describe(
    problem: DescriptionProblem, formulation: Formulation | str | None = None, **keywords: Any
) -> Description:
    """Choose a few tags for each cluster. The answer is checked without a solver before it is returned.

    Parameters
    ----------
    formulation : what makes a description valid and best; by default `MinForget`.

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
    options = DescribeOptions(**keywords)
    with options.start() as run:
        return describe_under(run, options, problem, formulation)


def describe_under(
    run: Run, options: DescribeOptions, problem: DescriptionProblem, formulation: Formulation | str | None
) -> Description:
    """`describe` as one step of a longer call. The clock, progress and policy are those of `run`."""
    formulation = as_formulation(formulation)
    spec = formulation.specify(checked_problem(problem))
    validation.check_folds(problem, options.folds or 0)
    settings = settings_of(options, run)
    validates = bool(options.folds or options.shuffles)
    with run.share(run.policy.validated_share if validates else 1):
        _, result = solved(formulation, spec, options.solver, settings, Guidance(options.presolve))
    if result.descriptors and validates:
        return _validated(result, formulation, problem, options, settings)
    return with_reasons(result, spec, settings)


def _validated(
    result: Description,
    formulation: Formulation,
    problem: DescriptionProblem,
    options: DescribeOptions,
    settings: Settings,
) -> Description:
    """The result with the checks that were asked for. They never change its answer."""
    run = settings.run
    folds = options.folds
    shuffles = options.shuffles
    held_out = test = None
    if folds:
        with run.share(run.policy.folds_share if shuffles else 1):
            guidance = Guidance(options.presolve)
            held_out = validation.cross_validation(
                formulation, problem, folds, options.solver, settings, guidance
            )
    if shuffles:
        test = validation.shuffle_test(formulation, problem, shuffles, options.solver, settings)
    return replace(
        result,
        cross_validation=held_out,
        shuffle_test=test,
        stop_reason=run.stop_reason(result.stop_reason),
        seconds=run.seconds(),
        parameters={**result.parameters, "folds": folds, "shuffles": shuffles},
        notes=tuple(dict.fromkeys((*result.notes, *run.notes))),
    )


def settings_of(options: SolverOptions, run: Run) -> Settings:
    return Settings(run, options.seed, dict(options.solver_options or {}))


def checked_problem(problem: DescriptionProblem) -> DescriptionProblem:
    if not isinstance(problem, DescriptionProblem):
        raise InputError(f"Expected a neotag.DescriptionProblem, not a {type(problem).__name__}.")
    return problem


def solved(
    formulation: Formulation, spec: Specification, solver: Any, settings: Settings, guidance: Guidance
) -> tuple[Answer, Description]:
    """Solve and verify, within the time that is left."""
    run = settings.run
    _ = spec.problem.input_hash  # cached now, so that it is not computed after the time is up
    checking = run.policy.seconds_to_check_a_nonzero * spec.problem.incidence.nnz
    with run.share(max(0.5, 1 - checking / max(run.remaining, 1e-9))):
        answer, choice = pipeline.solve(spec, solver, settings, guidance)
    parameters = {
        "solver": solver if isinstance(solver, str) else choice.name,
        "solver_options": as_json(settings.options),
        "presolve": guidance.presolve,
        "time_limit": run.time_limit,
    }
    return answer, checked_description(formulation, spec, answer, choice, settings, parameters)


def with_reasons(result: Description, spec: Specification, settings: Settings) -> Description:
    """An infeasible result with its conflict and the forget budgets that would work; any other as it is."""
    is_diagnosed = spec.own_model is None and pipeline.approach_to(spec).is_diagnosed
    if result.status is not Status.INFEASIBLE or not is_diagnosed:
        return result
    run = settings.run
    with run.stage("diagnose"):
        budgets = diagnosis.forget_budgets(spec, settings)
        conflict = diagnosis.conflict(spec, settings)
    reason = stop_reason(run, proven=True)
    return replace(
        result, conflict=conflict, forget_budgets=budgets, seconds=run.seconds(), stop_reason=reason
    )


def stop_reason(run: Run, proven: bool, *own: StopReason | None) -> StopReason:
    """With a proof the work is finished, even if some stage on the way ran out of its time."""
    return StopReason.FINISHED if proven and not run.interrupted else run.stop_reason(*own)


def checked_description(
    formulation: Formulation,
    spec: Specification,
    answer: Answer,
    choice: SolverChoice,
    settings: Settings,
    parameters: Mapping[str, Any],
) -> Description:
    """Verify an answer, and recompute everything that the result says about it."""
    run = settings.run
    problem = spec.problem
    objectives = {}
    objective = None
    bound = answer.bound
    with run.stage("verify"):
        if answer.selection is not None:
            objectives = verified_objectives(formulation, spec, answer.selection, answer.instance)
            objective = next(iter(objectives.values()), 0.0)
            if answer.status is Status.OPTIMAL:
                bound = objective
            elif bound is not None:
                bound = min(bound, objective)
        fields = evaluation.report(problem, answer.selection, answer.rules)
    reason = stop_reason(run, answer.status in (Status.OPTIMAL, Status.INFEASIBLE), answer.stop_reason)
    notes = list(answer.notes)
    notes += validation.poor_descriptor_notes(fields.get("descriptor_scores", {}), "By F1", reason)
    if answer.status is Status.FEASIBLE and len(objectives) > 1 and bound == objective:
        notes.append(
            Detail(f"The first objective is proven optimal; the tie-break on {list(objectives)[1]} is not.")
        )
    if getattr(answer.instance, "negated", False):
        notes.append("The formulation maximises its objective, which is reported with the sign reversed.")
    return Description(
        status=answer.status,
        objective=objective,
        bound=None if bound is None else float(bound),
        objectives=objectives,
        solver=choice,
        stop_reason=reason,
        seconds=run.seconds(),
        parameters=recorded(formulation) | dict(parameters),
        seed=settings.seed,
        input_hash=problem.input_hash,
        notes=tuple(dict.fromkeys((*problem.notes, *spec.notes, *run.notes, *notes))),
        **fields,
    )
