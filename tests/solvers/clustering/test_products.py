import numpy as np
import pytest
from scipy import sparse

from neotag import ClusteringProblem
from neotag.models.clustering.model import CoverModel
from neotag.solvers.clustering import threads
from neotag.solvers.clustering.products import Product


@pytest.mark.parametrize("share", [0.05, 0.9])
def test_product_on_a_large_graph_agrees_with_scipy_on_any_threads(share, monkeypatch):
    n, k, rng = 30_001, 20, np.random.default_rng(0)
    edges = sparse.triu(
        sparse.random_array((n, n), density=4 / n, random_state=rng) + sparse.eye_array(n, k=1), 1
    )
    kernel = CoverModel.of(ClusteringProblem.from_graph(sparse.csr_array(edges + edges.T), k, 0.1, 0)).kernel
    block = rng.random((n, k)) * (rng.random((n, k)) < share)
    results = []
    for count in (1, 3):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        with threads.Workers() as workers:
            results.append(Product(kernel, workers)(block))
    np.testing.assert_array_equal(*results)
    np.testing.assert_allclose(results[0], kernel.matrix @ block, rtol=0, atol=1e-12)
