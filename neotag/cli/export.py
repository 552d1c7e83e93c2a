"""``neotag export``."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import neotag
from neotag.cli.command import command
from neotag.cli.describe import TAGGED_CLUSTERS
from neotag.cli.flags import FlagGroup, Given, flag
from neotag.cli.formulation_flags import FORMULATION, chosen_formulation
from neotag.cli.inputs import DATA, FILES, POINT_FILES, read_points, read_tagged_clusters
from neotag.cli.output import print_json, print_line, say_notes
from neotag.cli.solving import PROBLEM, SEED, TAG_CHOICE
from neotag.errors import InputError

_EXPORT = FlagGroup(
    "Export",
    flag(
        "-o --output FILE",
        "A description: .lp, .mps, .cnf or .dat. Clusters: .dat-s (SDPA), or .lp or .mps for a formulation.",
        required=True,
    ),
    flag("--presolve/--no-presolve", "Write the reduced model, with the same optimum.", default=False),
    flag("--model NAME", "The SDP: tight (the default) or published."),
    flag("--json", "Print the files written as JSON."),
    # Accepted, and not shown, so that a describe command line can be reused as it is.
    flag("--solver NAME", ""),
    flag("--time-limit SECONDS", "", type=float),
)


@command(
    *(_EXPORT, *TAGGED_CLUSTERS, *FORMULATION, DATA, PROBLEM, SEED, FILES),
    example="neotag export --tags tags.csv --clusters clusters.json -o model.lp",
    common="--tags --clusters --formulation --graph -k --objective -o",
)
def export(given: Given) -> None:
    """Write a description model, or a clustering model, for an outside solver."""
    from neotag.api.export import check_suffix
    from neotag.io.atomic import check_writable

    clustering = any(map(given.get, POINT_FILES)) or bool(given.table and given.of(PROBLEM))
    _check_flags(given, clustering)
    check_suffix(given.output, clustering)
    check_writable(given.output)
    if given.solver is not None or given.time_limit is not None:
        say_notes(["export solves nothing, so --solver and --time-limit have no effect."])
    problem: Any
    if clustering:
        model = given.model
        data = read_points(given, with_tags=bool(given.tags))
        request = data.clustering_problem(given.of(PROBLEM, TAG_CHOICE))
        problem = neotag.estimate_parameters(request, given.seed)
    else:
        model = chosen_formulation(given)
        problem = read_tagged_clusters(given).description_problem(given.of(*TAGGED_CLUSTERS))
    written = list(map(str, neotag.export(problem, model, given.output, presolve=given.presolve)))
    if given.json:
        print_json({"format_version": 1, "files": written})
    else:
        print_line(f"Wrote {', '.join(written)}")
    has_name_map = len(written) > 1
    say_notes(_notes(Path(written[1]), problem.notes) if has_name_map else problem.notes)


def _check_flags(given: Given, clustering: bool) -> None:
    has_no_data = not (clustering or given.tags or given.table)
    has_idle_tags = clustering and given.tags and given.objective == "ncut"  # other objectives may use them
    if has_no_data or has_idle_tags:
        raise InputError(
            "Give --tags or --table for a description model, or --graph or --vectors for a clustering model."
        )
    if clustering and given.of(*FORMULATION):
        raise InputError(
            "--formulation and its constraints do not fit a clustering model; it takes --objective."
        )
    if not clustering and (given.model is not None or given.of(PROBLEM)):
        raise InputError("--model, -k and the other clustering flags do not fit a description model.")


def _notes(name_map: Path, on_the_input: Sequence[str]) -> list[str]:
    saved = json.loads(name_map.read_bytes())
    # In the file, a note no longer says whether it is a detail.
    notes = [*on_the_input, *(note for note in saved["notes"] if note not in on_the_input)]
    weights = saved.get("objective", {})
    if len(weights) > 1:
        first, second = weights
        notes.append(
            f"The objective is {first} + {weights[second]:g} x {second}; "
            f"the whole part of its optimum is the optimum of {first}."
        )
    return notes
