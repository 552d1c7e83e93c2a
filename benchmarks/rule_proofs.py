"""Proofs for `distinctive`: one rule and two rules of two conditions, and one rule at the largest size.

Run with ``python benchmarks/rule_proofs.py``; ``--dense`` adds the slowest kind of input.
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import neotag

DATA = Path(os.environ.get("NEOTAG_DATA", Path(__file__).parents[2] / "shared" / "data"))
TABLES = ("iris", "wine", "glass")
WEIGHT = 0.5
CLUSTERS = 4


def table(name: str) -> neotag.DescriptionProblem:
    frame = pd.read_csv(DATA / "field" / "tables" / f"{name}.csv.gz")
    return neotag.DescriptionProblem.from_table(frame.drop(columns="truth"), frame["truth"].tolist())


def generated(items: int, tags: int, density: float) -> neotag.DescriptionProblem:
    """Random tags. The first two, which half of the items have, give the cluster of four items in five."""
    random = np.random.default_rng(0)
    shares = np.append([0.5, 0.5], np.full(tags - 2, density)).astype(np.float32)
    blocks = [
        sparse.csr_array(random.random((1000, tags), np.float32) < shares) for _ in range(items // 1000)
    ]
    incidence = sparse.vstack(blocks, format="csr")
    planted = incidence[:, :2].toarray() @ [1, 2]
    labels = np.where(random.random(items) < 0.8, planted, random.integers(CLUSTERS, size=items))
    return neotag.DescriptionProblem.from_tags(incidence, labels)


def by_one_product(problem: neotag.DescriptionProblem) -> float:
    """The fewest errors of one rule a cluster on a table, from M' diag(w) M."""
    matrix = problem.incidence.toarray().astype(float)
    errors = 0.0
    for members in problem.members:
        weights = np.full(len(matrix), WEIGHT)
        weights[members] = -1
        errors += 1 + min(0, (matrix.T * weights @ matrix).min()) / len(members)
    return errors


def measure(name: str, problem: neotag.DescriptionProblem, rules: int, check: str = "") -> None:
    started = time.perf_counter()
    found = neotag.describe(problem, neotag.Distinctive(rules, 2, outsider_weight=WEIGHT))
    seconds = time.perf_counter() - started
    size = f"{len(problem.items):,} x {len(problem.tags):,}"
    bound = "" if found.bound is None else f"{found.bound:.4f}"
    cells = [name, size, rules, found.status, f"{found.objective:.4f}", bound, check, f"{seconds:.1f}"]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--dense", action="store_true", help="also with a tenth of the tags on each item")
    given = parser.parse_args()
    neotag.describe(table("iris"), neotag.Distinctive(2, 2))  # compiles the kernels
    print("| Data | Items x conditions | Rules | Status | Errors | Bound | By one product | Seconds |")
    print("|---|---|--:|---|--:|--:|--:|--:|")
    for name in TABLES:
        problem = table(name)
        measure(name, problem, 1, f"{by_one_product(problem):.4f}")
        measure(name, problem, 2)
        measure(name, problem, 5)
    measure("generated, 50 tags an item", generated(given.items, 5000, 0.01), 1)
    if given.dense:
        measure("generated, 500 tags an item", generated(given.items, 5000, 0.1), 1)


if __name__ == "__main__":
    main()
