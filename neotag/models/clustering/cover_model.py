"""The Pyomo model of any cover, to which a formulation adds its objective. U is ``member``."""

from typing import Any

import pyomo.environ as pyo
from pyomo.core.base.var import VarData

from neotag.errors import InputError
from neotag.models.description.components import Model
from neotag.problems import ClusteringProblem


def cover_model() -> Model:
    """
    not_empty        sum_i U_ic >= 1
    all_assignments  sum_ic U_ic = assignments
    is_covered       covered_i <= sum_c U_ic
    enough_covered   sum_i covered_i >= min_covered
    """
    model = pyo.AbstractModel()
    model.positions = pyo.Set(dimen=1)
    model.clusters = pyo.Set(dimen=1)
    model.assignments = pyo.Param()
    model.min_covered = pyo.Param()
    model.member = pyo.Var(model.positions, model.clusters, within=pyo.Binary)
    model.covered = pyo.Var(model.positions, bounds=(0, 1))

    model.not_empty = pyo.Constraint(model.clusters, rule=lambda m, c: sum(m.member[:, c]) >= 1)
    model.all_assignments = pyo.Constraint(rule=lambda m: pyo.sum_product(m.member) == m.assignments)
    model.is_covered = pyo.Constraint(
        model.positions, rule=lambda m, i: m.covered[i] <= sum(m.member[i, c] for c in m.clusters)
    )
    model.enough_covered = pyo.Constraint(rule=lambda m: pyo.sum_product(m.covered) >= m.min_covered)
    model.is_cover_model = True
    return model


def cover_data(model: Model, problem: ClusteringProblem) -> dict[str, Any]:
    """The values that a model needs for the part of it that came from `cover_model`."""
    if not hasattr(model, "is_cover_model"):
        return {}
    if problem.free_k:
        raise InputError("The inherited model has exactly k clusters, so it cannot decide k. Give a number.")
    return {
        "positions": range(problem.n),
        "clusters": range(problem.k),
        "assignments": problem.assignments,
        "min_covered": problem.min_covered,
    }


def member_variables(instance: Model) -> list[dict[int, VarData]] | None:
    """For each cluster of ``member[position, cluster]``, its variables by position. None without them."""
    member = instance.component("member")
    if not isinstance(member, pyo.Var) or len(member) == 0 or member.dim() != 2:
        return None
    clusters: dict[object, dict[int, VarData]] = {}
    for (position, cluster), variable in member.items():
        clusters.setdefault(cluster, {})[position] = variable
    return list(clusters.values())


def members_of(instance: Model) -> list[list[int]]:
    """The clusters that ``member`` holds, without the empty ones."""
    variables = member_variables(instance)
    if variables is None:
        raise InputError("The formulation needs variables member[position, cluster], or its own decode().")
    clusters = [[at for at, member in each.items() if (member.value or 0) > 0.5] for each in variables]
    return [members for members in clusters if members]
