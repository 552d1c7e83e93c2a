"""Random constraints for tiny clustering problems, and the covers that meet them, by enumeration."""

import numpy as np

from neotag import CannotLink, ClusterConstraint, MaxMemberships, MustLink, Size
from tests.covers import all_covers, random_problem


class Share(ClusterConstraint):
    """Each cluster has at least this share of its members from a group."""

    def __init__(self, group, share):
        self.group, self.share = group, share

    def rows(self, model):
        for cluster in model.clusters:
            yield sum(model.member[item, cluster] for item in self.group) >= self.share * model.size[cluster]

    def matrix_rows(self, matrix):
        from_group = matrix.together[:, matrix.positions(self.group)].sum(axis=1)
        yield from_group >= self.share * matrix.together.sum(axis=1)


def constrained_problem(seed):
    """A problem, and all its covers. They are sifted here, by code that shares nothing with neotag."""
    problem, rng = random_problem(seed), np.random.default_rng([seed, 1])
    covers, constraints = all_covers(problem), []
    for kind in rng.choice(["must", "cannot", "cannot", "min", "max", "most", "share"], rng.integers(1, 5)):
        first, second, third = rng.choice(problem.n, 3, replace=False).tolist()
        sizes, even = covers.sum(axis=1), problem.assignments // problem.k
        if kind == "must":
            made, kept = MustLink(first, second), covers[:, first] == covers[:, second]
        elif kind == "cannot":
            made, kept = CannotLink(first, second), ~(covers[:, first] & covers[:, second])
        elif kind == "min":
            made, kept = Size(min=even), sizes >= even
        elif kind == "max":
            made, kept = Size(max=even + first % 2), sizes <= even + first % 2
        elif kind == "most":
            made, kept = MaxMemberships(1 + first % 2), covers.sum(axis=2) <= 1 + first % 2
        else:
            group = [first, second, third]
            made, kept = Share(group, 0.4), 5 * covers[:, group].sum(axis=1) >= 2 * sizes
        constraints.append(made)
        covers = covers[kept.all(axis=1)]
    return problem.with_constraints(constraints), covers
