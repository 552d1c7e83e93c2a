"""Descriptions of 100,000 and 1,000,000 generated items: time to a first answer, the bound, and memory.

Run with ``python benchmarks/description_scale.py``; about three minutes.
"""

import argparse
import contextlib
import multiprocessing
import threading
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import psutil
from scipy import sparse

import neotag
from neotag.problems.tags import TagTable

GROWTH_TARGET, MEMORY_TARGET_GB = 15, 4
TAGS_AN_ITEM, NOISE = 10, 0.3


def generate(items: int, tags: int, clusters: int, seed: int = 0) -> neotag.DescriptionProblem:
    """Each cluster draws tags by Zipf's law in its own order; noise draws them in an order common to all."""
    generator = np.random.default_rng(seed)
    cluster = generator.integers(clusters, size=items)
    orders = np.array([generator.permutation(tags) for _ in range(clusters + 1)], np.int32)
    shares = 1 / np.arange(1, tags + 1)
    owner = np.repeat(np.arange(items, dtype=np.int32), 1 + generator.poisson(TAGS_AN_ITEM - 1, items))
    rank = generator.choice(tags, len(owner), p=shares / shares.sum())
    tag = orders[np.where(generator.random(len(owner)) < NOISE, clusters, cluster[owner]), rank]
    incidence = sparse.csr_array((np.ones(len(owner), bool), (owner, tag)), (items, tags))
    members = {name: np.flatnonzero(cluster == name).tolist() for name in range(clusters)}
    return neotag.DescriptionProblem.from_tags(
        TagTable(tuple(range(items)), tuple(range(tags)), incidence), members
    )


def measure(items: int, tags: int, name: str, limit: float) -> dict:
    """Runs in a process of its own, whose memory is sampled together with that of its solver."""
    peak, process = 0, psutil.Process()

    def sample() -> None:
        nonlocal peak
        while True:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
            time.sleep(0.05)

    threading.Thread(target=sample, daemon=True).start()
    neotag.describe(generate(300, 50, 4), solver="search")
    problem = generate(items, tags, 32)
    formulation = neotag.MinForget() if name == "min-forget" else neotag.CoverOrForget("10%")
    started, first = time.perf_counter(), []

    def progress(_: str, detail: str) -> None:
        if detail.startswith("best") and not first:
            first.append(time.perf_counter() - started)

    result = neotag.describe(problem, formulation, time_limit=limit, progress=progress)
    seconds = time.perf_counter() - started
    neotag.verify(problem, result)
    figures = {"status": result.status, "objective": result.objective, "bound": result.bound}
    return figures | {"first": min([*first, seconds]), "seconds": seconds, "memory": peak / 2**30}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=float, default=60.0, help="seconds for the larger problem")
    parser.add_argument("--quick", action="store_true", help="a hundredth of the items")
    arguments = parser.parse_args()
    items, tags, limit = (10_000, 2_000, 4.0) if arguments.quick else (1_000_000, 10_000, arguments.limit)
    print("| Formulation | Items | Objective | Bound | Limit | Seconds | First answer | Growth | Peak GB |")
    print("|---|---|---|---|---|---|---|---|---|")
    for name in ("min-forget", "cover-or-forget 10%"):
        smaller = None
        for size, seconds in ((items // 10, limit / 4), (items, limit)):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                run = pool.submit(measure, size, tags, name, seconds).result()
            growth = "" if smaller is None else f"{run['first'] / smaller:.1f}x (target {GROWTH_TARGET}x)"
            smaller = run["first"]
            print(
                f"| {name} | {size:,} | {run['objective']}, {run['status']} | {run['bound']} | {seconds:g} "
                f"| {run['seconds']:.1f} | {run['first']:.2f} s | {growth} "
                f"| {run['memory']:.2f} (target {MEMORY_TARGET_GB}) |",
                flush=True,
            )


if __name__ == "__main__":
    main()
