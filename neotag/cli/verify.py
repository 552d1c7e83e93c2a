"""``neotag verify``."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from neotag.cli.cluster import ProblemOptions
from neotag.cli.describe import show_description
from neotag.cli.formulation_options import FormulationOptions
from neotag.cli.inputs import ClusterInput, DataInput, FileOptions, InputData, TagInput, read_data_and_tags
from neotag.cli.options import option, with_option_groups
from neotag.cli.output import ExitCode, print_line, say
from neotag.errors import InputError

if TYPE_CHECKING:
    from neotag.problems import ClusteringProblem
    from neotag.results import Result


@with_option_groups
def verify(
    answer: Annotated[
        Path,
        typer.Argument(
            help="A saved result, or a solution of HiGHS, CBC, GLPK or a SAT solver.", metavar="FILE"
        ),
    ],
    tags: TagInput,
    clusters: ClusterInput,
    formulation_flags: FormulationOptions,
    data: DataInput,
    shape: ProblemOptions,
    files: FileOptions,
    model: Annotated[
        Path | None,
        option(
            "Verify",
            "The exported model that was solved, or its name map.",
            "--model",
            "--names",
            metavar="FILE",
        ),
    ] = None,
    output: Annotated[
        Path | None, option("Verify", "Save the checked result.", "-o", "--output", metavar="FILE")
    ] = None,
    as_json: Annotated[bool, option("Verify", "Print the checked result as JSON.", "--json")] = False,
) -> None:
    """Check a saved result, or an outside solver's solution, against the data."""
    from neotag.api import verify as api
    from neotag.io.result_files import load, save
    from neotag.results import Cover, Explanation, Relaxation

    saved = load(answer) if api.is_saved_result(answer) else None
    formulation = _formulation(formulation_flags, files)
    problem: Any
    table = None
    if isinstance(saved, Cover | Relaxation | Explanation):
        made_from = saved.clustering if isinstance(saved, Explanation) else saved
        if not any(data.paths):
            raise InputError(
                f"{answer} holds a {saved.kind}; give the --graph or --vectors that it was made from."
            )
        if data.graph and made_from.parameters.get("weighted") is False and not data.weight_column:
            data = replace(data, unweighted=True)
        read, table = (
            read_data_and_tags(data, tags, files) if made_from is not saved else (data.read(files), None)
        )
        problem = _clustering_problem(made_from, shape, read)
    else:
        problem = clusters.problem(tags, files)
    result = api.verify(problem, answer if saved is None else saved, formulation, model=model, tags=table)
    if output is not None:
        save(result, output)
    has_answer = any(each.objective is not None for each in getattr(result, "points", [result]))
    for note in result.notes if saved is None else ():
        say(f"Note: {note}")
    if as_json:
        print(json.dumps(result.to_dict() | {"verified": has_answer}, allow_nan=False))
    elif has_answer:
        _show(result, answer, outside=saved is None)
    if not has_answer:
        say(f"{answer} holds no answer to check.")
        raise typer.Exit(ExitCode.NO_ANSWER)


def _formulation(flags: FormulationOptions, files: FileOptions) -> Any:
    """None for the recorded one; a bare name, which keeps the recorded options; or what the flags make."""
    return flags.make(files) if replace(flags, formulation=None).given else flags.formulation


def _clustering_problem(result: "Result", flags: ProblemOptions, read: InputData) -> "ClusteringProblem":
    """The problem as the result records it, unless -k shows that the flags describe it."""
    if flags.k is not None:
        return flags.problem(read)
    saved = result.parameters
    if not {"k", "overlap", "outliers"} <= saved.keys():
        raise InputError("The result does not record its problem; give -k, --overlap and --outliers.")
    preparation = {name: saved[name] for name in ("standardize", "kernel", "gamma") if saved.get(name)}
    amounts: dict[str, Any] = {
        name: repr(saved[name]) for name in ("overlap", "outliers") if getattr(flags, name) == "0"
    }
    return replace(flags, k=saved["k"], **amounts, **(preparation if read.kind == "vectors" else {})).problem(
        read
    )


def _show(result: Any, path: Path, outside: bool) -> None:
    if outside:
        show_description(result)
        print_line()
    if hasattr(result, "points"):
        print_line(f"Verified: each description in {path} is valid.")
    else:
        print_line(f"Verified: {path} is a valid {result.kind}, with objective {result.objective:.10g}.")
    if not outside and (result.status == "optimal" or result.bound is not None):
        print_line(
            "Its lower bound, and so any claim of optimality, rests on the solver and was not proved again."
        )
