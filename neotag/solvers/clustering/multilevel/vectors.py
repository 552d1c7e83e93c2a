"""Many vectors: choose the cluster means on a sample, and settle them on ever larger ones."""

from operator import attrgetter

import numpy as np
from scipy import sparse

from neotag.jit import entry
from neotag.solvers.clustering.assignment import cheapest_pairs
from neotag.solvers.clustering.multilevel.sparse_cover import Rank, membership_of, similar_pairs
from neotag.solvers.clustering.starts import distances_to_items, draw, seeded_labels
from neotag.solvers.clustering.task import Task
from neotag.solvers.clustering.threads import BLOCK_ROWS

_SAMPLE, _SAMPLED_A_CLUSTER, _GROWTH = 4000, 30, 6
# Steps end when one lowers the objective by less than this share of it: in a search, and at the end.
_ROUGH, _FINE = 1e-4, 2e-6
_MAX_STEPS, _SEPARATIONS = 100, 6
# The tries on a sample, and what they may cost in the sense of `Task.affordable`.
_MAX_TRIES, _TRY_BUDGET = 4, 1e7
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
                costs[item, place], clusters[item, place] = cost, cluster


def _nearest(task: Task, means: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each item's `count` nearest means: the distances, and which they are."""
    kernel, n = task.model.kernel, task.model.n
    costs, clusters = np.empty((n, count)), np.empty((n, count), np.int32)
    columns, lengths = np.ascontiguousarray(means.T), np.einsum("cj,cj->c", means, means)
    own = kernel.root_weights, kernel.bare_diagonal, costs, clusters

    def fill(first: int, stride: int) -> None:
        for start in range(2 * first * BLOCK_ROWS, n, 2 * stride * BLOCK_ROWS):
            rows = slice(start, start + 2 * BLOCK_ROWS)
            _keep_nearest(kernel.rows[rows] @ columns, lengths, *(each[rows] for each in own))

    task.product.workers.run(n, fill)
    return costs, clusters


def _means(task: Task, membership: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The clusters' means, and their costs."""
    kernel, scaled = task.model.kernel, membership.copy()
    scaled.data = np.repeat(kernel.root_weights, np.diff(membership.indptr))
    sums, volumes = scaled.T @ kernel.rows, np.maximum(kernel.weights @ membership, np.finfo(float).tiny)
    means = (sums.toarray() if sparse.issparse(sums) else sums) / volumes[:, None]
    return means, kernel.bare_diagonal @ membership - volumes * np.einsum("cj,cj->c", means, means)


def _vectors(task: Task, items: np.ndarray) -> np.ndarray:
    rows = task.model.kernel.rows[items]
    return (rows if isinstance(rows, np.ndarray) else rows.toarray()) / task.model.kernel.root_weights[
        items, None
    ]


def _fill_empty_clusters(membership: sparse.csr_array, costs: np.ndarray) -> None:
    """Hand them the assignments whose `costs` are highest."""
    sizes = np.bincount(membership.indices, minlength=membership.shape[1])
    empty = np.flatnonzero(sizes == 0).tolist()
    for pair in np.argsort(-costs, kind="stable") if empty else ():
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
        ratio = -(-model.assignments // model.min_covered)
        costs, clusters = _nearest(task, means, min(k, 1 if ratio == 1 else 2 * ratio + 2))
        for _ in range(_SEPARATIONS):
            held = cheapest_pairs(model, costs)
            self.membership = membership_of(clusters, held, k)
            _fill_empty_clusters(self.membership, costs[held])
            similar = similar_pairs(self.membership) if distinct else ()
            for smaller, larger, excess in similar:  # bar the farthest shared items from the smaller
                both = (held & (clusters == larger)).any(axis=1, keepdims=True)
                shared = np.flatnonzero(held & (clusters == smaller) & both)
                costs.flat[shared[np.argsort(costs.flat[shared], kind="stable")[-excess:]]] = _BARRED
            if len(similar) == 0:
                break
        self.means, self.costs = _means(task, self.membership)
        self.rank = Rank(0, len(similar), float(self.costs.sum()))

    def beats(self, other: "Step", share: float) -> bool:
        """Whether it is better by more than this share of the objective."""
        return self.rank < other.rank._replace(objective=other.rank.objective * (1 - share))


def _settled(task: Task, means: np.ndarray, distinct: bool, progress: float = _ROUGH) -> Step:
    step = Step(task, means, distinct)
    for _ in range(_MAX_STEPS):
        if task.run.should_stop:
            break
        before, step = step, Step(task, step.means, distinct)
        if step.rank.objective >= before.rank.objective * (1 - progress):
            return min(before, step, key=_rank)
    return step


def _losses(task: Task, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What it would cost to do without each mean, and each item's distance to its nearest."""
    costs, clusters = _nearest(task, means, 2)
    return np.bincount(clusters[:, 0], costs[:, 1] - costs[:, 0], len(means)), np.maximum(costs[:, 0], 0)


def _breathe(step: Step, depth: int) -> Step:
    """Split the `depth` dearest clusters, settle, and drop as many of the least needed (Fritzke, 2020)."""
    task, means = step.task, step.means
    members, split = step.membership.tocsc(), np.argsort(-step.costs, kind="stable")[:depth]
    towards = members.indices[task.rng.integers(members.indptr[split], members.indptr[split + 1])]
    twins = 0.9 * means[split] + 0.1 * _vectors(task, towards)
    more = _settled(task, np.vstack([means, twins]), False, 10 * _ROUGH).means
    dropped, spared = list[int](), set()
    for cluster in np.argsort(_losses(task, more)[0], kind="stable").tolist():
        if len(dropped) < depth and cluster not in spared:
            dropped.append(cluster)
            # Each of two close means seems needless, but not both.
            spared.add(np.argsort(((more - more[cluster]) ** 2).sum(axis=1), kind="stable")[1])
    return _settled(task, np.delete(more, dropped, axis=0), step.distinct)


def _search(task: Task, distinct: bool) -> Step:
    """Good clusters of a sample."""
    n, k = task.model.n, task.model.k
    seeded = membership_of(seeded_labels(task)[:, None], np.ones((n, 1), dtype=bool), k)
    best = _settled(task, _means(task, seeded)[0], distinct)
    depth = min(max(4, k // 8), k - 1, task.model.assignments - k)
    while depth > 0 and not task.run.should_stop:
        tried = _breathe(best, depth)
        if not tried.beats(best, _ROUGH):
            depth = depth * 2 // 3
        best = min(best, tried, key=_rank)
    return best


def _with_missed_clusters(step: Step) -> Step:
    """Give a mean to far groups that were too small to be in the sample, while that pays."""
    task = step.task
    while task.model.k > 1 and not task.run.should_stop:
        losses, distances = _losses(task, step.means)
        distances *= np.diff(step.membership.indptr) > 0
        candidates = draw(task.rng, distances, 8)
        gains = np.maximum(distances[:, None] - distances_to_items(task, candidates), 0).sum(axis=0)
        if gains.max() <= losses.min():
            break
        means = step.means.copy()
        means[losses.argmin()] = _vectors(task, candidates)[gains.argmax()]
        if (tried := _settled(task, means, step.distinct, _FINE)).rank >= step.rank:
            break
        step = tried
    return step


def _sample(task: Task, size: int) -> Task:
    model = task.model
    if 2 * size > model.n:
        return task
    items = np.sort(task.rng.choice(model.n, size, replace=False))
    return task.on(model.part(items, model.k, model.assignments / model.n, model.min_covered / model.n))


def solve(task: Task, distinct: bool) -> list[Step]:
    """A cover of a sample, the cover of all items that it led to, and that one improved."""
    model, run, problem = task.model, task.run, task.problem
    start = (
        problem.objective.start(problem.network, model.k) if problem.network and problem.objective else None
    )
    if start is not None and len(start) == model.n:
        known = membership_of(start[:, None], start[:, None] < model.k, model.k)
        whole = Step(task, _means(task, known)[0], distinct)
        return [whole, whole, min(whole, _settled(task, whole.means, distinct, _FINE), key=_rank)]
    size = max(_SAMPLE, _SAMPLED_A_CLUSTER * model.k * model.n // model.min_covered)
    larger, tried, tries = _sample(task, _GROWTH * size), list[Step](), 1
    # Each try has a sample of its own, and they are compared on a larger one.
    while not tried or (len(tried) < tries and not run.should_stop):
        sample = _sample(task, size)
        tried.append(_settled(larger, _search(sample, distinct).means, distinct))
        tries = task.options.restarts or sample.affordable(_TRY_BUDGET, _MAX_TRIES)
    coarse = best = min(tried, key=_rank)
    while (larger := _sample(task, _GROWTH * best.task.model.n)) is not task and not run.should_stop:
        best = _settled(larger, best.means, distinct)
        run.report(f"{larger.model.n:,} items")
    whole = best if best.task is task else Step(task, best.means, distinct)
    if run.should_stop:
        return [coarse, whole, whole]
    best = min(whole, _settled(task, whole.means, distinct, _FINE), key=_rank)
    return [coarse, whole, _with_missed_clusters(best)]
