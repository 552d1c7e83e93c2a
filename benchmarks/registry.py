"""Which MILP solver is fastest at which size: the table in neotag/policy.py, and how `auto` does.

Run with ``python benchmarks/registry.py``; under four minutes. It needs cbc and glpsol. A table is judged
on data sets that it was not fitted to, and one with more rows is chosen only if it wins there. If the table
that is printed differs from the one in use, copy it there.
"""

import argparse
import collections
import itertools
import math
import time
from dataclasses import dataclass
from functools import partial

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
# Items, tags and clusters. Each shape counts as one data set.
SHAPES = (
    (30, 20, 2),
    (100, 40, 3),
    (200, 120, 8),
    (300, 60, 4),
    (600, 100, 4),
    (1500, 150, 5),
    (4000, 200, 6),
)
REAL = ("flickr", "philosophers", "ego-0", "ego-348", "ego-414", "ego-686", "twitch-5", "pages")
SAMPLED_MEMBERS = 40
"""Of each cluster of twitch and pages, which no solver proves whole."""
LIMIT = 2.0
"""Seconds for one solve. A solver without a proof by then is charged twice that."""
MILP_SECONDS, SDP_SECONDS = 180.0, 3.0
CEILINGS = (300, 1_000, 3_000, 10_000, 30_000)
"""Where a row of the table may end, in non-zeros."""
MOST_ROWS, WORTH_A_ROW = 3, 1.05
"""A richer table must save this factor, held out, so that the table does not follow noise."""
ALWAYS_HIGHS = ((math.inf, ("highs", "cbc", "glpk")),)


@dataclass
class Row:
    data: str
    formulation: str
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
    if name.startswith("ego-"):
        stem = DATA / "ego" / name.removeprefix("ego-")
        return neotag.DescriptionProblem.from_tags(
            neotag.read_tags(f"{stem}-tags.csv"), neotag.read_clusters(f"{stem}-circles.csv")
        )
    whole, rng = load(name), np.random.default_rng(0)
    if name in ("flickr", "philosophers"):
        return whole
    kept = [rng.permutation(members)[:SAMPLED_MEMBERS].tolist() for members in whole.members]
    held = {item: whole.incidence[[item]].indices.tolist() for members in kept for item in members}
    return neotag.DescriptionProblem.from_tags(held, dict(enumerate(kept)))


def problems(quick):
    """Each data set under each formulation. They take turns, so a run that is cut short loses evenly."""
    shapes = SHAPES[:2] if quick else SHAPES
    data = {"x".join(map(str, shape)): generated(*shape, seed) for seed, shape in enumerate(shapes)}
    data |= {name: real(name) for name in REAL if DATA.is_dir() and not quick}
    names = list(FORMULATIONS)
    for turn in range(len(names)):
        for place, (name, problem) in enumerate(data.items()):
            yield name, problem, names[(turn + place) % len(names)]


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
        if result.seconds["total"] > 0.1:
            break
    return best, result


def measure(quick):
    rows, deadline, left_out = [], time.perf_counter() + MILP_SECONDS, collections.Counter()
    for solver in (*SOLVERS, "search"):
        neotag.describe(generated(*SHAPES[1], 0), solver=solver)
    for data, problem, name in problems(quick):
        if time.perf_counter() > deadline:
            left_out["for lack of time"] += 1
            continue
        formulation = FORMULATIONS[name]
        runs = {solver: timed(problem, formulation, solver) for solver in SOLVERS}
        proven = {result.objective for seconds, result in runs.values() if seconds < 2 * LIMIT}
        if not proven:
            left_out["as no solver finished"] += 1
            continue
        runs["auto"] = timed(problem, formulation, "auto")
        assert len(proven) == 1, f"the solvers disagree on {data}, {name}: {proven}"
        _, scope = reduced_model(formulation.specify(problem))
        seconds = {solver: each for solver, (each, _) in runs.items()}
        rows.append(Row(data, name, scope.matrix(problem).nnz, seconds, runs["auto"][1].solver.name))
    for why, count in left_out.items():
        print(f"Left out {why}: {count} problems.\n")
    return sorted(rows, key=lambda row: row.nonzeros)


def seconds_under(table, row):
    return row.seconds[next(order[0] for most, order in table if row.nonzeros <= most)]


def fitted(length, rows):
    """The table of this many rows with the least total time.

    Its last row stays with HiGHS: that row also serves the hard problems, which are too slow to time here.
    """

    def ranking(above, most):
        band = [row for row in rows if above < row.nonzeros <= most]
        return tuple(sorted(ALWAYS_HIGHS[0][1], key=lambda solver: sum(row.seconds[solver] for row in band)))

    tables = (
        (*((most, ranking(above, most)) for above, most in itertools.pairwise((-1, *cuts))), *ALWAYS_HIGHS)
        for cuts in itertools.combinations(CEILINGS, length - 1)
    )
    return min(tables, key=lambda table: sum(seconds_under(table, row) for row in rows))


def held_out(fit, rows):
    """Each problem's seconds under the table that `fit` makes from the other data sets."""
    tables = {data: fit([row for row in rows if row.data != data]) for data in {row.data for row in rows}}
    return [seconds_under(tables[row.data], row) for row in rows]


def chosen_table(rows):
    """Always HiGHS, unless a fitted table wins held out; and of those the shortest, unless a longer wins."""
    best, least = ALWAYS_HIGHS, sum(row.seconds["highs"] for row in rows)
    for length in range(2, MOST_ROWS + 1):
        if (seconds := sum(held_out(partial(fitted, length), rows))) * WORTH_A_ROW < least:
            best, least = fitted(length, rows), seconds
    return best


def report(rows):
    columns = (*SOLVERS, "auto")
    print(f"| Problem | Non-zeros | Fastest, s | {' | '.join(columns)} | auto chose |\n|---|{'--:|' * 6}---|")
    for row in rows:
        ratios = [
            f"{'>' * (row.seconds[s] >= 2 * LIMIT)}{min(row.seconds[s], LIMIT) / row.fastest:.1f}x"
            for s in columns
        ]
        cells = [f"{row.data}/{row.formulation}", f"{row.nonzeros:,}", f"{row.fastest:.3f}", *ratios]
        print(f"| {' | '.join(cells)} | {row.chosen} |")
    policies = {
        **{f"always {solver}": [row.seconds[solver] for row in rows] for solver in SOLVERS},
        **{
            f"a fitted table of {length} rows, held out": held_out(partial(fitted, length), rows)
            for length in range(2, MOST_ROWS + 1)
        },
        "the choice among those, itself held out": held_out(chosen_table, rows),
        "the table in use": [seconds_under(Policy().milp_ranking, row) for row in rows],
        "auto, as run": [row.seconds["auto"] for row in rows],
    }
    fastest = np.array([row.fastest for row in rows])
    print(f"\n{len(rows)} problems from {len({row.data for row in rows})} data sets, against the fastest:\n")
    print("| Policy | Total, s | Ratio of totals | Geometric mean of ratios |\n|---|--:|--:|--:|")
    for policy, seconds in policies.items():
        mean = np.exp(np.log(seconds / fastest).mean())
        print(f"| {policy} | {sum(seconds):.2f} | {sum(seconds) / fastest.sum():.2f}x | {mean:.2f}x |")
    print(f"\nIn use: {registry.milp_policy()}. Chosen:\n\n    milp_ranking = (")
    for most, order in chosen_table(rows):
        print(f"        ({'math.inf' if math.isinf(most) else f'{most:_}'}, {order}),")
    print("    )\n")


def sdp_threshold(quick):
    """Low-rank is faster at every size; the SDP, which brings a bound, runs as long as it is affordable."""
    print("| Items | lowrank, s | sdp, s | Ratio |\n|--:|--:|--:|--:|")
    affordable = 0
    for n in (20, 30) if quick else (20, 60, 100, 150, 200, 300, 500):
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
    print(f"\nIn use: sdp_items = {Policy().sdp_items}. Measured, for {SDP_SECONDS:g} s:\n")
    print(f"    sdp_items = {affordable}")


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
