"""Arguments that several public functions share: the truth, and the options of a step."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from neotag.control import Run
from neotag.errors import InputError
from neotag.evaluation.metrics import groups
from neotag.labels import counted, spell
from neotag.options import RunOptions
from neotag.problems import ClusteringProblem

StepOptions = TypeVar("StepOptions", bound=RunOptions)


def step_options(
    group: type[StepOptions], name: str, given: Mapping[str, Any] | None, **of_call: Any
) -> StepOptions:
    """The options of one step of a call. Those `given` for the step, under `name`, overrule the call's."""
    if given is None:
        return group(**of_call)
    if not isinstance(given, Mapping):
        raise InputError(f"{name} must be a dict of keyword arguments, not {given!r}.")
    known = [each.name for each in fields(group)]
    if unknown := [keyword for keyword in given if keyword not in known]:
        raise InputError(f"{name} has no keyword {unknown[0]!r}; it takes {', '.join(sorted(known))}.")
    return group(**{**of_call, **given})


def known_truth(problem: ClusteringProblem, truth: Any, run: Run) -> list[list[str]]:
    """The true clusters among the items of the data."""
    known, clusters = set(spell(problem.input_ids)), groups(truth, problem.input_ids)
    kept = [[item for item in members if item in known] for members in clusters]
    if not any(kept):
        raise InputError("The truth and the data have no id in common.")
    if unknown := {item for members in clusters for item in members} - known:
        run.note(f"Left out of the scores: {counted(len(unknown), 'item')} that only the truth has.")
    return kept
