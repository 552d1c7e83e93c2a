"""The Pyomo components that every composed model has, and the sums that constraints are written with.

Clusters, tags and demands are numbered from 0. A demand is one member of one cluster, or several with the
same tags; their set is called ``rows``. In the formulas x is ``chosen`` and z is ``forgotten``.
"""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import pyomo.environ as pyo

Model: TypeAlias = Any


def total(model: Model, terms: Iterable[Any]) -> Any:
    """A sum that stays an expression when it is empty, as ``total(...) >= 1`` needs."""
    listed = list(terms)
    return pyo.quicksum(listed) if listed else model.zero


def _checkpoint() -> None:
    """Called once an inequality; `instances.build` puts the clock here."""


def choice(model: Model) -> None:
    """x_cj = 1 when tag j describes cluster c; total_tags = sum cost_j x_cj."""
    model.clusters = pyo.Set(dimen=1)
    model.tags = pyo.Set(dimen=1)
    model.rows = pyo.Set(dimen=1)
    model.candidates = pyo.Set(model.clusters, dimen=1, doc="the tags that have a variable in a cluster")
    model.rows_of = pyo.Set(model.clusters, dimen=1)
    model.tags_of = pyo.Set(model.rows, dimen=1, doc="the tags that match a demand")
    model.cluster_of = pyo.Param(model.rows, within=pyo.Any)
    model.weight = pyo.Param(model.rows, default=1, doc="the members that a demand stands for")
    model.cost = pyo.Param(model.tags, default=1)
    model.max_uses = pyo.Param(model.tags)
    model.pairs = pyo.Set(dimen=2, initialize=lambda m: [(c, j) for c in m.clusters for j in m.candidates[c]])

    model.chosen = pyo.Var(model.pairs, within=pyo.Binary)
    model.zero = pyo.Var(bounds=(0, 0), initialize=0, doc="stands in for an empty sum")
    model.total_tags = pyo.Expression(
        rule=lambda m: total(m, (m.cost[j] * m.chosen[c, j] for c, j in m.pairs))
    )
    model.checkpoint = _checkpoint


def covering(model: Model, row: int) -> list[Any]:
    """The variables x_cj that match a demand."""
    model.checkpoint()
    cluster = model.cluster_of[row]
    chosen = model.chosen
    return [chosen[cluster, tag] for tag in model.tags_of[row]]


def uses(model: Model, tag: int) -> list[Any]:
    """The variables x_cj of one tag."""
    model.checkpoint()
    return [model.chosen[c, tag] for c in model.clusters if (c, tag) in model.chosen]


def descriptor(model: Model, cluster: int) -> list[Any]:
    """The variables x_cj of one cluster."""
    return [model.chosen[cluster, tag] for tag in model.candidates[cluster]]


def forgotten_among(model: Model, demands: Iterable[int]) -> Any:
    return total(model, (model.weight[at] * model.forgotten[at] for at in demands))


def chosen_pairs(instance: Model) -> list[tuple[int, int]]:
    return [pair for pair, variable in instance.chosen.items() if (variable.value or 0) > 0.5]


def minimize(model: Model, goals: Sequence[str]) -> None:
    """minimise first + tie_weight second, where tie_weight is too small to outweigh one unit of first."""

    def rule(m: Model) -> Any:
        first, *others = [m.component(f"total_{goal}") for goal in goals] or [m.zero]
        return first + m.tie_weight * others[0] if others else first

    model.tie_weight = pyo.Param(default=0)
    model.goal = pyo.Objective(rule=rule)
