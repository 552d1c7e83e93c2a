"""The default `cluster` beside python-igraph's Leiden and scikit-learn's k-means: time, memory and quality.

Run with ``python benchmarks/clustering_scale.py [pages graph blobs discover]``, about five minutes, and add
``growth`` for 100,000 to 1,000,000 items, about fifteen more.
"""

import argparse
import multiprocessing
import random
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor

import igraph
import numpy as np
from clustering import DATA, GRAPHS, header, row
from planted import planted_graph
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

import neotag
from neotag import ClusteringProblem


def load(kind, n):
    """The data, and its true clusters if it has any."""
    if kind == "pages":
        return neotag.read_graph(DATA / GRAPHS[kind]).adjacency, None
    if kind == "graph":
        adjacency, truth = planted_graph(n, 10 * n, 16)
        return adjacency, [np.flatnonzero(column) for column in truth.T]
    return make_blobs(n, 50, centers=16, cluster_std=8, random_state=0)[0], None


# Each contender prepares a call, which is timed and returns the clusters and a word on their quality.


def leiden(adjacency):
    graph = igraph.Graph(n=adjacency.shape[0], edges=np.column_stack(sparse.triu(adjacency).nonzero()))
    random.seed(0)
    return lambda: graph.community_leiden("modularity"), lambda found: (
        list(found),
        f"modularity {found.modularity:.3f}",
    )


def k_means(points):
    model = KMeans(16, n_init=10, random_state=0)
    return lambda: model.fit(points), lambda found: (None, f"objective {found.inertia_:,.0f}")


def judge(cover):
    if cover.normalized_cut is None and "modularity" not in cover.metrics:
        return cover.clusters, f"objective {cover.objective:,.0f}"
    return (
        cover.clusters,
        f"normalised cut {cover.normalized_cut:.3f}, modularity {cover.metrics['modularity']:.3f}",
    )


def cluster(data, *amounts):
    """The time includes checking the input and verifying the answer."""
    build = ClusteringProblem.from_graph if sparse.issparse(data) else ClusteringProblem.from_vectors
    return lambda: neotag.cluster(build(data, *amounts)), judge


def discover(data, k):
    return lambda: neotag.discover(data, k=k).clustering, judge


def measure(kind, n, contender, settings):
    """Runs in a process of its own, whose peak memory includes the data and its making."""
    contender(load(kind, 25_000)[0], *settings)[0]()  # compiles, and loads the libraries
    data, truth = load(kind, n)
    (call, verdict), seconds = contender(data, *settings), []
    while sum(seconds) < 5 and len(seconds) < 5:
        started = time.perf_counter()
        found = call()
        seconds.append(time.perf_counter() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    clusters, quality = verdict(found)
    if truth is not None:
        quality += f", F1 {neotag.metrics.f1(clusters, truth).symmetric:.3f}"
    return statistics.median(seconds), peak, quality


def race(kind, n, *entries):
    """Each entry is a contender and its settings. Times are set against the first."""
    first = None
    for contender, *settings in entries:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds, peak, quality = pool.submit(measure, kind, n, contender, settings).result()
        first = first or seconds
        name = f"{contender.__name__} {' '.join(map(str, settings))}".strip()
        row(f"{kind}, {n:,}", name, f"{seconds:.2f}", f"{seconds / first:.2f}", f"{peak:.2f}", quality)


PLANTED = (cluster, 16, 0.15, 0.05)  # k, overlap and outliers
RACES = {
    "pages": [("pages", 22_470, (leiden,), (cluster, 16, 0.1), (cluster, 256, 0.1))],
    "graph": [("graph", 200_000, (leiden,), PLANTED)],
    "blobs": [("blobs", 200_000, (k_means,), (cluster, 16), (cluster, 16, 0.1))],
    "discover": [
        (kind, n, (cluster, 16, 0.1), (discover, 16), (discover, "auto"))
        for kind, n in (("pages", 22_470), ("graph", 200_000))
    ],
    "growth": [
        ("graph", 100_000, (leiden,), PLANTED),
        ("graph", 1_000_000, (leiden,), PLANTED, (cluster, 1000, 0.1)),
        *(("blobs", n, (k_means,), (cluster, 16), (cluster, 16, 0.1)) for n in (100_000, 1_000_000)),
    ],
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(RACES)[:-1], metavar="PART")
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    arguments = parser.parse_args()
    header("Data", "Call", "Seconds", "Ratio", "Peak GB", "Quality")
    for part in arguments.parts:
        for kind, n, *entries in RACES[part]:
            race(kind, n // 40 if arguments.quick else n, *entries)
