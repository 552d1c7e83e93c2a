"""``neotag verify``."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neotag.cli.command import command
from neotag.cli.describe import TAGGED_CLUSTERS
from neotag.cli.flags import FlagGroup, Given, argument, flag
from neotag.cli.formulation_flags import FORMULATION, KEYWORDS, chosen_formulation
from neotag.cli.inputs import DATA, FILES, point_files, read_points, read_tagged_clusters
from neotag.cli.output import ExitCode, print_json, print_line, print_result, say, say_notes
from neotag.cli.segment import read_segment_files
from neotag.cli.solving import PROBLEM
from neotag.errors import InputError, NeotagWarning

if TYPE_CHECKING:
    from neotag.inputs.datasets import Dataset
    from neotag.problems import ClusteringProblem

_VERIFY = FlagGroup(
    "Verify",
    argument("answer"),
    flag("--model --names FILE", "The exported model that was solved, or its name map."),
    flag("-o --output FILE", "Save the checked result."),
    flag("--json", "Print the checked result as JSON."),
)


@command(
    *(_VERIFY, *TAGGED_CLUSTERS, *FORMULATION, DATA, PROBLEM, FILES),
    example="neotag verify result.json --graph edges.csv --tags tags.csv",
    common="--graph --vectors --tags --clusters --model",
)
def verify(given: Given) -> int:
    """Check a saved result, or an outside solver's solution, against the data."""
    from neotag.api import verify as api
    from neotag.io.result_files import load, save
    from neotag.results import Cover, Explanation, Relaxation
    from neotag.results.series import DescriptionSeries

    answer = given.answer
    tag_settings = given.of(*TAGGED_CLUSTERS)
    saved = load(answer) if api.is_saved_result(answer) else None
    # None stands for the recorded formulation, and a bare name keeps the recorded keywords.
    formulation = chosen_formulation(given) if given.of(*KEYWORDS) else given.formulation
    problem: Any
    tags: Any = None
    if isinstance(saved, Explanation) and saved.are_segments:
        problem, tags, table, _ = read_segment_files(given)
        tags = tags if table is None else table
    elif isinstance(saved, Cover | Relaxation | Explanation):
        made_from = saved.clustering if isinstance(saved, Explanation) else saved
        if not point_files(given):
            raise InputError(
                f"{answer} holds a {saved.kind}; give the --graph or --vectors that it was made from."
            )
        described = isinstance(saved, Explanation) and saved.description is not None
        problem, data = _clustering_problem(made_from.parameters, given, described)
        tags = data.tags(tag_settings) if described else None
    elif saved is None and point_files(given) and not _names_clusters(given):
        from neotag.api.formulation_files import name_map_of

        problem, _ = _clustering_problem(name_map_of(answer, given.model).parameters, given, described=False)
    else:
        problem = read_tagged_clusters(given).description_problem(tag_settings)
    with warnings.catch_warnings(record=True, action="always", category=NeotagWarning) as unchecked:
        result = api.verify(
            problem, answer if saved is None else saved, formulation, model=given.model, tags=tags
        )
    if given.output is not None:
        save(result, given.output)
    answers = result.points if isinstance(result, DescriptionSeries) else [result]
    has_answer = any(each.objective is not None for each in answers)
    if given.json:
        print_json(result.to_dict() | {"verified": has_answer})
    elif has_answer:
        _show(result, answer, outside=saved is None)
    say_notes(result.notes if saved is None else [str(each.message) for each in unchecked])
    if not has_answer:
        say(f"{answer} holds no answer to check.")
    return ExitCode.ANSWER if has_answer else ExitCode.NO_ANSWER


def _names_clusters(given: Given) -> bool:
    return bool(given.clusters or given.cluster_column or given.period_column)


def _clustering_problem(
    parameters: Mapping[str, Any], given: Given, described: bool
) -> tuple["ClusteringProblem", "Dataset"]:
    if given.graph and parameters.get("weighted") is False and not given.weight_column:
        given = given.but(unweighted=True)
    data = read_points(given, with_tags=described or "use_tags" in parameters)
    settings = _problem_settings(parameters, given) | given.of(*TAGGED_CLUSTERS)
    return data.clustering_problem(settings), data


def _problem_settings(parameters: Mapping[str, Any], given: Given) -> dict[str, Any]:
    """The problem as the result records it, unless -k shows that the flags describe it."""
    if given.k is not None:
        return given.of(PROBLEM)
    if not {"k", "overlap", "outliers"} <= parameters.keys():
        raise InputError("The result does not record its problem; give -k, --overlap and --outliers.")
    recorded = {each.name: parameters.get(each.name) for each in PROBLEM.flags}
    if parameters.get("free_k"):
        recorded["k"] = "auto"
    if point_files(given) != ["vectors"]:
        del recorded["kernel"]
    if ":" in (recorded["objective"] or "") and recorded["objective"] != given.objective:
        raise InputError(
            f"A saved result may not name code to run; give --objective {recorded['objective']}."
        )
    recorded["use_tags"] = bool(recorded["use_tags"])
    return given.but(**recorded).of(PROBLEM) | given.of(PROBLEM)


def _show(result: Any, path: Path, outside: bool) -> None:
    from neotag.report import overview
    from neotag.report.listing import ALL_DIGITS
    from neotag.results.series import DescriptionSeries

    if outside:
        print_result(result)
        print_line()
    if isinstance(result, DescriptionSeries):
        print_line(f"Verified: each description in {path} is valid.")
    elif result.kind == "explanation" and result.description is not None and not result.are_segments:
        print_line(f"Verified: {path} is a valid explanation.")
        for part, figures in (("clustering", result.clustering), ("description", result.description)):
            for name, value in list(overview.values(figures, ALL_DIGITS).items())[:1]:
                print_line(f"Its {part} has {name} {value}.")
    elif result.parameters.get("maximised"):
        name, value = next(iter(overview.values(result, ALL_DIGITS).items()))
        print_line(f"Verified: {path} is a valid {result.kind}, with {name} {value}.")
    else:
        print_line(f"Verified: {path} is a valid {result.kind}, with objective {result.objective:.10g}.")
    if result.kind == "explanation" and result.are_segments:
        print_line("Each rule matches exactly the members of its cluster.")
    if not outside and (result.status == "optimal" or result.bound is not None):
        print_line("Its bound, and so any claim of optimality, rests on the solver and was not proved again.")
