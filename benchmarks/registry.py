"""Which solver is fastest at which size: the table in neotag/policy.py, and how `auto` does.

Run with ``python benchmarks/registry.py``; at most about four minutes. It needs cbc and glpsol. If the
table that it prints differs much from the one in use, copy it there and run again.
"""

import argparse
import itertools
import math
import time
from dataclasses import dataclass

import numpy as np
from description_quality import DATA, load
from planted import planted_graph

import neotag
from neotag.policy import Policy
from neotag.solvers import registry
from neotag.solvers.description.presolve import reduced_model

SOLVERS = ("glpk", "cbc", "highs")
FORMULATIONS = {
    "basic": neotag.Basic(),
    "min-forget": neotag.MinForget(),
    "cover-or-forget": neotag.CoverOrForget("5%"),
    "min-overlap": neotag.MinOverlap(),
    "budgeted": neotag.Budgeted(10),
    "bounded": neotag.Bounded(15, 2),
}
# Items, tags and clusters.
SHAPES = ((30, 20, 2), (100, 40, 3), (300, 60, 4), (600, 100, 4), (1500, 150, 5), (4000, 200, 6))
REAL = (
    ("flickr", "min-forget"),
    ("flickr", "cover-or-forget"),
    ("philosophers", "basic"),
    ("philosophers", "cover-or-forget"),
    ("ego-348", "min-forget"),
    ("ego-414", "cover-or-forget"),
)
LIMIT = 6.0
"""Seconds for one solve. A solver without a proof by then is charged twice that."""
MILP_SECONDS, SDP_SECONDS = 180.0, 3.0
WORTH_A_ROW = 1.05
"""A further row of the table must save this factor, so that the table does not follow noise."""


@dataclass
class Row:
    name: str
    nonzeros: int
    seconds: dict[str, float]
    chosen: str

    @property
    def fastest(self) -> float:
        return min(self.seconds[solver] for solver in SOLVERS)


def generated(items, tags, k, seed):
    """Each cluster ranks the tags its own way, and an item draws mostly from its cluster's Zipf law."""
    rng = np.random.default_rng(seed)
    zipf = 1 / np.arange(1, tags + 1) ** 1.4
    laws = [0.8 * zipf[rng.permutation(tags)] + 0.2 * zipf for _ in range(k)]
    held = {
        item: rng.choice(tags, rng.integers(3, 9), replace=False, p=laws[item % k] / zipf.sum()).tolist()
        for item in range(items)
    }
    return neotag.DescriptionProblem.from_tags(held, {c: range(c, items, k) for c in range(k)})


def real(name):
    if not name.startswith("ego-"):
        return load(name)
    stem = DATA / "ego" / name.removeprefix("ego-")
    return neotag.DescriptionProblem.from_tags(
        neotag.read_tags(f"{stem}-tags.csv"), neotag.read_clusters(f"{stem}-circles.csv")
    )


def problems(quick):
    for name, formulation in REAL if DATA.is_dir() and not quick else ():
        yield f"{name}/{formulation}", real(name), FORMULATIONS[formulation]
    shapes = SHAPES[:2] if quick else SHAPES
    for seed, (formulation, shape) in enumerate(itertools.product(FORMULATIONS, shapes)):
        yield f"{'x'.join(map(str, shape))}/{formulation}", generated(*shape, seed), FORMULATIONS[formulation]


def timed(problem, formulation, solver):
    """The seconds to a proof, as the least of three runs when it is quick; and the result."""
    best = math.inf
    for _ in range(3):
        # `auto` keeps half of a limit for the search, so twice the limit gives its solver the same time.
        result = neotag.describe(
            problem, formulation, solver=solver, time_limit=LIMIT * (2 if solver == "auto" else 1)
        )
        if result.status not in ("optimal", "infeasible"):
            return 2 * LIMIT, result
        # Explaining an infeasible problem is the same work after any solver.
        best = min(best, result.seconds["total"] - result.seconds.get("diagnose", 0))
        if result.seconds["total"] > 0.15:
            break
    return best, result


def measure(quick):
    rows, deadline = [], time.perf_counter() + MILP_SECONDS
    for solver in (*SOLVERS, "search"):
        neotag.describe(generated(*SHAPES[1], 0), solver=solver)
    for name, problem, formulation in problems(quick):
        if time.perf_counter() > deadline:
            print(f"Left out for lack of time: {name}\n")
            continue
        runs = {solver: timed(problem, formulation, solver) for solver in SOLVERS}
        proven = {result.objective for seconds, result in runs.values() if seconds < 2 * LIMIT}
        if not proven:
            print(f"Left out, as no solver finished: {name}\n")
            continue
        runs["auto"] = timed(problem, formulation, "auto")
        assert len(proven) == 1, f"the solvers disagree on {name}: {proven}"
        _, scope = reduced_model(formulation.specify(problem))
        seconds = {solver: each for solver, (each, _) in runs.items()}
        rows.append(Row(name, scope.matrix(problem).nnz, seconds, runs["auto"][1].solver.name))
    return sorted(rows, key=lambda row: row.nonzeros)


def derive(rows):
    """The table, of up to three rows, with the least total time."""

    def table(cuts):
        bands = [rows[start:end] for start, end in itertools.pairwise((0, *cuts, len(rows)))]
        ceilings = [
            float(f"{math.sqrt(max(1, rows[at - 1].nonzeros) * rows[at].nonzeros):.2g}") for at in cuts
        ]
        rankings = [
            tuple(sorted(SOLVERS, key=lambda solver: sum(row.seconds[solver] for row in band)))
            for band in bands
        ]
        return tuple(zip([*ceilings, math.inf], rankings, strict=True))

    best = table(())
    for count in (1, 2):
        tables = map(table, itertools.combinations(range(2, len(rows) - 1), count))
        longer = min(tables, key=lambda each: total(rows, each), default=best)
        if total(rows, longer) * WORTH_A_ROW < total(rows, best):
            best = longer
    return best


def total(rows, table):
    return sum(row.seconds[next(order[0] for most, order in table if row.nonzeros <= most)] for row in rows)


def report(rows):
    columns = (*SOLVERS, "auto")
    print(f"| Problem | Non-zeros | Fastest, s | {' | '.join(columns)} | auto chose |\n|---|{'--:|' * 6}---|")
    for row in rows:
        ratios = [
            f"{'>' * (row.seconds[s] >= 2 * LIMIT)}{min(row.seconds[s], LIMIT) / row.fastest:.1f}x"
            for s in columns
        ]
        print(f"| {row.name} | {row.nonzeros:,} | {row.fastest:.3f} | {' | '.join(ratios)} | {row.chosen} |")
    derived, ideal = derive(rows), sum(row.fastest for row in rows)
    held_out = sum(total([row], derive([other for other in rows if other is not row])) for row in rows)
    totals = {
        "always the fastest": ideal,
        "auto, as run (target 1.25x)": sum(row.seconds["auto"] for row in rows),
        "the table in use": total(rows, Policy().milp_ranking),
        "the table below": total(rows, derived),
        "the same, each problem held out of the fit": held_out,
        **{f"always {solver}": sum(row.seconds[solver] for row in rows) for solver in SOLVERS},
    }
    print("\n| Policy | Total, s | Ratio |\n|---|--:|--:|")
    for policy, seconds in totals.items():
        print(f"| {policy} | {seconds:.2f} | {seconds / ideal:.2f}x |")
    print(f"\nIn use: {registry.milp_policy()}. Measured:\n\n    MILP = (")
    for most, order in derived:
        print(f"        ({'math.inf' if math.isinf(most) else f'{int(most):_}'}, {order}),")
    print("    )\n")


def sdp_threshold(quick):
    """Low-rank is faster at every size; the SDP, which brings a bound, runs as long as it is affordable."""
    print("| Items | lowrank, s | sdp, s | Ratio |\n|--:|--:|--:|--:|")
    affordable = 0
    for n in (20, 30) if quick else (20, 40, 60, 80, 100, 130, 160, 200):
        problem = neotag.ClusteringProblem.from_graph(planted_graph(n, 5 * n, 3, seed=n)[0], 3, 0.2, 0.05)
        if not affordable:
            for method in ("lowrank", "sdp"):
                neotag.cluster(problem, method=method)
        low = neotag.cluster(problem, method="lowrank", bound=False).seconds["total"]
        full = neotag.cluster(problem, method="sdp", time_limit=3 * SDP_SECONDS).seconds["total"]
        print(f"| {n} | {low:.3f} | {full:.2f} | {full / low:.0f}x |")
        if full > SDP_SECONDS:
            break
        affordable = n
    print(f"\nIn use: SDP_ITEMS = {Policy().sdp_items}. Measured, for {SDP_SECONDS:g} s:\n")
    print(f"    SDP_ITEMS = {affordable}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a smoke run on small problems")
    parser.add_argument("--only", choices=("milp", "sdp"))
    arguments = parser.parse_args()
    if arguments.only != "sdp":
        report(measure(arguments.quick))
    if arguments.only != "milp":
        sdp_threshold(arguments.quick)


if __name__ == "__main__":
    main()
