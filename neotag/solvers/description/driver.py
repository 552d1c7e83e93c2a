"""Solving a formulation with any MILP solver: build it, then minimise its goals one after another.

Goals are solved in turn, each with the earlier ones held at their optimum. Unlike a weighted sum, that is
exact for any costs, and the solver's bound is a bound on the first goal alone.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pyomo.environ as pyo

from neotag.errors import InputError
from neotag.models.description import instances
from neotag.models.description.components import Model, total
from neotag.models.description.pairs import Pairs
from neotag.models.description.scope import Scope
from neotag.models.description.specification import Specification
from neotag.results import Status, StopReason
from neotag.solvers.base import Settings
from neotag.solvers.description.base import Answer
from neotag.solvers.description.covering import Covering
from neotag.solvers.description.greedy import without_spare_tags
from neotag.solvers.milp import checked
from neotag.solvers.milp.base import ANSWERED, MilpSolver
from neotag.solvers.milp.scaling import ScaledObjective

_NO_GOAL = ""


def solve_model(
    given: Specification | Covering,
    solver: MilpSolver,
    settings: Settings,
    *,
    scope: Scope | None = None,
    start: Pairs | None = None,
    caps: Mapping[str, float] | None = None,
    excluded: Sequence[Pairs] = (),
) -> Answer:
    """Minimise the goals over the whole model, or over the part of it that a `Covering` holds.

    Parameters
    ----------
    scope : for a specification, the variables and demands to build; by default all.
    start : a selection that is valid, `caps` included. It is the answer if no better one is found.
    caps : the most that each named goal may be.
    excluded : selections that the answer must not contain.
    """
    if isinstance(given, Covering):
        spec, scope = given.for_pyomo()
    else:
        spec = given
    run = settings.run
    began = time.perf_counter()
    nothing_new = Answer(Status.UNKNOWN if start is None else Status.FEASIBLE, start)
    try:
        # Handing the instance over takes about as long again, and cannot be interrupted.
        with run.share(run.policy.build_share), run.stage("build"):
            instance = instances.build(spec, scope, lambda: run.should_stop)
    except instances.BuildStopped:
        return nothing_new
    if start is not None:
        instances.write_selection(spec, instance, start)
    stages = _Stages(given, spec, instance, solver, handover=time.perf_counter() - began)
    with run.stage("solve"):
        return stages.solve(replace(settings, warm_start=start is not None), caps or {}, excluded)


def _scaled(name: str, goal: object) -> ScaledObjective:
    if goal is None:
        raise InputError(f"No block of the formulation defines its goal {name!r}.")
    return ScaledObjective.of(name, goal)


@dataclass
class _Stages:
    given: Specification | Covering
    spec: Specification
    instance: Model
    solver: MilpSolver
    handover: float

    def solve(self, settings: Settings, caps: Mapping[str, float], excluded: Sequence[Pairs]) -> Answer:
        instance = self.instance
        goals = instances.goal_expressions(instance, self.spec) or {_NO_GOAL: instance.zero}
        limits = instance.neotag_limits = pyo.ConstraintList()
        try:
            for name, cap in caps.items():
                capped = _scaled(name, instance.component(f"total_{name}"))
                limits.add(capped.at_most(capped.scaled(cap)))
            for selection in excluded:
                variables = (instance.chosen[pair] for pair in selection if pair in instance.chosen)
                limits.add(total(instance, variables) <= len(selection) - 1)
            return self._in_turn({name: _scaled(name, goal) for name, goal in goals.items()}, settings)
        finally:
            instance.del_component(limits)

    def _in_turn(self, goals: Mapping[str, ScaledObjective], settings: Settings) -> Answer:
        selection = None
        bounds = []
        for name, goal in goals.items():
            outcome = checked.solve(self.solver, self.instance, settings, goal, self.handover)
            bounds.append(outcome.bound)
            if outcome.status not in ANSWERED:
                return Answer(outcome.status, None, outcome.bound, None, outcome.stop_reason)
            selection = self._selection()
            value = goal.value()
            # Without its spare tags, the answer may have come down to the bound.
            at_bound = outcome.bound is not None and goal.unscaled(value) <= outcome.bound
            if outcome.status is not Status.OPTIMAL and not at_bound and name != _NO_GOAL:
                return Answer(Status.FEASIBLE, selection, bounds[0], self.instance, outcome.stop_reason)
            if outcome.bound is not None and value < goal.safe_bound(goal.scaled(outcome.bound)):
                # It has come down below the bound, which was therefore false.
                bounds[-1] = None
                return Answer(Status.FEASIBLE, selection, bounds[0], self.instance, StopReason.STALLED)
            self.instance.neotag_limits.add(goal.at_most(value))
            settings = replace(settings, warm_start=True)
        return Answer(Status.OPTIMAL, selection, bounds[0], self.instance)

    def _selection(self) -> Pairs:
        selection = instances.read_selection(self.spec, self.instance)
        if isinstance(covering := self.given, Covering):
            # A solver may choose a tag, or forget a member, where its current goal does not mind.
            selection = covering.columns[without_spare_tags(covering, covering.columns.among(selection))]
            instances.write_selection(self.spec, self.instance, selection)
        return selection
