"""``neotag demo``: the whole job on data that ships with NetworkX."""

from typing import TYPE_CHECKING

import click

import neotag
from neotag.cli.command import command
from neotag.cli.explain import show_explanation
from neotag.cli.flags import Given
from neotag.cli.output import print_line, print_table, progress_display, say
from neotag.cli.solving import SEED
from neotag.control import Progress

if TYPE_CHECKING:
    from neotag.results import Explanation, Relaxation, Result


def _southern_women(seed: int, progress: Progress) -> "Explanation":
    import networkx as nx

    attendance = nx.davis_southern_women_graph()
    women = attendance.graph["top"]
    ties = nx.bipartite.weighted_projected_graph(attendance, women)
    problem = neotag.ClusteringProblem.from_graph(ties, k=2, overlap=0.15)
    events = {woman: list(attendance[woman]) for woman in women}
    return neotag.explain(problem, events, seed=seed, progress=progress)


def _les_miserables(seed: int, progress: Progress) -> list["Relaxation"]:
    import networkx as nx

    problem = neotag.ClusteringProblem.from_graph(nx.les_miserables_graph(), 3, 0.2, 0.05, weight=None)
    # Once unmeasured, so that compiling the solver is not counted as solving.
    neotag.relax(problem, method="lowrank", model="published", restarts=1, progress=progress)
    return [
        neotag.relax(problem, method=method, model="published", seed=seed, progress=progress)
        for method in ("sdp", "lowrank")
    ]


def _stop_if_interrupted(*results: "Result") -> None:
    if any(result.stop_reason == "interrupted" for result in results):
        raise click.Abort


@command(SEED, example="neotag demo", common="--seed")
def demo(given: Given) -> None:
    """Cluster and explain a real network; then SDP beside low-rank. Needs no files."""
    say("The first run compiles the solvers, which can take a minute; later runs start at once.")
    with progress_display() as progress:
        explanation = _southern_women(given.seed, progress)
    _stop_if_interrupted(explanation)
    print_line("Southern Women (Davis, Gardner and Gardner, 1941): 18 women, tied by how many social events")
    print_line("they shared, and tagged with the events they went to. Two clusters, overlap 0.15.\n")
    show_explanation(explanation)
    first, second = explanation.clustering.clusters
    print_line(f"In both circles: {', '.join(str(woman) for woman in first if woman in second)}.")

    with progress_display() as progress:
        relaxations = _les_miserables(given.seed, progress)
    _stop_if_interrupted(*relaxations)
    print_line("\nLes Miserables (Knuth, 1993): the full SDP beside the low-rank solver.")
    print_line("77 characters; the published model with k 3, overlap 0.2 and outliers 0.05.\n")
    rows = [
        (
            name,
            each.status,
            f"{each.objective:.6f}",
            f"{each.max_violation:.0e}",
            f"{each.seconds['total']:.3f}",
        )
        for name, each in zip(("SDP (SCS)", "low-rank"), relaxations, strict=True)
    ]
    print_table(["method", "status", "objective", "violation", "seconds"], rows, left=["method", "status"])
    print_line("\nNext, your own data: neotag explain --graph edges.csv --tags tags.csv -k 4 --overlap 0.2")
