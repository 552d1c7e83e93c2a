"""The objective modularity beside python-igraph's Leiden, run until it is stable.

    python benchmarks/modularity.py                  # the small public graphs, pages, hepph and the bound
    python benchmarks/modularity.py pages hepph      # any graphs by name
    python benchmarks/modularity.py million          # a planted million nodes
    python benchmarks/modularity.py bound            # the certified gap on eu-core

The public graphs are read from the folder in NEOTAG_DATA (docs/data.md). Both sides get a built graph, and
their modularity is igraph's own figure. The targets: at or above Leiden's mean, no community in pieces, and
from 5,000 nodes up at most twice Leiden's time; and on eu-core a gap under 7% within 60 s.
"""

import argparse
import os
import random
import time
from pathlib import Path

import igraph
import numpy as np
from planted import uneven_graph
from scipy import sparse

import neotag

DATA = Path(os.environ.get("NEOTAG_DATA", "data"))
SMALL = DATA / "field/graphs"
LARGE = {"pages": DATA / "pages/edges.csv", "hepph": DATA / "hepph/largest-component.csv"}
TIMED_FROM_NODES = 5_000
MOST_TIME_RATIO = 2
MOST_GAP = 0.07
BOUND_SECONDS = 60


def problem_of(name):
    if name == "million":
        graph = uneven_graph(1_000_000, 16, degree=10)[0]
    else:
        graph = neotag.read_graph(LARGE.get(name, SMALL / name / "edges.csv.gz"))
    return neotag.ClusteringProblem.from_graph(graph, "auto", objective="modularity")


def runs_for(nodes):
    """Leiden's mean needs more seeds than ours, since it varies more."""
    if nodes > 100_000:
        return 1, 1
    return (3, 5) if nodes >= TIMED_FROM_NODES else (3, 50)


def leiden(graph, seed):
    random.seed(seed)
    started = time.perf_counter()
    found = graph.community_leiden("modularity", n_iterations=-1)
    seconds = time.perf_counter() - started
    return found.modularity, seconds


def ours(problem, graph, seed):
    """Modularity, seconds, and the communities that are in pieces."""
    started = time.perf_counter()
    cover = neotag.cluster(problem, seed=seed, bound=None if problem.n >= TIMED_FROM_NODES else False)
    seconds = time.perf_counter() - started
    label_of = {item: label for label, members in enumerate(cover.clusters) for item in members}
    found = igraph.VertexClustering(graph, [label_of[item] for item in problem.ids])
    inside = graph.subgraph_edges(np.flatnonzero(~np.array(found.crossing())), delete_vertices=False)
    return found.modularity, seconds, len(inside.components()) - len(found)


def against_leiden(name):
    problem = problem_of(name)
    graph = igraph.Graph(problem.n, np.column_stack(sparse.triu(problem.graph).coords))
    our_runs, leiden_runs = runs_for(problem.n)
    value, seconds, extra_pieces = np.mean([ours(problem, graph, seed) for seed in range(our_runs)], axis=0)
    print(f"{name:31} {problem.n:9,} {value:9.6f} {seconds:7.2f}", end="", flush=True)
    leiden_value, leiden_seconds = np.mean([leiden(graph, seed) for seed in range(leiden_runs)], axis=0)
    ratio = seconds / leiden_seconds
    is_quick = problem.n < TIMED_FROM_NODES or ratio <= MOST_TIME_RATIO
    is_met = value >= leiden_value - 1e-12 and extra_pieces == 0 and is_quick
    print(
        f" {leiden_value:9.6f} {leiden_seconds:8.2f} {ratio:10.2f}  {'met' if is_met else 'MISSED'}",
        flush=True,
    )


def certified_gap():
    problem = problem_of("eu-core")
    started = time.perf_counter()
    cover = neotag.cluster(problem, bound=True, time_limit=BOUND_SECONDS)
    seconds = time.perf_counter() - started
    gap = cover.bound / cover.objective - 1
    print(
        f"eu-core: modularity {-cover.objective:.5f}, bound {-cover.bound:.5f}, gap {gap:.2%} "
        f"in {seconds:.1f} s  {'met' if gap < MOST_GAP and seconds <= BOUND_SECONDS else 'MISSED'}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", help="graphs by name, million or bound")
    cases = parser.parse_args().cases or [*sorted(each.name for each in SMALL.iterdir()), *LARGE, "bound"]
    # Loads the compiled code.
    neotag.cluster(
        neotag.ClusteringProblem.from_graph(uneven_graph(600, 4)[0], "auto", objective="modularity")
    )
    if graphs := [case for case in cases if case != "bound"]:
        print(
            f"{'graph':31} {'nodes':>9} {'neotag':>9} {'seconds':>7} {'Leiden':>9} {'seconds':>8} time ratio"
        )
    for name in graphs:
        against_leiden(name)
    if "bound" in cases:
        certified_gap()


if __name__ == "__main__":
    main()
