"""The SDP at scale and the proofs, each beside its baseline in the same run.

Run with ``python benchmarks/sdp.py [table scs thousand openflights proofs]``.
A part takes up to three minutes.
Times are processor seconds, with BLAS on one thread.
"""

import argparse
import resource
import statistics
import time
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from clustering import DATA, header, row
from sklearn import datasets

import neotag
from neotag import ClusteringProblem
from neotag.blas import one_blas_thread
from neotag.models.clustering.model import CoverModel, Totals
from neotag.models.clustering.sdp import formulate
from neotag.studies.experiments.sdp_scale import busiest
from neotag.studies.experiments.sdp_table import PUBLISHED

SCS_SECONDS = 25
admm = partial(neotag.relax, method="sdp", solver="admm", model="published", tolerance=1e-4)


def timed(call):
    with one_blas_thread():
        started = time.process_time()
        result = call()
        return time.process_time() - started, result


def graph(path, k, overlap=0.2, outliers=0.05, size=None):
    """The largest component, of the `size` busiest nodes if that is given."""
    whole = neotag.read_graph(DATA / path).to_networkx()
    part = busiest(whole, size or len(whole))
    part.remove_nodes_from(set(part) - max(nx.connected_components(part), key=len))
    return ClusteringProblem.from_graph(part, k, overlap, outliers, weight=None)


def vectors(rows, k, overlap=0.1, outliers=0.02, **settings):
    return ClusteringProblem.from_vectors(rows, k, overlap, outliers, **settings)


def mulan(name):
    return neotag.read_vectors(DATA / f"mulan/{name}.arff").values


def glass():
    return pd.read_csv(DATA / "tables/glass.csv").to_numpy()


def by_scs(problem, tolerance):
    """Its time, without CVXPY's, and its value if it finished."""
    model = CoverModel.of(problem)
    sdp = formulate(model, Totals.of(problem, "published"), False, model.kernel.scale).problem
    data, chain, _ = sdp.get_problem_data("SCS")
    options = {"eps_abs": tolerance, "eps_rel": tolerance, "time_limit_secs": SCS_SECONDS}
    seconds, raw = timed(partial(chain.solve_via_data, sdp, data, solver_opts=options))
    return seconds, raw["info"]["pobj"] * model.kernel.scale if raw["info"]["status"] == "solved" else None


def gap(result):
    return f"{result.gap / abs(result.objective):.0e}"


def table(quick):
    graphs = {
        "dolphins": neotag.read_graph(DATA / "dolphins/dolphins.gml"),
        "les miserables": nx.les_miserables_graph(),
    }
    header("Graph", "k, overlap, outliers", "SCS", "admm", "Difference (1e-4)", "Certified gap", "Steps")
    for name, settings in PUBLISHED.items():
        for amounts in (each[:3] for each in settings[: 1 if quick else None]):
            problem = ClusteringProblem.from_graph(graphs[name], *amounts, weight=None)
            reference, ours = by_scs(problem, 1e-7)[1], admm(problem)
            values = f"{reference:.6f}", f"{ours.objective:.6f}", f"{abs(ours.objective / reference - 1):.0e}"
            row(name, ", ".join(map(str, amounts)), *values, gap(ours), ours.iterations)


def scs(quick):
    problems = {
        "ego 348": lambda: graph("ego/348-edges.csv", 4, outliers=0),
        "ego 0": lambda: graph("ego/0-edges.csv", 4),
        "openflights": lambda: graph("openflights/edges.csv", 6, size=500),
        "glass": lambda: vectors(glass(), 6),
        "emotions": lambda: vectors(mulan("emotions")[:300], 6, 0.5, standardize=True),
        "breast cancer": lambda: vectors(datasets.load_breast_cancer().data[:400], 2, standardize=True),
    }
    header("Data", "Items", "k", "SCS at 1e-5 (s)", "admm (s)", "Steps", "Certified gap", "Ratio")
    ratios = []
    for name in list(problems)[: 1 if quick else None]:
        problem = problems[name]()
        (slow, value), (fast, ours) = by_scs(problem, 1e-5), timed(partial(admm, problem))
        ratios.append(slow / fast)
        over = "> " * (value is None)
        times = f"{over}{slow:.1f}", f"{fast:.2f}"
        row(name, problem.n, problem.k, *times, ours.iterations, gap(ours), f"{over}{ratios[-1]:.0f}")
    mean = statistics.geometric_mean(ratios)
    print(f"\nGeometric mean: {mean:.0f}x (target: at least 20x). SCS is stopped after {SCS_SECONDS} s.")


def against_eigh(problems, tolerance):
    columns = ("eigh (s)", "admm (s)", "Steps", "Certified gap", "In eigendecompositions (60)", "Peak GB")
    header("Data", "Items", "k", *columns)
    for name, problem in problems.items():
        square = np.random.default_rng(0).standard_normal((problem.n, problem.n))
        square += square.T
        dense = min(timed(partial(np.linalg.eigh, square))[0] for _ in range(1 if problem.n > 2000 else 3))
        del square
        seconds, ours = timed(partial(admm, problem, tolerance=tolerance))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        figures = (ours.iterations, gap(ours), f"{seconds / dense:.0f}", f"{peak:.2f}")
        row(name, problem.n, problem.k, f"{dense:.2f}", f"{seconds:.1f}", *figures)


def thousand(quick):
    size = 200 if quick else 1000
    problems = {
        "openflights": graph("openflights/edges.csv", 6, size=size),
        "twitch": graph("twitch/edges.csv", 5, size=size),
        "pages": graph("pages/edges.csv", 4, size=size),
        "digits": vectors(datasets.load_digits().data[:size], 10),
        "yeast": vectors(mulan("yeast")[:size], 6, 0.2),
    }
    against_eigh(problems, 1e-4)


def openflights(quick):
    against_eigh({"openflights": graph("openflights/edges.csv", 8, size=200 if quick else None)}, 1e-3)


def proofs(quick):
    iris, dolphins = datasets.load_iris().data, partial(graph, "dolphins/dolphins.gml")
    problems = [
        ("iris", vectors(iris, 3, 0, 0)),
        ("wine", vectors(datasets.load_wine().data, 7, 0, 0)),
        ("glass", vectors(glass(), 6, 0, 0)),
        ("breast cancer", vectors(datasets.load_breast_cancer().data, 2, 0, 0)),
        ("iris", vectors(iris, 3, 0.1, 0.02)),
        ("dolphins", dolphins(3, 0.3, 0.05)),
        ("dolphins", dolphins(2, 0.2, 0)),
        ("dolphins", dolphins(3, 0, 0)),
    ]
    header("Data", "k, overlap, outliers", "Best", "Gap (1e-4)", "Seconds (120)", "Default finds it", "Work")
    for name, problem in problems[: 1 if quick else None]:
        cluster = partial(neotag.cluster, problem, allow_duplicates=True)
        seconds, cover = timed(partial(cluster, method="exact", time_limit=120))
        found = cluster().objective <= cover.objective + 1e-9 * abs(cover.objective)
        work = next(note for note in cover.notes if "nodes:" in note).split("(")[1].rstrip(").")
        best = cover.normalized_cut or cover.objective
        amounts = f"{problem.k}, {problem.overlap:g}, {problem.outliers:g}"
        row(
            name,
            amounts,
            f"{best:.7g}",
            f"{cover.gap / best:.1e}",
            f"{seconds:.1f}",
            "yes" if found else "no",
            work,
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (table, scs, thousand, openflights, proofs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(parts)}; by default the first two"
    )
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    arguments = parser.parse_args()
    # Compile the kernels first.
    neotag.cluster(ClusteringProblem.from_graph(nx.karate_club_graph(), 2, 0.1), method="exact")
    admm(vectors(datasets.load_iris().data, 3))
    for chosen in arguments.parts or list(parts)[:2]:
        parts[chosen](arguments.quick)
