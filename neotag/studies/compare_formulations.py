"""Description formulations and solvers side by side."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from neotag.api.description import describe
from neotag.control import Progress
from neotag.errors import SolverUnavailableError
from neotag.io.table_text import frame_of
from neotag.models.description.built_in import Basic, CoverOrForget, MinForget, MinOverlap
from neotag.models.description.catalog import as_formulation, recorded
from neotag.models.description.formulation import Formulation
from neotag.notes import Detail
from neotag.problems import DescriptionProblem
from neotag.results import Description
from neotag.solvers import registry
from neotag.solvers.base import ModelKind
from neotag.studies.figures import description_figures
from neotag.studies.rows import Row, agreements, record, several, solve_rows
from neotag.studies.timing import preload, timed

DEFAULT_FORGET = "5%"
DEFAULT_FORMULATIONS = (Basic(), MinOverlap(), CoverOrForget(DEFAULT_FORGET), MinForget())
_MILP_SOLVERS = ("highs", "cbc", "glpk")
_COLUMNS = (
    *("formulation", "solver", "status", "objective", "bound"),
    *("tags", "forgotten", "coverage", "descriptor_f1", "agreement", "seconds", "note"),
)


def label(formulation: Formulation) -> str:
    """The name with the options that are set. A list or mapping shows only its length."""
    options = [
        f"{name}[{len(value)}]" if isinstance(value, list | dict) else f"{name}={_short(value)}"
        for name, value in formulation.parameters().items()
        if value or name in ("forget", "budget", "max_uses")
    ]
    return " ".join([formulation.reference if formulation.built_in else type(formulation).__name__, *options])


def _short(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def distinct(labels: list[str]) -> list[str]:
    """Number the labels that would otherwise be the same."""
    counts = Counter(labels)
    seen = Counter[str]()
    numbered = []
    for text in labels:
        seen[text] += 1
        numbered.append(f"{text} #{seen[text]}" if counts[text] > 1 else text)
    return numbered


def shared_choices(one: Description, other: Description) -> float:
    """The Jaccard similarity of two descriptions' (cluster, tag) pairs."""
    first, second = (
        {(c, tag) for c, tags in each.descriptors.items() for tag in tags} for each in (one, other)
    )
    return len(first & second) / len(first | second) if first or second else 1.0


def compare_formulations(
    problem: DescriptionProblem,
    formulations: Any,
    solvers: Any,
    *,
    seed: int,
    time_limit: float | None,
    progress: Progress | None,
) -> pd.DataFrame:
    named = _named(DEFAULT_FORMULATIONS if formulations is None else formulations)
    if solvers is None:
        solvers = ["auto", *(name for name in _MILP_SOLVERS if len(named) == 1 and _is_installed(name))]
    solvers = several(solvers, "solver")
    solver_names = distinct([_solver_name(solver) for solver in solvers])
    for formulation in named.values():
        formulation.specify(problem)  # an unknown tag is the user's slip, not a finding

    def solve(formulation: Formulation, solver: Any, row: Row, report: Progress) -> None:
        preload("describe")
        result = timed(
            partial(
                describe,
                problem,
                formulation,
                solver=solver,
                seed=seed,
                time_limit=time_limit,
                progress=report,
            )
        )
        row.results.append(result)
        row.cells |= description_figures(result) | {
            "solver": f"auto ({result.solver.name})" if solver == "auto" else row.cells["solver"],
            "status": result.status.value,
            "objective": result.objective,
            "bound": result.bound,
            "seconds": result.seconds["total"],
        }

    def row_label(title: str, solver_name: str) -> str:
        if len(solvers) == 1:
            return title
        return solver_name if len(named) == 1 else f"{title}, {solver_name}"

    rows = [
        Row(
            row_label(title, name),
            {"formulation": title, "solver": name},
            partial(solve, formulation, solver),
        )
        for title, formulation in named.items()
        for name, solver in zip(solver_names, solvers, strict=True)
    ]
    interrupted = solve_rows(rows, progress)

    answered = [row for row in rows if "tags" in row.cells]
    notes: list[str] = []
    pairs = agreements(answered, answered[0] if answered else None, shared_choices)
    if len(answered) > 1:
        notes.append(
            Detail(
                f"agreement is the Jaccard similarity of the chosen tags with those of {answered[0].label}."
            )
        )
    if len(named) > 1:
        notes.append(
            "Each formulation has an objective of its own; compare them by the columns after the bound."
        )
    table = frame_of((row.cells for row in rows), _COLUMNS, text=["note"])
    table.attrs = record(rows, problem.notes, notes) | {
        "interrupted": interrupted,
        "agreement": pairs,
        "parameters": {
            "formulations": {title: recorded(formulation) for title, formulation in named.items()},
            "time_limit": time_limit,
        },
        "seed": seed,
        "input_hash": problem.input_hash,
    }
    return table


def _named(given: Any) -> dict[str, Formulation]:
    is_named = isinstance(given, Mapping)
    formulations = list(map(as_formulation, several(given.values() if is_named else given, "formulation")))
    titles = list(map(str, given)) if is_named else list(map(label, formulations))
    return dict(zip(distinct(titles), formulations, strict=True))


def _is_installed(solver: Any) -> bool:
    """An unknown name is refused here, before any row is solved."""
    try:
        registry.find(solver, ModelKind.MILP, ModelKind.DESCRIPTION)
    except SolverUnavailableError:
        return False
    return True


def _solver_name(solver: Any) -> str:
    if solver != "auto":
        _is_installed(solver)
    if isinstance(solver, str):
        return solver
    kind = solver if isinstance(solver, type) else type(solver)
    return getattr(solver, "name", kind.__name__)  # a user's solver need not have one
