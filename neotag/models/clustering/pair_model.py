"""The Pyomo model of an objective on pairs (Grötschel and Wakabayashi, 1989).

x is ``together`` and U is ``member``. A pair *attracts* if its gain is positive, and *repels* if negative.

    maximise     alone + sum gain_ij x_ij
    transitive   x_ij + x_jh - x_ih <= 1

Only the triangles in which ij or jh attracts are needed, if the clusters are read off as the components of
the attracting pairs with x = 1 (Dinh and Thai, 2015). Exactly k clusters take membership variables too:

    in_one       sum_c U_ic = 1
    not_empty    sum_i U_ic >= 1
    joined       x_ij >= U_ic + U_jc - 1      if the pair repels
    parted       x_ij <= 1 - U_ic + U_jc      if it attracts, in both orders
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.base.var import VarData
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from neotag.errors import InputError
from neotag.models.clustering.constraints.built_in import CannotLink, MaxMemberships, MustLink, Size
from neotag.models.clustering.cover_model import members_of
from neotag.models.clustering.pair_weights import PairWeights
from neotag.models.description.components import Model
from neotag.problems import ClusteringProblem


def model() -> Model:
    m = pyo.AbstractModel()
    m.positions = pyo.Set(dimen=1)
    m.clusters = pyo.Set(dimen=1, doc="empty if k is left to the model")
    m.pairs = pyo.Set(dimen=2, doc="(i, j) with i < j")
    m.attracting = pyo.Set(dimen=2, doc="in both orders")
    m.repelling = pyo.Set(dimen=2)
    m.triangles = pyo.Set(dimen=3)
    m.gain = pyo.Param(m.pairs)
    m.alone = pyo.Param(doc="the value when each node is a cluster of its own")

    m.together = pyo.Var(m.pairs, within=pyo.Binary)
    m.member = pyo.Var(m.positions, m.clusters, within=pyo.Binary)

    m.worth = pyo.Objective(rule=lambda m: m.alone + pyo.sum_product(m.gain, m.together), sense=pyo.maximize)
    m.transitive = pyo.Constraint(m.triangles, rule=_transitive)
    m.in_one = pyo.Constraint(m.positions, rule=_in_one)
    m.not_empty = pyo.Constraint(m.clusters, rule=lambda m, c: sum(m.member[:, c]) >= 1)
    m.joined = pyo.Constraint(m.repelling, m.clusters, rule=_joined)
    m.parted = pyo.Constraint(m.attracting, m.clusters, rule=_parted)
    return m


def together(m: Model, i: int, j: int) -> VarData:
    """x_ij, for i and j in either order."""
    return m.together[i, j] if i < j else m.together[j, i]


def _transitive(m: Model, i: int, j: int, h: int) -> Any:
    return together(m, i, j) + together(m, j, h) - together(m, i, h) <= 1


def _in_one(m: Model, i: int) -> Any:
    return sum(m.member[i, c] for c in m.clusters) == 1 if m.clusters else pyo.Constraint.Skip


def _joined(m: Model, i: int, j: int, c: int) -> Any:
    return m.together[i, j] >= m.member[i, c] + m.member[j, c] - 1


def _parted(m: Model, i: int, j: int, c: int) -> Any:
    return together(m, i, j) <= 1 - m.member[i, c] + m.member[j, c]


def data(pair_weights: PairWeights, k: int | None, is_exact: bool, with_triangles: bool) -> dict[str, Any]:
    """With `is_exact`, every pair counts as both attracting and repelling, so that no x is loose."""
    weights = pair_weights.dense()
    is_other = ~np.eye(pair_weights.n, dtype=bool)
    attracts = is_other if is_exact else is_other & (weights > 0)
    repels = is_other if is_exact else is_other & (weights < 0)
    pairs = _listed(np.triu(is_other))
    return {
        "positions": range(pair_weights.n),
        "clusters": range(k or 0),
        "pairs": pairs,
        "attracting": _listed(attracts),
        "repelling": _listed(np.triu(repels)),
        "triangles": list(_triangles(attracts)) if with_triangles else [],
        "gain": dict(zip(pairs, (2 * weights[np.triu(is_other)]).tolist(), strict=True)),
        "alone": float(weights.trace()),
    }


def _listed(chosen: np.ndarray) -> list[tuple[int, int]]:
    return [(i, j) for i, j in np.argwhere(chosen).tolist()]


def _triangles(attracts: np.ndarray) -> Iterator[tuple[int, int, int]]:
    for middle, is_attracted in enumerate(attracts):
        needed = np.triu(is_attracted[:, None] | is_attracted, 1)
        needed[middle, :] = False
        needed[:, middle] = False
        yield from ((i, middle, h) for i, h in _listed(needed))


def size(weights: PairWeights, k: int | None, is_exact: bool, with_triangles: bool) -> int:
    """The variables, and the inequalities on pairs and triangles, counted without making any of them."""
    n = weights.n
    links = weights.links.tocoo()
    attracts = links.data > weights.masses[links.row] * weights.masses[links.col]
    attracted = np.bincount(links.row[attracts], minlength=n).astype(float)
    if is_exact:
        attracted[:] = n - 1
    count = math.comb(n, 2)
    if with_triangles:
        count += int((attracted * (n - 1 - attracted) + attracted * (attracted - 1) / 2).sum())
    if k is not None:
        repelling = math.comb(n, 2) if weights.masses.any() else links.nnz // 2
        count += k * (n + repelling + int(attracted.sum()) // 2)
    return count


def decode(instance: Model) -> list[list[int]]:
    if instance.clusters:
        return members_of(instance)
    n = len(instance.positions)
    joined = np.zeros((n, n), dtype=bool)
    for i, j in instance.attracting:
        joined[i, j] = (together(instance, i, j).value or 0) > 0.5
    count, labels = connected_components(sparse.csr_array(joined))
    return [np.flatnonzero(labels == cluster).tolist() for cluster in range(count)]


def inequalities_on_pairs(instance: Model, problem: ClusteringProblem) -> Iterator[list[Any]]:
    """For each constraint, its inequalities where k is open, and so there are no membership variables."""
    for constraint in problem.constraints:
        if isinstance(constraint, MustLink | CannotLink):
            first, second = constraint.positions(problem)
            if first is None or second is None:  # a node that is set aside shares no cluster
                yield []
            else:
                yield [together(instance, first, second) == int(isinstance(constraint, MustLink))]
        elif isinstance(constraint, Size):
            yield list(_sizes(instance, *constraint.limits(problem.n)))
        elif isinstance(constraint, MaxMemberships):  # a division meets any such limit
            yield []
        else:
            raise InputError(
                "A constraint of your own is written for k numbered clusters, so give k a number."
            )


def _sizes(instance: Model, least: int, most: int) -> Iterator[Any]:
    """min <= 1 + sum_j x_ij <= max"""
    for i in instance.positions:
        size = 1 + sum(together(instance, i, j) for j in instance.positions if j != i)
        yield size >= least
        yield size <= most
