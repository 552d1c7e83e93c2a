"""`stability`: how much the covers of a sweep change from seed to seed."""

import statistics
from itertools import combinations
from typing import Any

import pandas as pd

from neotag.errors import InputError
from neotag.evaluation.metrics import omega
from neotag.io.result_files import load
from neotag.io.table_text import frame_of, records
from neotag.results import Cover, Explanation
from neotag.studies.figures import SHAPE, cover_figures

# The pairs grow with the square of this.
MAX_SEEDS_COMPARED = 20
_COLUMNS = ("seeds", "objective_best", "objective_mean", "objective_std", "stability", "stability_min")
_MEANS = ("normalized_cut", "f1", *SHAPE)


def stability(runs: pd.DataFrame) -> pd.DataFrame:
    """Sum up the seeds of each clustering setting in a sweep, as a help in choosing k, overlap and outliers.

    ``stability`` is the mean Omega index between the covers of two seeds, and ``stability_min`` the
    lowest: 1 when every seed finds the same clusters, near 0 for chance. Both need two seeds. One giant
    cluster is very stable and of no use, so read them beside the mean sizes and modularity. Runs that
    found no cover are left out.

    Parameters
    ----------
    runs : what `sweep` returned, or some of its rows. The covers are read from its `file` column.
    """
    if not isinstance(runs, pd.DataFrame) or not {"task", "seed", "status", "file"} <= set(runs.columns):
        raise InputError("Expected the table that neotag.sweep returns, with all its columns.")
    runs = runs[
        runs["task"].isin(["cluster", "explain"]) & runs["status"].ne("error") & runs["status"].ne("pending")
    ]
    settings = [name for name in runs.columns[: runs.columns.get_loc("seed")] if runs[name].notna().any()]
    groups: dict[tuple[Any, ...], list[str]] = {}
    for row in records(runs):
        groups.setdefault(tuple(row[name] for name in settings), []).append(row["file"])
    rows = []
    for values, files in groups.items():
        if covers := [cover for cover in map(_cover, files) if cover.clusters]:
            rows.append(dict(zip(settings, values, strict=True)) | _across_seeds(covers))
    means = [f"{name}_mean" for name in _MEANS if any(f"{name}_mean" in row for row in rows)]
    return frame_of(rows, [*settings, *_COLUMNS, *means])


def _cover(file: str) -> Cover:
    result = load(file)
    cover = result.clustering if isinstance(result, Explanation) else result
    if not isinstance(cover, Cover):
        raise InputError(f"{file} holds no clusters.")
    return cover


def _across_seeds(covers: list[Cover]) -> dict[str, Any]:
    objectives = [cover.objective for cover in covers if cover.objective is not None]
    agreements = [omega(*pair) for pair in combinations(covers[:MAX_SEEDS_COMPARED], 2)]
    figures = list(map(cover_figures, covers))
    scores = [name for name in _MEANS if all(name in each for each in figures)]
    return {
        "seeds": len(covers),
        "objective_best": min(objectives),
        "objective_mean": statistics.fmean(objectives),
        "objective_std": statistics.stdev(objectives) if agreements else None,
        "stability": statistics.fmean(agreements) if agreements else None,
        "stability_min": min(agreements, default=None),
        **{f"{name}_mean": statistics.fmean(each[name] for each in figures) for name in scores},
    }
