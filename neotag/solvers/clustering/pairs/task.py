"""What the methods for an objective on pairs are given: its model, and the search under its constraints."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from neotag.control import Run
from neotag.labels import counted
from neotag.models.clustering.constraints.arrays import ConstraintArrays
from neotag.models.clustering.constraints.base import ClusterConstraint
from neotag.models.clustering.division_model import DivisionModel
from neotag.models.clustering.pair_objectives import weights_of
from neotag.models.clustering.pair_weights import PairWeights
from neotag.options import RelaxOptions
from neotag.problems import ClusteringProblem
from neotag.results import Status
from neotag.solvers.clustering.constrained.feasibility import chains, of_kind
from neotag.solvers.clustering.formulation_base import NoAnswer
from neotag.solvers.clustering.levels import lifted, renumbered
from neotag.solvers.clustering.pairs.moves import Limits
from neotag.solvers.clustering.pairs.pricing import level_of
from neotag.solvers.clustering.pairs.search import Effort, Search, divide
from neotag.solvers.clustering.pairs.sized import within_sizes
from neotag.solvers.clustering.warm_starts import starting_labels

# The kinds of constraint that the relaxations hold. A division meets any limit on memberships.
RELAXED_KINDS = ("must_link", "cannot_link", "max_memberships")
SEARCHED_KINDS = (*RELAXED_KINDS, "size")


def constraints_beyond(problem: ClusteringProblem, kinds: tuple[str, ...]) -> list[ClusterConstraint]:
    return [each for each in problem.constraints if each.kind not in kinds]


def model_of(problem: ClusteringProblem) -> DivisionModel:
    """Without a user's own constraints. Raises `NoAnswer` if the others plainly cannot hold."""
    weights, k = weights_of(problem), problem.asked.k
    held = tuple(each for each in problem.constraints if each.kind in SEARCHED_KINDS)
    if not held:
        return DivisionModel.of(weights, k)
    arrays = ConstraintArrays.of(replace(problem, constraints=held))
    if conflict := [str(each) for each in _plain_conflict(arrays, k)]:
        shape = counted(problem.n, "item") + ("" if k is None else f" in {counted(k, 'cluster')}")
        subject = "these constraints cannot all" if len(conflict) > 1 else "this cannot"
        raise NoAnswer(f"With {shape}, {subject} hold: {'; '.join(conflict)}.", Status.INFEASIBLE, conflict)
    model = DivisionModel.linked(weights, k, arrays.groups, arrays.cannot_link)
    size_range = (arrays.min_size, arrays.max_size)
    return model if size_range == (1, problem.n) else replace(model, size_range=size_range)


def _plain_conflict(arrays: ConstraintArrays, k: int | None) -> list[ClusterConstraint]:
    """Constraints that cannot hold together, as far as counting shows."""
    problem, groups = arrays.problem, arrays.groups
    for constraint, pair in zip(of_kind(problem, "cannot_link"), arrays.cannot_link, strict=True):
        if groups[pair[0]] == groups[pair[1]]:
            return [*chains(arrays, pair), constraint]
    if k is not None and groups.max() + 1 < k:
        return chains(arrays, np.arange(problem.n))
    most_clusters = k or problem.n // arrays.min_size
    if not most_clusters * arrays.min_size <= problem.n <= most_clusters * arrays.max_size:
        return of_kind(problem, "size")
    group_sizes = np.bincount(groups)
    if group_sizes.max() > arrays.max_size:
        return [*of_kind(problem, "size"), *chains(arrays, np.flatnonzero(groups == group_sizes.argmax()))]
    return []


def penalised(weights: PairWeights, apart: np.ndarray) -> PairWeights:
    """With a link between the two nodes of each pair that costs more than any division can gain."""
    if len(apart) == 0:
        return weights
    penalty = weights.total or 1.0
    one_way = sparse.csr_array((np.full(len(apart), -penalty), tuple(apart.T)), weights.links.shape)
    return PairWeights(sparse.csr_array(weights.links + one_way + one_way.T), weights.masses)


@dataclass(frozen=True, eq=False)
class PairTask:
    """One call's model. All labels here are those of the model's nodes."""

    problem: ClusteringProblem
    options: RelaxOptions
    model: DivisionModel
    rng: np.random.Generator
    run: Run

    @classmethod
    def of(cls, problem: ClusteringProblem, options: RelaxOptions, run: Run) -> Self:
        return cls(problem, options, model_of(problem), np.random.default_rng(options.seed), run)

    def searched(self) -> np.ndarray:
        """The search's division, which is no worse than a warm start. Raises `NoAnswer` if it has none."""
        effort = Effort.for_size(self.model.weights)
        if self.options.restarts is not None:
            effort = replace(effort, rounds=self.options.restarts)
        start = None
        if self.options.warm_start is not None:
            start = lifted(starting_labels(self.problem, self.options.warm_start), self.model.nodes)
        labels = self.divided(self.model.weights, effort, start)
        if labels is None:
            raise NoAnswer(
                "The search found no division that meets the constraints. The method exact can tell whether "
                "there is one.",
                Status.UNKNOWN,
            )
        return labels

    def divided(
        self, weights: PairWeights, effort: Effort, start: np.ndarray | None = None
    ) -> np.ndarray | None:
        """A division of high value under `weights`, with the model's k and constraints, if one is found."""
        model, searched = self.model, penalised(weights, self.model.apart)
        if model.size_range is not None:
            search = Search.of(
                level_of(searched, np.bincount(model.nodes)), model.k, effort, self.rng, self.run
            )
            sized = within_sizes(search, Limits(*model.size_range, weights.total or 1.0), start)
            return sized if sized is not None and model.keeps_apart(sized) else None
        labels = divide(searched, model.k, self.rng, self.run, start, effort)
        if model.k is None:
            # Only a search that was cut short leaves such a pair together.
            strays = model.apart[labels[model.apart[:, 0]] == labels[model.apart[:, 1]], 0]
            labels[strays] = labels.max() + 1 + np.arange(len(strays))
        return renumbered(labels) if model.keeps_apart(labels) else None
