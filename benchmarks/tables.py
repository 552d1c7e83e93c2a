"""Wide tables: reading one beside pandas.read_csv, and the profiles of a large sparse matrix.

Run with ``python benchmarks/tables.py``, or name one part: ``reading`` or ``profiles``. Reading writes
0.3 GB to the temporary folder.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse, stats

import neotag
from neotag.inputs.table_source import read_table_source

READING_TARGET = 3.0  # times pandas' time
PROFILE_TARGET_SECONDS = 10.0
CLUSTERS = 20
# SciPy tests one cluster on this many columns, and its time is scaled up to all clusters and columns.
SCIPY_COLUMNS = 50


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def write_numbers(path: Path, rows: int, columns: int) -> None:
    generator = np.random.default_rng(0)
    spellings = np.array([f"{number:.4f}" for number in generator.normal(size=100_000)], dtype=object)
    with path.open("w") as stream:
        stream.write(",".join(["id", *(f"gene{at}" for at in range(columns))]) + "\n")
        for row in range(rows):
            stream.write(f"cell{row},{','.join(generator.choice(spellings, columns))}\n")


def reading(rows: int, columns: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "wide.csv"
        write_numbers(path, rows, columns)
        baseline = seconds(lambda: pd.read_csv(path))
        print(f"{rows:,} x {columns:,} numbers: pandas.read_csv {baseline:.1f} s", flush=True)
        ratios = []
        for name, read in (("--table", read_table_source), ("read_table", neotag.read_table)):
            spent = seconds(partial(read, path))
            ratios.append(spent / baseline)
            print(f"  {name} {spent:.1f} s, {ratios[-1]:.2f} times (target {READING_TARGET:g})", flush=True)
    return max(ratios) <= READING_TARGET


def profiles(items: int, columns: int, density: float) -> bool:
    """On counts scaled to each item's total and logged, as in single-cell data, so that few values tie."""
    generator = np.random.default_rng(0)
    matrix = sparse.random_array((items, columns), density=density, format="csr", rng=generator)
    counts = 1 + generator.poisson(1, matrix.nnz)
    matrix.data = np.log1p(counts * np.repeat(generator.uniform(0.5, 2, items), np.diff(matrix.indptr)))
    labels = generator.integers(CLUSTERS, size=items)
    some = matrix[:, :SCIPY_COLUMNS].toarray()
    baseline = seconds(lambda: stats.mannwhitneyu(some[labels == 0], some[labels != 0]))
    baseline *= CLUSTERS * columns / SCIPY_COLUMNS
    spent = seconds(lambda: neotag.profile(labels, matrix))
    print(
        f"Profiles of {items:,} x {columns:,}, {density:.0%} filled, {CLUSTERS} clusters: {spent:.1f} s "
        f"(target {PROFILE_TARGET_SECONDS:g}); SciPy's mannwhitneyu, extrapolated, {baseline:.0f} s",
        flush=True,
    )
    return spent <= PROFILE_TARGET_SECONDS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["reading", "profiles"])
    part = parser.parse_args().part
    met = []
    if part != "reading":
        met += [profiles(100_000, 2000, density) for density in (0.05, 0.1)]
    if part != "profiles":
        met.append(reading(2000, 20_000))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
