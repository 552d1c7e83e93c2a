"""Two clusters and at most two tags an item: feasibility is 2-SAT, and takes linear time."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from neotag.models.description.constraints import ALWAYS, FullCover
from neotag.models.description.goals import Tags
from neotag.models.description.specification import Specification
from neotag.results import Status
from neotag.solvers.base import Settings
from neotag.solvers.description.base import Answer, DescriptionSolver, Guidance
from neotag.solvers.description.covering import Covering
from neotag.solvers.description.greedy import without_spare_tags


class TwoSat(DescriptionSolver):
    name = "twosat"
    takes = "feasibility, with two clusters and at most two tags an item"
    understands = (Tags, FullCover, *ALWAYS)

    def refusal(self, spec: Specification) -> str | None:
        if spec.goals or not spec.get(FullCover):
            return "only decides whether a description exists, so it needs the formulation feasibility"
        if len(spec.problem.cluster_names) != 2:
            return f"needs exactly two clusters, and there are {len(spec.problem.cluster_names):,}"
        covering = Covering.of(spec)
        if covering.lengths.max() > 2:
            item = str(spec.problem.items[covering.item[covering.lengths.argmax()]])
            return f"needs at most two tags an item, and {item!r} has {covering.lengths.max():,}"
        return super().refusal(spec)

    def solve(self, spec: Specification, settings: Settings, guidance: Guidance) -> Answer:
        covering = Covering.of(spec)
        if covering.untagged.any():
            return Answer(Status.INFEASIBLE)
        first, second = np.concatenate(list(_clauses(covering)), axis=1)
        if (assignment := satisfy(first, second, len(covering.columns))) is None:
            return Answer(Status.INFEASIBLE)
        return Answer(Status.OPTIMAL, covering.columns[without_spare_tags(covering, assignment)], 0.0)


def _clauses(covering: Covering) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Clauses as two arrays of literals. Literal 2v is column v, and 2v + 1 its negation."""
    columns = covering.columns
    matrix = covering.matrix
    has, lacks = np.arange(2 * len(columns)).reshape(-1, 2).T
    yield has[matrix.indices[matrix.indptr[:-1]]], has[matrix.indices[matrix.indptr[1:] - 1]]
    yield has[covering.required], has[covering.required]
    for links, literals in ((covering.apart_from.tocoo(), lacks), (covering.implied.tocoo(), has)):
        yield lacks[links.coords[0]], literals[links.coords[1]]
    contested = np.flatnonzero(columns.uses > covering.max_uses)
    yield lacks[columns.position(0, contested)], lacks[columns.position(1, contested)]


def satisfy(first: np.ndarray, second: np.ndarray, variables: int) -> np.ndarray | None:
    """An assignment for the clauses (first or second), or None (Aspvall, Plass and Tarjan 1979)."""
    sources = np.concatenate((first ^ 1, second ^ 1))
    targets = np.concatenate((second, first))
    edges = (sources.astype(np.int32), targets.astype(np.int32))
    graph = sparse.csr_array((np.ones(len(sources)), edges), (2 * variables, 2 * variables))
    _, component = csgraph.connected_components(graph, connection="strong")
    if (component[0::2] == component[1::2]).any():
        return None
    # SciPy numbers the components as it closes them, so that every edge leads to a lower or equal number.
    assert (component[sources] >= component[targets]).all()
    return component[0::2] < component[1::2]
