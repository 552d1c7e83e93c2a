"""The solving step of `describe`: which of presolve, search, bounds and MILP run, and for how long."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neotag.control import Run
from neotag.errors import InputError
from neotag.models.description.formulation import Formulation
from neotag.models.description.rules import Rules
from neotag.models.description.scope import Scope
from neotag.problems import DescriptionProblem
from neotag.results import SolverChoice, Status
from neotag.solvers import registry
from neotag.solvers.base import ModelKind, Settings
from neotag.solvers.description.aside import Aside
from neotag.solvers.description.attempt import EASY_NONZEROS, Attempt
from neotag.solvers.description.base import Answer, DescriptionSolver
from neotag.solvers.description.covering import Covering
from neotag.solvers.description.presolve import presolve, without_idle_columns
from neotag.solvers.description.search.solver import LocalSearch
from neotag.solvers.milp.driver import solve_model

FIRST_TRY_SECONDS = 10.0
"""A small problem that the MILP solver has not proven by then is a hard one after all."""

_EXTRA_EFFORT = 4  # far from the bound, time that the user grants does more in the search than in the MILP
_WORTH_ROUNDING = 2_000  # non-zeros; below this, and with CBC or GLPK, the solver is quicker alone

PROVABLE_GAP = 4
"""Without a time limit, a hard problem goes to the MILP solver only within this many units of its bound."""


@dataclass(frozen=True)
class Plan:
    """How to go about one solve.

    Attributes
    ----------
    effort : scales the steps given to the search and the bound.
    hint : a selection to start from, as far as it fits the rules.
    excluded : in a search for alternatives, the selections so far, which the answer must not contain.
    """

    presolve: bool = True
    effort: float = 1.0
    hint: np.ndarray | None = None
    excluded: Sequence[np.ndarray] | None = None


def solve(
    problem: DescriptionProblem,
    formulation: Formulation,
    rules: Rules,
    solver: Any,
    settings: Settings,
    plan: Plan | None = None,
) -> tuple[Answer, SolverChoice]:
    """`solver` is "auto" or anything that `registry.find` takes. The caller verifies the answer."""
    plan, named = plan or Plan(), _named_solver(problem, formulation, rules, solver, settings)
    if not formulation.built_in:
        scope = Scope.full(problem)
        chosen, reason = (named, "asked for") if named else registry.choose_milp(scope.nonzeros(problem))
        answer = solve_model(problem, formulation, rules, chosen, settings, scope=scope)
        return answer, SolverChoice(chosen.name, reason)
    if isinstance(named, DescriptionSolver) and not isinstance(named, LocalSearch):
        return _with_own_algorithm(problem, rules, named, settings, plan), SolverChoice(
            named.name, "asked for"
        )

    with settings.run.stage("presolve"):
        whole = Covering.of(problem, rules)
        with settings.run.share(0.3):
            reduced = presolve(whole, settings.run, keep_ties=bool(plan.excluded)) if plan.presolve else whole
        attempt = Attempt(without_idle_columns(reduced or whole), settings, plan.excluded or ())
        del whole
    attempt.infeasible |= reduced is None
    attempt.start(plan.hint)
    if named is None:
        choice = _automatically(attempt, problem, formulation, plan)
    else:
        choice = SolverChoice(named.name, "asked for")
        if isinstance(named, LocalSearch):
            _search_and_bound(attempt, plan)
        else:
            _with_milp_solver(attempt, problem, formulation, named, plan)
    return attempt.answer(), choice


def reduced_model(problem: DescriptionProblem, rules: Rules) -> tuple[DescriptionProblem, Rules, Scope]:
    """What to build the presolved model from. If presolve finds it infeasible, the full one."""
    reduced = presolve(Covering.of(problem, rules), Run())
    return (
        (problem, rules, Scope.full(problem))
        if reduced is None
        else (problem, reduced.rules, reduced.scope())
    )


def _named_solver(
    problem: DescriptionProblem, formulation: Formulation, rules: Rules, solver: Any, settings: Settings
) -> Any:
    if solver == "auto":
        if settings.options:
            raise InputError("Solver options belong to one solver; name it, for example highs.")
        return None
    named = registry.find(solver, ModelKind.MILP, ModelKind.DESCRIPTION)
    named.check_options(settings.options)
    if isinstance(named, DescriptionSolver):
        custom = f"takes only built-in formulations, not {formulation.reference}"
        if refusal := (named.refusal(problem, rules) if formulation.built_in else custom):
            raise InputError(f"The solver {named.name} {refusal}.")
    return named


def _with_own_algorithm(
    problem: DescriptionProblem, rules: Rules, solver: DescriptionSolver, settings: Settings, plan: Plan
) -> Answer:
    if plan.excluded is not None:
        raise InputError(f"The solver {solver.name} cannot look for alternatives; use auto.")
    with settings.run.stage("solve"):
        answer = solver.solve(problem, rules, settings)
    if answer.status is not Status.FEASIBLE or not rules.goals:
        return answer
    attempt = Attempt(without_idle_columns(Covering.of(problem, rules)), settings)
    attempt.count()
    attempt.bound(plan.effort)
    return replace(answer, bound=max(answer.bound or 0.0, attempt.bounds[0]))


def _search_and_bound(attempt: Attempt, plan: Plan) -> None:
    """A short search first, so that a run cut short has an answer; the bound then tells it when to stop."""
    run = attempt.run
    with run.share(0.6):
        attempt.search(0.03 * plan.effort)
    with run.share(0.4):
        attempt.bound(plan.effort)
    with run.share(0.95):
        attempt.search(plan.effort)
    attempt.bound(plan.effort)


def _with_milp_solver(
    attempt: Attempt, problem: DescriptionProblem, formulation: Formulation, solver: Any, plan: Plan
) -> None:
    if attempt.covering.rows.nnz > EASY_NONZEROS:
        with attempt.run.share(0.15):
            attempt.bound(plan.effort)
    proven_infeasible = attempt.infeasible
    with attempt.run.share(0.3 if proven_infeasible else 1):
        helped = attempt.solve_model(problem, formulation, solver, always=True)
    attempt.infeasible |= proven_infeasible
    if not helped and attempt.best is not None:
        attempt.run.note(f"The solver {solver.name} found nothing better than this greedy answer.")
    attempt.bound(plan.effort)


def _automatically(
    attempt: Attempt, problem: DescriptionProblem, formulation: Formulation, plan: Plan
) -> SolverChoice:
    run, nonzeros = attempt.run, attempt.covering.rows.nnz
    if attempt.infeasible:
        return SolverChoice("presolve", "it proved the problem infeasible, so no solver was needed")
    milp, why = registry.choose_milp(nonzeros)
    if nonzeros <= EASY_NONZEROS:
        helped = _first_try(attempt, problem, formulation, milp)
        if attempt.closed or run.should_stop:
            attempt.bound(plan.effort)
            return (
                SolverChoice(milp.name, why) if helped else SolverChoice("greedy", f"{milp.name} had no time")
            )
        reason = f"{milp.name} had no quick proof"
        milp = registry.choose_milp(sys.maxsize)[0]  # what is fastest on large models is safest on hard ones
    else:
        reason = f"{nonzeros:,} non-zeros are too many for a MILP solver alone"

    with run.share(0.75):
        _search_and_bound(attempt, plan)
        if run.time_limit is not None and not attempt.closed and not _within_reach(attempt):
            attempt.search(_EXTRA_EFFORT * plan.effort)
    if attempt.closed:
        reason += "; the lower bound is the proof" if attempt.bounds or attempt.infeasible else ""
    elif run.time_limit is None and not run.interrupted and not _within_reach(attempt):
        run.note(
            f"A proof looks out of reach, so {milp.name} was not left to run. "
            "To let it try, give a time limit, or name it as the solver."
        )
    elif attempt.solve_model(problem, formulation, milp):
        return SolverChoice(milp.name, f"{reason}, so it started from the search's answer")
    elif not run.interrupted:
        attempt.search(plan.effort)  # time is left if the model was too large to build
        reason += f"; {milp.name} found nothing better in the time left"
    return SolverChoice("search" if attempt.searched else "greedy", reason)


def _first_try(attempt: Attempt, problem: DescriptionProblem, formulation: Formulation, milp: Any) -> bool:
    """Let the MILP solver try a small problem alone. True if that improved or proved the answer."""
    run = attempt.run
    aside = Aside(run, min(run.remaining / 2, FIRST_TRY_SECONDS))
    trial = Attempt(attempt.covering, replace(attempt.settings, run=aside), attempt.excluded)
    if milp.name == "highs" and attempt.covering.rows.nnz > _WORTH_ROUNDING:
        attempt.round()
    trial.adopt(attempt)
    with run.stage("solve"):
        helped = trial.solve_model(problem, formulation, milp, always=trial.closed)
    # How far an unfinished try got depends on the machine, which a run without a limit must not.
    if run.time_limit is None and not run.interrupted and not trial.closed and not trial.open_goal:
        return False
    run.timed_out |= not trial.closed and run.time_limit is not None
    attempt.adopt(trial)
    return helped


def _within_reach(attempt: Attempt) -> bool:
    goal, rules = attempt.open_goal or 0, attempt.covering.rules
    if attempt.values is None:
        return True
    unit = float(np.median(rules.costs)) if rules.goals[goal] == "tags" else 1.0
    return attempt.values[goal] - attempt.bounds[goal] <= PROVABLE_GAP * unit
