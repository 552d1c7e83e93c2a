"""Turning the segments that were found into a verified result."""

from dataclasses import dataclass, replace
from typing import Any

from neotag.api.clustering_results import checked_cover
from neotag.control import Run
from neotag.data.table import Roles, TypedTable
from neotag.evaluation.cover import with_total_of
from neotag.evaluation.metrics import compare_with_truth
from neotag.evaluation.segments import described, price
from neotag.labels import Label
from neotag.models.clustering.segment_limits import SegmentLimits
from neotag.options import ClusterOptions
from neotag.problems import ClusteringProblem
from neotag.problems.fingerprint import fingerprint
from neotag.problems.segments import RuleSource
from neotag.results import Cover, Description, Explanation, Status
from neotag.results.choices import Choice
from neotag.results.rules import Rule
from neotag.solvers.clustering.segments.solving import Segments
from neotag.solvers.clustering.task import Draft

# Of the parameters of a cover without rules, these say how it was solved, and so nothing about segments.
_OF_THE_METHOD = frozenset(ClusterOptions().recorded()) - {"time_limit"}


@dataclass(frozen=True, eq=False)
class Posed:
    """A problem of segments as it was stated.

    Attributes
    ----------
    problem : its constraint, if any, is the least size.
    roles : those that the user gave.
    choices : what was chosen from the data.
    """

    problem: ClusteringProblem
    source: RuleSource
    max_conditions: int | None
    ban: list[str]
    roles: Roles
    choices: tuple[Choice, ...]
    seed: int
    truth: list[list[str]] | None

    @property
    def is_tree(self) -> bool:
        return self.problem.overlap == 0 and self.problem.outliers == 0 and self.max_conditions is None

    @property
    def limits(self) -> SegmentLimits:
        problem = self.problem
        min_size = max((size.limits(problem.n)[0] for size in problem.constraints), default=1)
        return SegmentLimits(
            problem.k, problem.assignments, problem.min_covered, min_size, self.max_conditions
        )

    @property
    def record(self) -> dict[str, Any]:
        """What results keep as ``parameters["segments"]``."""
        return {
            "model": "tree" if self.is_tree else "boxes",
            "source": "table" if isinstance(self.source, TypedTable) else "tags",
            "max_conditions": self.max_conditions,
            "ban": self.ban,
            "roles": {str(name): str(role) for name, role in self.roles.items()},
        }


def checked_segments(posed: Posed, found: Segments, free: Cover, run: Run) -> Explanation:
    """`free` is the best known cover without rules. Its bound holds for segments too."""
    if not found.rules:
        cover = _no_segments(posed, found, free, run)
        return _explanation(posed, cover, {"seconds": {"total": 0.0}}, run)
    cover = _cover(posed, found, free, run)
    with run.stage("verify"):
        columns = (members.tobytes() for members in cover.memberships().T)
        name_of = dict(zip(columns, cover.named_clusters(), strict=True))
        names = [name_of[members.tobytes()] for members in found.membership]
        rules: dict[Label, Rule] = dict(zip(names, found.rules, strict=True))
        tree = [
            branch if branch.cluster is None else replace(branch, cluster=names[int(str(branch.cluster))])
            for branch in found.tree
        ]
        fields = described(posed.source, cover, rules, tree)
    return _explanation(posed, cover, fields, run)


def _cover(posed: Posed, found: Segments, free: Cover, run: Run) -> Cover:
    problem = with_total_of(posed.problem, int(found.membership.sum()))
    bounds = [bound for bound in (found.bound, free.bound) if bound is not None]
    draft = Draft(
        found.membership.T,
        bound=max(bounds, default=None),
        objective=found.cost,
        stop_reason=found.stop_reason,
    )
    options = ClusterOptions(seed=posed.seed, time_limit=run.time_limit)
    cover = checked_cover(problem, draft, found.solver, options, run)
    assert cover.objective is not None
    assert free.objective is not None
    # Segments are a cover too, or hold one that costs no more.
    without_rules = min(free.objective, cover.objective)
    figures = {"price": price(cover.objective, without_rules), "objective_without_rules": without_rules}
    if free.bound is not None:
        figures["bound_without_rules"] = min(free.bound, without_rules)
    metrics = {name: value for name, value in figures.items() if value is not None}
    if posed.truth is not None:
        metrics |= compare_with_truth(cover, posed.truth, problem.input_ids)
    return replace(cover, metrics=metrics, parameters=_parameters(posed, cover))


def _no_segments(posed: Posed, found: Segments, free: Cover, run: Run) -> Cover:
    verdict = "There are no" if found.status is Status.INFEASIBLE else "The search found no"
    advice = f"{verdict} {posed.problem.k} segments that rules can define within these limits."
    return Cover(
        status=found.status,
        objective=None,
        clusters=(),
        items=posed.problem.ids,
        solver=found.solver,
        stop_reason=run.stop_reason(found.stop_reason),
        parameters=_parameters(posed, free),
        seed=posed.seed,
        input_hash=posed.problem.input_hash,
        notes=(*posed.problem.notes, *run.notes, f"{advice} Lower k, or loosen the limits."),
        seconds=run.seconds(),
    )


def _parameters(posed: Posed, cover: Cover) -> dict[str, Any]:
    own = {name: value for name, value in cover.parameters.items() if name not in _OF_THE_METHOD}
    return {**own, "overlap": posed.problem.overlap, "segments": posed.record}


def _explanation(posed: Posed, cover: Cover, fields: dict[str, Any], run: Run) -> Explanation:
    """One model gave the clusters and the rules, so they have one status, objective and bound."""
    shared: dict[str, Any] = {
        "status": cover.status,
        "objective": cover.objective,
        "bound": cover.bound,
        "solver": cover.solver,
        "stop_reason": cover.stop_reason,
        "seed": cover.seed,
    }
    description = Description(**shared, **fields, parameters={"segments": posed.record})
    return Explanation(
        **shared,
        clustering=cover,
        description=description,
        choices=posed.choices,
        parameters={"clustering": dict(cover.parameters), "description": dict(description.parameters)},
        input_hash=fingerprint([cover.input_hash, description.input_hash]),
        notes=tuple(dict.fromkeys(cover.notes)),
        seconds=run.seconds(),
    )
