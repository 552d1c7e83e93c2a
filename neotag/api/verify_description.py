"""The part of `verify` for descriptions: saved ones, and the solutions of outside solvers."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from neotag.api.description import checked_description
from neotag.errors import InputError, VerificationError, named
from neotag.evaluation import saved_description
from neotag.evaluation.solver_output import SolverOutput
from neotag.io.model_names import CHOSEN, NameMap, name_components
from neotag.io.solutions import read_solution
from neotag.models.description import instances
from neotag.models.description.candidates import Candidates
from neotag.models.description.catalog import as_formulation, make_formulation, references
from neotag.models.description.formulation import Formulation
from neotag.models.description.specification import Specification
from neotag.problems import DescriptionProblem
from neotag.problems.fingerprint import check_same_input
from neotag.results import Description, SolverChoice, Status
from neotag.solvers.base import Settings
from neotag.solvers.description.base import Answer
from neotag.solvers.description.pipeline import with_candidates
from neotag.solvers.milp import checked
from neotag.solvers.milp.highs import Highs


def verify_saved(problem: DescriptionProblem, saved: Description, given: Formulation | str | None) -> None:
    """Check the result under its own formulation, and also under `given` if that is another."""
    if not saved.descriptors:
        if saved.status in (Status.OPTIMAL, Status.FEASIBLE) or saved.objective is not None:
            raise VerificationError(f"The result is called {saved.status}, but has no descriptors.")
        return
    reference, options = saved.parameters.get("formulation"), saved.parameters.get("formulation_options", {})
    saved_description.check_saved(
        problem,
        saved,
        *_formulations(given, str(reference), options),
        complete=lambda instance: checked.solve(Highs(), instance, Settings()).status is Status.OPTIMAL,
    )


def _formulations(
    given: Formulation | str | None, reference: str, options: Any
) -> tuple[Formulation, Formulation | None]:
    """The recorded formulation, and `given` if it is another. A bare name keeps the recorded options."""
    if not isinstance(options, Mapping):
        raise InputError(f"The recorded options of {reference} are damaged.")
    installed = references()
    if isinstance(given, str) and reference in (given, installed.get(given)):
        return make_formulation(given, options), None
    other = None if given is None else as_formulation(given)
    if other is not None and other.reference == reference:
        same = other.parameters() == options
        return (other, None) if same else (make_formulation(type(other), options), other)
    if ":" in reference and reference not in installed.values():
        # Importing a module runs it, and a file should not get to choose which.
        raise InputError(
            f"This answer is for the formulation {reference}; name it with {named('formulation')}."
        )
    return make_formulation(reference, options), other


def verify_solution(
    problem: DescriptionProblem,
    path: Path,
    given: Formulation | str | None,
    model: str | os.PathLike[str] | None,
) -> Description:
    settings = Settings()
    names = NameMap.read(model) if model is not None else NameMap.beside(path)
    if names is not None and model is None and given is not None and names.input_hash != problem.input_hash:
        names = None  # a map that happens to lie there
    claim = read_solution(path, names.columns if names else None)
    if names is not None:
        check_same_input(problem.input_hash, names.input_hash, f"name map {names.path}")
        exported, other = _formulations(given, names.formulation, names.options)
    elif given is not None:
        exported, other = None, as_formulation(given)
    else:
        raise InputError(
            f"Cannot tell which model {path} solves; name the exported file with {named('model')}."
        )
    formulation = other or exported
    assert formulation is not None
    spec = with_candidates(formulation.specify(problem), settings)
    if claim.status in (Status.OPTIMAL, Status.FEASIBLE):
        answer = _decoded(spec, claim, path)
    else:
        answer = Answer(Status.UNKNOWN)
    if claim.status in (Status.OPTIMAL, Status.INFEASIBLE):
        subject = "this answer" if claim.status is Status.OPTIMAL else "the model"
        settings.run.note(f"The solver calls {subject} {claim.status}, which a check cannot confirm.")
    choice = SolverChoice(claim.program, f"outside run, read from {path.name}")
    result = checked_description(formulation, spec, answer, choice, settings, {})
    if other is None:
        saved_description.check_claimed_objective(claim, result)
    return result


def _decoded(spec: Specification, claim: SolverOutput, path: Path) -> Answer:
    if claim.values and not any(name.endswith(")") for name in claim.values):
        raise InputError(
            f"{path} does not solve a model that neotag exported: its variables have other names."
        )
    if spec.own_model is not None or spec.get(Candidates):
        instance = instances.build(spec)
        for name, component in name_components(instance).items():
            if component.is_variable_type() and not component.fixed:
                # A variable that no row uses is not in the file; any value within its bounds will do.
                component.set_value(claim.values.get(name), skip_validation=True)
        return Answer(Status.FEASIBLE, instances.read_selection(spec, instance), None, instance)
    chosen = {pair: value for name, value in claim.values.items() if (pair := CHOSEN.fullmatch(name))}
    for pair in chosen:
        if int(pair[1]) >= len(spec.problem.cluster_names) or int(pair[2]) >= len(spec.problem.tags):
            raise InputError(f"{path} solves another problem: this one has no variable {pair[0]}.")
    values = {(int(pair[1]), int(pair[2])): value for pair, value in chosen.items()}
    return Answer(Status.FEASIBLE, saved_description.whole_selection(spec.problem, values))
