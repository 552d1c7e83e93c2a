"""What a wrongly matched outsider costs, where a missed member costs 1.

A descriptor with the best F1, F, has the fewest errors at the weight F / (2 - F). That is near 0.5 for any
cluster that can be described fairly well. For one that cannot, no rule would pay its way at 0.5.
"""

from typing import Any

import numpy as np

from neotag.errors import InputError
from neotag.models.description import values
from neotag.problems import DescriptionProblem

USUAL_WEIGHT = 0.5
_FAIR_F1 = 0.5  # from here up, the best weight is a third or more, and so near the usual one
_SAMPLE = 4_000  # of the members, and of the outsiders
_MOST_TAGS = 20  # for the quick F1, to which further tags add little
# Past these weights, solvers cannot see the smaller kind of error.
_LIGHTEST = 1e-4
_HEAVIEST = 1e4


def checked_weight(what: str, value: Any) -> float:
    if not _LIGHTEST <= (weight := values.real(what, value, positive=True)) <= _HEAVIEST:
        raise InputError(f"{what} must be from {_LIGHTEST:g} to {_HEAVIEST:,g}, not {value!r}.")
    return weight


def default_weights(problem: DescriptionProblem, max_rules: int) -> list[float]:
    """For each cluster 0.5, or the weight for the F1 that a few tags reach, if that is poor."""
    reached = (_quick_f1(problem, members, min(max_rules, _MOST_TAGS)) for members in problem.members)
    return [
        USUAL_WEIGHT if f1 >= _FAIR_F1 else max(float(f"{f1 / (2 - f1):.2g}"), _LIGHTEST) for f1 in reached
    ]


def _quick_f1(problem: DescriptionProblem, members: np.ndarray, tags: int) -> float:
    """The F1 of a few tags chosen greedily, or of matching everything. It stops once that is fair."""
    size = len(members)
    items = len(problem.items)
    best = 2 * size / (size + items)
    if best >= _FAIR_F1:
        return best
    sides = [members, np.delete(np.arange(items), members)]
    samples = [side[:: -(-len(side) // _SAMPLE)] for side in sides]
    stands_for = np.array([[len(side) / len(sample)] for side, sample in zip(sides, samples, strict=True)])
    left = [problem.incidence[sample] for sample in samples]
    matched = np.zeros((2, 1))
    for _ in range(tags):
        holders = [np.bincount(rows.indices, minlength=len(problem.tags)) for rows in left]
        counts = matched + stands_for * holders
        f1 = 2 * counts[0] / (size + counts.sum(axis=0))
        best = max(best, float(f1.max()))
        matched = counts[:, [tag := f1.argmax()]]
        if best >= _FAIR_F1:
            break
        left = [rows[~rows[:, [tag]].toarray().ravel()] for rows in left]
    return best
