import numpy as np
import pytest
from scipy import sparse

from neotag import ClusteringProblem
from neotag.models.clustering.model import CoverModel
from neotag.solvers.clustering import threads
from neotag.solvers.clustering.packed import PackedProduct, worth_packing
from neotag.solvers.clustering.products import Product, sparse_parts


@pytest.mark.parametrize("rank", [9, 16, 300])
@pytest.mark.parametrize("filled", [0, 1, 3, 8])
def test_packed_product_agrees_with_scipy(rank, filled):
    rng = np.random.default_rng(0)
    matrix = sparse.random_array((1500, 2100), density=0.002, format="csr", random_state=rng)
    with threads.Workers() as workers:
        product = PackedProduct(sparse_parts(matrix), 2100, workers)
        for _ in range(2):  # the second block must not see the first one's records
            block = rng.standard_normal((2100, rank)) * (rng.random((2100, rank)) < filled / rank)
            out = np.full((1500, rank), np.nan)
            product(block, out)
            np.testing.assert_allclose(out, matrix @ block, rtol=0, atol=1e-12)


@pytest.mark.parametrize(("share", "packed"), [(0.05, True), (0.9, False)])
def test_product_on_a_large_graph_agrees_with_scipy_on_any_threads(share, packed, monkeypatch):
    n, k, rng = 30_001, 20, np.random.default_rng(0)
    edges = sparse.triu(
        sparse.random_array((n, n), density=4 / n, random_state=rng) + sparse.eye_array(n, k=1), 1
    )
    kernel = CoverModel.of(ClusteringProblem.from_graph(sparse.csr_array(edges + edges.T), k, 0.1, 0)).kernel
    block = rng.random((n, k)) * (rng.random((n, k)) < share)
    assert worth_packing(block) == packed
    results = []
    for count in (1, 3):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        with threads.Workers() as workers:
            results.append(Product(kernel, workers)(block))
    np.testing.assert_array_equal(*results)
    np.testing.assert_allclose(results[0], kernel.matrix @ block, rtol=0, atol=1e-12)
