"""For the papers' formulations: which of presolve, search, bounds, pricing and MILP run, and how long."""

import math
import sys
from typing import TYPE_CHECKING

import numpy as np

from neotag.models.description.specification import Specification
from neotag.results import SolverChoice
from neotag.solvers import registry
from neotag.solvers.base import Settings
from neotag.solvers.description.base import Answer, Approach, Guidance
from neotag.solvers.description.best_so_far import BestSoFar
from neotag.solvers.description.covering import UNDERSTOOD
from neotag.solvers.description.pricing.solver import words_needed
from neotag.solvers.milp.base import MilpSolver

if TYPE_CHECKING:
    from neotag.solvers.description.pricing.steps import Pricer

# A try by a MILP solver that halves the gap is followed by one with this many times the nodes.
_NODES_FACTOR = 4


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
    is_short = state.covering.longest_descriptor <= state.policy.short_descriptor
    if (
        is_short
        and nonzeros > state.policy.pricing_nonzeros
        and not state.closed
        and not _within_reach(state)
    ):
        milp, _ = registry.choose_milp(sys.maxsize, state.policy)
        return _search_first(state, milp, "the linear relaxation is weak")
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
    pricer = _first_pricing(state, milp)
    if pricer is not None and state.closed:
        return SolverChoice("pricing", f"{reason}, and the descriptors are short")
    with run.share(run.policy.search_share):
        state.search_and_bound()
        if run.time_limit is not None and not state.closed and not _within_reach(state):
            state.search(run.policy.extra_search_effort)
    if pricer is not None and pricer.has_converged and run.time_limit is not None:
        pricer.advance(math.inf, run.policy.longest_listing, node_limit=None)
        if state.closed:
            return SolverChoice("pricing", f"{reason}, and the descriptors are short")
    if state.closed:
        if state.bounds or state.infeasible:
            reason += "; the lower bound is the proof"
        return SolverChoice("search" if state.searched else "greedy", reason)
    if _last_tries(state, milp):
        return SolverChoice(milp.name, f"{reason}, so it started from the search's answer")
    if run.time_limit is not None and not run.interrupted:
        state.search()  # time is left if the model was too large to build
        reason += f"; {milp.name} found nothing better in the time left"
    return SolverChoice("search" if state.searched else "greedy", reason)


def _first_pricing(state: BestSoFar, milp: MilpSolver) -> "Pricer | None":
    """Price whole descriptors, with limited work, if they must be short or a short search finds them so."""
    policy = state.policy
    covering = state.covering
    if state.closed or state.run.should_stop or words_needed(covering) > policy.pricing_words:
        return None
    if covering.longest_descriptor > policy.short_descriptor:
        state.first_search()
        if state.closed or state.best is None or state.best.lengths.mean() > policy.short_descriptor:
            return None
    from neotag.solvers.description.pricing.steps import Pricer  # which loads Numba

    pricer = Pricer(state, milp)
    effort = state.guidance.effort
    with state.run.share(policy.pricing_share):
        pricer.advance(effort * policy.pricing_work, int(effort * policy.tried_listing), policy.listing_nodes)
    return pricer


def _last_tries(state: BestSoFar, milp: MilpSolver) -> bool:
    """Give the best answer to the MILP solver. True if that improved or proved it.

    A time limit ends its run. Without one, it runs freely only near the bound. Further off it gets a few
    nodes, and more for as long as each try halves the gap, which brings it near or ends the tries.
    """
    policy = state.policy
    helped = False
    if state.run.time_limit is None and state.values:
        nonzeros = state.covering.nonzeros
        nodes = max(1, int(state.guidance.effort * policy.first_try_work) // max(nonzeros, 1))
        worth_trying = policy.tried_gap * state.values[state.open_goal or 0]
        while nonzeros <= policy.tried_nonzeros and not _within_reach(state) and _gap(state) <= worth_trying:
            worth_trying = _gap(state) / 2
            helped |= state.solve_model(milp, min(nodes, state.settings.node_limit or nodes))
            nodes *= _NODES_FACTOR
    if state.run.time_limit is not None or state.run.interrupted or _within_reach(state):
        return state.solve_model(milp) or helped
    state.notes.append(
        f"A proof looks out of reach, so {milp.name} was not left to run. "
        "To let it try, give a time limit, or name it as the solver."
    )
    return helped


def _gap(state: BestSoFar) -> float:
    """What a MILP solver must close of the first open goal; 0 without an answer, or with a proof."""
    if not state.values or state.open_goal is None:
        return 0.0
    return state.values[state.open_goal] - state.unpriced_bounds[state.open_goal]


def _within_reach(state: BestSoFar) -> bool:
    if not _gap(state):
        return True
    covering = state.covering
    unit = float(np.median(covering.tag_costs)) if covering.goals[state.open_goal or 0] == "tags" else 1.0
    return _gap(state) <= state.policy.provable_gap * unit
