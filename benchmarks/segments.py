"""The trees of `segment` beside IMM's, and `segment` on 100,000 rows.

Run with ``python benchmarks/segments.py``, and with ``--scale`` for the large table. Each takes a minute.
The tables are those of field/tables in docs/data.md: their numeric columns, standardised, with the true k.
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
from imm import imm_labels
from sklearn.cluster import KMeans

import neotag

DATA = Path(os.environ.get("NEOTAG_DATA", Path(__file__).parents[2] / "shared" / "data"))
KMEANS_RUNS = 20


def cost(points, labels):
    return sum(points[labels == label].var(axis=0).sum() * np.sum(labels == label) for label in set(labels))


def tree_labels(points, k, seed):
    frame = pd.DataFrame(points)
    roles = {f"x{column}": "number" for column in frame}
    found = neotag.segment(frame, k=k, roles=roles, standardize=False, bound=False, seed=seed)
    return found.clustering.memberships().argmax(axis=1)


def compared(points, k, seed):
    """The costs of IMM's tree and of ours over that of k-means, and the seconds of each."""
    started = time.perf_counter()
    kmeans = KMeans(k, n_init=KMEANS_RUNS, random_state=seed).fit(points)
    imm = imm_labels(points, kmeans.cluster_centers_)
    between = time.perf_counter()
    ours = tree_labels(points, k, seed)
    return {
        "IMM": cost(points, imm) / kmeans.inertia_,
        "segment": cost(points, ours) / kmeans.inertia_,
        "IMM s": between - started,
        "segment s": time.perf_counter() - between,
    }


def standardised(frame):
    numbers = frame.select_dtypes("number").dropna().to_numpy(float)
    numbers = numbers[:, numbers.std(axis=0) > 0]
    return (numbers - numbers.mean(axis=0)) / numbers.std(axis=0)


def field(seed):
    rows = {}
    for path in sorted((DATA / "field" / "tables").glob("*.csv.gz")):
        frame = pd.read_csv(path)
        name = path.name.removesuffix(".csv.gz")
        rows[name] = compared(standardised(frame.drop(columns="truth")), frame["truth"].nunique(), seed)
        print(f"{name:14}", *(f"{key} {value:.4f}" for key, value in rows[name].items()), flush=True)
    table = pd.DataFrame(rows).T
    imm_excess, excess = table["IMM"].mean() - 1, table["segment"].mean() - 1
    print(f"Above IMM on {np.sum(table['segment'] > table['IMM'] + 1e-9)} of {len(table)} tables.")
    print(
        f"Mean excess over k-means: {excess:.2%}, IMM {imm_excess:.2%}; {1 - excess / imm_excess:.0%} less."
    )


def scale(seed):
    """Eight groups that overlap, so that no cut parts them cleanly."""
    rng = np.random.default_rng(seed)
    tree_labels(rng.normal(size=(20_000, 3)), 3, seed)  # compiles the kernels, if that is still to be done
    points = rng.normal(size=(8, 20))[rng.integers(8, size=100_000)] + rng.normal(size=(100_000, 20))
    print("100,000 x 20, k 8:", *(f"{key} {value:.3f}" for key, value in compared(points, 8, seed).items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.scale:
        scale(arguments.seed)
    else:
        field(arguments.seed)
