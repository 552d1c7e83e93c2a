"""NEO-K-Means over clusters that are boxes: each is exactly the items that match one candidate rule.

The objective is a sum over clusters, so each candidate r has a known cost c_r, and the model is linear.
"""

from functools import cached_property
from typing import Any

import numpy as np
import pyomo.environ as pyo

from neotag.models.clustering.formulation import ClusteringFormulation
from neotag.models.clustering.segment_limits import SegmentLimits
from neotag.models.description.components import Model
from neotag.problems import ClusteringProblem


class Boxes(ClusteringFormulation):
    """Choose k of the candidates. `matches` is candidates x items, and no two of its rows are the same."""

    def __init__(self, matches: np.ndarray, costs: np.ndarray, limits: SegmentLimits) -> None:
        self.matches = matches
        self.costs = costs
        self.limits = limits

    def model(self) -> Model:
        """x_r = 1 chooses candidate r. A group g is the n_g items that the same candidates match.

        minimise    sum c_r x_r
        subject to  sum x_r = k
                    sum |r| x_r >= assignments
                    y_g <= sum of x_r over the candidates that match g,  0 <= y_g <= 1
                    sum n_g y_g >= min_covered
                    sum of x_s over the near-duplicates s of r <= (k - 1) (1 - x_r)
        """
        model = pyo.AbstractModel()
        model.rules = pyo.Set(dimen=1)
        model.groups = pyo.Set(dimen=1)
        model.rules_of = pyo.Set(model.groups, dimen=1, doc="the candidates that match a group")
        model.similar_to = pyo.Set(model.rules, dimen=1, doc="a candidate's near-duplicates after it")
        model.cost = pyo.Param(model.rules)
        model.rule_size = pyo.Param(model.rules)
        model.group_size = pyo.Param(model.groups)
        model.k = pyo.Param()
        model.assignments = pyo.Param()
        model.min_covered = pyo.Param()

        model.used = pyo.Var(model.rules, within=pyo.Binary)
        model.covered = pyo.Var(model.groups, bounds=(0, 1))

        def total_cost(m: Model) -> Any:
            return pyo.quicksum(m.cost[r] * m.used[r] for r in m.rules)

        def k_rules(m: Model) -> Any:
            return pyo.quicksum(m.used.values()) == m.k

        def enough_assignments(m: Model) -> Any:
            return pyo.quicksum(m.rule_size[r] * m.used[r] for r in m.rules) >= m.assignments

        def covered_if_matched(m: Model, g: int) -> Any:
            return m.covered[g] <= pyo.quicksum(m.used[r] for r in m.rules_of[g])

        def enough_covered(m: Model) -> Any:
            return pyo.quicksum(m.group_size[g] * m.covered[g] for g in m.groups) >= m.min_covered

        def no_duplicates(m: Model, r: int) -> Any:
            if not m.similar_to[r]:
                return pyo.Constraint.Skip
            return pyo.quicksum(m.used[s] for s in m.similar_to[r]) <= (m.k - 1) * (1 - m.used[r])

        model.total_cost = pyo.Objective(rule=total_cost)
        model.k_rules = pyo.Constraint(rule=k_rules)
        model.enough_assignments = pyo.Constraint(rule=enough_assignments)
        model.covered_if_matched = pyo.Constraint(model.groups, rule=covered_if_matched)
        model.enough_covered = pyo.Constraint(rule=enough_covered)
        model.no_duplicates = pyo.Constraint(model.rules, rule=no_duplicates)
        return model

    def data(self, problem: ClusteringProblem) -> dict[str, Any]:
        group_matches, group_sizes = self._groups
        return {
            "rules": list(range(len(self.matches))),
            "groups": list(range(len(group_sizes))),
            "rules_of": _columns_of_each(group_matches.T),
            "similar_to": _columns_of_each(self._similar),
            "cost": self.costs,
            "rule_size": self.matches.sum(axis=1),
            "group_size": group_sizes,
            "k": self.limits.k,
            "assignments": self.limits.assignments,
            "min_covered": self.limits.min_covered,
        }

    def decode(self, instance: Model) -> list[list[int]]:
        return [np.flatnonzero(self.matches[rule]).tolist() for rule in self.chosen(instance)]

    def chosen(self, instance: Model) -> list[int]:
        """The numbers of the chosen candidates."""
        return [rule for rule, variable in instance.used.items() if (variable.value or 0) > 0.5]

    def encode(self, instance: Model, chosen: list[int]) -> None:
        """Put a choice into the variables, for a solver to start from."""
        for rule, variable in instance.used.items():
            variable.set_value(int(rule in chosen))
        for group, is_covered in enumerate(self._groups[0][chosen].sum(axis=0) > 0):
            instance.covered[group].set_value(int(is_covered))

    @property
    def nonzeros(self) -> int:
        return int(self._groups[0].sum() + self._similar.sum())

    @cached_property
    def _groups(self) -> tuple[np.ndarray, np.ndarray]:
        """Candidates x groups, and each group's size."""
        signatures = np.ascontiguousarray(np.packbits(self.matches, axis=0).T)
        whole_rows = signatures.view(f"V{signatures.shape[1]}").ravel()
        _, first, sizes = np.unique(whole_rows, return_index=True, return_counts=True)
        return self.matches[:, first], sizes

    @cached_property
    def _similar(self) -> np.ndarray:
        """Candidates x candidates: the pairs that may not both be chosen, each once."""
        group_matches, group_sizes = self._groups
        shared = (group_matches * group_sizes.astype(float)) @ group_matches.T
        sizes = shared.diagonal()
        return np.triu(self.limits.clash(shared, sizes[:, None], sizes), 1)


def _columns_of_each(matrix: np.ndarray) -> dict[int, list[int]]:
    return {at: np.flatnonzero(row).tolist() for at, row in enumerate(matrix)}
