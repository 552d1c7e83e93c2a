"""``neotag cluster`` and ``neotag relax``."""

from collections import Counter
from itertools import chain
from typing import TYPE_CHECKING

from neotag.cli.command import command
from neotag.cli.flags import Given
from neotag.cli.inputs import DATA, FILES, TAGS
from neotag.cli.output import print_line, print_outcome, print_table
from neotag.cli.solving import (
    CONSTRAINTS_ALIAS,
    METHOD,
    OUTPUT,
    PROBLEM,
    RELAX,
    RUN,
    SDP_ALIASES,
    TAG_CHOICE,
    solve,
)
from neotag.labels import counted, preview

if TYPE_CHECKING:
    from neotag.results import Cover, Relaxation

_NAMED = 8


@command(
    *(DATA, TAGS, TAG_CHOICE, PROBLEM, METHOD, SDP_ALIASES, CONSTRAINTS_ALIAS, FILES, RUN, OUTPUT),
    example="neotag cluster --graph edges.csv -k 4 --overlap 0.2 -o clusters.json",
    common="--graph --vectors -k --overlap --outliers --objective --truth --time-limit -o",
)
def cluster(given: Given) -> int:
    """Find clusters that may overlap and leave items out."""
    return solve("cluster", given, show_cover)


@command(
    *(DATA, TAGS, TAG_CHOICE, PROBLEM, RELAX, SDP_ALIASES, CONSTRAINTS_ALIAS, FILES, RUN, OUTPUT),
    example="neotag relax --graph edges.csv -k 3 --overlap 0.2 --method sdp --model published",
    common="--graph --vectors -k --overlap --outliers --method --model -o",
)
def relax(given: Given) -> int:
    """Solve the SDP or its low-rank model, without rounding."""
    return solve("relax", given, show_relaxation)


def _value(number: float) -> str:
    return f"{number:.6f}" if 1e-4 <= abs(number) < 1e9 or number == 0 else f"{number:.6e}"


def _print_objective(result: "Cover | Relaxation") -> None:
    bound = (
        "" if result.bound is None else f" (lower bound {_value(result.bound)}, gap {result.gap or 0:.3g})"
    )
    print_line(f"Objective: {'none' if result.objective is None else _value(result.objective)}{bound}")


def _print_diagnostics(result: "Cover") -> None:
    scores = result.metrics
    overlapping = f" ({scores['overlapping_modularity']:.4f} in its overlapping form)" * bool(result.bridges)
    largest = f"the largest cluster holds {scores['largest_share']:.0%} of the nodes"
    print_line(f"Modularity: {scores['modularity']:.4f}{overlapping}; {largest}")
    faults = {
        "In pieces": [f"{name} ({count:,})" for name, count in enumerate(result.pieces) if count > 1],
        "Nested": [f"{inner} in {outer}" for inner, outer in result.nested],
    }
    for fault, clusters in faults.items():
        if clusters:
            more = f" and {len(clusters) - _NAMED:,} more" * (len(clusters) > _NAMED)
            print_line(f"{fault}: cluster{'s' * (len(clusters) > 1)} {', '.join(clusters[:_NAMED])}{more}")


def show_cover(result: "Cover") -> None:
    print_outcome(result)
    if not result.clusters:
        return
    _print_objective(result)
    scores = result.metrics
    if "normalized_cut" in scores:
        print_line(
            f"Normalised cut: {scores['normalized_cut']:.6f}; mean conductance {scores['conductance']:.4f}"
        )
    if "modularity" in scores:
        _print_diagnostics(result)
    table = result.summary()
    table[table.columns[3]] = table[table.columns[3]].map(
        "{:.6f}".format if "normalised cut" in table else _value
    )
    print_line()
    print_table(list(table.columns), table.itertuples(index=False), left=["cluster", "members"])
    shared = sum(count > 1 for count in Counter(chain.from_iterable(result.clusters)).values())
    print_line()
    print_line(
        f"Of {counted(len(result.items), 'item')}, {shared:,} in several clusters "
        f"and {len(result.unassigned):,} in none."
    )
    if result.bridges:
        print_line(f"Bridges, the strongest first: {preview(result.bridges, 8)}.")
    if "f1" in scores:
        print_line(
            f"Against the truth: F1 {scores['f1']:.3f} (by true class {scores['f1_truth']:.3f}, by cluster "
            f"{scores['f1_found']:.3f}), overlapping NMI {scores['overlapping_nmi']:.3f}, "
            f"Omega {scores['omega']:.3f}."
        )
        print_line(f"Control: one cluster of everything has F1 {scores['f1_control']:.3f} by true class.")


def show_relaxation(result: "Relaxation") -> None:
    print_outcome(result)
    print_line(f"Model: {result.parameters['model']}, after {counted(result.iterations, 'iteration')}")
    _print_objective(result)
    if result.max_violation is not None:
        print_line(f"Largest violation: {result.max_violation:.1e}")
