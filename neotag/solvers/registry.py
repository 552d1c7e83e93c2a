"""Every solver by name, and the choice among the MILP solvers."""

import math
import pkgutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from neotag import plugins
from neotag.errors import InputError, SolverUnavailableError
from neotag.policy import Policy
from neotag.solvers.base import ModelKind, Solver

ENTRY_POINT_GROUP = "neotag.solvers"
_DEFAULT_POLICY = Policy()

# References, so that naming one solver does not import the others.
BUILT_IN = {
    "highs": "neotag.solvers.milp.highs:Highs",
    "cbc": "neotag.solvers.milp.cbc:Cbc",
    "glpk": "neotag.solvers.milp.glpk:Glpk",
    "enumerate": "neotag.solvers.description.enumeration:Enumerate",
    "twosat": "neotag.solvers.description.twosat:TwoSat",
    "search": "neotag.solvers.description.local_search:LocalSearch",
    "pricing": "neotag.solvers.description.pricing.solver:Pricing",
    "scs": "neotag.solvers.clustering.sdp:Scs",
    "admm": "neotag.solvers.clustering.sdp:AdmmSolver",
    "clarabel": "neotag.solvers.clustering.sdp:Clarabel",
    **{
        file.name.replace("_", "-"): f"neotag.solvers.clustering.methods.{file.name}:method"
        for file in pkgutil.iter_modules([str(Path(__file__).parent / "clustering" / "methods")])
    },
}

# For an objective that is a `ClusteringFormulation`, under the names of their counterparts for kernels.
FORMULATION_METHODS = {
    "exact": "neotag.solvers.clustering.formulations.exact:Exact",
    "multilevel": "neotag.solvers.clustering.pairs.methods:Multilevel",
    "lowrank": "neotag.solvers.clustering.pairs.methods:LowRank",
    "sdp": "neotag.solvers.clustering.pairs.methods:FullSdp",
}

# For a name that is not registered: a function that gives a solver of that kind, or None.
ADAPTERS = {
    ModelKind.MILP: "neotag.solvers.milp.pyomo_solvers:adapt",
    ModelKind.SDP: "neotag.solvers.clustering.sdp:adapt",
}


def references() -> dict[str, str]:
    """Every registered name, with its ``module:Class``."""
    return plugins.known(ENTRY_POINT_GROUP, BUILT_IN)


def instantiate(name: str, found: Any) -> Solver:
    solver = found() if isinstance(found, type) and issubclass(found, Solver) else found
    if not isinstance(solver, Solver) or not hasattr(solver, "kind"):
        raise InputError(f"{name!r} is not a solver; subclass neotag.MilpSolver or neotag.ClusteringMethod.")
    if not hasattr(solver, "name"):
        solver.name = name
    return solver


def find(solver: Any, *kinds: ModelKind) -> Solver:
    """An installed solver of one of `kinds`, from a name, ``module:Class``, a class or an object."""
    if isinstance(solver, str):
        found = _by_name(solver, kinds)
    else:
        found = instantiate(getattr(solver, "__name__", type(solver).__name__), solver)
    if kinds and found.kind not in kinds:
        raise InputError(f"The solver {found.name} takes {found.takes}; here, choose from {_choices(kinds)}.")
    if not found.available():
        raise SolverUnavailableError(
            f"The solver {found.name} is not installed. {found.install_hint}".strip()
        )
    return found


def _by_name(name: str, kinds: tuple[ModelKind, ...]) -> Solver:
    reference = name if ":" in name else BUILT_IN.get(name.lower()) or references().get(name)
    if reference is not None:
        return instantiate(name, plugins.load(reference))
    for kind, adapter in ADAPTERS.items():
        if (not kinds or kind in kinds) and (adapted := plugins.load(adapter)(name)) is not None:
            return adapted
    if kinds == (ModelKind.CLUSTERING,):
        raise InputError(f"The method must be one of {_choices(kinds)}; not {name!r}.")
    raise InputError(f"Unknown solver {name!r}; choose from {_choices(kinds)}, or see `neotag solvers`.")


def _choices(kinds: tuple[ModelKind, ...]) -> str:
    own = [name for name, reference in BUILT_IN.items() if not kinds or plugins.load(reference).kind in kinds]
    return ", ".join(["auto", *own])


def listing() -> list[dict[str, Any]]:
    """A row for each registered solver. A plug-in that fails to load is listed with its error."""
    rows = []
    for name, reference in references().items():
        try:
            solver = instantiate(name, plugins.load(reference))
            facts = (solver.kind.value, solver.available(), solver.takes, solver.install_hint)
        except InputError as error:
            facts = ("unknown", False, "", str(error))
        rows.append(
            {"name": name, **dict(zip(("kind", "available", "takes", "install_hint"), facts, strict=True))}
        )
    return rows


def _bands(policy: Policy) -> Iterator[tuple[float, tuple[str, ...], str]]:
    """Each row of the table, with its range of sizes in words."""
    floor = 0.0
    for ceiling, ranking in policy.milp_ranking:
        limits = []
        if floor > 0:
            limits.append(f"above {floor:,.0f}")
        if math.isfinite(ceiling):
            limits.append(f"up to {ceiling:,.0f}")
        yield ceiling, ranking, " and ".join(limits) or "over all sizes"
        floor = ceiling


def milp_policy(policy: Policy = _DEFAULT_POLICY) -> str:
    return ", ".join(f"{ranking[0]} {band}" for _, ranking, band in _bands(policy)) + " (non-zeros)"


def choose_milp(nonzeros: int, policy: Policy = _DEFAULT_POLICY) -> tuple[Any, str]:
    """The MILP solver for a problem with this many non-zeros, and why."""
    ranking, band = next((ranking, band) for ceiling, ranking, band in _bands(policy) if nonzeros <= ceiling)
    for place, name in enumerate(ranking):
        solver = instantiate(name, plugins.load(BUILT_IN[name]))
        if solver.available():
            why = f"{' and '.join(ranking[:place])} not installed" if place else f"the fastest {band}"
            return solver, f"{nonzeros:,} non-zeros; {why}"
    raise SolverUnavailableError("No MILP solver is installed. Install one with: pip install highspy")
