"""Many vectors: choose the cluster means on a sample, and settle them on ever larger ones."""

import math
from operator import attrgetter

import numpy as np
from scipy import sparse

from neotag.jit import entry
from neotag.problems.kernels import as_dense
from neotag.solvers.clustering.assignment import cheapest_pairs
from neotag.solvers.clustering.lloyd import settle
from neotag.solvers.clustering.multilevel.sparse_cover import Rank, membership_of, similar_pairs
from neotag.solvers.clustering.starts import distances_to_items, draw, seeded_labels
from neotag.solvers.clustering.task import Task
from neotag.solvers.clustering.threads import BLOCK_ROWS

# The first sample has this many items, or so many for each cluster if that is more.
_SAMPLE = 4000
_SAMPLED_A_CLUSTER = 30
# Each further sample is this many times as large.
_GROWTH = 6
# Lloyd's steps end when one gains less than this share of the objective: in a search, and at the end.
_ROUGH = 1e-4
_FINE = 2e-6
_MAX_STEPS = 100
# How often one step tries to part clusters that are too similar.
_SEPARATIONS = 6
# The tries on a sample, and what they may cost in the sense of `Task.affordable`.
_MAX_TRIES = 4
_TRY_BUDGET = 1e7
# A search seldom splits and drops clusters more than a dozen times; this only makes sure that it ends.
_MAX_BREATHS = 200
# The far items that are tried as the mean of a cluster that the sample missed.
_CANDIDATES = 8
_BARRED = 1e300  # finite, so that the totals can still be met if nothing else is left

_rank = attrgetter("rank")


@entry
def _keep_nearest(
    products: np.ndarray,
    lengths: np.ndarray,
    roots: np.ndarray,
    diagonal: np.ndarray,
    costs: np.ndarray,
    clusters: np.ndarray,
) -> None:
    """Fill each item's row with its nearest means in order, and its weighted squared distances to them."""
    last = costs.shape[1] - 1
    for item in range(len(products)):
        root = roots[item]
        for place in range(last + 1):
            costs[item, place] = np.inf
        for cluster in range(len(lengths)):
            cost = diagonal[item] + root * (root * lengths[cluster] - 2 * products[item, cluster])
            if cost < costs[item, last]:
                place = last
                while place > 0 and cost < costs[item, place - 1]:
                    costs[item, place] = costs[item, place - 1]
                    clusters[item, place] = clusters[item, place - 1]
                    place -= 1
                costs[item, place] = cost
                clusters[item, place] = cluster


def _nearest(task: Task, means: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each item's `count` nearest means: the distances, and which they are."""
    kernel, n = task.model.kernel, task.model.n
    costs = np.empty((n, count))
    clusters = np.empty((n, count), np.int32)
    columns = np.ascontiguousarray(means.T)
    lengths = np.einsum("cj,cj->c", means, means)
    roots, diagonal = kernel.root_weights, kernel.bare_diagonal

    def fill(first: int, stride: int) -> None:
        for start in range(2 * first * BLOCK_ROWS, n, 2 * stride * BLOCK_ROWS):
            part = slice(start, start + 2 * BLOCK_ROWS)
            products = kernel.matrix[part] @ columns
            _keep_nearest(products, lengths, roots[part], diagonal[part], costs[part], clusters[part])

    task.product.workers.run(n, fill)
    return costs, clusters


def _means(task: Task, membership: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The clusters' means, and their costs."""
    kernel = task.model.kernel
    scaled = membership.copy()
    scaled.data = np.repeat(kernel.root_weights, np.diff(membership.indptr))
    volumes = np.maximum(kernel.weights @ membership, np.finfo(float).tiny)
    means = as_dense(scaled.T @ kernel.matrix) / volumes[:, None]
    return means, kernel.bare_diagonal @ membership - volumes * np.einsum("cj,cj->c", means, means)


def _vectors(task: Task, items: np.ndarray) -> np.ndarray:
    kernel = task.model.kernel
    return as_dense(kernel.matrix[items]) / kernel.root_weights[items, None]


def _fill_empty_clusters(membership: sparse.csr_array, costs: np.ndarray) -> None:
    """Hand them the assignments whose `costs` are highest."""
    sizes = np.bincount(membership.indices, minlength=membership.shape[1])
    empty = np.flatnonzero(sizes == 0).tolist()
    if not empty:
        return
    for pair in np.argsort(-costs, kind="stable"):
        if sizes[membership.indices[pair]] > 1:
            sizes[membership.indices[pair]] -= 1
            membership.indices[pair] = empty.pop()
        if not empty:
            return


class Step:
    """The cover that one step of the iterative algorithm makes from some means, with its own means."""

    def __init__(self, task: Task, means: np.ndarray, distinct: bool) -> None:
        self.task, self.distinct = task, distinct
        model, k = task.model, len(means)
        # An item is only offered its nearest few clusters.
        clusters_an_item = math.ceil(model.assignments / model.min_covered)
        offered = 1 if clusters_an_item == 1 else 2 * clusters_an_item + 2
        costs, clusters = _nearest(task, means, min(k, offered))
        for _ in range(_SEPARATIONS):
            held = cheapest_pairs(model, costs)
            self.membership = membership_of(clusters, held, k)
            _fill_empty_clusters(self.membership, costs[held])
            similar = similar_pairs(self.membership) if distinct else ()
            if len(similar) == 0:
                break
            for smaller, larger, excess in similar:
                in_larger = (held & (clusters == larger)).any(axis=1, keepdims=True)
                shared = np.flatnonzero(held & (clusters == smaller) & in_larger)
                farthest = shared[np.argsort(costs.flat[shared], kind="stable")[-excess:]]
                costs.flat[farthest] = _BARRED
        self.means, self.costs = _means(task, self.membership)
        self.rank = Rank(0, len(similar), float(self.costs.sum()))

    def following(self) -> "Step":
        return Step(self.task, self.means, self.distinct)

    def gain_over(self, other: "Step") -> float:
        """How much better it is, as a share of the objective. Fewer duplicates outweigh any objective."""
        if self.rank.duplicates != other.rank.duplicates:
            return math.inf if self.rank.duplicates < other.rank.duplicates else -math.inf
        # An objective of about 0 is only rounding error, and may even be negative.
        noise = self.task.model.kernel.noise
        return (other.rank.objective - self.rank.objective - noise) / max(other.rank.objective, noise)


def _settled(task: Task, means: np.ndarray, distinct: bool, worthwhile: float = _ROUGH) -> Step:
    first = Step(task, means, distinct)
    return settle(first, Step.following, Step.gain_over, task.run, limit=_MAX_STEPS, worthwhile=worthwhile)


def _losses(task: Task, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What it would cost to do without each mean, and each item's distance to its nearest."""
    costs, clusters = _nearest(task, means, 2)
    losses = np.bincount(clusters[:, 0], costs[:, 1] - costs[:, 0], len(means))
    return losses, np.maximum(costs[:, 0], 0)


def _breathe(step: Step, depth: int) -> Step:
    """Split the `depth` dearest clusters, settle, and drop as many of the least needed (Fritzke, 2020)."""
    task, means = step.task, step.means
    members = step.membership.tocsc()
    dearest = np.argsort(-step.costs, kind="stable")[:depth]
    a_member_each = members.indices[task.rng.integers(members.indptr[dearest], members.indptr[dearest + 1])]
    twins = 0.9 * means[dearest] + 0.1 * _vectors(task, a_member_each)
    more = _settled(task, np.vstack([means, twins]), False, 10 * _ROUGH).means
    dropped: list[int] = []
    spared = set()
    for cluster in np.argsort(_losses(task, more)[0], kind="stable").tolist():
        if len(dropped) < depth and cluster not in spared:
            dropped.append(cluster)
            # Each of two close means seems needless, but not both.
            distances = ((more - more[cluster]) ** 2).sum(axis=1)
            spared.add(np.argsort(distances, kind="stable")[1])
    return _settled(task, np.delete(more, dropped, axis=0), step.distinct)


def _means_of_labels(task: Task, labels: np.ndarray) -> np.ndarray:
    """Items with a label of k or more are in no cluster."""
    column, k = labels[:, None], task.model.k
    return _means(task, membership_of(column, column < k, k))[0]


def _search(task: Task, distinct: bool) -> Step:
    """Good clusters of a sample."""
    k = task.model.k
    best = _settled(task, _means_of_labels(task, seeded_labels(task)), distinct)
    depth = min(max(4, k // 8), k - 1, task.model.assignments - k)
    for _ in range(_MAX_BREATHS):
        if depth <= 0 or task.run.should_stop:
            break
        tried = _breathe(best, depth)
        if tried.gain_over(best) <= _ROUGH:
            depth = depth * 2 // 3
        best = min(best, tried, key=_rank)
    return best


def _with_missed_clusters(step: Step) -> Step:
    """Give a mean to far groups that were too small to be in the sample, while that pays."""
    task = step.task
    # The sample found at least one cluster, so it missed at most k - 1.
    for _ in range(task.model.k - 1):
        if task.run.should_stop:
            break
        losses, distances = _losses(task, step.means)
        is_covered = np.diff(step.membership.indptr) > 0
        distances *= is_covered
        candidates = draw(task.rng, distances, _CANDIDATES)
        gains = np.maximum(distances[:, None] - distances_to_items(task, candidates), 0).sum(axis=0)
        if gains.max() <= losses.min():
            break
        means = step.means.copy()
        means[losses.argmin()] = _vectors(task, candidates)[gains.argmax()]
        tried = _settled(task, means, step.distinct, _FINE)
        if tried.gain_over(step) <= 0:
            break
        step = tried
    return step


def _sample(task: Task, size: int) -> Task:
    """The task itself, if the sample would hold more than half of its items."""
    model = task.model
    if 2 * size > model.n:
        return task
    items = np.sort(task.rng.choice(model.n, size, replace=False))
    return task.on(model.part(items, model.k, model.assignments / model.n, model.min_covered / model.n))


def _best_try(task: Task, distinct: bool) -> Step:
    """Each try has a sample of its own, and they are compared on a larger one."""
    model = task.model
    size = max(_SAMPLE, _SAMPLED_A_CLUSTER * model.k * model.n // model.min_covered)
    larger = _sample(task, _GROWTH * size)

    def try_on(sample: Task) -> Step:
        return _settled(larger, _search(sample, distinct).means, distinct)

    first = _sample(task, size)
    best = try_on(first)
    for _ in range(1, task.options.restarts or first.affordable(_TRY_BUDGET, _MAX_TRIES)):
        if task.run.should_stop:
            break
        best = min(best, try_on(_sample(task, size)), key=_rank)
    return best


def _finely_settled(step: Step) -> Step:
    return min(step, _settled(step.task, step.means, step.distinct, _FINE), key=_rank)


def solve(task: Task, distinct: bool) -> list[Step]:
    """A cover of a sample, the cover of all items that it led to, and that one improved."""
    model, run, start = task.model, task.run, task.problem.start
    if start is not None and len(start) == model.n:
        whole = Step(task, _means_of_labels(task, start), distinct)
        return [whole, whole, _finely_settled(whole)]
    coarse = best = _best_try(task, distinct)
    # The samples grow by a fixed factor, and so soon reach the whole.
    while not run.should_stop:
        larger = _sample(task, _GROWTH * best.task.model.n)
        if larger is task:
            break
        best = _settled(larger, best.means, distinct)
        run.report(f"{larger.model.n:,} items")
    whole = best if best.task is task else Step(task, best.means, distinct)
    if run.should_stop:
        return [coarse, whole, whole]
    return [coarse, whole, _with_missed_clusters(_finely_settled(whole))]
