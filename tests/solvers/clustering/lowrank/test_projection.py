import cvxpy as cp
import numpy as np
import pytest

from neotag.solvers.clustering.lowrank.projection import project_counts


@pytest.mark.parametrize("seed", range(24))
def test_projection_matches_a_quadratic_programme(seed):
    rng, n, k = np.random.default_rng(seed), 9, [1, 2, 4][seed % 3]
    coverage = rng.choice([n, rng.uniform(1, n)])
    total = rng.choice([coverage, n * k, rng.uniform(coverage, n * k), rng.uniform(coverage, n * k)])
    point, mobility = rng.normal(1, rng.choice([0.5, 5]), n), rng.uniform(0.1, 10, n)
    projected = np.empty(n)
    project_counts(point, mobility, float(k), float(total), float(coverage), rng.normal(0, 50, 3), projected)

    counts = cp.Variable(n)
    constraints = [
        counts >= 0,
        counts <= k,
        cp.sum(counts) == total,
        cp.sum(cp.minimum(counts, 1)) >= coverage,
    ]
    cp.Problem(cp.Minimize((1 / mobility) @ cp.square(counts - point)), constraints).solve("CLARABEL")
    np.testing.assert_allclose(projected, counts.value, atol=1e-3)
    assert projected.sum() == pytest.approx(total, abs=1e-9)
