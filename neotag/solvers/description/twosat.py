"""Two clusters and at most two tags an item: feasibility is 2-SAT, and takes linear time."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from neotag.evaluation.description import without_redundant_tags
from neotag.models.description.rules import Rules
from neotag.problems import DescriptionProblem
from neotag.results import Status
from neotag.solvers.base import Settings
from neotag.solvers.description.base import Answer, DescriptionSolver


class TwoSat(DescriptionSolver):
    name = "twosat"
    takes = "feasibility, with two clusters and at most two tags an item"

    def refusal(self, problem: DescriptionProblem, rules: Rules) -> str | None:
        if rules.goals:
            return "only decides whether a description exists, so it needs the formulation feasibility"
        if len(problem.cluster_names) != 2:
            return f"needs exactly two clusters, and there are {len(problem.cluster_names):,}"
        for c, rows in enumerate(problem.members):
            counts = problem.incidence[rows] @ rules.allowed[c].astype(np.int64)
            if counts.max(initial=0) > 2:
                item = str(problem.items[rows[counts.argmax()]])
                return f"needs at most two tags an item, and {item!r} has {counts.max():,}"
        return None

    def solve(self, problem: DescriptionProblem, rules: Rules, settings: Settings) -> Answer:
        usable = [
            problem.incidence[rows].multiply(rules.allowed[c]).tocsr()
            for c, rows in enumerate(problem.members)
        ]
        for rows in usable:
            rows.eliminate_zeros()
            if (np.diff(rows.indptr) == 0).any():
                return Answer(Status.INFEASIBLE)
        first, second = np.concatenate(list(_clauses(usable, rules)), axis=1)
        assignment = satisfy(first, second, rules.allowed.size)
        if assignment is None:
            return Answer(Status.INFEASIBLE)
        return Answer(Status.OPTIMAL, without_redundant_tags(problem, rules, assignment.reshape(2, -1)), 0.0)


def _clauses(usable: list[sparse.csr_array], rules: Rules) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Clauses as two arrays of literals. Literal 2v is variable v, and 2v + 1 its negation."""
    has = 2 * np.arange(rules.allowed.size).reshape(2, -1)
    lacks = has + 1
    for c, rows in enumerate(usable):
        yield has[c, rows.indices[rows.indptr[:-1]]], has[c, rows.indices[rows.indptr[1:] - 1]]
        yield lacks[c, rules.apart[:, 0]], lacks[c, rules.apart[:, 1]]
        yield lacks[c, rules.implies[:, 0]], has[c, rules.implies[:, 1]]
    yield lacks[0, rules.max_uses == 1], lacks[1, rules.max_uses == 1]
    for units in (has[rules.required], lacks[~rules.allowed | (rules.max_uses == 0)]):
        yield units, units


def satisfy(first: np.ndarray, second: np.ndarray, variables: int) -> np.ndarray | None:
    """An assignment for the clauses (first or second), or None (Aspvall, Plass and Tarjan 1979)."""
    sources, targets = np.concatenate((first ^ 1, second ^ 1)), np.concatenate((second, first))
    edges = (sources.astype(np.int32), targets.astype(np.int32))
    graph = sparse.csr_array((np.ones(len(sources)), edges), (2 * variables, 2 * variables))
    _, component = csgraph.connected_components(graph, connection="strong")
    if (component[0::2] == component[1::2]).any():
        return None
    # SciPy numbers the components as it closes them, so that every edge leads to a lower or equal number.
    assert (component[sources] >= component[targets]).all()
    return component[0::2] < component[1::2]
