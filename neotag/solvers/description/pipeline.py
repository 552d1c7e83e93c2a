"""The solving step of `describe`: choose a solver, and run it."""

from typing import Any

import numpy as np

from neotag.errors import InputError
from neotag.models.description import statistics
from neotag.models.description.constraints import closure
from neotag.models.description.formulation import Formulation
from neotag.models.description.rules import Rules
from neotag.models.description.scope import Scope
from neotag.problems import DescriptionProblem
from neotag.results import SolverChoice
from neotag.solvers import registry
from neotag.solvers.base import ModelKind, Settings
from neotag.solvers.description.base import Answer, DescriptionSolver
from neotag.solvers.milp.driver import solve_model


def solve(
    problem: DescriptionProblem, formulation: Formulation, rules: Rules, solver: Any, settings: Settings
) -> tuple[Answer, SolverChoice]:
    """`solver` is "auto" or anything that `registry.find` takes. The caller verifies the answer."""
    scope = Scope.full(problem)
    if formulation.built_in:
        useful = closure((statistics.holders_by_cluster(problem) > 0) | rules.required, rules.implies)
        np.logical_and(useful, rules.allowed, out=scope.pairs)
    if solver == "auto":
        if settings.options:
            raise InputError("Solver options belong to one solver; name it, for example highs.")
        chosen, reason = registry.choose_milp(scope.nonzeros(problem))
    else:
        chosen, reason = registry.find(solver, ModelKind.MILP, ModelKind.DESCRIPTION), "asked for"
    chosen.check_options(settings.options)
    if isinstance(chosen, DescriptionSolver):
        custom = f"takes only built-in formulations, not {formulation.reference}"
        if refusal := (chosen.refusal(problem, rules) if formulation.built_in else custom):
            raise InputError(f"The solver {chosen.name} {refusal}.")
        with settings.run.stage("solve"):
            answer = chosen.solve(problem, rules, settings)
    else:
        answer = solve_model(problem, formulation, rules, chosen, settings, scope=scope)
    return answer, SolverChoice(chosen.name, reason)
