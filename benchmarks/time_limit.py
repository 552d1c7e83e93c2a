"""How well a time limit holds on large data. The goal is the limit, plus 10%, plus 2 s, after reading.

    python benchmarks/time_limit.py                              # 100,000 rows, 15 s
    python benchmarks/time_limit.py --rows 1000000 --calls table graph

The data is planted, and in memory before the clock starts. So is the compiled code.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from planted import planted_graph, planted_vectors

import neotag

CLUSTERS = 8
COLUMNS = 10
EDGES_A_NODE = 5


def table_of(rows):
    points, membership = planted_vectors(rows, COLUMNS, CLUSTERS)
    frame = pd.DataFrame(points, columns=[f"x{at}" for at in range(COLUMNS)])
    return frame.assign(region=pd.Categorical(np.array(list("abcd"))[membership.argmax(axis=1) % 4]))


def discover_table(rows):
    frame = table_of(rows)
    return lambda limit: neotag.discover(frame, time_limit=limit)


def discover_graph(rows):
    adjacency, _ = planted_graph(rows, EDGES_A_NODE * rows, CLUSTERS)
    return lambda limit: neotag.discover(adjacency, time_limit=limit)


def cluster_vectors(rows):
    points, _ = planted_vectors(rows, COLUMNS, CLUSTERS)
    request = neotag.ClusteringProblem.from_vectors(points, "auto", "auto", "auto")
    return lambda limit: neotag.cluster(request, time_limit=limit)


def cluster_communities(rows):
    adjacency, _ = planted_graph(rows, EDGES_A_NODE * rows, CLUSTERS)
    request = neotag.ClusteringProblem.from_graph(adjacency, "auto", "auto", "auto", objective="communities")
    return lambda limit: neotag.cluster(request, time_limit=limit)


def cluster_modularity(rows):
    adjacency, _ = planted_graph(rows, EDGES_A_NODE * rows, CLUSTERS)
    problem = neotag.ClusteringProblem.from_graph(adjacency, "auto", objective="modularity")
    return lambda limit: neotag.cluster(problem, time_limit=limit)


CALLS = {
    "table": discover_table,
    "graph": discover_graph,
    "vectors": cluster_vectors,
    "communities": cluster_communities,
    "modularity": cluster_modularity,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--limit", type=float, default=15)
    parser.add_argument("--calls", nargs="+", choices=CALLS, default=["table", "graph", "vectors"])
    parser.add_argument("--cold", action="store_true", help="skip the small run that compiles the code")
    given = parser.parse_args()
    warnings.simplefilter("ignore", neotag.NeotagWarning)
    goal = 1.1 * given.limit + 2
    for name in given.calls:
        if not given.cold:
            CALLS[name](12_000)(None)
        call = CALLS[name](given.rows)
        started = time.perf_counter()
        found = call(given.limit)
        seconds = time.perf_counter() - started
        cover = found.clustering if isinstance(found, neotag.Explanation) else found
        stages = ", ".join(
            f"{stage} {spent:.1f}" for stage, spent in found.seconds.items() if stage != "total"
        )
        verdict = "met" if seconds <= goal else "MISSED"
        print(
            f"{name:<12}{given.rows:>10,} rows {seconds:6.1f} s, goal {goal:.1f} {verdict}; "
            f"k {len(cover.clusters)}, {found.stop_reason} ({stages})",
            flush=True,
        )


if __name__ == "__main__":
    main()
