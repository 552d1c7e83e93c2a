"""Where ``auto`` changes from one solver to another. benchmarks/registry.py measures this table."""

import math

# Rows of (most non-zeros in the cover rows, solvers from fastest to slowest); the first installed one runs.
MILP: tuple[tuple[float, tuple[str, ...]], ...] = (
    (2_000, ("glpk", "cbc", "highs")),
    (math.inf, ("highs", "cbc", "glpk")),
)
