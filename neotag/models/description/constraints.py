"""From the constraints that a user names to `Rules`, refusing those that contradict each other."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from neotag.errors import InputError
from neotag.labels import counted, preview
from neotag.models.description import statistics
from neotag.models.description.rules import Rules
from neotag.models.description.values import Names, percentage
from neotag.problems import DescriptionProblem

if TYPE_CHECKING:
    from neotag.models.description.formulation import Formulation

# Solvers work to about seven digits, so past this ratio they cannot see the cheapest tag.
MAX_COST_RATIO = 1e6
# 0.1 + 0.2 is within a budget of 0.3.
BUDGET_TOLERANCE = 1e-12


def side_rules(formulation: "Formulation", problem: DescriptionProblem, default_uses: int | None) -> Rules:
    """The rules that any formulation takes, with no goal and every member free to be forgotten."""
    tags, clusters = Names(problem.tags, "tag"), Names(problem.cluster_names, "cluster")
    k = len(problem.cluster_names)

    def pairs(what: str) -> np.ndarray:
        return tags.find(what, (tag for pair in getattr(formulation, what) for tag in pair)).reshape(-1, 2)

    def marked(what: str) -> np.ndarray:
        matrix, given = np.zeros((k, len(problem.tags)), dtype=bool), getattr(formulation, what)
        if isinstance(given, dict):
            if "*" in given and "*" not in problem.cluster_names:
                given = dict(given)
                matrix[:, tags.find(what, given.pop("*"))] = True
            for cluster, named in zip(clusters.find(what, given), given.values(), strict=True):
                matrix[cluster, tags.find(what, named)] = True
        else:
            matrix[:, tags.find(what, given)] = True
        return matrix

    costs = np.array(tags.spread("costs", formulation.costs, 1.0), dtype=float)
    if len(costs) and costs.max() > MAX_COST_RATIO * costs.min():
        dearest, cheapest = (str(problem.tags[at]) for at in (costs.argmax(), costs.argmin()))
        raise InputError(
            f"The tag {dearest!r} costs more than {MAX_COST_RATIO:,.0f} times as much "
            f"as {cheapest!r}, which solvers cannot resolve; narrow the range, or ban it."
        )
    allowed = ~marked("banned")
    if formulation.min_lift:
        allowed &= statistics.lift(problem, statistics.holders_by_cluster(problem)) >= formulation.min_lift
    uses = tags.spread("max_uses", formulation.max_uses, default_uses or k)
    together = pairs("together")
    rules = Rules(
        goals=(),
        costs=costs,
        max_uses=np.minimum(np.array(uses, dtype=np.int64), k),
        max_forgotten=statistics.cluster_sizes(problem),
        allowed=allowed,
        required=marked("required"),
        apart=_distinct(np.sort(pairs("apart"), axis=1)),
        implies=_distinct(together, together[:, ::-1], pairs("implies")),
    )
    return _with_cooccurrence(rules, problem, formulation.cooccurrence) if formulation.cooccurrence else rules


def _distinct(*pairs: np.ndarray) -> np.ndarray:
    return np.unique(np.concatenate(pairs), axis=0)


def _with_cooccurrence(rules: Rules, problem: DescriptionProblem, shares: Any) -> Rules:
    together, apart = statistics.extreme_pairs(
        problem, *(percentage("cooccurrence", each) for each in shares)
    )
    implies = _distinct(rules.implies, together, together[:, ::-1])
    chained = _chained(implies, apart, len(problem.tags))
    note = (
        f"Co-occurrence gave {counted(len(together), 'Together pair')} and "
        f"{counted(int((~chained).sum()), 'Apart pair')}"
    )
    if chained.any():
        note += (
            f"; {int(chained.sum()):,} more Apart pairs were left out, as chains of Together pairs join them"
        )
    apart = _distinct(rules.apart, np.sort(apart[~chained], axis=1))
    return replace(rules, implies=implies, apart=apart, notes=(*rules.notes, f"{note}."))


def _implication_graph(implies: np.ndarray, width: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(implies)), implies.T.astype(np.int32)), (width, width))


def _chained(implies: np.ndarray, pairs: np.ndarray, width: int) -> np.ndarray:
    """For each pair, whether choosing one of its tags forces the other."""
    chained = np.zeros(len(pairs), dtype=bool)
    if len(implies) == 0 or len(pairs) == 0:
        return chained
    graph = _implication_graph(implies, width)
    _, group = csgraph.connected_components(graph, connection="strong")
    chained = group[pairs[:, 0]] == group[pairs[:, 1]]
    # Only a one-way implication leads out of a group.
    leaving = group[implies[:, 0]][group[implies[:, 0]] != group[implies[:, 1]]]
    for start in np.intersect1d(leaving, group[pairs]):
        reached = csgraph.breadth_first_order(graph, np.argmax(group == start), return_predecessors=False)
        chained |= ((group[pairs] == start) & np.isin(pairs, reached)[:, ::-1]).any(axis=1)
    return chained


def closure(selection: np.ndarray, implies: np.ndarray) -> np.ndarray:
    """The selection with every tag that it implies."""
    closed = selection.copy()
    while len(missing := np.argwhere(closed[:, implies[:, 0]] & ~closed[:, implies[:, 1]])):
        closed[missing[:, 0], implies[missing[:, 1], 1]] = True
    return closed


def refuse_contradictions(problem: DescriptionProblem, rules: Rules) -> None:
    """Raise for constraints that clash whatever the items' tags are."""

    def tag(at: Any) -> str:
        return repr(str(problem.tags[at]))

    def cluster(at: Any) -> str:
        return repr(str(problem.cluster_names[at]))

    def clash(detail: str) -> InputError:
        return InputError(f"Contradictory constraints: {detail}.")

    for a, b in rules.apart[_chained(rules.implies, rules.apart, len(problem.tags))]:
        graph = _implication_graph(rules.implies, len(problem.tags))
        distances, previous = csgraph.shortest_path(graph, indices=[a, b], return_predecessors=True)
        side, at = (0, b) if np.isfinite(distances[0, b]) else (1, a)
        between = []
        while (at := previous[side, at]) not in (a, b):
            between.append(problem.tags[at])
        route = f" by way of {preview(between[::-1])}" if between else ""
        raise clash(f"{tag(a)} and {tag(b)} are Apart, yet Together or Implies ties them{route}")
    forced = closure(rules.required, rules.implies)
    for c, j in np.argwhere(forced & ~rules.allowed):
        how = "required" if rules.required[c, j] else "tied to a required tag"
        raise clash(f"{tag(j)} is {how} in cluster {cluster(c)}, but is banned there or below min_lift")
    for c, row in np.argwhere(forced[:, rules.apart[:, 0]] & forced[:, rules.apart[:, 1]]):
        a, b = rules.apart[row]
        raise clash(f"cluster {cluster(c)} requires both {tag(a)} and {tag(b)}, which are Apart")
    for j in np.flatnonzero(forced.sum(axis=0) > rules.max_uses):
        users = [problem.cluster_names[c] for c in np.flatnonzero(forced[:, j])]
        raise clash(f"{tag(j)} is required in {preview(users)}, but its max_uses is {rules.max_uses[j]}")
    if rules.max_tags is not None:
        for c in np.flatnonzero(forced.sum(axis=1) > rules.max_tags):
            needed = [problem.tags[j] for j in np.flatnonzero(forced[c])]
            raise clash(f"cluster {cluster(c)} requires {preview(needed)}, but max_tags is {rules.max_tags}")
    cost = float(forced.sum(axis=0) @ rules.costs)
    if rules.budget is not None and cost > rules.budget * (1 + BUDGET_TOLERANCE):
        needed = [problem.tags[j] for j in np.flatnonzero(forced.any(axis=0))]
        raise clash(f"the required tags {preview(needed)} cost {cost:g}, but the budget is {rules.budget:g}")
