"""Descriptions with few tags a cluster: `auto`, which prices whole descriptors, beside `search` alone.

Run with ``python benchmarks/description_pricing.py``. Name rows to run only those.
"""

import argparse
import time

from description_quality import load

import neotag

# Each row with its data, its formulation and its time limit.
ROWS = {
    "twitch-5/max-tags": ("twitch-5", neotag.MinForget(max_tags=3), 20),
    "twitch-32/max-tags": ("twitch-32", neotag.MinForget(max_tags=3), 60),
    "pages/max-tags": ("pages", neotag.MinForget(max_tags=3), 60),
    "twitch-5/cover-or-forget": ("twitch-5", neotag.CoverOrForget("5%"), 60),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=list(ROWS))
    parser.add_argument("--no-search", action="store_true", help="leave out the run of `search` alone")
    given = parser.parse_args()
    solvers = ["auto"] if given.no_search else ["auto", "search"]
    print("| Row | Solver | Status | Objective | Bound | Gap | Seconds |")
    print("|---|---|---|--:|--:|--:|--:|")
    for row in given.rows:
        name, formulation, limit = ROWS[row]
        problem = load(name)
        for solver in solvers:
            started = time.perf_counter()
            found = neotag.describe(problem, formulation, solver=solver, time_limit=limit)
            seconds = time.perf_counter() - started
            figures = f"{found.objective:,g} | {found.bound:,g} | {found.gap / found.objective:.1%}"
            print(f"| {row} | {solver} | {found.status} | {figures} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
