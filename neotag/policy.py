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
    sdp_items: int = 200
    # SCS, the reference, solves an SDP of up to this many items, and admm any larger one.
    scs_items: int = 100
    # Up to this many items, a bound that is asked for comes from the SDP, and `compare` has a row for it.
    sdp_on_request_items: int = 4_000
    # Where admm only serves rounding or a bound: its steps times the entries of X, within a range of steps.
    admm_work: float = 5e8
    admm_step_range: tuple[int, int] = (150, 2_000)
    # The method's share; the rest is for refining its cover and for the bound.
    method_share: float = 0.7
    # In `explain`, the share of clustering; the rest is for describing.
    clustering_share: float = 0.5

    # Description

    def admm_steps(self, n: int) -> int:
        fewest, most = self.admm_step_range
        return min(max(int(self.admm_work / n**2), fewest), most)
