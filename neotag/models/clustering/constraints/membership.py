"""The membership of a cover as Pyomo variables, which is what a constraint writes its inequalities on."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr.relational_expr import RelationalExpression
from pyomo.repn import generate_standard_repn

from neotag.errors import InputError
from neotag.labels import Label
from neotag.problems import ClusteringProblem

_TOLERANCE = 1e-8

LinearTerms: TypeAlias = tuple[list[int], list[float], float, float]
"""An inequality's columns, their coefficients, and its lower and upper limit."""


class _Member:
    """``member[item, cluster]``. An item gets its variables when an inequality first names it."""

    def __init__(self, problem: ClusteringProblem, variables: Any, leaders: Sequence[int]) -> None:
        self._problem, self._variables, self._leaders = problem, variables, leaders

    def __getitem__(self, key: tuple[Label, int]) -> Any:
        item, cluster = key
        if cluster not in range(self._problem.k):
            raise InputError(f"The clusters are numbered from 0 to {self._problem.k - 1}, not {cluster!r}.")
        position = self._problem.position(item)
        return 0 if position is None else self._variables[self._leaders[position], int(cluster)]


class MembershipModel:
    """What `ClusterConstraint.rows` is given.

    Attributes
    ----------
    items, clusters : the n ids, and ``range(k)``.
    member : ``member[item, cluster]`` is 1 if the cluster holds the item, and else 0.
    size : ``size[cluster]`` is its number of members. Unlike a sum over all items, it costs nothing to use.
    """

    def __init__(self, problem: ClusteringProblem, leaders: Sequence[int] = ()) -> None:
        """Items share their variables with the item at their position in `leaders`, if that is given."""
        self.n, self.clusters = problem.n, range(problem.k)
        self.items: Sequence[Label] = problem.ids
        self.instance = instance = pyo.ConcreteModel()
        instance.member = pyo.Var(pyo.Any, domain=pyo.Binary, dense=False)
        instance.size = pyo.Var(self.clusters, domain=pyo.Integers, bounds=(1, problem.n))
        instance.rows = pyo.ConstraintList()
        self.member = _Member(problem, instance.member, leaders or range(self.n))
        self.size = instance.size

    def named(self) -> list[int]:
        """The positions of the items that have variables."""
        return sorted({position for position, _ in self.instance.member})

    def add(self, constraint: Any) -> list[Any]:
        """Add a constraint's inequalities to the instance, and return them."""
        added = []
        for inequality in constraint.rows(self):
            if isinstance(inequality, bool | np.bool_):  # its sums were empty
                inequality = self.size[0] >= 0 if inequality else self.size[0] <= 0
            if not isinstance(inequality, RelationalExpression):
                raise InputError(
                    f"{type(constraint).__name__}.rows must give comparisons, not {inequality!r}."
                )
            added.append(self.instance.rows.add(inequality))
        return added

    def rows_hold(self, constraint: Any, membership: np.ndarray) -> bool:
        """Put a cover into the variables, and evaluate the constraint's inequalities there."""
        inequalities = self.add(constraint)
        for cell, variable in self.instance.member.items():
            variable.set_value(int(membership[cell]))
        for cluster, size in enumerate(membership.sum(axis=0).tolist()):
            self.size[cluster].set_value(size, skip_validation=True)
        return all(
            inequality.slack() >= -_TOLERANCE * _largest_coefficient(inequality)
            for inequality in inequalities
        )


def _largest_coefficient(inequality: Any) -> float:
    return max(map(abs, generate_standard_repn(inequality.body).linear_coefs), default=1.0)


def linear_terms(model: MembershipModel, inequality: Any) -> LinearTerms | None:
    """None if the inequality is not linear in the membership.

    Cell (i, c) is column ``i k + c``, and the k sizes follow the cells.
    """
    linear = generate_standard_repn(inequality.body, quadratic=False)
    k = len(model.clusters)
    columns = []
    for variable in linear.linear_vars:
        if variable.parent_component() is model.instance.member:
            columns.append(variable.index()[0] * k + variable.index()[1])
        elif variable.parent_component() is model.size:
            columns.append(model.n * k + variable.index())
    if not linear.is_linear() or len(columns) < len(linear.linear_vars):
        return None
    lower = -np.inf if inequality.lb is None else inequality.lb
    upper = np.inf if inequality.ub is None else inequality.ub
    return columns, list(linear.linear_coefs), lower - linear.constant, upper - linear.constant
