"""`compare`: methods side by side on one problem."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from neotag.control import Progress, check_seed, check_time_limit
from neotag.errors import InputError
from neotag.problems import ClusteringProblem, DescriptionProblem


def compare(
    problem: ClusteringProblem | DescriptionProblem,
    methods: str | Iterable[str] | None = None,
    *,
    model: str | Iterable[str] | None = None,
    allow_duplicates: bool = False,
    truth: Any = None,
    clusters: Any = None,
    formulations: Any = None,
    solvers: Any = None,
    seed: int = 0,
    time_limit: float | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Solve one problem in several ways, and return a row for each.

    A row that cannot be solved has the status "skipped" or "error" and a `note`; the others still run.
    Ctrl-C ends the comparison, and the rows so far are returned.

    Parameters
    ----------
    methods : for a clustering problem, any that `cluster` takes. By default sdp, alm, lowrank and
        iterative, of which the first two are skipped where they would be very slow.
    model : "published", "tight" or both. By default published up to 200 items, where the SDP is there
        to judge the low-rank values, and tight above.
    allow_duplicates, truth : as for `cluster`.
    clusters : ``{label: clusters}`` that other programs found, each in any form that `describe` takes, as
        further rows. One gets an objective only if it is a cover of the problem, with its k and amounts.
    formulations : for a description problem, objects or names, or ``{label: formulation}``. By default
        basic, min-overlap, cover-or-forget at 5% and min-forget.
    solvers : each is tried on each formulation. By default "auto", and for a single formulation every
        installed MILP solver too. For a `ClusteringFormulation`, the MILP solvers of the method exact.
    time_limit : seconds for each row.

    Returns
    -------
    A DataFrame, which `format_table` turns into CSV, Markdown or LaTeX. Its ``attrs`` hold the `notes`,
    the `agreement` of each pair of rows, and what is needed to repeat it.

    Examples
    --------
    >>> import networkx as nx
    >>> problem = ClusteringProblem.from_graph(nx.les_miserables_graph(), 3, 0.2, 0.05, weight=None)
    >>> compare(problem, ["sdp", "lowrank"])["relaxed"].round(4).tolist()
    [-2.8457, -2.8457]
    """
    check_time_limit(time_limit)
    common: dict[str, Any] = {"seed": check_seed(seed), "time_limit": time_limit, "progress": progress}
    if isinstance(problem, ClusteringProblem):
        from neotag.studies.compare_methods import compare_methods

        _refuse("a description problem", formulations=formulations)
        duplicates_allowed = bool(allow_duplicates)
        return compare_methods(
            problem, methods, model, solvers, duplicates_allowed, truth, clusters, **common
        )
    if isinstance(problem, DescriptionProblem):
        from neotag.studies.compare_formulations import compare_formulations

        duplicates = allow_duplicates or None
        _refuse("a clustering problem", methods=methods, model=model, allow_duplicates=duplicates)
        _refuse("a clustering problem", truth=truth, clusters=clusters)
        return compare_formulations(problem, formulations, solvers, **common)
    raise InputError(f"Expected a ClusteringProblem or a DescriptionProblem, not a {type(problem).__name__}.")


def _refuse(owner: str, **arguments: Any) -> None:
    if given := [name for name, value in arguments.items() if value is not None]:
        raise InputError(f"{given[0]}= is for {owner}.")
