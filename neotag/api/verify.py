"""`verify`: recheck a saved result, or the solution file of an outside solver, against the data."""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neotag.errors import InputError, NeotagWarning
from neotag.evaluation.explanation import check_headline
from neotag.io.result_files import load
from neotag.problems import ClusteringProblem, DescriptionProblem
from neotag.problems.fingerprint import check_same_input
from neotag.results import Cover, Description, Explanation, Relaxation, Result
from neotag.results.series import DescriptionSeries

if TYPE_CHECKING:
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

    Returns
    -------
    The result itself, or the outside solution as a `Description` with the status "feasible"
    ("unknown" if the file holds no answer).
    """
    if not isinstance(answer, Result):
        path = Path(answer).expanduser()
        if not is_saved_result(path):
            from neotag.api.verify_description import verify_solution

            return verify_solution(_described(problem, "solution file"), path, formulation, model)
        answer = load(path)
    if isinstance(answer, Explanation) and answer.description is None:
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

        check_same_input(_described(problem, "description").input_hash, answer.input_hash, "result")
        verify_saved(_described(problem, "description"), answer, formulation)
    elif isinstance(answer, DescriptionSeries):
        for point in answer:
            verify(problem, point, formulation)
    elif isinstance(answer, Cover | Relaxation):
        _verify_clustering(problem, answer)
    else:
        raise InputError(f"A {answer.kind} cannot be verified.")
    return answer


def is_saved_result(path: Path) -> bool:
    """Whether a file is JSON, as neotag's results are and no solver's solutions."""
    try:
        with path.open("rb") as stream:
            start = stream.read(64)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return ".json" in path.suffixes or start.lstrip().startswith(b"{")


def _described(problem: Any, what: str) -> DescriptionProblem:
    if not isinstance(problem, DescriptionProblem):
        raise InputError(f"A {what} is checked against a DescriptionProblem, not a {type(problem).__name__}.")
    return problem


def _verify_clustering(problem: Any, result: Cover | Relaxation) -> None:
    from neotag.evaluation.cover import verify_cover, verify_relaxation
    from neotag.models.clustering.constraints.built_in import from_records

    if not isinstance(problem, ClusteringProblem):
        raise InputError(
            f"A {result.kind} is checked against a ClusteringProblem, not a {type(problem).__name__}."
        )
    if problem.objective and (used := result.parameters.get("objective", "ncut")) != problem.objective.name:
        raise InputError(f"The result has the objective {used}, and the problem {problem.objective.name}.")
    check_same_input(problem.input_hash, result.input_hash, "result")
    if problem.needs_estimate:
        amounts = {name: result.parameters[name] for name in ("overlap", "outliers")}
        problem = problem.with_parameters(k=problem.k or result.parameters["k"], **amounts)
    recorded = result.parameters.get("constraints", ())
    problem = problem.with_constraints((*problem.constraints, *from_records(recorded)))
    given = set(map(str, problem.constraints))
    for text in (each["text"] for each in recorded if "text" in each and each["text"] not in given):
        message = f"Not checked, since only a problem that has this constraint can check it: {text}."
        warnings.warn(message, NeotagWarning, stacklevel=3)
    if isinstance(result, Cover):
        verify_cover(problem, result)
    elif result.objective is not None:
        verify_relaxation(problem, result)
