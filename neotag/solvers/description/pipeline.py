"""The solving step of `describe`: which of presolve, search, bounds and MILP run, and for how long."""

import sys
from typing import Any

import numpy as np

from neotag.errors import InputError
from neotag.models.description.constraints.rule_limit import RuleLimit
from neotag.models.description.specification import Specification
from neotag.results import SolverChoice
from neotag.solvers import registry
from neotag.solvers.base import ModelKind, Settings
from neotag.solvers.description.base import Answer, DescriptionSolver, Guidance
from neotag.solvers.description.best_so_far import BestSoFar
from neotag.solvers.description.covering import UNDERSTOOD
from neotag.solvers.description.driver import solve_model


def solve(
    spec: Specification, solver: Any, settings: Settings, guidance: Guidance
) -> tuple[Answer, SolverChoice]:
    """`solver` is "auto" or anything that `registry.find` takes. The caller verifies the answer."""
    named = _named_solver(spec, solver, settings, guidance)
    choice = named and SolverChoice(named.name, "asked for")
    if isinstance(named, DescriptionSolver):
        return named.solve(spec, settings, guidance), choice
    if spec.get(RuleLimit):
        from neotag.solvers.description.distinctive import solver as distinctive  # which loads Numba

        return distinctive.solve(spec, named, settings, guidance)
    if not spec.is_made_of(UNDERSTOOD):
        if named is None:
            lengths = np.diff(spec.problem.incidence.indptr)
            nonzeros = sum(int(lengths[rows].sum()) for rows in spec.problem.members)
            named, why = registry.choose_milp(nonzeros, settings.run.policy)
            choice = SolverChoice(named.name, why)
        return solve_model(spec, named, settings, excluded=guidance.excluded or ()), choice
    state = BestSoFar.started(spec, settings, guidance)
    if named is None:
        choice = _automatically(state)
    else:
        _with_milp_solver(state, named)
    return state.answer(), choice


def with_candidates(spec: Specification, settings: Settings, solver: Any = None) -> Specification:
    """A model of rules needs candidates, which several solves can share. Any other is returned as it is.

    Without a `solver`, they are those of an exported model, and the same each time.
    """
    if not spec.get(RuleLimit):
        return spec
    from neotag.solvers.description.distinctive import solver as distinctive

    return distinctive.prepared(spec, settings, for_model=solver not in ("auto", "search"))[0]


def _named_solver(spec: Specification, solver: Any, settings: Settings, guidance: Guidance) -> Any:
    if solver == "auto":
        if settings.options:
            raise InputError("Solver options belong to one solver; name it, for example highs.")
        return None
    named = registry.find(solver, ModelKind.MILP, ModelKind.DESCRIPTION)
    named.check_options(settings.options)
    if isinstance(named, DescriptionSolver):
        if refusal := named.refusal(spec):
            raise InputError(f"The solver {named.name} {refusal}.")
        if guidance.excluded is not None and not named.finds_alternatives:
            raise InputError(f"The solver {named.name} cannot look for alternatives; use auto.")
    return named


def _with_milp_solver(state: BestSoFar, solver: Any) -> None:
    run, policy, proven_infeasible = state.run, state.policy, state.infeasible
    if state.covering.rows.nnz > policy.easy_nonzeros:
        with run.share(policy.bound_before_milp_share):
            state.bound()
        proven_infeasible = state.infeasible
    with run.share(policy.confirming_share if proven_infeasible else 1):
        helped = state.solve_model(solver, always=True)
    state.infeasible |= proven_infeasible
    if not helped and state.best is not None:
        state.notes.append(f"The solver {solver.name} found nothing better than this greedy answer.")
    state.bound()


def _automatically(state: BestSoFar) -> SolverChoice:
    run, policy, nonzeros = state.run, state.policy, state.covering.rows.nnz
    if state.infeasible:
        return SolverChoice("presolve", "it proved the problem infeasible, so no solver was needed")
    milp, why = registry.choose_milp(nonzeros, policy)
    # What is fastest on large models is safest on hard ones.
    safest, _ = registry.choose_milp(sys.maxsize, policy)
    if nonzeros <= policy.easy_nonzeros:
        if nonzeros > policy.rounding_nonzeros and not state.closed:
            state.round()
            if state.closed:
                return SolverChoice("greedy", "from the linear relaxation, whose bound is the proof")
        nodes = max(1, policy.first_try_work // max(nonzeros, 1))
        if state.undecided > policy.most_undecided and not _within_reach(state):
            milp, why, nodes = safest, f"{nonzeros:,} non-zeros, and a weak bound", policy.hard_try_nodes
        helped = _first_try(state, milp, nodes)
        if state.closed or run.should_stop:
            state.bound()
            return (
                SolverChoice(milp.name, why) if helped else SolverChoice("greedy", f"{milp.name} had no time")
            )
        milp, reason = safest, f"{milp.name} had no quick proof"
    else:
        reason = f"{nonzeros:,} non-zeros are too many for a MILP solver alone"

    with run.share(policy.search_share):
        state.search_and_bound()
        if run.time_limit is not None and not state.closed and not _within_reach(state):
            state.search(policy.extra_search_effort)
    if state.closed:
        reason += "; the lower bound is the proof" if state.bounds or state.infeasible else ""
    elif run.time_limit is None and not run.interrupted and not _within_reach(state):
        state.notes.append(
            f"A proof looks out of reach, so {milp.name} was not left to run. "
            "To let it try, give a time limit, or name it as the solver."
        )
    elif state.solve_model(milp):
        return SolverChoice(milp.name, f"{reason}, so it started from the search's answer")
    elif not run.interrupted:
        state.search()  # time is left if the model was too large to build
        reason += f"; {milp.name} found nothing better in the time left"
    return SolverChoice("search" if state.searched else "greedy", reason)


def _first_try(state: BestSoFar, milp: Any, nodes: int) -> bool:
    """Let the MILP solver try a small problem alone. True if that improved or proved the answer.

    The try is counted in nodes, not seconds, so that it ends at the same point on a busy machine.
    """
    with state.run.share(state.policy.first_try_share), state.run.stage("solve"):
        return state.solve_model(milp, min(nodes, state.settings.node_limit or nodes), always=state.closed)


def _within_reach(state: BestSoFar) -> bool:
    if state.values is None:
        return True
    goal, covering = state.open_goal or 0, state.covering
    unit = float(np.median(covering.tag_costs)) if covering.goals[goal] == "tags" else 1.0
    return state.values[goal] - state.bounds[goal] <= state.policy.provable_gap * unit
