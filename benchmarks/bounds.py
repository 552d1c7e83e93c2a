"""Certified bounds from blocks: each case's gap, time and memory beside its target.

Run with ``python benchmarks/bounds.py [abalone frogs overlap blobs]``; about three minutes on two cores.
Time is for the cover and its bound together, and memory is for all processes.
"""

import argparse
import contextlib
import threading
from functools import partial

import numpy as np
import pandas as pd
import psutil
from clustering import DATA, header, row, timed
from sklearn.datasets import make_blobs

import neotag
from neotag import ClusteringProblem
from neotag.policy import Policy


def table(name):
    return pd.read_csv(DATA / f"tables/{name}.csv.gz").to_numpy()


def some_frogs():
    points = np.random.default_rng(0).permutation(table("frogs"))[:2000]
    return ClusteringProblem.from_vectors(points, 4, overlap=0.1, outliers=0.02)


def blobs():
    return ClusteringProblem.from_vectors(
        make_blobs(100_000, 10, centers=5, cluster_std=4, random_state=0)[0], 5
    )


# Each case makes a problem, and has a target.
CASES = {
    "abalone": (lambda: ClusteringProblem.from_vectors(table("abalone"), 3), "under 0.5% in 60 s"),
    "frogs": (lambda: ClusteringProblem.from_vectors(table("frogs"), 4), "under 3% in 60 s"),
    "overlap": (some_frogs, "within 3 points of the next row"),
    "blobs": (blobs, "under 5% in 300 s and 2 GB"),
}


@contextlib.contextmanager
def memory_samples():
    """The bytes that this process and its children hold together, five times a second."""
    samples, done = [0], threading.Event()

    def sample():
        while not done.wait(0.2):
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [psutil.Process(), *psutil.Process().children(recursive=True)]
                samples.append(sum(each.memory_info().rss for each in family))

    threading.Thread(target=sample, daemon=True).start()
    yield samples
    done.set()


def measure(name, problem, target, **settings):
    with memory_samples() as samples:
        seconds, cover = timed(partial(neotag.cluster, problem, bound=True, **settings), 1)
    figures = f"{cover.gap / cover.objective:.2%}", f"{seconds:.1f}", f"{max(samples) / 1e9:.2f}"
    row(name, problem.n, problem.k, *figures, target, cover.bound_origin or "the whole problem")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--time-limit", type=float, help="spend this many seconds on each case")
    arguments = parser.parse_args()
    header("Data", "Items", "k", "Gap", "Seconds", "Peak GB", "Target", "Bound from")
    for name in arguments.cases:
        make, target = CASES[name]
        problem = make()
        measure(name, problem, target, time_limit=arguments.time_limit)
        if name == "overlap":
            measure("overlap, full SDP", problem, "", policy=Policy(block_items=problem.n))
