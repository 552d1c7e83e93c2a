"""Proofs of the best modularity with HiGHS alone, on public graphs without their weights.

    python benchmarks/proofs.py                  # karate, dolphins, polbooks and football
    python benchmarks/proofs.py dolphins -k 3

Each graph is read from NAME/edges.csv.gz in the folder field/graphs of NEOTAG_DATA (docs/data.md).
"""

import argparse
import os
import time
from pathlib import Path

import networkx as nx

import neotag

GRAPHS = Path(os.environ.get("NEOTAG_DATA", "data")) / "field" / "graphs"


def prove(graph, k, limit):
    problem = neotag.ClusteringProblem.from_graph(graph, k, objective="modularity", weight=None)
    return neotag.cluster(problem, method="exact", solver="highs", time_limit=limit)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=["karate", "dolphins", "polbooks", "football"])
    parser.add_argument("-k", type=int, help="exactly so many clusters; by default the model decides")
    parser.add_argument("--limit", type=float, default=60, help="seconds for each graph")
    given = parser.parse_args()
    prove(nx.ring_of_cliques(3, 4), "auto", None)  # compiles the search, off the clock
    print(f"{'graph':<12}{'nodes':>6}{'k':>4}{'modularity':>12}{'bound':>10}  {'status':<10}{'seconds':>8}")
    for name in given.names:
        graph = neotag.read_graph(GRAPHS / name / "edges.csv.gz", weight=None)
        started = time.perf_counter()
        cover = prove(graph, given.k or "auto", given.limit)
        seconds = time.perf_counter() - started
        bound = "none" if cover.bound is None else f"{-cover.bound:.5f}"
        found = f"{len(cover.items):>6}{len(cover.clusters):>4}{-cover.objective:>12.5f}{bound:>10}"
        print(f"{name:<12}{found}  {cover.status:<10}{seconds:>8.1f}", flush=True)


if __name__ == "__main__":
    main()
