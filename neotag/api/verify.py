"""`verify`: recheck a saved result, or the solution file of an outside solver, against the data."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neotag.context import Context
from neotag.errors import InputError, NeotagWarning, VerificationError
from neotag.evaluation.explanation import check_headline
from neotag.io.result_files import load
from neotag.models.clustering.formulation import formulation_of
from neotag.models.clustering.pair_objectives import is_on_pairs
from neotag.problems import ClusteringProblem, DescriptionProblem
from neotag.problems.clustering import ClusteringRequest
from neotag.problems.clustering_inputs import Asked
from neotag.problems.earlier_tables import with_flags_as_numbers
from neotag.problems.fingerprint import check_same_input
from neotag.problems.objectives import Objective, objective_options
from neotag.results import Cover, Description, Explanation, Relaxation, Result
from neotag.results.series import DescriptionSeries

if TYPE_CHECKING:
    from neotag.io.model_names import NameMap
    from neotag.models.description.formulation import Formulation


def verify(
    problem: DescriptionProblem | ClusteringProblem,
    answer: Result | str | os.PathLike[str],
    formulation: "Formulation | str | None" = None,
    *,
    model: str | os.PathLike[str] | None = None,
    tags: Any = None,
) -> Result:
    """Check that an answer is valid and that its figures are right, or raise `VerificationError`.

    The check knows no solver. It confirms an answer, but not that it is optimal or that none exists.

    Parameters
    ----------
    answer : a result, its saved file, or the solution file of HiGHS, CBC, GLPK or a SAT solver.
    formulation : by default the one recorded in the result or the name map. Needed for a ``module:Class``.
    model : the exported file, if its name map is not the only one beside the solution.
    tags : the tags, when the answer is an `Explanation` and `problem` its clustering problem.
        For segments, the table or the tags that define them. A table that was segmented by its own columns
        may stand in for `problem`.

    Returns
    -------
    The result itself, or the outside solution as a `Description` or `Cover` with the status "feasible"
    ("unknown" if the file holds no answer).
    """
    if not isinstance(answer, Result):
        path = Path(answer).expanduser()
        if not is_saved_result(path):
            if isinstance(problem, ClusteringProblem):
                return _verify_outside_cover(problem, path, model)
            from neotag.api.verify_description import verify_solution

            return verify_solution(_described(problem, "solution file"), path, formulation, model)
        answer = load(path)
    if answer.names:
        verify(problem, _as_found(answer, problem), formulation, tags=tags)
    elif isinstance(answer, Explanation) and answer.are_segments:
        _verify_segments(problem, answer, tags)
    elif isinstance(answer, Explanation) and answer.description is None:
        verify(problem, answer.clustering)
        check_headline(answer)
    elif isinstance(answer, Explanation):
        if tags is None:
            raise InputError(
                "An explanation is checked against its clustering problem and its tags; give both."
            )
        verify(problem, answer.clustering)
        if answer.clustering.clusters and answer.description is not None:
            verify(DescriptionProblem.from_tags(tags, answer.clustering), answer.description, formulation)
        check_headline(answer)
    elif isinstance(answer, Description):
        from neotag.api.verify_description import verify_saved

        described = _described(problem, "description")
        if answer.columns is None and described.input_hash != answer.input_hash:
            described = with_flags_as_numbers(described)
        check_same_input(described.input_hash, answer.input_hash, "result")
        verify_saved(described, answer, formulation)
    elif isinstance(answer, DescriptionSeries):
        for point in answer:
            verify(problem, point, formulation)
    elif isinstance(answer, Cover | Relaxation):
        _verify_clustering(problem, answer)
    else:
        raise InputError(f"A {answer.kind} cannot be verified.")
    return answer


def _as_found(result: Result, problem: DescriptionProblem | ClusteringProblem) -> Result:
    """Its input hash and its formulation know the clusters by their first names."""
    return result.without_names(problem.cluster_names if isinstance(problem, DescriptionProblem) else ())


def is_saved_result(path: Path) -> bool:
    """Whether a file is JSON, as neotag's results are and no solver's solutions."""
    try:
        with path.open("rb") as stream:
            start = stream.read(64)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return ".json" in path.suffixes or start.lstrip().startswith(b"{")


def _verify_segments(data: Any, found: Explanation, tags: Any) -> None:
    from neotag.api.segments import as_segmented
    from neotag.evaluation.segments import verify_rules

    problem, source = as_segmented(data, found, tags)
    verify(problem, found.clustering)
    verify_rules(source, found)
    check_headline(found)


def _described(problem: Any, what: str) -> DescriptionProblem:
    if not isinstance(problem, DescriptionProblem):
        raise InputError(f"A {what} is checked against a DescriptionProblem, not a {type(problem).__name__}.")
    return problem


def _verify_clustering(problem: Any, result: Cover | Relaxation) -> None:
    from neotag.evaluation.cover import verify_clusters, verify_cover, verify_relaxation, with_total_of

    if not isinstance(problem, ClusteringProblem):
        raise InputError(
            f"A {result.kind} is checked against a ClusteringProblem, not a {type(problem).__name__}."
        )
    problem = _with_recorded_constraints(_as_solved(problem, result), result)
    if isinstance(result, Cover) and "segments" in result.parameters:
        problem = with_total_of(problem, sum(map(len, result.clusters)))
    try:
        if isinstance(result, Cover) and result.clusters and _is_pyomo_only(problem):
            from neotag.evaluation.formulated import verify_formulated  # Pyomo is slow to load

            verify_formulated(problem, result)
        elif isinstance(result, Cover):
            verify_cover(problem, result)
        elif result.objective is not None:
            verify_relaxation(problem, result)
    except VerificationError:
        cause = _why_not_rebuilt(problem, result)
        if cause is None:
            raise
        if isinstance(result, Relaxation):
            raise InputError(f"This relaxation cannot be checked, since {cause}.") from None
        verify_clusters(problem, result)
        _warn(f"The clusters are valid, but the objective's value was not checked, since {cause}.")


def _verify_outside_cover(
    problem: ClusteringProblem, path: Path, model: str | os.PathLike[str] | None
) -> Cover:
    from neotag.api import formulation_files  # Pyomo is slow to load

    if formulation_of(problem) is None:
        raise InputError(
            "A solution file is checked against tags and their clusters, or against data whose clustering "
            "objective is a formulation, such as modularity."
        )
    names = formulation_files.name_map_of(path, model)
    return formulation_files.read_cover(_as_solved(problem, names), path, names)


def _is_pyomo_only(problem: ClusteringProblem) -> bool:
    return formulation_of(problem) is not None and not is_on_pairs(problem)


def _as_solved(problem: ClusteringProblem, result: "Cover | Relaxation | NameMap") -> ClusteringProblem:
    """The problem, with whatever it leaves open as the result records it."""
    recorded = result.parameters
    request = ClusteringRequest.of(problem)
    objective = _as_recorded(request.objective, recorded)
    check_same_input(problem.input_hash, result.input_hash, "result")
    seed = recorded.get("objective_seed", 0)
    is_resolved = not isinstance(problem, ClusteringRequest)
    if is_resolved and problem.preparation.get("objective_seed", 0) == seed:
        return problem
    k, overlap, outliers = request.asked
    asked = Asked(
        k=recorded["k"] if request.is_k_open else k,
        overlap=recorded["overlap"] if overlap is None else overlap,
        outliers=recorded["outliers"] if outliers is None else outliers,
    )
    return replace(request, asked=asked, objective=objective).problem(Context(seed=seed))


def _as_recorded(objective: Objective | None, recorded: Mapping[str, Any]) -> Objective | None:
    """The objective, with the result's value for each of its options that is None, and so open."""
    default = "ncut" if recorded.get("data") == "graph" else "k-means"
    used = recorded.get("objective", default)
    if objective is None and used == default:
        return None
    if objective is None or objective.name != used:
        name = "k-means" if objective is None else objective.name
        raise InputError(f"The result has the objective {used}, and the problem {name}.")
    filled = {}
    for name, value in objective_options(objective).items():
        saved = recorded.get("objective_options", {}).get(name, value)
        if value is None and saved is not None:
            filled[name] = saved
        elif value != saved:
            raise InputError(f"The result's objective has {name} {saved!r}, and the problem's {value!r}.")
    return replace(objective, **filled) if filled else objective  # type: ignore[type-var]


def _with_recorded_constraints(problem: ClusteringProblem, result: Cover | Relaxation) -> ClusteringProblem:
    from neotag.models.clustering.constraints.built_in import from_records

    records = result.parameters.get("constraints", ())
    problem = problem.with_constraints((*problem.constraints, *from_records(records)))
    sentences = set(map(str, problem.constraints))
    for record in records:
        if "text" in record and record["text"] not in sentences:
            _warn(
                f"Not checked, since only a problem that has this constraint can check it: {record['text']}."
            )
    return problem


def _why_not_rebuilt(problem: ClusteringProblem, result: Result) -> str | None:
    """Why the objective that was built just now may not be the one that the result was measured by."""
    if problem.made_from is None or problem.objective is None:
        return None
    if result.parameters.get("objective_unfinished"):
        return "the run was stopped while the objective was being built"
    if problem.objective.seeded and "objective_seed" not in result.parameters:
        return f"an earlier release built {problem.objective.name} in another way"
    return None


def _warn(message: str) -> None:
    warnings.warn(message, NeotagWarning, stacklevel=4)
