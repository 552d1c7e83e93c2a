"""Checking a cover against a formulation's Pyomo model, by evaluating it. No solver is asked."""

from collections.abc import Mapping
from itertools import islice

import numpy as np
import pyomo.environ as pyo

from neotag.errors import VerificationError
from neotag.evaluation.cover import check_claims, check_memberships, check_value, verify_clusters
from neotag.evaluation.formulations import broken_rows, snap_values
from neotag.models.clustering import instances
from neotag.models.description.components import Model
from neotag.problems import ClusteringProblem
from neotag.results import Cover

_SHOWN_FAULTS = 3


def checked_clusters(problem: ClusteringProblem, instance: Model) -> list[np.ndarray]:
    """The clusters of a solved instance, if they are a valid cover for the problem."""
    assert problem.objective is not None
    clusters = instances.read_clusters(problem, instance)
    try:
        check_memberships(problem, clusters)
    except VerificationError as error:
        raise VerificationError(
            f"What {problem.objective.name} decodes is no valid cover. {error} Its model must hold to "
            "problem.k, problem.assignments and problem.min_covered."
        ) from None
    return clusters


def check_point(instance: Model) -> None:
    """Raise `VerificationError` unless the variables' values meet the whole model."""
    faults = snap_values(instance)[:_SHOWN_FAULTS] or list(islice(broken_rows(instance), _SHOWN_FAULTS))
    if faults:
        raise VerificationError(f"The answer breaks the model: {'; '.join(faults)}.")


def verify_formulated(problem: ClusteringProblem, cover: Cover) -> None:
    """Raise `VerificationError` unless the saved solution meets the model, and is the cover and its value."""
    assert cover.objective is not None
    stated = verify_clusters(problem, cover)
    instance = instances.build(problem, constrained=False)  # the constraints have had their own check
    _write_solution(instance, cover.solution)
    check_point(instance)
    decoded = instances.read_clusters(problem, instance)
    if sorted(each.tolist() for each in decoded) != sorted(sorted(each.tolist()) for each in stated):
        raise VerificationError("The clusters are not those that the saved solution of the model stands for.")
    check_value(cover.objective, instances.objective_value(instance), 0.0)
    check_claims(cover, 0.0)


def _write_solution(instance: Model, solution: Mapping[str, float]) -> None:
    variables = {variable.name: variable for variable in instance.component_data_objects(pyo.Var)}
    if unknown := [name for name in solution if name not in variables]:
        raise VerificationError(f"The saved solution is of another model: this one has no {unknown[0]}.")
    for name, variable in variables.items():
        if not variable.fixed:
            variable.set_value(solution.get(name, 0.0), skip_validation=True)
