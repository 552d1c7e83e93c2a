"""``neotag export``."""

import json
from pathlib import Path
from typing import Annotated, Any

from neotag.cli.cluster import ProblemOptions
from neotag.cli.formulation_options import FormulationOptions
from neotag.cli.inputs import ClusterInput, DataInput, FileOptions, TagInput
from neotag.cli.options import option, with_option_groups
from neotag.cli.output import print_line, say
from neotag.errors import InputError


@with_option_groups
def export(
    output: Annotated[
        Path,
        option(
            "Export",
            "With --tags: .lp, .mps, .cnf or .dat (Pyomo). With --graph or --vectors: .dat-s (SDPA).",
            "-o",
            "--output",
            metavar="FILE",
        ),
    ],
    tags: TagInput,
    clusters: ClusterInput,
    formulation_flags: FormulationOptions,
    data: DataInput,
    shape: ProblemOptions,
    files: FileOptions,
    presolve: Annotated[
        bool, option("Export", "Write the reduced model, with the same optimum.", "--presolve/--no-presolve")
    ] = False,
    model: Annotated[
        str | None, option("Export", "The SDP: tight (the default) or published.", metavar="NAME")
    ] = None,
    as_json: Annotated[bool, option("Export", "Print the files written as JSON.", "--json")] = False,
    # So that a describe command line can be reused as it is.
    solver: Annotated[str | None, option("Export", "Ignored.", hidden=True)] = None,
    seed: Annotated[int, option("Export", "Ignored.", hidden=True)] = 0,
    time_limit: Annotated[float | None, option("Export", "Ignored.", hidden=True)] = None,
) -> None:
    """Write a description model, or the clustering SDP, for an outside solver."""
    from neotag.api import export as api
    from neotag.io.atomic import check_writable

    clustering = any(data.paths)
    if clustering == (tags.tags is not None):
        raise InputError(
            "Give --tags for a description model, or --graph or --vectors for the clustering SDP."
        )
    if clustering and formulation_flags.given:
        raise InputError("--formulation and its constraints do not fit the clustering SDP; it takes --model.")
    if not clustering and (model is not None or shape != ProblemOptions()):
        raise InputError("--model, -k and the other clustering flags do not fit a description model.")
    api.check_suffix(output, clustering)
    check_writable(output)
    if solver is not None or time_limit is not None:
        say("Note: export solves nothing, so --solver and --time-limit have no effect.")
    formulation: Any = model if clustering else formulation_flags.make(files)
    problem = shape.problem(data.read(files)) if clustering else clusters.problem(tags, files)
    if clustering:
        from neotag.api.clustering import estimate_parameters

        problem = estimate_parameters(problem, seed)  # type: ignore[arg-type]
    written = api.export(problem, formulation, output, presolve=presolve)
    for note in problem.notes if clustering else _notes(written[1]):
        say(f"Note: {note}")
    if as_json:
        print(json.dumps({"format_version": 1, "files": list(map(str, written))}))
    else:
        print_line(f"Wrote {', '.join(map(str, written))}")


def _notes(name_map: Path) -> list[str]:
    saved = json.loads(name_map.read_bytes())
    notes, weights = saved["notes"], saved["objective"]
    if len(weights) > 1:
        first, second = weights
        notes.append(
            f"The objective is {first} + {weights[second]:g} x {second}; "
            f"the whole part of its optimum is the optimum of {first}."
        )
    return notes
