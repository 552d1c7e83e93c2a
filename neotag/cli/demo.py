"""``neotag demo``: the whole job on data that ships with NetworkX and scikit-learn."""

from typing import TYPE_CHECKING, Any

import click

import neotag
from neotag.cli.command import command
from neotag.cli.flags import FlagGroup, Given, flag
from neotag.cli.output import print_line, print_result, print_table, progress_display, say
from neotag.cli.solving import SEED
from neotag.control import Progress

if TYPE_CHECKING:
    from neotag.results import Explanation, Relaxation, Result

_PAPERS = FlagGroup("Demo", flag("--papers", "Show the papers' models, and the SDP beside low-rank."))


def _southern_women(seed: int, progress: Progress) -> "Explanation":
    import networkx as nx

    attendance = nx.davis_southern_women_graph()
    women = attendance.graph["top"]
    ties = nx.bipartite.weighted_projected_graph(attendance, women)
    problem = neotag.ClusteringProblem.from_graph(ties, k=2, overlap=0.15)
    events = {woman: list(attendance[woman]) for woman in women}
    return neotag.explain(problem, events, seed=seed, progress=progress)


def _relaxations(seed: int, progress: Progress) -> list["Relaxation"]:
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


@command(_PAPERS, SEED, example="neotag demo", common="--papers --seed")
def demo(given: Given) -> None:
    """Discover the clusters of a real network and of a real table. Needs no files."""
    say("The first run compiles the solvers, which can take a minute; later runs start at once.")
    if given.papers:
        _show_papers(given)
    else:
        _show_network(given)
        _show_table(given)
        print_line("\nThe papers' models, and the SDP beside the low-rank solver: neotag demo --papers")
    print_line("Next, your own data: neotag discover --graph edges.csv --tags tags.csv, or --table data.csv")


def _discovered(given: Given, data: object, **settings: Any) -> "Explanation":
    with progress_display() as progress:
        found = neotag.discover(data, seed=given.seed, progress=progress, **settings)
    _stop_if_interrupted(found)
    return found


def _show_network(given: Given) -> None:
    import networkx as nx

    found = _discovered(given, nx.les_miserables_graph())
    print_line("== A network ==")
    print_line("Les Miserables (Knuth, 1993): 77 characters, tied by the chapters that they share.\n")
    print_result(found)


def _show_table(given: Given) -> None:
    from sklearn.datasets import load_wine

    wines = load_wine(as_frame=True)
    found = _discovered(given, wines.data)
    print_line("\n== A table ==")
    print_line("Wine (Forina and others; UCI): 13 measurements of 178 wines. Their cultivars are withheld.\n")
    print_result(found)
    print_line("\nThe clusters beside the three cultivars:")
    counts = (wines.target[list(members)].value_counts() for members in found.clustering.clusters)
    rows = [(at, *(each.get(kind, 0) for kind in range(3))) for at, each in enumerate(counts)]
    print_table(["cluster", "cultivar 1", "cultivar 2", "cultivar 3"], rows, left=["cluster"])


def _show_papers(given: Given) -> None:
    with progress_display() as progress:
        explanation = _southern_women(given.seed, progress)
    _stop_if_interrupted(explanation)
    print_line("Southern Women (Davis, Gardner and Gardner, 1941): 18 women, tied by how many social events")
    print_line("they shared, and tagged with the events they went to. Two clusters, overlap 0.15.\n")
    print_result(explanation)

    with progress_display() as progress:
        relaxations = _relaxations(given.seed, progress)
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
    print_line()
