"""A bound on what any cover costs within a block, and the sum of such bounds.

How many assignments and covered items fall into one block is not known, only the totals of all blocks. So a
block's bound is a function of its items' counts, and the totals are imposed on the sum.
"""

from typing import NamedTuple, Self

import numpy as np

from neotag.models.clustering.model import CoverModel
from neotag.solvers.clustering.bounds import cheap_spectrum, rounding_margin

# A sum is lowered by this share of its terms' sizes, which is far more than NumPy's pairwise sum can lose.
_ROUNDING = 1e-13


class BlockBound(NamedTuple):
    """The cost is at least `constant`, plus `first[i]` if item i is covered, plus `further[i]` for each of
    its further clusters. This holds however many of the k clusters miss the block.
    """

    constant: float
    first: np.ndarray
    further: np.ndarray

    @classmethod
    def zero(cls, n: int) -> Self:
        """No cluster costs less than nothing."""
        return cls(0.0, np.zeros(n), np.zeros(n))

    @classmethod
    def from_eigenvalues(cls, block: CoverModel, all_covered: bool) -> Self:
        """Ky Fan's bound: without their overlap the clusters cost no more, and are orthonormal vectors."""
        kernel, spectrum = block.kernel, cheap_spectrum(block.kernel)
        if spectrum is None:
            return cls.zero(block.n)
        free = block.k - 1 if all_covered else block.k  # the clusters then span s, whose eigenvalue is 0
        explained = float(np.maximum(spectrum[:free], 0).sum())
        return cls(-explained - rounding_margin(kernel, block.k), kernel.diagonal, np.zeros(block.n))


def least_sum(constants: np.ndarray, first: np.ndarray, further: np.ndarray, model: CoverModel) -> float:
    """The least that the blocks' bounds can add up to, under the model's totals.

    The cheapest items are covered, and the other assignments go wherever they are cheapest. That is the
    best that any price of an assignment and any price of a covered item could prove from these bounds.
    """
    covered, uncovered = np.split(np.sort(first), [model.min_covered])
    slopes = np.concatenate([uncovered, further])
    room = np.concatenate([np.ones(len(uncovered)), np.full(len(further), model.k - 1)])
    order = np.argsort(slopes, kind="stable")
    room = room[order]
    cheaper_room = np.cumsum(room) - room
    taken = np.clip(model.assignments - model.min_covered - cheaper_room, 0, room)
    terms = np.concatenate([constants, covered, slopes[order] * taken])
    return float(terms.sum() - _ROUNDING * np.abs(terms).sum())
