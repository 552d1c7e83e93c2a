"""Finding k segments: the features to search, then a tree or boxes, and their rules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from neotag.control import Run, StopReason
from neotag.errors import InputError, TooLargeError
from neotag.labels import counted
from neotag.models.clustering.segment_limits import SegmentLimits
from neotag.notes import Detail
from neotag.problems import ClusteringProblem
from neotag.results import SolverChoice, Status
from neotag.results.rules import Branch, Rule
from neotag.solvers.base import Settings
from neotag.solvers.clustering.kmeans import quick_labels
from neotag.solvers.clustering.segments.box_search import search_boxes
from neotag.solvers.clustering.segments.features import Feature
from neotag.solvers.clustering.segments.items import Box, Items
from neotag.solvers.clustering.segments.tree_search import is_exhaustive, search_trees
from neotag.solvers.clustering.segments.trees import Tree, leaf_paths
from neotag.solvers.clustering.segments.wording import Wording

if TYPE_CHECKING:
    from neotag.models.clustering.boxes import Boxes
    from neotag.solvers.milp.base import MilpSolver

# Of items x features, and of items x dimensions. A cell takes about 20 bytes.
_MOST_CELLS = 50_000_000
_TOO_LARGE = (
    f"Rows x columns is past the limit of {_MOST_CELLS:,} for segments; keep fewer columns, or segment a "
    "sample of the rows and apply its rules to the rest."
)
# Each step of a search reads every feature. Past this many, tags and categories are screened first.
_MOST_FEATURES = 1_000
# The sweeps subtract sums as large as the points' spread, so they cannot rank trees that cost less than this
# share of it to the six digits that "optimal" stands for.
_LEAST_PROVABLE_COST = 1e-5
# Under a time limit, the shares of the trees and of the search for boxes. The rest is for the MILP solver.
_TREES_SHARE = 0.3
_BOX_SEARCH_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class Segments:
    """What was found, before it is verified. Without an answer there are no `rules`.

    Attributes
    ----------
    membership : a row for each of the rules, and a column for each item.
    bound : a lower bound over all rules, if there is one. It is the cost if the answer is proven best.
    formulation, candidates : the last model of boxes that was solved, and the boxes that it chose among.
    """

    status: Status
    solver: SolverChoice
    rules: Sequence[Rule] = ()
    membership: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), dtype=bool))
    cost: float = np.inf
    tree: tuple[Branch, ...] = ()
    bound: float | None = None
    stop_reason: StopReason | None = None
    formulation: "Boxes | None" = None
    candidates: Sequence[Box] = ()


class Segmenter:
    """The searches over the vectors of one problem, whose segments the `features` must define."""

    def __init__(self, problem: ClusteringProblem, features: Sequence[Feature], seed: int, run: Run) -> None:
        if math.prod(problem.data.shape) > _MOST_CELLS:
            raise TooLargeError(_TOO_LARGE)
        points = problem.data if isinstance(problem.data, np.ndarray) else problem.data.toarray()
        self._problem = problem
        self._seed = seed
        self._run = run
        varying = [feature for feature in features if _varies(feature.ranks())]
        if not varying:
            raise InputError("No column or tag is left that tells any two items apart.")
        self._features = _screened(varying, points - points.mean(axis=0), run)
        self._has_every_feature = len(self._features) == len(varying)
        self._items = Items.of(points, np.array([feature.ranks() for feature in self._features]))
        self._wording = Wording(self._items, self._features)

    def tree(self, limits: SegmentLimits) -> Segments:
        """The leaves of the best tree that was found. The floors of `limits` have no say."""
        is_complete = is_exhaustive(limits.k) and self._has_every_feature
        reason = (
            "which tries every cut" if is_complete else "which improves the trees of several k-means runs"
        )
        choice = SolverChoice("tree", reason)
        trees = self._trees(limits, None)
        if not trees:
            too_few_kinds = self._has_every_feature and self._kinds_of_items < limits.k
            is_impossible = is_complete or too_few_kinds or limits.k * limits.min_size > self._items.n
            return Segments(Status.INFEASIBLE if is_impossible else Status.UNKNOWN, choice)
        rules, branches = self._wording.of_tree(trees[0])
        membership, cost = self._members_and_cost(leaf_paths(trees[0]))
        spread = self._items.cost(self._items.within(()))
        bound = cost if is_complete and cost >= _LEAST_PROVABLE_COST * spread else None
        return Segments(Status.FEASIBLE, choice, rules, membership, cost, branches, bound)

    def boxes(
        self, limits: SegmentLimits, cover: np.ndarray, solver: "MilpSolver | None", settings: Settings
    ) -> Segments:
        """`cover` is k x items, and good without rules. No tree that was found is valid and better."""
        from neotag.solvers.clustering.segments.box_solver import BoxSolver  # Pyomo is slow to load

        run = self._run
        with run.share(_TREES_SHARE):
            leaves = self._leaves_as_boxes(limits)
        with run.share(_BOX_SEARCH_SHARE):
            found = search_boxes(self._items, limits, cover, leaves, np.random.default_rng(self._seed), run)
        answer = BoxSolver(self._problem, self._items, limits, solver, settings).solve(found)
        is_complete = answer.complete and self._has_every_feature
        pool = (
            "every rule that can matter" if is_complete else counted(len(answer.candidates), "candidate rule")
        )
        choice = SolverChoice(answer.solver.name, f"over {pool}; {answer.solver.reason}")
        unanswered = Segments(
            answer.status if is_complete else Status.UNKNOWN,
            choice,
            stop_reason=answer.stop_reason,
            formulation=answer.formulation,
            candidates=answer.candidates,
        )
        if not answer.boxes:
            return unanswered
        if answer.status is Status.OPTIMAL and not is_complete:
            run.note(Detail(f"No other choice among the {pool} is better, but other rules may be."))
        rules = [self._wording.of_box(box) for box in answer.boxes]
        membership, cost = self._members_and_cost(answer.boxes)
        bound = answer.bound if self._has_every_feature else None
        return replace(
            unanswered, status=Status.FEASIBLE, rules=rules, membership=membership, cost=cost, bound=bound
        )

    def candidate_rules(self, found: Segments) -> list[Rule]:
        return [self._wording.of_box(box) for box in found.candidates]

    def _trees(self, limits: SegmentLimits, max_conditions: int | None) -> list[Tree]:
        labels = quick_labels(self._items.points, limits.k, self._run, self._seed)
        rng = np.random.default_rng(self._seed)
        return search_trees(self._items, labels, limits.k, limits.min_size, max_conditions, rng, self._run)

    def _leaves_as_boxes(self, limits: SegmentLimits) -> list[list[Box]]:
        """Those of good trees whose rules are short enough. The tree of `tree` is the first, if it is one."""
        trees = self._trees(limits, None)
        if not trees or self._short_leaves(trees[0], limits) is None:
            trees += self._trees(limits, limits.max_conditions)
        return [leaves for tree in trees if (leaves := self._short_leaves(tree, limits))]

    def _short_leaves(self, tree: Tree, limits: SegmentLimits) -> list[Box] | None:
        boxes = [self._wording.box(rule) for rule in self._wording.of_tree(tree)[0]]
        return boxes if limits.allows(max(map(len, boxes))) else None

    def _members_and_cost(self, boxes: Sequence[Box]) -> tuple[np.ndarray, float]:
        membership = np.array([self._items.within(box) for box in boxes])
        return membership, sum(map(self._items.cost, membership))

    @cached_property
    def _kinds_of_items(self) -> int:
        """How many groups of items the features tell apart."""
        return np.unique(self._items.ranks, axis=1).shape[1]


def _screened(features: list[Feature], centred: np.ndarray, run: Run) -> list[Feature]:
    """All of them if they are few. Else, of those with two values, the ones that part the points best."""
    items = len(centred)
    most = min(_MOST_FEATURES, _MOST_CELLS // items)
    if len(features) <= most:
        return features
    savings = np.array([_saving(feature.ranks(), centred) for feature in features])
    numbers = int(np.isinf(savings).sum())
    if numbers * items > _MOST_CELLS:
        raise TooLargeError(_TOO_LARGE)
    kept = np.sort(np.argsort(-savings, kind="stable")[: max(most, numbers)])
    if len(kept) < len(features):
        left_out = len(features) - len(kept)
        run.note(Detail(f"Rules leave out the {left_out:,} tags or categories that part the items least."))
    return [features[at] for at in kept]


def _saving(ranks: np.ndarray, centred: np.ndarray) -> float:
    """What the one cut of a feature with two values saves on all items; infinite for any other feature."""
    if ranks.max() > 1:
        return np.inf
    low = centred[ranks == 0]
    return float((low.sum(axis=0) ** 2).sum() * len(ranks) / (len(low) * (len(ranks) - len(low))))


def _varies(ranks: np.ndarray) -> bool:
    return bool(ranks.min() != ranks.max())
