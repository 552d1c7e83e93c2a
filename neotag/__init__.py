"""Find overlapping clusters and explain them with tags."""

import importlib
from typing import Any

# Names are imported on first use: the solver libraries take seconds to load.
_EXPORTS = {
    "neotag.api.clustering": ["cluster", "estimate_parameters", "relax"],
    "neotag.api.explanation": ["explain"],
    "neotag.estimator": ["NEOKMeans"],
    "neotag.api.description": ["describe"],
    "neotag.api.series": ["alternatives", "tradeoff"],
    "neotag.results.series": ["Alternatives", "Tradeoff"],
    "neotag.api.export": ["build", "export"],
    "neotag.api.verify": ["verify"],
    "neotag.errors": [
        "InputError",
        "NeotagError",
        "NeotagWarning",
        "SolverError",
        "SolverUnavailableError",
        "TooLargeError",
        "VerificationError",
    ],
    "neotag.io.clusters": ["read_clusters"],
    "neotag.io.constraints": ["read_constraints"],
    "neotag.io.graphs": ["read_graph"],
    "neotag.io.result_files": ["load", "save"],
    "neotag.io.tags": ["read_tags"],
    "neotag.io.vectors": ["read_vectors"],
    "neotag.models.description.built_in": [
        "Basic",
        "Bounded",
        "Budgeted",
        "CoverOrForget",
        "Feasibility",
        "MinForget",
        "MinOverlap",
    ],
    "neotag.models.description.formulation": ["Formulation"],
    "neotag.problems": ["ClusteringProblem", "DescriptionProblem"],
    "neotag.report.page": ["write_report"],
    "neotag.results": ["Cover", "Description", "Explanation", "Relaxation", "Result", "Status", "StopReason"],
    "neotag.solvers.milp.base": ["MilpSolver", "Outcome"],
    "neotag.studies.comparison": ["compare"],
    "neotag.studies.sweeps.runner": ["sweep"],
    "neotag.studies.sweeps.stability": ["stability"],
    "neotag.studies.tables": ["format_table"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("neotag")
    if name in ("metrics", "plot"):
        return importlib.import_module(f"neotag.{name}")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'neotag' has no attribute {name!r}")
    globals()[name] = value = getattr(importlib.import_module(_MODULE_OF[name]), name)
    return value


def __dir__() -> list[str]:
    return list(__all__)
