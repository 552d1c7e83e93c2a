"""Clustering methods side by side."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from neotag.api.clustering import estimate_parameters
from neotag.api.clustering_setup import known_truth
from neotag.control import Progress, Run
from neotag.errors import InputError, named
from neotag.evaluation import metrics
from neotag.io.table_text import frame_of
from neotag.models.clustering.formulation import ClusteringFormulation
from neotag.models.clustering.pair_objectives import is_on_pairs
from neotag.notes import Detail
from neotag.options import RelaxOptions
from neotag.problems import ClusteringProblem
from neotag.results import Status
from neotag.solvers import registry
from neotag.solvers.base import ModelKind
from neotag.studies import compare_formulated
from neotag.studies.contest import SMALL_ITEMS, Contest, skip_slow
from neotag.studies.figures import SHAPE, TRUTH_SCORES
from neotag.studies.outside_clusters import outside_rows
from neotag.studies.rows import Row, agreements, record, several, solve_rows

DEFAULT_METHODS = ("sdp", "alm", "lowrank", "iterative")
_WITHOUT_MODEL = ("iterative", "louvain", "spectral")
_COLUMNS = (
    "method",
    "model",
    "status",
    "relaxed",
    "violation",
    "gap_to_sdp",
    "certified_gap",
    "rounded",
    "refined",
    "agreement",
)


def compare_methods(
    problem: ClusteringProblem,
    methods: Any,
    model: Any,
    solvers: Any,
    allow_duplicates: bool,
    truth: Any,
    outside: Any,
    *,
    seed: int,
    time_limit: float | None,
    progress: Progress | None,
) -> pd.DataFrame:
    true_clusters = None if truth is None else known_truth(problem, truth, Run())
    is_formulated = isinstance(problem.objective, ClusteringFormulation)
    if is_formulated:
        if model is not None:
            raise InputError(f"{named('model')} is for NEO-K-Means; this objective is its own model.")
        problem = estimate_parameters(problem, seed)
        rows = compare_formulated.formulated_rows(problem, methods, solvers, seed, time_limit)
    else:
        if solvers is not None:
            raise InputError("solvers= is for a description problem, or an objective that is a formulation.")
        names, models = _checked_ways(problem, methods, model)
        problem = estimate_parameters(problem, seed)
        rows = _rows(Contest(problem, seed, allow_duplicates, time_limit), names, models)
        if methods is None:
            skip_slow(rows, problem.n)
    given_rows = outside_rows(problem, outside, taken=[row.label for row in rows])
    rows += given_rows
    interrupted = solve_rows(rows, progress)

    covered = [row for row in rows if "refined" in row.cells]
    valued = [row for row in covered if row.cells["refined"] is not None]
    best = min(valued, key=lambda row: row.cells["refined"], default=None)
    pairs = agreements(covered, best, metrics.omega)
    notes = _fill_gaps(rows, is_formulated)
    is_tight = not is_formulated and any(row.cells.get("model") == "tight" for row in rows)
    if model is None and is_tight and not problem.constraints:
        notes.append(
            f"Above {SMALL_ITEMS} items the default model is tight, and below it is published. To compare "
            f"across sizes, choose one with {named('model')}."
        )
    if is_on_pairs(problem):
        notes.append("The objective is maximised, so its values have their sign reversed: lower is better.")
    if best is not None and len(covered) > 1:
        notes.append(Detail(f"agreement is the Omega index with the best cover, that of {best.label}."))
    if not allow_duplicates and any(map(_is_above_rounded, valued)):
        notes.append(Detail("refined is above rounded where near-duplicate clusters had to be separated."))
    for row in covered if true_clusters else ():
        row.cells |= metrics.compare_with_truth(row.results[-1], true_clusters, problem.input_ids)

    shape = [name for name in SHAPE if any(name in row.cells for row in rows)]
    if given_rows or problem.free_k:
        shape.insert(0, "k")
    columns = (
        *(compare_formulated.columns(rows) if is_formulated else _COLUMNS),
        *shape,
        *(TRUTH_SCORES if true_clusters else ()),
        *(
            ["relax_seconds"]
            if any("relax_seconds" in row.cells for row in rows) or not is_formulated
            else []
        ),
        "seconds",
        "note",
    )
    table = frame_of((row.cells for row in rows), columns, text=(columns[1], "note"))
    amounts = {
        "k": "auto" if problem.free_k else problem.k,
        "overlap": problem.overlap,
        "outliers": problem.outliers,
    }
    table.attrs = record(rows, problem.notes, notes) | {
        "interrupted": interrupted,
        "agreement": pairs,
        "parameters": {
            **amounts,
            **problem.preparation,
            "allow_duplicates": allow_duplicates,
            "time_limit": time_limit,
        },
        "seed": seed,
        "input_hash": problem.input_hash,
    }
    return table


def _checked_ways(problem: ClusteringProblem, methods: Any, model: Any) -> tuple[list[str], list[str]]:
    """The names of the methods and of the models."""
    names = several(DEFAULT_METHODS if methods is None else methods, "method")
    for name in names:
        registry.find(name, ModelKind.CLUSTERING)
    default_model = "published" if problem.n <= SMALL_ITEMS and not problem.constraints else "tight"
    models = several(default_model if model is None else model, "model")
    for each in models:
        RelaxOptions(model=each)
    return names, models


def _is_above_rounded(row: Row) -> bool:
    rounded = row.cells.get("rounded")
    return rounded is not None and row.cells["refined"] > rounded + 1e-9 * abs(rounded)


def _rows(contest: Contest, methods: Sequence[str], models: Sequence[str]) -> list[Row]:
    ways = [(method, model) for model in models for method in methods if method not in _WITHOUT_MODEL]
    ways += [(method, "") for method in methods if method in _WITHOUT_MODEL]
    if len(models) == 1:
        ways.sort(key=lambda way: methods.index(way[0]))
    return [
        Row(
            f"{method} ({model})" if model and models[1:] else method,
            {"method": method, "model": model},
            contest.solve,
        )
        for method, model in ways
    ]


def certified_gap(value: float | None, bound: float | None) -> float | None:
    """How far a relaxation's value is above the SDP's bound, as a share of the value."""
    return None if not value or bound is None else (value - bound) / abs(value)


def _fill_gaps(rows: Sequence[Row], is_formulated: bool) -> list[str]:
    """Set each relaxed value against the SDP of the same model, and say how to read the result."""
    notes = []
    relaxed = [row for row in rows if row.cells.get("relaxed") is not None]
    for sdp in (row for row in relaxed if row.cells["method"] == "sdp"):
        solved = sdp.cells["status"] == Status.OPTIMAL
        if not solved:
            notes.append(f"{sdp.label}: not solved to optimality, so there is no gap_to_sdp.")
        for cells in (row.cells for row in relaxed if row.cells["model"] == sdp.cells["model"]):
            cells["certified_gap"] = certified_gap(cells["relaxed"], sdp.results[0].bound)
            if solved:
                cells["gap_to_sdp"] = cells["relaxed"] - sdp.cells["relaxed"]
    gapped = [row for row in relaxed if "certified_gap" in row.cells]
    if any((row.cells.get("gap_to_sdp", row.cells["certified_gap"]) or 0) < 0 for row in gapped):
        notes.append("A value below the SDP's comes from violated constraints; it is not a better one.")
    has_tight_low_rank = any(row.cells["model"] == "tight" and row.cells["method"] != "sdp" for row in gapped)
    if has_tight_low_rank and not is_formulated:
        notes.append(
            "At rank k the tight low-rank model allows only covers, so its gap to the SDP is no measure "
            "of a solver's accuracy. The published model gives that."
        )
    if any(row.cells["status"] == Status.OPTIMAL for row in relaxed):
        notes.append("The status of a relaxing method is that of its relaxation, not of its cover.")
    return notes
