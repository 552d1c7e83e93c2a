"""Checking and scoring a selection of tags, from the problem itself and with no solver."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from neotag.errors import VerificationError
from neotag.labels import Label, counted, preview
from neotag.models.description import statistics
from neotag.models.description.constraints import BUDGET_TOLERANCE
from neotag.models.description.rules import Rules
from neotag.models.description.values import Names
from neotag.problems import DescriptionProblem
from neotag.results import TagScore


def uncovered(problem: DescriptionProblem, selection: np.ndarray) -> list[np.ndarray]:
    """For each cluster, the positions in `problem.items` of the members that have none of its tags."""
    return [
        rows[~(problem.incidence[rows] @ tags)] for rows, tags in zip(problem.members, selection, strict=True)
    ]


def objectives(problem: DescriptionProblem, rules: Rules, selection: np.ndarray) -> dict[str, float]:
    """The value of each goal, most important first."""
    cost = math.fsum(rules.costs[np.nonzero(selection)[1]])
    values = {
        "tags": cost,
        "overlap": float(np.maximum(selection.sum(axis=0) - 1, 0).sum() + rules.size_weight * cost),
    }
    if "forgotten" in rules.goals:
        values["forgotten"] = float(sum(map(len, uncovered(problem, selection))))
    return {goal: values[goal] for goal in rules.goals}


def violations(problem: DescriptionProblem, rules: Rules, selection: np.ndarray) -> Iterator[str]:
    """A sentence for each rule that the selection breaks."""

    def tag(at: Any) -> str:
        return repr(str(problem.tags[at]))

    def cluster(at: Any) -> str:
        return f"cluster {str(problem.cluster_names[at])!r}"

    for c, rows in enumerate(uncovered(problem, selection)):
        if len(rows) > rules.max_forgotten[c]:
            examples = preview([problem.items[row] for row in rows], 3)
            yield (
                f"{cluster(c)} leaves {counted(len(rows), 'member')} uncovered "
                f"({examples}), and may leave {rules.max_forgotten[c]}"
            )
    used = selection.sum(axis=0)
    for j in np.flatnonzero(used > rules.max_uses):
        yield f"{tag(j)} describes {counted(used[j], 'cluster')}, and may describe {rules.max_uses[j]}"
    for c, j in np.argwhere(selection & ~rules.allowed):
        yield f"{cluster(c)} has {tag(j)}, which is banned there or below min_lift"
    for c, j in np.argwhere(rules.required & ~selection):
        yield f"{cluster(c)} lacks the required tag {tag(j)}"
    for c, row in np.argwhere(selection[:, rules.apart[:, 0]] & selection[:, rules.apart[:, 1]]):
        a, b = rules.apart[row]
        yield f"{cluster(c)} has both {tag(a)} and {tag(b)}, which are Apart"
    for c, row in np.argwhere(selection[:, rules.implies[:, 0]] & ~selection[:, rules.implies[:, 1]]):
        yield f"{cluster(c)} has {tag(rules.implies[row, 0])} without {tag(rules.implies[row, 1])}"
    if rules.max_tags is not None:
        for c in np.flatnonzero(selection.sum(axis=1) > rules.max_tags).tolist():
            yield f"{cluster(c)} has {selection[c].sum()} tags, and may have {rules.max_tags}"
    if rules.max_shared is not None:
        contested = selection[:, used > 1].astype(np.int64)
        shared = np.triu(contested @ contested.T, 1)
        for c, d in np.argwhere(shared > rules.max_shared):
            common = counted(shared[c, d], "tag")
            yield f"{cluster(c)} and {cluster(d)} share {common}, and may share {rules.max_shared}"
    cost = math.fsum(used * rules.costs)
    if rules.budget is not None and cost > rules.budget * (1 + BUDGET_TOLERANCE):
        yield f"the tags cost {cost:.12g}, and the budget is {rules.budget:.12g}"


def is_valid(problem: DescriptionProblem, rules: Rules, selection: np.ndarray) -> bool:
    return next(violations(problem, rules, selection), None) is None


def reject(faults: Sequence[str]) -> None:
    """Raise `VerificationError` if there is any fault."""
    if faults:
        more = f"; and {len(faults) - 3:,} more" if len(faults) > 3 else ""
        raise VerificationError(f"The description is not valid: {'; '.join(faults[:3]).rstrip('.')}{more}.")


def without_redundant_tags(problem: DescriptionProblem, rules: Rules, selection: np.ndarray) -> np.ndarray:
    """Drop tags that no member and no constraint needs. No goal gets worse, and no rule breaks."""
    selection, sources, targets = selection.copy(), *rules.implies.T
    implied_by = sparse.csr_array((np.ones(len(sources)), (targets, sources)), shape=(len(problem.tags),) * 2)
    # Tags that imply one another stand or fall together, so one of them is tried for all.
    circle = csgraph.connected_components(implied_by, connection="strong")[1]
    for c, rows in enumerate(problem.members):
        tags = np.flatnonzero(selection[c])
        holding = problem.incidence[rows][:, tags].tocsc()
        held_by = dict(zip(tags, np.split(holding.indices, holding.indptr[1:-1]), strict=False))
        hits = np.bincount(holding.indices, minlength=len(rows))
        # The tags that cover least for their cost go first.
        order = tags[np.argsort(np.diff(holding.indptr) / rules.costs[tags], kind="stable")]
        for tag in order[np.sort(np.unique(circle[order], return_index=True)[1])]:
            if not selection[c, tag] or rules.required[c, tag]:
                continue
            group = csgraph.breadth_first_order(implied_by, tag, return_predecessors=False)
            group = group[selection[c, group]]
            lost, times = np.unique(np.concatenate([held_by[each] for each in group]), return_counts=True)
            if (hits[lost] > times).all() and not rules.required[c, group].any():
                hits[lost] -= times
                selection[c, group] = False
    return selection


def as_selection(problem: DescriptionProblem, descriptors: Mapping[Label, Sequence[Label]]) -> np.ndarray:
    """The boolean clusters x tags matrix of ``{cluster: tags}``."""
    selection = np.zeros((len(problem.cluster_names), len(problem.tags)), dtype=bool)
    tags, clusters = Names(problem.tags, "tag"), Names(problem.cluster_names, "cluster")
    for c, chosen in zip(clusters.find("the description", descriptors), descriptors.values(), strict=True):
        selection[c, tags.find("the description", chosen)] = True
    return selection


def report(problem: DescriptionProblem, selection: np.ndarray | None) -> dict[str, Any]:
    """The fields of a `Description` that follow from the selection. Tags that cover most come first."""
    names, sizes = problem.cluster_names, statistics.cluster_sizes(problem)
    fields: dict[str, Any] = {"sizes": dict(zip(names, sizes.tolist(), strict=True))}
    if selection is None:
        return fields
    within = statistics.holders_by_cluster(problem)
    coverage, lift = within / np.maximum(sizes, 1)[:, None], statistics.lift(problem, within)
    precision = within / np.maximum(statistics.holders(problem), 1)
    chosen = [
        sorted(np.flatnonzero(tags), key=lambda j: (-counts[j], str(problem.tags[j])))
        for tags, counts in zip(selection, within, strict=True)
    ]
    pairs = [(c, j) for c, tags in enumerate(chosen) for j in tags]
    return fields | {
        "descriptors": {names[c]: tuple(problem.tags[j] for j in tags) for c, tags in enumerate(chosen)},
        "forgotten": {
            names[c]: tuple(problem.items[row] for row in rows.tolist())
            for c, rows in enumerate(uncovered(problem, selection))
        },
        "scores": tuple(
            TagScore(
                names[c], problem.tags[j], *(float(score[c, j]) for score in (coverage, precision, lift))
            )
            for c, j in pairs
        ),
        "tag_coverage": {problem.tags[j]: tuple(coverage[:, j].tolist()) for _, j in pairs},
    }
