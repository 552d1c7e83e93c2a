"""Reading large files: edge lists beside pandas.read_csv, and the memory of a wide 0/1 table.

Run with ``python benchmarks/reading.py``. It writes up to 0.2 GB to the temporary folder, and with
``--full`` 1 GB.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import neotag

EDGE_TARGET, MEMORY_TARGET_GB = 6.0, 2.0
# A name, the format of a row, and the share of the full number of edges.
EDGE_LISTS = (
    ("numbers, a tenth of the size", "{},{}\n", 0.1),
    ("numbers", "{},{}\n", 1),
    ("numbers and weights", "{},{},{:.3f}\n", 1),
    ("names", "user{},user{}\n", 0.2),
    ("quoted names, as R writes them", '"user{}","user{}"\n', 0.1),
)


def write_edges(path: Path, row: str, edges: int) -> None:
    generator = np.random.default_rng(0)
    with path.open("w") as stream:
        stream.write(",".join(("source", "target", "weight")[: row.count("{")]) + "\n")
        for _ in range(10):
            ends = generator.integers(edges // 10, size=(2, edges // 10)).tolist()
            stream.writelines(map(row.format, *ends, generator.uniform(0.1, 5, edges // 10).tolist()))


def write_wide_table(path: Path, items: int, tags: int) -> int:
    """A table with 1% ones, and how many there are."""
    generator, ones = np.random.default_rng(0), 0
    with path.open("wb") as stream:
        stream.write(",".join(["id", *(f"tag{at}" for at in range(tags))]).encode() + b"\n")
        for item in range(items):
            row = np.tile(np.frombuffer(b",0", np.uint8), (tags, 1))
            row[generator.choice(tags, tags // 100, replace=False), 1] = ord("1")
            ones += tags // 100
            stream.write(b"item%d%b\n" % (item, row.tobytes()))
    return ones


def seconds(read: Callable[[Path], object], path: Path) -> float:
    started = time.perf_counter()
    read(path)
    return time.perf_counter() - started


def load_wide_table(path: Path) -> tuple[int, float, float]:
    started = time.perf_counter()
    table = neotag.read_tags(path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return table.incidence.nnz, time.perf_counter() - started, peak / 1e9


def report_wide_table(path: Path, items: int, tags: int) -> None:
    ones = write_wide_table(path, items, tags)
    # In a process of its own, started while this one is still small, so that the peak is the reader's.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        found, took, peak = process.submit(load_wide_table, path).result()
    assert found == ones
    print(f"| 0/1 table | File | Seconds | Peak memory (target {MEMORY_TARGET_GB:g} GB) |\n|---|---|---|---|")
    print(f"| {items:,} x {tags:,} | {path.stat().st_size / 1e9:.2f} GB | {took:.1f} | {peak:.2f} GB |\n")


def report_edge_lists(path: Path, edges: int, full: bool) -> None:
    print(f"| Edge list | Edges | read_csv, s | read_graph, s | Ratio (target {EDGE_TARGET:g}) |")
    print("|---|---|---|---|---|")
    for name, row, share in EDGE_LISTS:
        share = 1 if full and "names" in name else share
        write_edges(path, row, int(edges * share))
        # The best of three: the first round also loads compiled code.
        rounds = [(seconds(pd.read_csv, path), seconds(neotag.read_graph, path)) for _ in range(3)]
        baseline, ours = np.min(rounds, axis=0)
        print(f"| {name} | {int(edges * share):,} | {baseline:.2f} | {ours:.2f} | {ours / baseline:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small files, only to see that it runs")
    parser.add_argument("--full", action="store_true", help="a table of 1 GB, and 10,000,000 edges of names")
    given = parser.parse_args()
    quick, full = given.quick, given.full
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.csv")
        report_wide_table(path, *((200, 2_500) if quick else (20_000 if full else 4_000, 25_000)))
        report_edge_lists(path, 200_000 if quick else 10_000_000, full)


if __name__ == "__main__":
    main()
