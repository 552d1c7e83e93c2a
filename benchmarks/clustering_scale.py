"""The default `cluster` on 100,000 and 1,000,000 planted items: time, memory and recovery.

Run with ``python benchmarks/clustering_scale.py [graph vectors]``; about five minutes.
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor

from planted import planted_graph, planted_vectors

import neotag

K = 16


def measure(kind, n):
    """Runs in a process of its own, whose peak memory includes the data and its generation."""

    def solve(size):
        data, truth = planted_graph(size, 10 * size, K) if kind == "graph" else planted_vectors(size, 50, K)
        started = time.perf_counter()
        cover = neotag.cluster(getattr(neotag.ClusteringProblem, f"from_{kind}")(data, K, 0.15, 0.05))
        return time.perf_counter() - started, cover, truth

    solve(min(n, 40_000))  # large enough to compile the kernels that only large graphs use
    seconds, cover, truth = solve(n)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    stages = ", ".join(f"{name} {value:.1f}" for name, value in cover.seconds.items() if name != "total")
    return (
        seconds,
        peak,
        neotag.metrics.f1(cover, [column.nonzero()[0] for column in truth.T]).symmetric,
        stages,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=["graph", "vectors"], metavar="KIND")
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    arguments = parser.parse_args()
    print("| Data | Items | Seconds | Growth (15x) | Peak GB (4) | F1 | Stages (s) |\n" + "|---" * 7 + "|")
    for kind in arguments.kinds:
        smaller = None
        for n in (3000, 30_000) if arguments.quick else (100_000, 1_000_000):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                seconds, peak, f1, stages = pool.submit(measure, kind, n).result()
            growth = "" if smaller is None else f"{seconds / smaller:.1f}x"
            print(
                f"| {kind} | {n:,} | {seconds:.1f} | {growth} | {peak:.2f} | {f1:.3f} | {stages} |",
                flush=True,
            )
            smaller = seconds
