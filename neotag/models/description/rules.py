"""A built-in formulation with its constraints, as plain arrays over one problem.

This is the data of the Pyomo models, and what the verifier and neotag's own algorithms read.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

Goal: TypeAlias = Literal["tags", "forgotten", "overlap"]


@dataclass(frozen=True, eq=False)
class Rules:
    """What a selection, a boolean clusters x tags matrix x, must satisfy and minimise.

    Attributes
    ----------
    goals : the objectives, most important first; empty for feasibility. ``tags`` is the summed cost
        of x, ``forgotten`` the number of uncovered (cluster, member) pairs, and ``overlap`` the sum over
        tags of their uses beyond the first, plus `size_weight` times ``tags``.
    costs : for each tag, the cost of one use; positive.
    max_uses : for each tag, how many clusters may use it; the number of clusters means no limit.
    max_forgotten : for each cluster, how many members may stay uncovered.
    allowed, required : boolean clusters x tags; ``required <= x <= allowed``.
    apart : rows (a, b); no cluster has both tags.
    implies : rows (a, b); a cluster with tag a has tag b. Together is two such rows.
    max_tags : the most tags in one cluster.
    max_shared : the most tags that two clusters have in common.
    budget : the most that ``tags`` may be.
    notes : what was derived or dropped on the way here, for the user.
    """

    goals: tuple[Goal, ...]
    costs: np.ndarray
    max_uses: np.ndarray
    max_forgotten: np.ndarray
    allowed: np.ndarray
    required: np.ndarray
    apart: np.ndarray
    implies: np.ndarray
    size_weight: float = 0.0
    max_tags: int | None = None
    max_shared: int | None = None
    budget: float | None = None
    notes: tuple[str, ...] = ()
