"""The cluster constraints, written on a formulation's own variables ``member[position, cluster]``."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyomo.environ as pyo
from pyomo.core.base.var import VarData

from neotag.errors import InputError
from neotag.labels import Label
from neotag.models.clustering.constraints.built_in import Size
from neotag.models.clustering.cover_model import member_variables
from neotag.models.description.components import Model
from neotag.problems import ClusteringProblem

Variables = list[dict[int, VarData]]


class _Member:
    """``member[item, cluster]``, by id. It is 0 where the model has no variable."""

    def __init__(self, problem: ClusteringProblem, variables: Variables) -> None:
        self._problem = problem
        self._variables = variables

    def __getitem__(self, key: tuple[Label, int]) -> Any:
        item, cluster = key
        if cluster not in range(len(self._variables)):
            last = len(self._variables) - 1
            raise InputError(f"The clusters are numbered from 0 to {last}, not {cluster!r}.")
        position = self._problem.position(item)
        return 0 if position is None else self._variables[cluster].get(position, 0)


class _Membership:
    """The attributes of `MembershipModel`, on which a constraint writes."""

    def __init__(self, problem: ClusteringProblem, variables: Variables, size: pyo.Var) -> None:
        self.n = problem.n
        self.items = problem.ids
        self.clusters = range(len(variables))
        self.member = _Member(problem, variables)
        self.size = size


def inequalities_on_members(instance: Model, problem: ClusteringProblem) -> Iterator[Iterable[Any]]:
    """For each constraint, its inequalities.

    A model may have room for more than k clusters, such as one for each possible medoid. Those that it does
    not use are empty, and no constraint applies to them.
    """
    variables = _checked_variables(instance, problem)
    has_spare_clusters = problem.free_k or len(variables) > problem.k
    block = instance.neotag_sizes = pyo.Block()
    block.size = pyo.Var(range(len(variables)), bounds=(0, problem.n))
    block.is_size = pyo.Constraint(
        range(len(variables)), rule=lambda b, c: b.size[c] == sum(variables[c].values())
    )
    membership = _Membership(problem, variables, block.size)
    for constraint in problem.constraints:
        if not has_spare_clusters:
            yield constraint.rows(membership)
        elif isinstance(constraint, Size):
            yield _sizes_of_used(constraint, problem.n, variables, block.size)
        elif constraint.kind == "own":
            yield constraint.rows(_numbered(instance, problem, variables))
        else:
            yield constraint.rows(membership)


def _checked_variables(instance: Model, problem: ClusteringProblem) -> Variables:
    assert problem.objective is not None
    variables = member_variables(instance)
    is_valid = variables is not None and all(
        position in range(problem.n) and member.is_binary()
        for cluster in variables
        for position, member in cluster.items()
    )
    if variables is None or not is_valid:
        raise InputError(
            f"The formulation {problem.objective.name} cannot take constraints, since its model has no "
            "binary variables member[position, cluster]."
        )
    return variables


def _sizes_of_used(limit: Size, items: int, variables: Variables, size: pyo.Var) -> Iterator[Any]:
    """min U_ic <= size_c <= max"""
    least, most = limit.limits(items)
    for cluster, members in enumerate(variables):
        yield size[cluster] <= most
        if least > 1:
            yield from (size[cluster] >= least * member for member in members.values())


def _numbered(instance: Model, problem: ClusteringProblem, variables: Variables) -> _Membership:
    """The clusters in use under the numbers 0 to k - 1, by which a user's own constraint knows them."""
    if problem.free_k:
        raise InputError("A constraint of your own is written for k numbered clusters, so give k a number.")
    if instance.component("neotag_numbered") is None:
        instance.neotag_numbered = _numbering(problem, variables)
    block = instance.neotag_numbered
    numbered = [{at: block.member[at, c] for at in range(problem.n)} for c in range(problem.k)]
    return _Membership(problem, numbered, block.size)


def _numbering(problem: ClusteringProblem, variables: Variables) -> Model:
    """``named[s, c]`` is 1 if the model's cluster s has the number c; then both have the same members."""
    positions, spare, numbers = range(problem.n), range(len(variables)), range(problem.k)
    block = pyo.Block(concrete=True)
    block.member = pyo.Var(positions, numbers, within=pyo.Binary)
    block.named = pyo.Var(spare, numbers, within=pyo.Binary)
    block.size = pyo.Var(numbers, bounds=(1, problem.n))
    block.ties = pyo.ConstraintList()
    for number in numbers:
        block.ties.add(sum(block.named[:, number]) == 1)
        block.ties.add(sum(block.member[:, number]) == block.size[number])
    for cluster, members in enumerate(variables):
        block.ties.add(sum(block.named[cluster, :]) <= 1)
        for position in positions:
            for number in numbers:
                difference = block.member[position, number] - members.get(position, 0)
                block.ties.add(difference <= 1 - block.named[cluster, number])
                block.ties.add(-difference <= 1 - block.named[cluster, number])
    return block
