"""The search for k boxes that cost little, whose answers become the candidates of the boxes model."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from neotag.control import Run
from neotag.models.clustering.segment_limits import SegmentLimits
from neotag.solvers.clustering.segments.box_moves import BoxMoves
from neotag.solvers.clustering.segments.items import Box, Items

# The numbers that the search may read, which take about five seconds.
_WORK = 400_000_000
# It ends sooner after so many shakes in vain.
_PATIENCE = 20
# For `BoxMoves.annealed`: from floors that hardly bind at first to ones that keep the boxes near their start.
_SOFTNESSES = (0.3, 0.05, 0.01)
# So many answers on a sample are settled on all items.
_FINALISTS = 3


def search_boxes(
    items: Items,
    limits: SegmentLimits,
    cover: np.ndarray,
    trees: list[list[Box]],
    rng: np.random.Generator,
    run: Run,
) -> list[list[Box]]:
    """Sets of k boxes, the best first; not all need meet the limits.

    `cover` is k x items, and good without rules. `trees` are the leaves of good trees within the limits.
    """
    scale = sum(items.cost(members) for members in cover) or items.cost(items.within(())) or 1.0
    sample, drawn = items.for_search(cover.argmax(axis=0), rng)
    moves = BoxMoves(sample, _scaled(limits, sample.weights.sum() / items.n), scale, run)
    found: dict[tuple[Box, ...], tuple[float, float]] = {}

    def anneal(membership: np.ndarray, boxes: list[Box], softness: float) -> None:
        annealed = moves.annealed(membership, boxes, softness)
        found[tuple(annealed)] = score(sample, moves.limits, annealed)

    for membership, boxes, softness in _starts(sample, cover[:, drawn], trees):
        anneal(membership, boxes, softness)
        if moves.work > _WORK or run.should_stop:
            break
    failures = 0
    while failures < _PATIENCE and moves.work < _WORK and not run.should_stop:
        best = min(found, key=found.__getitem__)
        anneal(*_shaken(sample, list(best), rng), rng.choice(_SOFTNESSES))
        failures = failures + 1 if min(found.values()) == found[best] else 0

    ranked = [list(boxes) for boxes in sorted(found, key=found.__getitem__)]
    if sample.n < items.n:
        on_all = BoxMoves(items, limits, scale, run)
        ranked = [on_all.settled(boxes) for boxes in ranked[:_FINALISTS]]
    return sorted([*trees, *ranked], key=lambda boxes: score(items, limits, boxes))


def score(items: Items, limits: SegmentLimits, boxes: list[Box]) -> tuple[float, float]:
    """By how many items the boxes miss the limits, and their cost."""
    membership = np.array([items.within(box) for box in boxes])
    shared = (membership * items.weights) @ membership.T
    sizes = shared.diagonal()
    clashing = limits.clash(shared, sizes[:, None], sizes)
    lack = shared[np.triu(clashing, 1)].sum()
    lack += np.maximum(limits.min_size - sizes, 0).sum()
    lack += max(limits.assignments - sizes.sum(), 0)
    lack += max(limits.min_covered - items.size(membership.sum(axis=0) > 0), 0)
    return float(lack), sum(items.cost(members) for members in membership if members.any())


def _scaled(limits: SegmentLimits, share: float) -> SegmentLimits:
    """For a sample, whose weights add up to only about the number of items."""
    assignments, covered = round(share * limits.assignments), round(share * limits.min_covered)
    return replace(limits, assignments=assignments, min_covered=covered)


def _starts(
    items: Items, cover: np.ndarray, trees: list[list[Box]]
) -> Iterator[tuple[np.ndarray, list[Box], float]]:
    for softness in _SOFTNESSES:
        for leaves in trees[:1]:
            yield np.array([items.within(box) for box in leaves]), leaves, softness
        yield cover, [()] * len(cover), softness


def _shaken(items: Items, boxes: list[Box], rng: np.random.Generator) -> tuple[np.ndarray, list[Box]]:
    """Some boxes lose their conditions; and half of the time one of them moves to a random item."""
    membership = np.array([items.within(box) for box in boxes])
    blanked = rng.permutation(len(boxes))[: rng.integers(1, 4)]
    for number in blanked:
        boxes[number] = ()
    if rng.random() < 0.5:
        centre = np.arange(items.n) == rng.integers(items.n)
        distances = items.distances(centre) / items.weights
        membership[blanked[0]] = distances <= np.quantile(distances, 1 / len(boxes))
    order = rng.permutation(len(boxes))
    return membership[order], [boxes[number] for number in order]
