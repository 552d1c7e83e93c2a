"""The rows of a comparison under a formulation: its methods, and the MILP solvers of ``exact``."""

from functools import partial
from typing import Any

from neotag import plugins
from neotag.api.clustering import cluster
from neotag.control import Progress
from neotag.errors import InputError
from neotag.models.clustering.pair_objectives import is_on_pairs
from neotag.problems import ClusteringProblem
from neotag.solvers import registry
from neotag.solvers.base import ModelKind, Solver
from neotag.solvers.clustering.formulations.choice import methods_for
from neotag.studies.contest import Contest, skip_slow
from neotag.studies.figures import shape_figures
from neotag.studies.rows import Row, several
from neotag.studies.timing import preload, timed

_RELAXING = ("sdp", "lowrank")
_FREE_SOLVERS = ("highs", "cbc", "glpk")
# Above this many nodes a proof for an objective on pairs may take hours, and runs only when it is named.
_SLOW_PROOF_NODES = 120
# Even below that some graphs are hard, so a row that nobody asked for gets only so many seconds.
_DEFAULT_PROOF_SECONDS = 60.0


def formulated_rows(
    problem: ClusteringProblem, methods: Any, solvers: Any, seed: int, time_limit: float | None
) -> list[Row]:
    """By default every method that understands the problem, or with only ``exact`` every free solver."""
    assert problem.objective is not None
    suited = methods_for(problem)
    default = suited if solvers is None else ["exact"]
    names = several(default if methods is None else methods, "method")
    if unsuited := [name for name in names if name not in suited]:
        raise InputError(
            f"For the objective {problem.objective.name} the methods are {', '.join(suited)}; "
            f"not {unsuited[0]!r}."
        )
    if solvers is not None and "exact" not in names:
        raise InputError("The solvers are for the method exact; name that too.")
    rows = []
    for name in names:
        if name in _RELAXING:
            contest = Contest(problem, seed, allow_duplicates=False, time_limit=time_limit)
            rows.append(Row(name, {"method": name, "solver": "", "model": "tight"}, contest.solve))
            continue
        if name != "exact":
            rows.append(
                Row(name, {"method": name, "solver": ""}, partial(_solve, problem, seed, time_limit, None))
            )
            continue
        is_unasked = methods is None and solvers is None and is_on_pairs(problem)
        limit = time_limit or (_DEFAULT_PROOF_SECONDS if is_unasked else None)
        for solver in _solvers(solvers, every=len(names) == 1):
            cells = {"method": name, "solver": solver.name}
            rows.append(Row(f"exact ({solver.name})", cells, partial(_solve, problem, seed, limit, solver)))
            if is_unasked and problem.n > _SLOW_PROOF_NODES:
                rows[-1].skip(f"Slow above {_SLOW_PROOF_NODES} nodes; name the method to run it.")
    if methods is None:
        skip_slow(rows, problem.n)
    return rows


def columns(rows: list[Row]) -> tuple[str, ...]:
    is_relaxed = any("relaxed" in row.cells for row in rows)
    of_relaxations = ("relaxed", "violation", "gap_to_sdp", "certified_gap", "rounded") if is_relaxed else ()
    return ("method", "solver", "status", *of_relaxations, "refined", "bound", "agreement")


def _solvers(given: Any, every: bool) -> list[Solver]:
    if given is not None:
        names = [_FREE_SOLVERS[0] if name == "auto" else name for name in several(given, "solver")]
        return [registry.find(name, ModelKind.MILP) for name in names]
    names = list(_FREE_SOLVERS if every else _FREE_SOLVERS[:1])
    free = [registry.instantiate(name, plugins.load(registry.BUILT_IN[name])) for name in names]
    return [solver for solver in free if solver.available()]


def _solve(
    problem: ClusteringProblem,
    seed: int,
    time_limit: float | None,
    solver: Solver | None,
    row: Row,
    progress: Progress,
) -> None:
    preload("cluster")
    options = {"method": row.cells["method"], "solver": solver, "seed": seed, "time_limit": time_limit}
    cover = timed(partial(cluster, problem, bound=False, progress=progress, **options))
    row.results.append(cover)
    row.cells |= {"status": cover.status.value, "bound": cover.bound, "seconds": cover.seconds["total"]}
    if cover.clusters:
        row.cells |= {"refined": cover.objective, "k": len(cover.clusters), **shape_figures(cover)}
