"""One method's row in a comparison: its relaxation if it has one, and its cover."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from neotag.api.clustering import cluster, cover_from, relax
from neotag.control import Progress
from neotag.problems import ClusteringProblem
from neotag.solvers import registry
from neotag.solvers.base import ModelKind
from neotag.solvers.clustering.base import RelaxingMethod
from neotag.studies.figures import shape_figures
from neotag.studies.rows import Row
from neotag.studies.timing import preload, timed

# Above these numbers of items a method takes minutes to hours, and runs only when it is named.
SLOW_ABOVE = {"sdp": 2_000, "alm": 2_000}
# Above this many items the published model rounds badly, and the SDP's last digits take too long.
SMALL_ITEMS = 200
_LARGE_SDP = {"tolerance": 1e-4, "max_iterations": 2_000}
_RELAXING_SHARE = 0.7


@dataclass(frozen=True)
class Contest:
    problem: ClusteringProblem
    seed: int
    allow_duplicates: bool
    time_limit: float | None

    def solve(self, row: Row, progress: Progress) -> None:
        method = row.cells["method"]
        model = row.cells["model"] or "tight"
        limit = self.time_limit
        settings: dict[str, Any] = {"seed": self.seed, "allow_duplicates": self.allow_duplicates}
        chosen: dict[str, Any] = {"method": method, "model": model, "progress": progress}
        if method == "sdp" and self.problem.n > SMALL_ITEMS:
            chosen |= _LARGE_SDP
        preload("cluster", *(["sdp"] if method == "sdp" else []))
        if not isinstance(registry.find(method, ModelKind.CLUSTERING), RelaxingMethod):
            finish = partial(cluster, self.problem, refine=True, bound=False, **chosen)
        else:
            share = limit and _RELAXING_SHARE * limit
            relaxation = timed(partial(relax, self.problem, seed=self.seed, time_limit=share, **chosen))
            row.results.append(relaxation)
            spent = relaxation.seconds["total"]
            row.cells |= {
                "status": relaxation.status.value,
                "relaxed": relaxation.objective,
                "bound": relaxation.bound,
                "violation": relaxation.max_violation,
                "relax_seconds": spent,
                "seconds": spent,
            }
            if relaxation.objective is None or row.interrupted:
                return
            progress("round", "")
            finish = partial(cover_from, self.problem, relaxation)
            limit = limit and max(limit - spent, (1 - _RELAXING_SHARE) * limit)
        cover = timed(partial(finish, time_limit=limit, **settings))
        row.results.append(cover)
        row.cells.setdefault("status", cover.status.value)
        if not cover.clusters:
            return
        row.cells |= {
            "rounded": cover.stages.get("rounded"),
            "refined": cover.objective,
            "k": len(cover.clusters),
            **shape_figures(cover),
            "seconds": row.cells.get("seconds", 0.0) + cover.seconds["total"],
        }


def skip_slow(rows: Sequence[Row], items: int) -> None:
    for row in rows:
        if items > (limit := SLOW_ABOVE.get(row.cells["method"], items)):
            row.skip(f"Slow above {limit:,} items; name the method to run it.")
