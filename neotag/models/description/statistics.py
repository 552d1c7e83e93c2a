"""How tags spread over clusters, and over each other."""

import math
from fractions import Fraction

import numpy as np

from neotag.errors import TooLargeError
from neotag.labels import spell
from neotag.problems import DescriptionProblem

MAX_COOCCURRENCE_TAGS = 5_000


def cluster_sizes(problem: DescriptionProblem) -> np.ndarray:
    return np.array([len(members) for members in problem.members], dtype=np.int64)


def holders(problem: DescriptionProblem) -> np.ndarray:
    """For each tag, how many items have it."""
    return np.bincount(problem.incidence.indices, minlength=len(problem.tags))


def holders_by_cluster(problem: DescriptionProblem) -> np.ndarray:
    """Clusters x tags: how many members have the tag."""
    width = len(problem.tags)
    return np.array(
        [np.bincount(problem.incidence[rows].indices, minlength=width) for rows in problem.members]
    )


def lift(problem: DescriptionProblem, within: np.ndarray) -> np.ndarray:
    """A tag's share in a cluster over its share among all items, from `holders_by_cluster`."""
    # One division of exact integers, so that a lift of 1.5 is not 1.4999...
    return within * len(problem.items) / np.maximum(np.outer(cluster_sizes(problem), holders(problem)), 1)


def extreme_pairs(problem: DescriptionProblem, top: Fraction, bottom: Fraction) -> tuple[np.ndarray, ...]:
    """The shares `top` and `bottom` of all tag pairs, ranked by how many items have both tags.

    Of pairs with equal counts, the one that chance would bring together more often ranks lower.
    """
    frequency, spelling = holders(problem), spell(problem.tags)
    held = np.array(sorted(np.flatnonzero(frequency), key=lambda tag: spelling[tag]), dtype=np.int64)
    if len(held) > MAX_COOCCURRENCE_TAGS:
        raise TooLargeError(
            f"Co-occurrence ranks every pair of tags, and {len(held):,} tags are past the limit of "
            f"{MAX_COOCCURRENCE_TAGS:,}; keep the most frequent ones with --top-tags."
        )
    incidence = problem.incidence[:, held].astype(np.int32)
    first, second = np.triu_indices(len(held), 1)
    counts = (incidence.T @ incidence).toarray()[first, second]
    first, second = held[first], held[second]
    ranking = np.lexsort((frequency[first] * frequency[second], -counts))
    most = ranking[: math.floor(top * len(ranking))]
    least = ranking[len(ranking) - math.floor(bottom * len(ranking)) :]
    return tuple(np.column_stack((first[at], second[at])) for at in (most[counts[most] > 0], least))
