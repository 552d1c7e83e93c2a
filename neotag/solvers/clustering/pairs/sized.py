"""Divisions whose clusters have limited sizes.

From a division without limits, the price of each item too many or too few is raised until none is left.
While it is low, nodes still pass through full clusters, which a firm limit would forbid.
"""

import math
from dataclasses import replace

import numpy as np

from neotag.solvers.clustering.levels import renumbered
from neotag.solvers.clustering.pairs.moves import Limits
from neotag.solvers.clustering.pairs.search import Found, Search, connected
from neotag.solvers.clustering.pairs.starts import shaken

# The first price of each try in a round, as a share of the weight that an item has on average.
_FIRST_PRICES = (0.03, 0.1, 0.3, 1.0)
_PRICE_STEP = 1.4
# By then the price is a million times the first.
_MOST_STEPS = 40
_CYCLES_A_PRICE = 2
# Each try also shakes the best division, and squeezes that from so many times its price.
_SHAKEN_PRICE = 3


def within_sizes(search: Search, limits: Limits, start: np.ndarray | None) -> np.ndarray | None:
    """The best division found whose clusters have the right sizes, if any is.

    Parameters
    ----------
    limits : with a price that outweighs any gain. Some number of clusters that `search` allows fits them.
    start : the labels of a division to improve on, which may break the limits.
    """
    firm = replace(search, limits=limits)
    may_split = search.k is None and limits.least == 1
    best = None
    if start is not None:
        given = firm.with_k_clusters(renumbered(start))
        best = _better(firm, best, firm.improved(given, search.effort.cycles))
    for number, share in enumerate(_FIRST_PRICES * search.effort.rounds):
        if number > 0 and search.run.should_stop:
            break
        search.run.report(f"try {number + 1}")
        price = share * search.scale / search.level.sizes.sum()
        # A cluster far too large sheds single nodes. Clusters that grow under the limit are better then.
        grower = firm if may_split and number % 2 else search
        grown = grower.from_scratch(with_noise=number == 0, cycles=search.effort.first_cycles)
        squeezed = _squeezed(firm, grown.labels, price)
        best = _better(firm, best, squeezed)
        if not _fits(firm, squeezed):
            even = _cut_evenly(firm, squeezed.labels)
            best = _better(firm, best, firm.priced(even))
            best = _better(firm, best, _squeezed(replace(firm, k=int(even.max()) + 1), even, price))
        if best is not None:
            nearby = shaken(best.labels, search.rng)
            best = _better(firm, best, _squeezed(firm, nearby, _SHAKEN_PRICE * price))
    if best is None:
        return None
    return connected(search.level, best.labels) if may_split else best.labels


def _better(firm: Search, best: Found | None, other: Found) -> Found | None:
    return other if _fits(firm, other) and (best is None or other.value > best.value) else best


def _fits(firm: Search, found: Found) -> bool:
    sizes = np.bincount(found.labels, firm.level.sizes)
    has_k = firm.k is None or len(sizes) == firm.k
    return bool(has_k and firm.limits.least <= sizes.min() and sizes.max() <= firm.limits.most)


def _squeezed(firm: Search, labels: np.ndarray, price: float) -> Found:
    for _ in range(_MOST_STEPS):
        lenient = replace(firm, limits=firm.limits._replace(price=price))
        found = lenient.improved(lenient.priced(labels), _CYCLES_A_PRICE)
        labels = found.labels
        price *= _PRICE_STEP
        if _fits(firm, found) or price >= firm.limits.price or firm.run.should_stop:
            break
    return firm.improved(firm.priced(labels), firm.effort.cycles)


def _cut_evenly(firm: Search, labels: np.ndarray) -> np.ndarray:
    """The clusters laid end to end, and cut into equal ones. Without must-links those always fit."""
    items = int(firm.level.sizes.sum())
    fewest, most = math.ceil(items / firm.limits.most), items // firm.limits.least
    count = firm.k or min(max(int(labels.max()) + 1, fewest), most)
    order = np.argsort(labels, kind="stable")
    even = np.empty_like(labels)
    even[order] = (np.cumsum(firm.level.sizes[order]) - 1) * count // items
    return renumbered(even)
