"""Checking an answer to any formulation: by its constraints' own checks, or by evaluating its Pyomo rows."""

from collections.abc import Iterator
from typing import Any

import pyomo.environ as pyo

from neotag.evaluation import description
from neotag.models.description.components import Model
from neotag.models.description.formulation import Formulation
from neotag.models.description.instances import goal_expressions, write_selection
from neotag.models.description.pairs import Pairs
from neotag.models.description.specification import Specification

# What the solvers allow a row; GLPK's tolerance for a whole number is the widest.
ROW_TOLERANCE = 1e-6
INTEGER_TOLERANCE = 1e-5


def snap_values(instance: Model) -> list[str]:
    """Round the integer variables and give unused ones a value. Returns a fault for each fractional one."""
    faults = []
    for variable in instance.component_data_objects(pyo.Var):
        if (value := variable.value) is None:
            lower, upper = variable.bounds
            value = (
                lower if lower is not None and lower > 0 else upper if upper is not None and upper < 0 else 0
            )
        if not variable.is_continuous():
            if not abs(value - round(value)) <= INTEGER_TOLERANCE:
                faults.append(f"{variable.name} is {value:g}, not a whole number")
            value = round(value)
        variable.set_value(value, skip_validation=True)
    return faults


def broken_rows(instance: Model) -> Iterator[str]:
    """A sentence for each bound and constraint that the variables' values break."""
    for variable in instance.component_data_objects(pyo.Var):
        if not within_tolerance(variable.lb, variable.value, variable.ub):
            yield f"{variable.name} is {variable.value:g}, outside its bounds"
    for row in instance.component_data_objects(pyo.Constraint, active=True):
        if not within_tolerance(row.lb, pyo.value(row.body), row.ub):
            yield f"the constraint {row.name} does not hold"


def within_tolerance(lower: float | None, value: float, upper: float | None) -> bool:
    slack = ROW_TOLERANCE + 1e-8 * abs(value)
    return (lower is None or value >= lower - slack) and (upper is None or value <= upper + slack)


def verified_objectives(
    formulation: Formulation, spec: Specification, selection: Pairs, instance: Model = None
) -> dict[str, float]:
    """Check an answer and return its objectives, or raise `VerificationError`.

    A formulation with a model of its own also needs the `instance`, with the answer in its variables.
    """
    problem = spec.problem
    if spec.own_model is None:
        faults = list(spec.faults(selection))
    else:
        asked = (fault for each in formulation.asked_for(spec) for fault in each.faults(problem, selection))
        faults = [*snap_values(instance), *asked, *broken_rows(instance)]
    descriptors = {
        name: tuple(problem.tags[j] for j in selection.tags_of(c).tolist())
        for c, name in enumerate(problem.cluster_names)
    }
    description.reject([*faults, *(formulation.check(problem, descriptors) or ())])
    if spec.own_model is None:
        return spec.objectives(selection)
    if hasattr(instance, "checkpoint"):
        _take_up_slack(instance, spec, selection)
    return {name: float(pyo.value(goal)) + 0.0 for name, goal in goal_expressions(instance, spec).items()}


def _take_up_slack(instance: Model, spec: Specification, selection: Pairs) -> None:
    """A solver may forget a member that is covered. Undo that, unless the user's own rows or goal need it."""

    def goals() -> list[Any]:
        return [pyo.value(goal) for goal in goal_expressions(instance, spec).values()]

    variables = list(instance.component_data_objects(pyo.Var))
    solved, solved_goals = [variable.value for variable in variables], goals()
    write_selection(spec, instance, selection)
    if goals() >= solved_goals or next(broken_rows(instance), None) is not None:
        for variable, value in zip(variables, solved, strict=True):
            variable.set_value(value, skip_validation=True)
