"""Where ``auto`` changes from one solver to another. benchmarks/registry.py measures this table."""

import math

# Rows of (most non-zeros in the cover rows, solvers from fastest to slowest); the first installed one runs.
MILP: tuple[tuple[float, tuple[str, ...]], ...] = (
    (7_000, ("glpk", "highs", "cbc")),
    (21_000, ("cbc", "highs", "glpk")),
    (math.inf, ("highs", "cbc", "glpk")),
)

# Up to this many items the SDP is quick enough to run by default, and brings a certified bound.
SDP_ITEMS = 100
