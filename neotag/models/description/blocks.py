"""The constraint blocks that formulations are composed from.

A block is a function that adds components to a Pyomo AbstractModel. Clusters, tags and rows are
numbered from 0; a row is one member of one cluster, or several equal members merged. In the formulas
x is ``chosen`` and z is ``forgotten``.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import pyomo.environ as pyo

Model: TypeAlias = Any
Block: TypeAlias = Callable[[Model], None]


def compose(*blocks: Block, goals: Sequence[str] = ()) -> Model:
    """An AbstractModel with `choice`, the given blocks, and the constraints that every formulation takes."""
    model = pyo.AbstractModel(name="neotag")
    for block in dict.fromkeys((choice, *blocks, use_limit, apart, implies, required_and_banned)):
        block(model)
    if not list(model.component_objects(pyo.Objective)):
        _minimize(model, goals)
    return model


def total(model: Model, terms: Iterable[Any]) -> Any:
    """A sum that stays an expression when it is empty, so that ``total(...) >= 1`` is still a row."""
    listed = list(terms)
    return pyo.quicksum(listed) if listed else model.zero


def _checkpoint() -> None:
    """Called once a row; `instances.build` puts the clock here."""


def choice(model: Model) -> None:
    """x_cj = 1 when tag j describes cluster c; total_tags = sum cost_j x_cj."""
    model.clusters = pyo.Set(dimen=1)
    model.tags = pyo.Set(dimen=1)
    model.rows = pyo.Set(dimen=1)
    model.candidates = pyo.Set(model.clusters, dimen=1, doc="the tags that have a variable in a cluster")
    model.rows_of = pyo.Set(model.clusters, dimen=1)
    model.tags_of = pyo.Set(model.rows, dimen=1, doc="the tags that cover a row")
    model.cluster_of = pyo.Param(model.rows, within=pyo.Any)
    model.weight = pyo.Param(model.rows, default=1, doc="the members that a row stands for")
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
    """The variables x_cj that cover a row."""
    model.checkpoint()
    cluster, chosen = model.cluster_of[row], model.chosen
    return [chosen[cluster, tag] for tag in model.tags_of[row]]


def uses(model: Model, tag: int) -> list[Any]:
    """The variables x_cj of one tag."""
    model.checkpoint()
    return [model.chosen[c, tag] for c in model.clusters if (c, tag) in model.chosen]


def descriptor(model: Model, cluster: int) -> list[Any]:
    """The variables x_cj of one cluster."""
    return [model.chosen[cluster, tag] for tag in model.candidates[cluster]]


def cover(model: Model) -> None:
    """sum of x_cj over the tags j of i >= 1, for each member i of each cluster c."""
    model.cover = pyo.Constraint(model.rows, rule=lambda m, row: total(m, covering(m, row)) >= 1)


def cover_or_forget(model: Model) -> None:
    """z_ci + sum of x_cj over the tags j of i >= 1; total_forgotten = sum z_ci."""
    model.forgotten = pyo.Var(model.rows, within=pyo.Binary)
    model.cover = pyo.Constraint(
        model.rows, rule=lambda m, row: total(m, [m.forgotten[row], *covering(m, row)]) >= 1
    )
    model.total_forgotten = pyo.Expression(rule=lambda m: _forgotten_among(m, m.rows))


def _forgotten_among(model: Model, rows: Iterable[int]) -> Any:
    return total(model, (model.weight[row] * model.forgotten[row] for row in rows))


def forget_limit(model: Model) -> None:
    """sum_i z_ci <= max_forgotten_c, for each cluster c."""
    model.max_forgotten = pyo.Param(model.clusters)
    model.forget_limit = pyo.Constraint(
        model.clusters, rule=lambda m, c: _forgotten_among(m, m.rows_of[c]) <= m.max_forgotten[c]
    )


def use_limit(model: Model) -> None:
    """sum_c x_cj <= max_uses_j, for each tag j."""

    def rule(m: Model, tag: int) -> Any:
        used = uses(m, tag)
        return total(m, used) <= m.max_uses[tag] if len(used) > m.max_uses[tag] else pyo.Constraint.Skip

    model.use_limit = pyo.Constraint(model.tags, rule=rule)


def overlap(model: Model) -> None:
    """sum_c x_cj <= 1 + extra_uses_j; total_overlap = sum extra_uses_j + size_weight total_tags."""

    def objective(m: Model) -> Any:
        extra, weight = total(m, m.extra_uses.values()), pyo.value(m.size_weight)
        return extra + weight * m.total_tags if weight else extra

    model.size_weight = pyo.Param(default=0)
    model.contested = pyo.Set(dimen=1, initialize=lambda m: [j for j in m.tags if len(uses(m, j)) > 1])
    model.extra_uses = pyo.Var(
        model.contested, within=pyo.Integers, bounds=lambda m, j: (0, len(m.clusters) - 1)
    )
    model.overlap = pyo.Constraint(
        model.contested, rule=lambda m, j: total(m, uses(m, j)) <= 1 + m.extra_uses[j]
    )
    model.total_overlap = pyo.Expression(rule=objective)


def tag_limit(model: Model) -> None:
    """sum_j x_cj <= max_tags, for each cluster c."""
    model.max_tags = pyo.Param()
    model.tag_limit = pyo.Constraint(
        model.clusters, rule=lambda m, c: total(m, descriptor(m, c)) <= m.max_tags
    )


def shared_limit(model: Model) -> None:
    """shared_cdj >= x_cj + x_dj - 1 and sum_j shared_cdj <= max_shared, for each two clusters c < d."""

    def common(m: Model, c: int, d: int) -> list[int]:
        m.checkpoint()
        # Where a tag has one use, the use limit already keeps it from being shared.
        return [j for j in m.candidates[c] if j in m.candidates[d] and m.max_uses[j] > 1]

    def both(m: Model, c: int, d: int, j: int) -> Any:
        m.checkpoint()
        return m.chosen[c, j] + m.chosen[d, j] - m.shared[c, d, j] <= 1

    def limit(m: Model, c: int, d: int) -> Any:
        return total(m, (m.shared[c, d, j] for j in common(m, c, d))) <= m.max_shared

    model.max_shared = pyo.Param()
    model.rivals = pyo.Set(
        dimen=2, initialize=lambda m: [(c, d) for c in m.clusters for d in m.clusters if c < d]
    )
    model.shareable = pyo.Set(
        dimen=3, initialize=lambda m: [(c, d, j) for c, d in m.rivals for j in common(m, c, d)]
    )
    model.shared = pyo.Var(model.shareable, bounds=(0, 1))
    model.sharing = pyo.Constraint(model.shareable, rule=both)
    model.shared_limit = pyo.Constraint(model.rivals, rule=limit)


def budget_limit(model: Model) -> None:
    """sum cost_j x_cj <= budget."""

    def rule(m: Model) -> Any:
        # In units of the cheapest tag, because a solver's tolerance for a row is absolute.
        unit = min((m.cost[j] for j in m.tags), default=1)
        return m.total_tags / unit <= m.budget / unit

    model.budget = pyo.Param()
    model.budget_limit = pyo.Constraint(rule=rule)


def apart(model: Model) -> None:
    """x_ca + x_cb <= 1, for each Apart pair (a, b) and cluster c."""

    def rule(m: Model, c: int, a: int, b: int) -> Any:
        m.checkpoint()
        if (c, a) in m.chosen and (c, b) in m.chosen:
            return m.chosen[c, a] + m.chosen[c, b] <= 1
        return pyo.Constraint.Skip

    model.apart_pairs = pyo.Set(dimen=2)
    model.apart = pyo.Constraint(model.clusters, model.apart_pairs, rule=rule)


def implies(model: Model) -> None:
    """x_ca <= x_cb, for each pair in which a implies b and each cluster c. Together is both ways."""

    def rule(m: Model, c: int, a: int, b: int) -> Any:
        m.checkpoint()
        if (c, a) not in m.chosen:
            return pyo.Constraint.Skip
        return m.chosen[c, a] <= (m.chosen[c, b] if (c, b) in m.chosen else 0)  # noqa: SIM401

    model.implied_pairs = pyo.Set(dimen=2)
    model.implies = pyo.Constraint(model.clusters, model.implied_pairs, rule=rule)


def required_and_banned(model: Model) -> None:
    """x_cj >= 1 where required, and x_cj <= 0 where banned."""
    # Rows, because some readers of LP files reset the bounds of a binary variable.
    model.required_pairs = pyo.Set(dimen=2)
    model.banned_pairs = pyo.Set(dimen=2)
    model.required = pyo.Constraint(model.required_pairs, rule=lambda m, c, j: m.chosen[c, j] >= 1)
    model.banned = pyo.Constraint(model.banned_pairs, rule=lambda m, c, j: m.chosen[c, j] <= 0)


def _minimize(model: Model, goals: Sequence[str]) -> None:
    """minimise first + tie_weight second, where tie_weight is too small to outweigh one unit of first."""

    def rule(m: Model) -> Any:
        first, *others = [m.component(f"total_{goal}") for goal in goals] or [m.zero]
        return first + m.tie_weight * others[0] if others else first

    model.tie_weight = pyo.Param(default=0)
    model.goal = pyo.Objective(rule=rule)
