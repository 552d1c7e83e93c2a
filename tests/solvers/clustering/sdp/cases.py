"""Tiny problems under constraints, and their optima by enumeration."""

import functools

import numpy as np

from neotag.models.clustering.constraints.base import ClusterConstraint
from neotag.models.clustering.constraints.built_in import CannotLink, MaxMemberships, MustLink, Size
from tests.covers import all_covers, is_distinct, objective_of, random_problem


class OneOfThese(ClusterConstraint):
    """Every cluster holds one of the first three items."""

    def rows(self, model):
        return [sum(model.member[item, each] for item in range(3)) >= 1 for each in model.clusters]

    def matrix_rows(self, matrix):
        yield matrix.together[:, :3].sum(axis=1) >= matrix.alone

    def holds(self, problem, membership):
        return membership[:3].any(axis=0).all()


class LastClusterIsSmall(ClusterConstraint):
    """It names a cluster, and has no rows for the SDP."""

    def rows(self, model):
        return [model.size[model.clusters[-1]] <= 2, model.member[0, model.clusters[-1]] == 1]

    def holds(self, problem, membership):
        return membership[:, -1].sum() <= 2 and membership[0, -1]


CONSTRAINTS = (
    [MustLink(0, 1)],
    [CannotLink(0, 2), CannotLink(1, 3)],
    [Size(min=2, max=4)],
    [MaxMemberships(2), MustLink(1, 4), CannotLink(1, 2)],
    [OneOfThese()],
    [LastClusterIsSmall()],
    [Size(max=3), CannotLink(3, 4)],
)


@functools.cache
def allowed_covers(problem):
    covers = all_covers(problem)
    return covers[[all(each.holds(problem, cover) for each in problem.constraints) for cover in covers]]


def allowed_optimum(problem, distinct=False):
    covers = allowed_covers(problem)
    return objective_of(problem, covers[is_distinct(covers)] if distinct else covers).min(initial=np.inf)


@functools.cache
def constrained_problem(seed):
    """The first from this seed on that has a cover."""
    constraints = CONSTRAINTS[seed % len(CONSTRAINTS)]
    problems = (random_problem(seed + 100 * at).with_constraints(constraints) for at in range(100))
    return next(problem for problem in problems if len(allowed_covers(problem)))
