"""The SDP against its low-rank model, far past the slides' 77 items."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import networkx as nx

from neotag.api.clustering import relax
from neotag.inputs.graphs import read_graph
from neotag.problems import ClusteringProblem
from neotag.studies.compare_methods import certified_gap
from neotag.studies.experiments.base import Bench
from neotag.studies.timing import preload, timed

SIZES = (60, 125, 250, 500, 1000, 2000, 3000)
QUICK_SIZES = (60, 125)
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
    sizes = QUICK_SIZES if bench.quick else SIZES
    if files := bench.files("openflights/edges.csv"):
        routes = read_graph(files[0]).to_networkx()
        return (("openflights", busiest(routes, size)) for size in sizes)
    return (("generated", nx.powerlaw_cluster_graph(size, 2, 0.8, seed=bench.seed)) for size in sizes)


def sdp_scale(bench: Bench) -> None:
    report = bench.report
    report.notes += [
        f"The published model, with k {K}, overlap {OVERLAP} and outliers {OUTLIERS}. The SDP is solved by "
        f"admm, to a certified gap of {TOLERANCE:g}.",
        "A gap is the distance from a value down to the SDP's certified bound, relative to the value. So the "
        "low-rank gap is the most that the local solution can be from the global optimum.",
    ]
    report.differences += [
        "The slides stop at 77 items. These graphs are the busiest airports of the OpenFlights route graph "
        "(ODbL 1.0) or, without that file, generated ones.",
        *(["Quick mode: only the smallest sizes."] if bench.quick else []),
    ]
    preload("cluster")
    for name, graph in _graphs(bench):
        bench.progress(name, f"{len(graph):,} items")
        problem = ClusteringProblem.from_graph(graph, K, OVERLAP, OUTLIERS, weight=None)
        solve = partial(bench.solve, relax, problem, model="published")
        sdp = timed(partial(solve, method="sdp", solver="admm", tolerance=TOLERANCE))
        lowrank = timed(partial(solve, method="lowrank"))
        cells: dict[str, Any] = {}
        for method, result in {"sdp": sdp, "lowrank": lowrank}.items():
            cells[method] = result.objective
            cells[f"{method}_gap"] = certified_gap(result.objective, sdp.bound)
            cells[f"{method}_violation"] = result.max_violation
            cells[f"{method}_seconds"] = result.seconds["total"]
        report.add("Value, certified gap and time", graph=name, items=problem.n, bound=sdp.bound, **cells)
