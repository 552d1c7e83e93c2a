"""The slides' two synthetic experiments. Both are pictures there, so the data here is our own."""

from collections.abc import Collection
from statistics import fmean
from typing import Any

import networkx as nx
import numpy as np

from neotag.api.clustering import cluster
from neotag.labels import counted
from neotag.problems import ClusteringProblem
from neotag.studies.experiments.base import Bench

_METHODS = {"neo": "iterative", "lrsdp": "lowrank"}

# The slide gives none of these; they make a cycle that looks like its picture.
CYCLE_NODES = 100
CYCLE_REACH = 5
CYCLE_K = 6
CYCLE_OVERLAP = 0.5
RECOVERED_F1 = 0.9


def noisy_cycle(noise: float, seed: int) -> nx.Graph:
    """A ring lattice, with random edges that add `noise` to the expected degree."""
    graph = nx.watts_strogatz_graph(CYCLE_NODES, 2 * CYCLE_REACH, 0)
    graph.add_edges_from(nx.gnp_random_graph(CYCLE_NODES, noise / (CYCLE_NODES - 1), seed=seed).edges)
    return graph


def strays(members: Collection[Any], nodes: int = CYCLE_NODES) -> int:
    """How many members lie outside the cluster's longest unbroken arc of the cycle."""
    arcs = nx.connected_components(nx.cycle_graph(nodes).subgraph(members))
    return len(members) - max(map(len, arcs))


def watts_strogatz(bench: Bench) -> None:
    report = bench.report
    trials = 1 if bench.quick else 10
    report.notes += [
        "Published: a plot of an error from 0 to 25 against noise from 0 to 4, in which the low-rank start "
        "has the lower error. It gives no figures to print here.",
        f"error counts the members outside their cluster's longest unbroken arc. Means over "
        f"{counted(trials, 'graph')}.",
    ]
    report.differences += [
        "The slide defines neither the graph nor its error, so only the trend can be compared. Here: "
        f"{CYCLE_NODES} nodes, each tied to {CYCLE_REACH} on either side; noise is the expected number of "
        f"extra random edges at a node; k {CYCLE_K}, overlap {CYCLE_OVERLAP}, no outliers.",
        "neo is the method iterative, from a spectral start. lrsdp is lowrank, with the tight model and "
        "neotag's refinement.",
    ]
    noises = (0, 4) if bench.quick else range(5)
    for noise in noises:
        covers: dict[str, list[Any]] = {title: [] for title in _METHODS}
        for seed in bench.seeds(trials):
            bench.progress(f"noise {noise}", f"seed {seed}")
            problem = ClusteringProblem.from_graph(noisy_cycle(noise, seed), CYCLE_K, CYCLE_OVERLAP)
            for title, method in _METHODS.items():
                covers[title].append(bench.solve(cluster, problem, method=method, seed=seed, bound=False))
        errors = {f"error_{t}": fmean(sum(map(strays, c.clusters)) for c in of) for t, of in covers.items()}
        cuts = {f"normalized_cut_{t}": fmean(c.normalized_cut for c in of) for t, of in covers.items()}
        report.add("Error", noise=noise, **errors, **cuts)


def three_cluster_points(seed: int) -> tuple[np.ndarray, list[list[int]]]:
    """Two wide clusters that share some points, a small one above them, and a few points in none."""
    rng = np.random.default_rng(seed)
    blobs = [((-2.5, 0), 1.0, 90), ((2.5, 0), 1.0, 90), ((0, 0), 0.4, 20), ((0, 7), 0.5, 8)]
    points = [rng.normal(centre, spread, (size, 2)) for centre, spread, size in blobs]
    far = np.array([[-6.0, 9.0], [6.0, 9.0]])
    shared = range(180, 200)
    return np.vstack([*points, far]), [[*range(90), *shared], [*range(90, 180), *shared], [*range(200, 208)]]


def _random_kmeans(points: np.ndarray, seed: int) -> np.ndarray:
    from sklearn.cluster import KMeans

    return np.eye(3, dtype=bool)[KMeans(3, init="random", n_init=1, random_state=seed).fit_predict(points)]


def three_clusters(bench: Bench) -> None:
    report = bench.report
    trials = 2 if bench.quick else 50
    points, truth = three_cluster_points(bench.seed)
    n = len(points)
    covered = len(set().union(*truth))
    problem = ClusteringProblem.from_vectors(points, 3, sum(map(len, truth)) / n - 1, 1 - covered / n + 1e-9)
    report.notes += [
        "Published: pictures of one success and one failure of the k-means start, and the statement that "
        "the low-rank start consistently finds the structure. They give no figures to print here.",
        f"A run has recovered the clusters when its F1 against the planted ones is at least {RECOVERED_F1}.",
    ]
    report.differences += [
        f"The slide's points are not published. These {n} follow its picture: two clusters that share 20 "
        "points, a third of 8 points, and 2 outliers. Overlap and outliers are the planted amounts.",
        "The slide does not say how k-means was seeded, so the iterative algorithm is run from k-means with "
        "random centres, and from k-means++, its default here. lrsdp is lowrank, with the tight model, its "
        "own restarts and neotag's refinement.",
    ]
    ways = {"neo, random k-means": "iterative", "neo, k-means++": "iterative", "lrsdp": "lowrank"}
    for title, method in ways.items():
        covers = []
        for seed in bench.seeds(trials):
            bench.progress(title, f"seed {seed}")
            start = _random_kmeans(points, seed) if "random" in title else None
            covers.append(
                bench.solve(
                    cluster, problem, method=method, seed=seed, warm_start=start, bound=False, truth=truth
                )
            )
        values = [cover.objective for cover in covers if cover.objective is not None]
        scores = [cover.metrics["f1"] for cover in covers]
        report.add(
            "Recovery",
            method=title,
            runs=trials,
            recovered=sum(score >= RECOVERED_F1 for score in scores),
            f1_worst=min(scores),
            f1_mean=fmean(scores),
            objective_best=min(values),
            objective_worst=max(values),
        )
