"""Clustering on the public data: speed and quality, each beside its baseline in the same run.

Run with ``python benchmarks/clustering.py [speed limit graphs vectors]``; about three minutes.
"""

import argparse
import os
import statistics
import time
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

import neotag
from neotag import ClusteringProblem

DATA = Path(os.environ.get("NEOTAG_DATA", Path(__file__).parents[2] / "shared" / "data"))
GRAPHS = {"hepph": "hepph/largest-component.csv", "pages": "pages/edges.csv"}
# Graph, k, overlap, outliers, and the best value known for the published low-rank model.
TABLE = [
    ("dolphins", 2, 0.2, 0.0, -1.968893),
    ("dolphins", 2, 0.2, 0.05, -1.969080),
    ("dolphins", 3, 0.3, 0.0, -2.913601),
    ("dolphins", 3, 0.3, 0.05, -2.921634),
    ("les miserables", 2, 0.2, 0.0, -1.937169),
    ("les miserables", 2, 0.3, 0.0, -1.949074),
    ("les miserables", 3, 0.2, 0.05, -2.845720),
    ("les miserables", 3, 0.3, 0.05, -2.859960),
]
# Name, k, overlap, whether standardised, and the best mean F1 of Hou et al. (2015).
MULAN = [
    ("yeast", 14, 3.5, False, 0.391),
    ("emotions", 6, 1.6, True, 0.547),
    ("scene", 6, 0.07, False, 0.613),
]


def header(*columns):
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def timed(call, repeats):
    """The median time, and the last result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def large_problem(name):
    return ClusteringProblem.from_graph(neotag.read_graph(DATA / GRAPHS[name]), 16, 0.2, 0.05)


def iterative_from(problem, labels):
    start = labels[:, None] == np.arange(problem.k)
    return neotag.cluster(problem, method="iterative", warm_start=start, allow_duplicates=True)


def speed(quick):
    graphs = {
        "dolphins": neotag.read_graph(DATA / "dolphins/dolphins.gml"),
        "les miserables": nx.les_miserables_graph(),
    }
    header(
        "Graph", "k", "overlap", "outliers", "alm (s)", "lowrank (ms)", "Ratio", "alm error", "lowrank error"
    )
    ratios = []
    for name, k, overlap, outliers, best in TABLE[: 1 if quick else None]:
        problem = ClusteringProblem.from_graph(graphs[name], k, overlap, outliers, weight=None)
        relax = partial(neotag.relax, problem, model="published")
        relax(method="alm", max_iterations=10), relax(method="lowrank")
        (slow, plain), (fast, ours) = (
            timed(partial(relax, method="alm"), 3),
            timed(partial(relax, method="lowrank"), 21),
        )
        ratios.append(slow / fast)
        errors = (f"{abs(each.objective - best):.0e}" for each in (plain, ours))
        row(name, k, overlap, outliers, f"{slow:.2f}", f"{1000 * fast:.1f}", f"{slow / fast:.0f}", *errors)
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.0f}x (target: at least 100x)")


def limit(quick):
    problem = large_problem("pages")
    block = np.random.default_rng(0).random((problem.n, problem.k))
    neotag.relax(problem, max_iterations=3)
    product = timed(lambda: problem.data @ block, 200)[0]
    seconds, result = timed(partial(neotag.relax, problem, method="lowrank"), 1 if quick else 5)
    header("Graph", "A @ V (ms)", "Tight relaxation (s)", "Steps", "In products (target: 1,500)")
    row("pages", f"{1000 * product:.2f}", f"{seconds:.2f}", result.iterations, f"{seconds / product:,.0f}")


def graphs(quick):
    header("Graph", "Spectral + iterative", "neotag, seed 0", "Worst seed", "Worst ratio (0.6)")
    for name in GRAPHS:
        problem = large_problem(name)
        scale = sparse.diags_array(problem.weights**-0.5)
        vectors = eigsh(scale @ problem.data @ scale, problem.k, which="LA", v0=np.ones(problem.n), tol=1e-6)[
            1
        ]
        labels = KMeans(problem.k, n_init=10, random_state=0).fit_predict(normalize(vectors))
        baseline = iterative_from(problem, labels).normalized_cut
        covers = [neotag.cluster(problem, seed=seed) for seed in range(1 if quick else 5)]
        worst = max(cover.normalized_cut for cover in covers)
        figures = (baseline, covers[0].normalized_cut, worst, worst / baseline)
        row(name, *(f"{figure:.2f}" for figure in figures))


def vectors(quick):
    header(
        "Set",
        "k-means + iterative, best of 20",
        "neotag, worst of 5",
        "Ratio (1.0001)",
        "F1",
        "Paper",
        "Control",
    )
    for name, k, overlap, standardize, published in MULAN[1:2] if quick else MULAN:
        rows = neotag.read_vectors(DATA / "mulan" / f"{name}.arff")
        problem = ClusteringProblem.from_vectors(rows, k, overlap, standardize=standardize)
        starts = (KMeans(k, n_init=1, random_state=seed).fit_predict(problem.data) for seed in range(20))
        baseline = min(iterative_from(problem, labels).objective for labels in starts)
        covers = [
            neotag.cluster(problem, seed=seed, allow_duplicates=True, truth=rows.truth) for seed in range(5)
        ]
        worst, f1 = (
            max(cover.objective for cover in covers),
            np.mean([cover.metrics["f1_truth"] for cover in covers]),
        )
        control = covers[0].metrics["f1_control"]
        row(
            name,
            f"{baseline:.1f}",
            f"{worst:.1f}",
            f"{worst / baseline:.5f}",
            f"{f1:.3f}",
            published,
            f"{control:.3f}",
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, limit, graphs, vectors)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    arguments = parser.parse_args()
    neotag.cluster(
        ClusteringProblem.from_graph(nx.karate_club_graph(), 2, 0.1), method="lowrank", bound=False
    )
    for chosen in arguments.parts or parts:
        parts[chosen](arguments.quick)
