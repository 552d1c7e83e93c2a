"""This checkout's clustering beside another's, such as the last release: time and objective.

Run with ``python benchmarks/versions.py OTHER_CHECKOUT [CASE ...]``; about a minute.
No ratio should be above 1.1. An objective here is a sum of squares or a normalised cut.
"""

import argparse
import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import networkx as nx
from clustering import DATA, header, large_problem, row, timed
from planted import planted_graph
from sklearn import datasets

import neotag
from neotag import ClusteringProblem


def blobs(overlap):
    points = datasets.make_blobs(100_000, 50, centers=16, cluster_std=8, random_state=0)[0]
    return ClusteringProblem.from_vectors(points, 16, overlap)


def yeast(*constraints):
    points = neotag.read_vectors(DATA / "mulan/yeast.arff")
    return ClusteringProblem.from_vectors(points, 14, 0.5, constraints=constraints)


def les_miserables():
    return ClusteringProblem.from_graph(nx.les_miserables_graph(), 3, 0.2, 0.05)


def iris():
    return ClusteringProblem.from_vectors(datasets.load_iris().data, 3, 0.1, 0.02)


def planted():
    return ClusteringProblem.from_graph(planted_graph(100_000, 1_000_000, 16)[0], 16, 0.15, 0.05)


# Each case makes a problem, and names the method.
CASES = {
    "les-miserables": (les_miserables, "lowrank"),
    "iris-sdp": (iris, "sdp"),
    "iris-exact": (iris, "exact"),
    "yeast": (yeast, "lowrank"),
    "yeast-iterative": (yeast, "iterative"),
    "yeast-sizes": (partial(yeast, neotag.Size(min="8%", max="13%")), "lowrank"),
    "hepph": (partial(large_problem, "hepph"), "multilevel"),
    "hepph-lowrank": (partial(large_problem, "hepph"), "lowrank"),
    "pages": (partial(large_problem, "pages"), "multilevel"),
    "planted": (planted, "multilevel"),
    "blobs": (partial(blobs, 0), "multilevel"),
    "blobs-overlap": (partial(blobs, 0.1), "multilevel"),
}


def measure(names):
    """Prints each case's seconds and objective, by the neotag that this process has imported."""
    for name in names:
        make, method = CASES[name]
        solve = partial(neotag.cluster, make(), method=method, bound=False)
        seconds, cover = min((timed(solve, 1) for _ in range(2)), key=lambda each: each[0])
        print(json.dumps([seconds, cover.normalized_cut or cover.objective]), flush=True)


def measured_in(checkout, names):
    command = [sys.executable, __file__, "--measure", str(checkout), *names]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    return map(json.loads, printed.splitlines())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, metavar="OTHER_CHECKOUT")
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        measure(arguments.cases)
    else:
        there = measured_in(arguments.other.resolve(), arguments.cases)
        here = measured_in(Path(__file__).resolve().parents[1], arguments.cases)
        header("Case", "Other (s)", "This (s)", "Ratio", "Other objective", "This objective", "Ratio")
        for name, (old_time, old), (time, new) in zip(arguments.cases, there, here, strict=True):
            times = f"{old_time:.2f}", f"{time:.2f}", f"{time / old_time:.2f}"
            row(name, *times, f"{old:.7g}", f"{new:.7g}", f"{new / old:.4f}")
