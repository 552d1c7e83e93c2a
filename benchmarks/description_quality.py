"""Descriptions of real data: `describe` beside the plain Pyomo model on HiGHS, under the same time limit.

Run with ``python benchmarks/description_quality.py``; about five minutes. Name rows to run only those.
"""

import argparse
import os
import statistics
import time
from pathlib import Path

import numpy as np
import pyomo.environ as pyo
from pyomo.contrib.solver.common.factory import SolverFactory

import neotag

DATA = Path(os.environ.get("NEOTAG_DATA", Path(__file__).parents[2] / "shared" / "data"))
FORMULATIONS = {
    "basic": neotag.Basic(),
    "cover-or-forget": neotag.CoverOrForget("5%"),
    "min-forget": neotag.MinForget(),
}
# Each hard row with its target.
HARD = {
    "twitch-5/basic": 50,
    "twitch-5/cover-or-forget": 23,
    "twitch-32/min-forget": 1865,
    "pages/basic": 250,
    "pages/cover-or-forget": 105,
}
EASY = ("flickr/min-forget", "flickr/cover-or-forget", "philosophers/basic", "philosophers/cover-or-forget")


def load(name: str) -> neotag.DescriptionProblem:
    if name in ("flickr", "philosophers"):
        table = neotag.read_tags(DATA / name / f"{name}.csv", id_column="E", cluster_column="C")
        return neotag.DescriptionProblem.from_tags(table)
    folder, _, k = name.partition("-")
    tags, clusters = ("tags.csv", f"clusters-{k}.csv") if k else ("tags.json", "clusters.csv")
    return neotag.DescriptionProblem.from_tags(
        neotag.read_tags(DATA / folder / tags), neotag.read_clusters(DATA / folder / clusters)
    )


def plain(problem: neotag.DescriptionProblem, formulation: str, limit: float) -> tuple[float, float, float]:
    """The first objective, its bound and the seconds of the model as one would write it from the paper."""
    started = time.perf_counter()
    clusters, tags = range(len(problem.members)), range(len(problem.tags))
    rows = [(c, item) for c in clusters for item in problem.members[c].tolist()]
    held = [row.tolist() for row in np.split(problem.incidence.indices, problem.incidence.indptr[1:-1])]
    model = pyo.ConcreteModel()
    x = model.x = pyo.Var(clusters, tags, within=pyo.Binary)
    z = dict.fromkeys(rows, 0)
    if formulation != "basic":
        z = model.z = pyo.Var(rows, within=pyo.Binary)
    model.cover = pyo.Constraint(rows, rule=lambda _, c, i: sum(x[c, j] for j in held[i]) + z[c, i] >= 1)
    model.use = pyo.Constraint(tags, rule=lambda _, j: sum(x[c, j] for c in clusters) <= 1)
    if formulation == "cover-or-forget":
        model.forget = pyo.Constraint(
            clusters,
            rule=lambda _, c: (
                sum(z[c, i] for i in problem.members[c].tolist()) <= len(problem.members[c]) // 20
            ),
        )
    weight = len(tags) + 1 if formulation == "min-forget" else 1
    first = weight * sum(z.values()) if formulation == "min-forget" else 0
    model.objective = pyo.Objective(expr=first + sum(x.values()))
    result = SolverFactory("highs").solve(
        model, time_limit=limit, rel_gap=0, load_solutions=False, raise_exception_on_nonoptimal_result=False
    )
    value = np.inf if result.incumbent_objective is None else round(result.incumbent_objective) // weight
    bound = np.ceil(max(result.objective_bound or 0, 0) - 1e-6) // weight
    return value, bound, time.perf_counter() - started


def ours(
    problem: neotag.DescriptionProblem, formulation: str, limit: float
) -> tuple[neotag.Description, float]:
    started = time.perf_counter()
    return neotag.describe(
        problem, FORMULATIONS[formulation], time_limit=limit
    ), time.perf_counter() - started


def hard_table(rows: list[str], limit: float) -> None:
    print(f"| Row | Plain (bound) | neotag (bound) | Ratio | Target | neotag with {limit / 10:g} s |")
    print("|---|---|---|---|---|---|")
    for row in rows:
        name, formulation = row.split("/")
        problem = load(name)
        value, bound, seconds = plain(problem, formulation, limit)
        (full, full_seconds), (short, short_seconds) = (
            ours(problem, formulation, t) for t in (limit, limit / 10)
        )
        found, early = (np.inf if each.objective is None else each.objective for each in (full, short))
        print(
            f"| {row} | {value:g} ({bound:g}) in {seconds:.1f} s "
            f"| {found:g} ({full.bound:g}) in {full_seconds:.1f} s "
            f"| {found / value:.2f} | {HARD[row]}: {'met' if found <= HARD[row] else 'missed'} "
            f"| {early:g} in {short_seconds:.1f} s: {'reaches' if early <= value else 'short of'} plain |",
            flush=True,
        )


def easy_table(rows: list[str], limit: float, repeats: int) -> None:
    print("\n| Row | Plain | neotag | Plain seconds | neotag seconds | Ratio |\n|---|---|---|---|---|---|")
    for row in rows:
        name, formulation = row.split("/")
        problem = load(name)
        runs = [
            (plain(problem, formulation, limit), ours(problem, formulation, limit)) for _ in range(repeats)
        ]
        theirs, mine = (statistics.median(run[side][-1] for run in runs) for side in (0, 1))
        (value, _, _), (result, _) = runs[0]
        print(
            f"| {row} | {value:g} | {result.objective:g}, {result.status} | {theirs:.2f} | {mine:.2f} "
            f"| {mine / theirs:.2f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"parts of the names {', '.join([*HARD, *EASY])}")
    parser.add_argument("--limit", type=float, default=20.0, help="seconds for each solve")
    parser.add_argument("--quick", action="store_true", help="one short row of each table")
    arguments = parser.parse_args()
    wanted = arguments.rows or (["twitch-5/cover", "philosophers/basic"] if arguments.quick else [""])
    hard, easy = ([row for row in rows if any(part in row for part in wanted)] for rows in (HARD, EASY))
    warm_up = load("flickr")
    neotag.describe(warm_up, solver="search")
    plain(warm_up, "basic", 1)
    if hard:
        hard_table(hard, 2 if arguments.quick else arguments.limit)
    if easy:
        easy_table(easy, arguments.limit, 1 if arguments.quick else 3)


if __name__ == "__main__":
    main()
