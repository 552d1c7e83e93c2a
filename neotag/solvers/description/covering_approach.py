"""For the papers' formulations: which of presolve, search, bounds and MILP run, and for how long."""

import sys

import numpy as np

from neotag.models.description.specification import Specification
from neotag.results import SolverChoice
from neotag.solvers import registry
from neotag.solvers.base import Settings
from neotag.solvers.description.base import Answer, Approach, Guidance
from neotag.solvers.description.best_so_far import BestSoFar
from neotag.solvers.description.covering import UNDERSTOOD
from neotag.solvers.milp.base import MilpSolver


class CoveringApproach(Approach):
    understands = UNDERSTOOD

    def takes(self, spec: Specification) -> bool:
        return spec.is_made_of(self.understands)

    def solve(
        self, spec: Specification, milp: MilpSolver | None, settings: Settings, guidance: Guidance
    ) -> tuple[Answer, SolverChoice]:
        state = BestSoFar.started(spec, settings, guidance)
        choice = _automatically(state) if milp is None else _with_milp_solver(state, milp)
        return state.answer(), choice

    def search(self, spec: Specification, settings: Settings, guidance: Guidance) -> Answer:
        state = BestSoFar.started(spec, settings, guidance)
        state.search_and_bound()
        return state.answer()


def _with_milp_solver(state: BestSoFar, solver: MilpSolver) -> SolverChoice:
    run = state.run
    if state.covering.nonzeros > run.policy.easy_nonzeros:
        with run.share(run.policy.bound_before_milp_share):
            state.bound()
    proven_infeasible = state.infeasible
    with run.share(run.policy.confirming_share if proven_infeasible else 1):
        helped = state.solve_model(solver, always=True)
    state.infeasible |= proven_infeasible
    if not helped and state.best is not None:
        state.notes.append(f"The solver {solver.name} found nothing better than this greedy answer.")
    state.bound()
    return SolverChoice(solver.name, "asked for")


def _automatically(state: BestSoFar) -> SolverChoice:
    nonzeros = state.covering.nonzeros
    if state.infeasible:
        return SolverChoice("presolve", "it proved the problem infeasible, so no solver was needed")
    if nonzeros > state.policy.easy_nonzeros:
        milp, _ = registry.choose_milp(nonzeros, state.policy)
        return _search_first(state, milp, f"{nonzeros:,} non-zeros are too many for a MILP solver alone")
    if nonzeros > state.policy.rounding_nonzeros and not state.closed:
        state.round()
        if state.closed:
            return SolverChoice("greedy", "from the linear relaxation, whose bound is the proof")
    return _milp_first(state)


def _milp_first(state: BestSoFar) -> SolverChoice:
    """Let a MILP solver try a small problem alone.

    The try is counted in nodes, not seconds, so that it ends at the same point on a busy machine.
    """
    run = state.run
    policy = state.policy
    nonzeros = state.covering.nonzeros
    # What is fastest on large models is safest on hard ones.
    safest, _ = registry.choose_milp(sys.maxsize, policy)
    if state.undecided > policy.most_undecided and not _within_reach(state):
        milp = safest
        why = f"{nonzeros:,} non-zeros, and a weak bound"
        nodes = policy.hard_try_nodes
    else:
        milp, why = registry.choose_milp(nonzeros, policy)
        nodes = max(1, policy.first_try_work // max(nonzeros, 1))
    with run.share(policy.first_try_share), run.stage("solve"):
        helped = state.solve_model(milp, min(nodes, state.settings.node_limit or nodes), always=state.closed)
    if not state.closed and not run.should_stop:
        return _search_first(state, safest, f"{milp.name} had no quick proof")
    state.bound()
    return SolverChoice(milp.name, why) if helped else SolverChoice("greedy", f"{milp.name} had no time")


def _search_first(state: BestSoFar, milp: MilpSolver, reason: str) -> SolverChoice:
    run = state.run
    with run.share(run.policy.search_share):
        state.search_and_bound()
        if run.time_limit is not None and not state.closed and not _within_reach(state):
            state.search(run.policy.extra_search_effort)
    if state.closed:
        if state.bounds or state.infeasible:
            reason += "; the lower bound is the proof"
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


def _within_reach(state: BestSoFar) -> bool:
    if state.values is None:
        return True
    goal = state.open_goal or 0
    covering = state.covering
    unit = float(np.median(covering.tag_costs)) if covering.goals[goal] == "tags" else 1.0
    return state.values[goal] - state.bounds[goal] <= state.policy.provable_gap * unit
