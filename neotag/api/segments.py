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
from neotag.control import Progress, Run, check_seed
from neotag.data.columns import TableLike
from neotag.data.table import Roles, as_table
from neotag.discovery.planning import Wishes, plan_points
from neotag.errors import InputError, TooLargeError, named
from neotag.io.atomic import check_writable
from neotag.labels import Label, spell
from neotag.models.clustering.constraints.built_in import Size
from neotag.models.clustering.segment_limits import SegmentLimits
from neotag.options import Amount, ClusterOptions, Count, positive_whole
from neotag.problems import ClusteringProblem, Vectors
from neotag.problems.encoding import table_vectors
from neotag.problems.objectives import Context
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
    standardize: bool = True,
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
    roles, standardize : as for `discover`.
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
        with run.stage("choose"):
            points, source = _understood(data, tags, table, roles, standardize)
            check_ban(source, bans)
            wishes = Wishes(k, overlap, outliers, None, None, sizes)
            with run.share(run.policy.discovery_share):
                problem, choices = plan_points(points, wishes, Context(run, check_seed(seed)))
        left_open = {"k": k, "overlap": overlap, "outliers": outliers}
        choices = tuple(choice for choice in choices if left_open.get(choice.name) == "auto")
        _check_k(problem.k)
        known = None if truth is None else known_truth(problem, truth, run)
        is_tree = problem.overlap == 0 and problem.outliers == 0 and max_conditions is None
        if is_tree and (export is not None or milp_solver is not None):
            raise InputError(
                f"A tree has no MILP model. Boxes have: give {named('max_conditions')}, {named('overlap')} "
                f"or {named('outliers')}."
            )
        least = max((size.limits(problem.n)[0] for size in sizes), default=1)
        limits = SegmentLimits(problem.k, problem.assignments, problem.min_covered, least, max_conditions)
        plain = problem.with_constraints(())
        segmenter = Segmenter(plain, features_of(source, bans), seed, run)
        # Left to itself, `cluster` would solve the SDP of a small table even where no bound is wanted.
        method = "lowrank" if bound is False and problem.n <= run.policy.sdp_items else "auto"
        free = _free_cover(
            plain, ClusterOptions(method=method, seed=seed, bound=bound), run, _FREE_COVER_SHARE
        )
        with run.stage("segment"), run.share(_SEGMENTS_SHARE):
            if is_tree:
                found = segmenter.tree(limits)
            else:
                settings = Settings(run, seed, dict(solver_options or {}))
                membership = free.memberships().T
                found = segmenter.boxes(
                    _as_distinct_as(membership, limits, run), membership, milp_solver, settings
                )
        if export is not None:
            _export(
                replace(plain, objective=found.formulation), segmenter.candidate_rules(found), Path(export)
            )
        free = _improved(free, plain, found, run)
        record = {"model": "tree" if is_tree else "boxes", "max_conditions": max_conditions, "ban": bans}
        record["roles"] = {str(name): str(role) for name, role in (roles or {}).items()}
        return checked_segments(Posed(problem, source, record, choices, seed, known), found, free, run)


def as_segmented(data: Any, found: Explanation, tags: Any) -> tuple[ClusteringProblem, RuleSource]:
    """For `verify`: the problem of some segments, and what their rules test."""
    tests_columns = found.description is None or found.description.conditions is not None
    table, tags = (tags, None) if tests_columns else (None, tags)
    if isinstance(data, ClusteringProblem):
        if table is None and tags is None:
            raise InputError("Segments are checked against the table or the tags that their rules test too.")
        return data, of_items(_rule_source(tags, table, None), data.ids)
    used = found.clustering.parameters
    points, source = _understood(data, tags, table, None, True)
    return ClusteringProblem.from_vectors(points, used["k"], used["overlap"], used["outliers"]), source


def _understood(
    data: TableLike | Vectors, tags: Any, table: TableLike, roles: Roles | None, standardize: bool
) -> tuple[Vectors, RuleSource]:
    """What to cluster, and what the rules test."""
    if isinstance(data, ClusteringProblem):
        raise InputError("Give segment a table or vectors, and not a ClusteringProblem.")
    has_own_source = tags is not None or table is not None
    if isinstance(data, Vectors):
        points = data
    else:
        points = table_vectors(
            data, None if table is not None else roles, scaling="standard" if standardize else "none"
        )
    if has_own_source:
        return points, of_items(_rule_source(tags, table, roles), points.ids)
    if points.table is None:
        raise InputError(f"Vectors need {named('table')} or {named('tags')} for the rules to test.")
    return points, points.table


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


def _check_export(path: Path) -> None:
    if path.suffix.lower() not in MILP_SUFFIXES:
        raise InputError(f"Cannot export the model of boxes to {path}: the name must end in .lp or .mps.")
    check_writable(path)


def _export(problem: ClusteringProblem, rules: list[Rule], path: Path) -> None:
    """The model of `problem`, and beside it the rule that each of its variables stands for."""
    from neotag.api.formulation_files import write_model  # Pyomo is slow to load

    write_model(problem, path, {f"used({number})": {"rule": str(rule)} for number, rule in enumerate(rules)})
