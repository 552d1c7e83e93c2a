"""Putting a number in place of ``k="auto"``."""

import math
from dataclasses import replace

from neotag.control import Run
from neotag.problems import ClusteringProblem
from neotag.problems.clustering import UNCHOSEN
from neotag.solvers.clustering.communities.counting import choose_k


def with_k(problem: ClusteringProblem, run: Run) -> ClusteringProblem:
    """The problem with its k, and the evidence for it if it had to be chosen."""
    if not isinstance(problem, ClusteringProblem) or problem.k != UNCHOSEN:
        return problem
    with run.stage("choose k"):
        evidence = choose_k(problem)
        if (k := _allowed(problem, evidence.k)) != evidence.k:
            reason = f"the nearest to {evidence.k} that the overlap and the limits on sizes allow"
            evidence = replace(evidence, k=k, reason=reason)
        chosen = problem.with_parameters(k=k)
    return replace(chosen, k_evidence=evidence, notes=(*chosen.notes, f"Chose k {k}: {evidence.reason}."))


def _allowed(problem: ClusteringProblem, k: int) -> int:
    per_item = 1 if math.isnan(problem.overlap) else 1 + problem.overlap
    assignments, k = round(per_item * problem.n), max(k, math.ceil(per_item))
    for limits in (each.data(problem) or {} for each in problem.constraints):
        k = max(k, math.ceil(assignments / (limits.get("max_size") or problem.n)))
        k = min(k, assignments // (limits.get("min_size") or 1))
    return max(1, min(k, problem.n))
