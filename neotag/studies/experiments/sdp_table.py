"""The SDP and the low-rank values on two small graphs."""

from functools import partial
from typing import Any

import networkx as nx

from neotag.api.clustering import relax
from neotag.inputs.graphs import read_graph
from neotag.problems import ClusteringProblem
from neotag.studies.experiments.base import Bench
from neotag.studies.timing import preload, timed

# k, overlap, outliers; then the published SDP and low-rank values, and their times in seconds.
PUBLISHED = {
    "dolphins": (
        (2, 0.2, 0.0, -1.968893, -1.968329, 107.03, 2.55),
        (2, 0.2, 0.05, -1.969080, -1.968128, 56.99, 2.96),
        (3, 0.3, 0.0, -2.913601, -2.915384, 160.57, 5.39),
        (3, 0.3, 0.05, -2.921634, -2.922252, 71.83, 8.39),
    ),
    "les miserables": (
        (2, 0.2, 0.0, -1.937268, -1.935365, 453.96, 7.10),
        (2, 0.3, 0.0, -1.949212, -1.945632, 447.20, 10.24),
        (3, 0.2, 0.05, -2.845720, -2.845070, 261.64, 13.53),
        (3, 0.3, 0.05, -2.859959, -2.859565, 267.07, 19.31),
    ),
}


def sdp_table(bench: Bench) -> None:
    report = bench.report
    report.notes += [
        "Both graphs are unweighted, and the model is the published one.",
        "A low-rank value is local, and one below the SDP's violates a constraint. That is so for the "
        "published values on dolphins at k = 3.",
    ]
    report.differences += [
        "The SDP is solved by SCS, not CVX. lowrank is neotag's own solver; alm follows the slides' method.",
        "The published times are from another machine and other software.",
        *(["Quick mode: one row a graph, and no alm."] if bench.quick else []),
    ]
    graphs: dict[str, Any] = {}
    if files := bench.files("dolphins/dolphins.gml"):
        graphs["dolphins"] = read_graph(files[0])
    graphs["les miserables"] = nx.les_miserables_graph()
    preload("cluster", "sdp")
    for name, graph in graphs.items():
        rows = PUBLISHED[name][2:3] if bench.quick else PUBLISHED[name]
        for k, overlap, outliers, *published in rows:
            bench.progress(name, f"k {k}, overlap {overlap}, outliers {outliers}")
            problem = ClusteringProblem.from_graph(graph, k, overlap, outliers, weight=None)
            solved = {
                method: timed(partial(bench.solve, relax, problem, method=method, model="published"))
                for method in ("sdp", "lowrank", *([] if bench.quick else ["alm"]))
            }
            sdp = solved["sdp"]
            lowrank = solved["lowrank"]
            setting = {"graph": name, "k": k, "overlap": overlap, "outliers": outliers}
            report.add(
                "Objective",
                **setting,
                published_sdp=published[0],
                sdp=sdp.objective,
                sdp_violation=sdp.max_violation,
                published_lowrank=published[1],
                lowrank=lowrank.objective,
                lowrank_violation=lowrank.max_violation,
            )
            times = {f"{method}_seconds": result.seconds["total"] for method, result in solved.items()}
            report.add(
                "Time", **setting, published_sdp_s=published[2], published_lowrank_s=published[3], **times
            )
