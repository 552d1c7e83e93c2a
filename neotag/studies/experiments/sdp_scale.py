"""The SDP against its low-rank model, far past the slides' 77 items."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import networkx as nx
from sklearn.datasets import make_blobs

from neotag.api.clustering import cluster, relax
from neotag.inputs.graphs import read_graph
from neotag.problems import ClusteringProblem
from neotag.studies.compare_methods import certified_gap
from neotag.studies.experiments.base import Bench
from neotag.studies.timing import preload, timed

QUICK_SIZES = (60, 125)

# Points, whose covers have a certificate at any size. The five blobs touch, so that it is not trivial.
POINT_SIZES = (60, 125, 250, 500, 1_000, 2_000, 5_000, 10_000, 30_000, 100_000)
BLOBS = {"n_features": 10, "centers": 5, "cluster_std": 4}
POINT_OVERLAP = 0.1
POINT_OUTLIERS = 0.02

# Graphs, as far as the full SDP reaches.
GRAPH_SIZES = (60, 125, 250, 500, 1_000, 2_000, 3_000)
K = 6
OVERLAP = 0.2
OUTLIERS = 0.05
TOLERANCE = 1e-4


def busiest(graph: nx.Graph, size: int) -> nx.Graph:
    """The graph among the `size` nodes of highest degree."""
    part = graph.copy()
    part.remove_nodes_from(sorted(graph, key=graph.degree, reverse=True)[size:])
    return part


def _graphs(bench: Bench) -> Iterator[tuple[str, Any]]:
    sizes = QUICK_SIZES if bench.quick else GRAPH_SIZES
    if files := bench.files("openflights/edges.csv"):
        routes = read_graph(files[0]).to_networkx()
        return (("openflights", busiest(routes, size)) for size in sizes)
    return (("generated", nx.powerlaw_cluster_graph(size, 2, 0.8, seed=bench.seed)) for size in sizes)


def sdp_scale(bench: Bench) -> None:
    preload("cluster", "sdp")
    _relaxations_of_graphs(bench)
    _covers_of_points(bench)


def _covers_of_points(bench: Bench) -> None:
    k = BLOBS["centers"]
    bench.report.notes.append(
        f"Points: the tight model at every size, with k {k}, overlap {POINT_OVERLAP} and outliers "
        f"{POINT_OUTLIERS}, on generated blobs. Its low-rank solutions are covers, and no cover is below the "
        "bound. The certificate is that of the whole problem, or a sum over blocks of it."
    )
    points = make_blobs(max(POINT_SIZES), random_state=bench.seed, **BLOBS)[0]
    for size in QUICK_SIZES if bench.quick else POINT_SIZES:
        bench.progress("blobs", f"{size:,} items")
        problem = ClusteringProblem.from_vectors(points[:size], k, POINT_OVERLAP, POINT_OUTLIERS)
        cover = timed(partial(bench.solve, cluster, problem, method="lowrank", model="tight", bound=True))
        bound_seconds = cover.seconds.get("bound", 0.0)
        bench.report.add(
            "Low-rank against its certificate",
            items=size,
            model="tight",
            lowrank=cover.objective,
            bound=cover.bound,
            lowrank_gap=certified_gap(cover.objective, cover.bound),
            certificate="blocks" if cover.bound_origin else "whole",
            lowrank_seconds=cover.seconds["total"] - bound_seconds,
            bound_seconds=bound_seconds,
        )


def _relaxations_of_graphs(bench: Bench) -> None:
    report = bench.report
    report.notes += [
        f"Graphs: the published model at every size, with k {K}, overlap {OVERLAP} and outliers {OUTLIERS}. "
        f"The SDP is solved by admm, to a certified gap of {TOLERANCE:g}.",
        "A gap is the distance from a value down to the certified bound, relative to the value. So the "
        "low-rank gap is the most that the local solution can be from the global optimum.",
    ]
    report.differences += [
        "The slides stop at 77 items. The graphs are the busiest airports of the OpenFlights route graph "
        "(ODbL 1.0) or, without that file, generated ones.",
    ]
    if bench.quick:
        report.differences.append("Quick mode: only the smallest sizes.")
    for name, graph in _graphs(bench):
        bench.progress(name, f"{len(graph):,} items")
        problem = ClusteringProblem.from_graph(graph, K, OVERLAP, OUTLIERS, weight=None)
        solve = partial(bench.solve, relax, problem, model="published")
        sdp = timed(partial(solve, method="sdp", solver="admm", tolerance=TOLERANCE))
        lowrank = timed(partial(solve, method="lowrank"))
        cells: dict[str, Any] = {"model": "published", "bound": sdp.bound}
        for method, result in {"sdp": sdp, "lowrank": lowrank}.items():
            cells[method] = result.objective
            cells[f"{method}_gap"] = certified_gap(result.objective, sdp.bound)
            cells[f"{method}_violation"] = result.max_violation
            cells[f"{method}_seconds"] = result.seconds["total"]
        report.add("Value, certified gap and time", graph=name, items=problem.n, **cells)
