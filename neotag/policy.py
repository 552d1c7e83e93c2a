"""Every threshold and time split by which ``auto`` decides how to solve."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Solvers read it as ``run.policy``. A test or a benchmark passes its own as ``policy=``.

    A share is a fraction of the time that is left, and matters only under a time limit.
    """

    # Rows of (most non-zeros in the cover rows, MILP solvers from fastest to slowest). The first solver
    # that is installed runs. benchmarks/registry.py measures this table.
    milp_ranking: tuple[tuple[float, tuple[str, ...]], ...] = (
        (7_000, ("glpk", "highs", "cbc")),
        (21_000, ("cbc", "highs", "glpk")),
        (math.inf, ("highs", "cbc", "glpk")),
    )

    # Clustering

    # Up to this many items the SDP is quick enough to run by default, and brings a certified bound.
    sdp_items: int = 100
    # The method's share; the rest is for refining its cover and for the bound.
    method_share: float = 0.7
    # In `explain`, the share of clustering; the rest is for describing.
    clustering_share: float = 0.5

    # Description
