"""`segment`: clusters that are exactly the items that match their rules."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from neotag.api.clustering import cluster_under
from neotag.api.clustering_setup import known_truth
from neotag.api.export import MILP_SUFFIXES
from neotag.api.segment_results import Posed, checked_segments
from neotag.context import Context
from neotag.control import Progress, Run, check_seed
from neotag.data.attributes import is_graph
from neotag.data.columns import TableLike
from neotag.data.table import Roles, TypedTable, as_table
from neotag.discovery.planning import Wishes, plan_points, with_scaling
from neotag.errors import InputError, TooLargeError, named
from neotag.io.atomic import check_writable
from neotag.labels import Label, spell
from neotag.models.clustering.constraints.built_in import Size
from neotag.models.clustering.segment_limits import SegmentLimits
from neotag.options import Amount, ClusterOptions, Count, positive_whole
from neotag.problems import ClusteringProblem, Vectors
from neotag.problems.encoding import Scaling
from neotag.problems.segments import RuleSource, check_ban, of_items
from neotag.problems.tags import as_tag_table
from neotag.results import Cover, Explanation
from neotag.results.rules import Condition, Rule
from neotag.solvers import registry
from neotag.solvers.base import ModelKind, Settings
from neotag.solvers.clustering.segments.features import features_of
from neotag.solvers.clustering.segments.solving import Segmenter, Segments

if TYPE_CHECKING:
    from neotag.solvers.milp.base import MilpSolver

MAX_SEGMENTS = 100
"""Nobody reads more rules, and the search's steps grow with the square of their number."""

# Under a time limit: the shares of the cover without rules, and then of the segments. The rest is for
# improving that cover from the segments.
_FREE_COVER_SHARE = 0.35
_SEGMENTS_SHARE = 0.85


def segment(
    data: TableLike | Vectors,
    tags: Any = None,
    *,
    table: TableLike = None,
    k: Count = "auto",
    overlap: Amount = 0.0,
    outliers: Amount = 0.0,
    max_conditions: int | None = None,
    min_size: int | str | None = None,
    ban: Iterable[Label] = (),
    roles: Roles | None = None,
    standardize: bool | None = None,
    scaling: Scaling | None = None,
    bound: bool | None = None,
    solver: Any = "auto",
    solver_options: Mapping[str, Any] | None = None,
    export: str | os.PathLike[str] | None = None,
    truth: Any = None,
    seed: int = 0,
    time_limit: float | None = None,
    progress: Progress | None = None,
) -> Explanation:
    """Find k clusters that are each exactly the items that match one rule, an AND of conditions.

    By default the rules form a tree, so every row, also a new one, is in exactly one segment. With `overlap`,
    `outliers` or `max_conditions` they are free boxes. ``result.clustering.metrics["price"]`` is their
    objective over that of the best cover that was found without rules.

    Parameters
    ----------
    data : a table with a row for each item, or what `read_vectors` returns.
    tags, table : what the rules test, if not the columns of `data`. Items are matched by their ids.
    overlap : the least number of extra assignments, as a share of the items. Rules seldom meet it exactly.
    outliers : the share that may be in no segment. With ``overlap=-outliers`` none need be in two.
    max_conditions : the most conditions in one rule.
    min_size : the fewest members of a segment, as a number or as ``"5%"``.
    ban : tags, columns, or values such as ``"region = north"``, that no rule may test. A banned column still
        shapes the clusters; the role "ignored" leaves it out altogether.
    roles, standardize : as for `discover`, which takes the logarithm of a table's skewed amounts.
    scaling : as in `ClusteringProblem.from_vectors`; "standard" gives unit variance and no logarithms.
    truth : known clusters to score against. They have no say in the segments.
    bound : whether to certify a lower bound with the SDP. By default only small tables get one.
    solver, solver_options : the MILP solver that chooses among boxes.
    export : a .lp or .mps file for the model of boxes over its candidate rules.

    Examples
    --------
    >>> shops = {"sales": [11, 14, 12, 95, 99, 90], "staff": [2, 3, 2, 9, 30, 12]}
    >>> found = segment(shops, k=2)
    >>> found.description.in_words("0"), found.clustering.clusters[0]
    ('sales <= 50', (0, 1, 2))
    """
    if max_conditions is not None:
        max_conditions = positive_whole(named("max_conditions"), max_conditions)
    bans = spell([ban] if isinstance(ban, str) else list(ban))
    sizes = () if min_size is None else (Size(min=min_size),)
    milp_solver = _milp_solver(solver, solver_options)
    if export is not None:
        _check_export(Path(export))
    with Run(time_limit, progress) as run:
        with run.stage("choose"), run.share(run.policy.discovery_share):
            points, source = _understood(data, tags, table, roles)
            check_ban(source, bans)
            wishes = _with_scale(
                Wishes(k, overlap, outliers, None, None, sizes), points, standardize, scaling
            )
            problem, choices = plan_points(points, wishes, Context(run, check_seed(seed)))
        _check_k(problem.k)
        asked = {"k": k, "overlap": overlap, "outliers": outliers}
        posed = Posed(
            problem=problem,
            source=source,
            max_conditions=max_conditions,
            ban=bans,
            roles=roles or {},
            choices=tuple(choice for choice in choices if asked.get(choice.name) == "auto"),
            seed=seed,
            truth=None if truth is None else known_truth(problem, truth, run),
        )
        if posed.is_tree and (export is not None or milp_solver is not None):
            raise InputError(
                f"A tree has no MILP model. Boxes have: give {named('max_conditions')}, {named('overlap')} "
                f"or {named('outliers')}."
            )
        return _solved(posed, bound, milp_solver, Settings(run, seed, dict(solver_options or {})), export)


def _solved(
    posed: Posed,
    bound: bool | None,
    milp_solver: "MilpSolver | None",
    settings: Settings,
    export: str | os.PathLike[str] | None,
) -> Explanation:
    run = settings.run
    problem = posed.problem.with_constraints(())
    segmenter = Segmenter(problem, features_of(posed.source, posed.ban), posed.seed, run)
    # Left to itself, `cluster` would solve the SDP of a small table even where no bound is wanted.
    method = "lowrank" if bound is False and problem.n <= run.policy.sdp_items else "auto"
    options = ClusterOptions(method=method, seed=posed.seed, bound=bound)
    free = _free_cover(problem, options, run, _FREE_COVER_SHARE)
    with run.stage("segment"), run.share(_SEGMENTS_SHARE):
        if posed.is_tree:
            found = segmenter.tree(posed.limits)
        else:
            cover = free.memberships().T
            found = segmenter.boxes(_as_distinct_as(cover, posed.limits, run), cover, milp_solver, settings)
    if found.rules and problem.overlap == 0 and problem.outliers > 0:
        _note_handed_assignments(found, problem.outliers, run)
    if export is not None:
        _export(replace(problem, objective=found.formulation), segmenter.candidate_rules(found), Path(export))
    return checked_segments(posed, found, _improved(free, problem, found, run), run)


def as_segmented(data: Any, found: Explanation, tags: Any) -> tuple[ClusteringProblem, RuleSource]:
    """For `verify`: the problem of some segments as they record it, and what their rules test."""
    used = found.clustering.parameters
    table = None
    if used["segments"]["source"] == "table":
        table, tags = tags, None
    # A table that was read from a file has its roles already.
    is_typed = isinstance(data if table is None else table, TypedTable)
    roles = None if is_typed else used["segments"]["roles"]
    if isinstance(data, ClusteringProblem):
        if table is None and tags is None:
            raise InputError("Segments are checked against the table or the tags that their rules test too.")
        return data, of_items(_rule_source(tags, table, roles), data.ids)
    points, source = _understood(data, tags, table, roles)
    problem = ClusteringProblem.from_vectors(
        points,
        used["k"],
        used["overlap"],
        used["outliers"],
        standardize=used["standardize"],
        scaling=used.get("scaling"),
    )
    return problem, source


def _understood(
    data: TableLike | Vectors, tags: Any, table: TableLike, roles: Roles | None
) -> tuple[TypedTable | Vectors, RuleSource]:
    """What to cluster, and what the rules test. The `roles` are those of `table`, if there is one."""
    if isinstance(data, ClusteringProblem) or is_graph(data):
        raise InputError(f"Segments are made of a table or of vectors, and not of a {type(data).__name__}.")
    points = data if isinstance(data, Vectors) else as_table(data, roles if table is None else None)
    if tags is not None or table is not None:
        ids = points.ids if isinstance(points, Vectors) else points.items
        return points, of_items(_rule_source(tags, table, roles), ids)
    own_table = points.table if isinstance(points, Vectors) else points
    if own_table is None:
        raise InputError(f"Vectors need {named('table')} or {named('tags')} for the rules to test.")
    return points, own_table


def _with_scale(
    wishes: Wishes, points: TypedTable | Vectors, standardize: bool | None, scaling: Scaling | None
) -> Wishes:
    if scaling is None:
        return with_scaling(wishes, points, standardize)
    if standardize is not None:
        raise InputError(f"Give either {named('scaling')} or {named('standardize')}.")
    return wishes._replace(scaling=scaling)


def _rule_source(tags: Any, table: TableLike, roles: Roles | None) -> RuleSource:
    if tags is not None and table is not None:
        raise InputError(f"The rules test either {named('table')} or {named('tags')}; give one of them.")
    if table is not None:
        typed = as_table(table, roles)
        typed.check_features()
        return typed
    tagged = as_tag_table(tags)
    if any(isinstance(tag, Condition) for tag in tagged.tags):
        raise InputError(f"These tags are conditions on a table; give the table itself as {named('table')}.")
    return tagged


def _milp_solver(solver: Any, options: Mapping[str, Any] | None) -> "MilpSolver | None":
    """None leaves the choice to the registry."""
    if isinstance(solver, str) and solver == "auto":
        if options:
            raise InputError(f"{named('solver_options')} are for one solver; name it with {named('solver')}.")
        return None
    found: Any = registry.find(solver, ModelKind.MILP)
    found.check_options(options or {})
    return found


def _check_k(k: int) -> None:
    if k < 2:
        raise InputError("One segment needs no rule; k must be at least 2.")
    if k > MAX_SEGMENTS:
        raise TooLargeError(f"k {k:,} is past the limit of {MAX_SEGMENTS} segments.")


def _free_cover(problem: ClusteringProblem, options: ClusterOptions, run: Run, share: float) -> Cover:
    with run.stage("cluster"), run.step(share=share) as step:
        return cluster_under(step, options, problem)


def _improved(free: Cover, problem: ClusteringProblem, found: Segments, run: Run) -> Cover:
    """The cover without rules, or a better one near the segments. A poor one would flatter their price."""
    if not found.rules or run.should_stop:
        return free
    start = [[problem.ids[at] for at in np.flatnonzero(members)] for members in found.membership]
    refine = problem.n < run.policy.multilevel_vectors  # on more items, Lloyd's steps alone leave little
    options = ClusterOptions(seed=free.seed, method="iterative", warm_start=start, refine=refine, bound=False)
    other = _free_cover(problem, options, run, share=1.0)
    assert free.objective is not None
    assert other.objective is not None
    return replace(other, bound=free.bound) if other.objective < free.objective else free


def _as_distinct_as(cover: np.ndarray, limits: SegmentLimits, run: Run) -> SegmentLimits:
    """Where the overlap forces near-duplicates on clusters without rules, segments may have them too."""
    shared = cover.astype(float) @ cover.T
    sizes = shared.diagonal()
    if not np.triu(limits.clash(shared, sizes[:, None], sizes), 1).any():
        return limits
    run.note("So much overlap may make some segments near-duplicates (Jaccard similarity above 0.9).")
    return replace(limits, distinct=False)


def _note_handed_assignments(found: Segments, outliers: float, run: Run) -> None:
    """Whoever asks only for outliers does not expect overlap."""
    if not found.membership.any(axis=0).all():
        run.note(
            "Each item that is left out hands its assignment to another, which is then shared. To leave "
            f"items out without that, add {named('overlap', -outliers)}."
        )


def _check_export(path: Path) -> None:
    if path.suffix.lower() not in MILP_SUFFIXES:
        raise InputError(f"Cannot export the model of boxes to {path}: the name must end in .lp or .mps.")
    check_writable(path)


def _export(problem: ClusteringProblem, rules: list[Rule], path: Path) -> None:
    """The model of `problem`, and beside it the rule that each of its variables stands for."""
    from neotag.api.formulation_files import write_model  # Pyomo is slow to load

    write_model(problem, path, {f"used({number})": {"rule": str(rule)} for number, rule in enumerate(rules)})
