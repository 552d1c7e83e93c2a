"""How tags spread over clusters."""

import numpy as np

from neotag.models.description.pairs import Pairs
from neotag.problems import DescriptionProblem

_ENTRIES_AT_ONCE = 2**16  # their copy stays in the processor's cache


def cluster_sizes(problem: DescriptionProblem) -> np.ndarray:
    return np.array([len(members) for members in problem.members], dtype=np.int64)


def holders(problem: DescriptionProblem) -> np.ndarray:
    """For each tag, how many items have it."""
    return tag_counts(problem.incidence.indices, len(problem.tags))


def tag_counts(entries: np.ndarray, tags: int) -> np.ndarray:
    """How often each tag occurs. In parts, since `np.bincount` first copies its input to 64 bits."""
    step = max(_ENTRIES_AT_ONCE, tags)
    counts = np.zeros(tags, dtype=np.int64)
    for start in range(0, len(entries), step):
        counts += np.bincount(entries[start : start + step], minlength=tags)
    return counts


def member_nonzeros(problem: DescriptionProblem) -> int:
    """A member's tags, summed over the members of every cluster: the size of a problem."""
    lengths = np.diff(problem.incidence.indptr)
    return sum(int(lengths[members].sum()) for members in problem.members)


def held_pairs(problem: DescriptionProblem) -> tuple[Pairs, np.ndarray]:
    """Each cluster with each tag that a member of it has, and how many members have it."""
    rows = problem.incidence[np.concatenate(problem.members)]
    ends = rows.indptr[np.cumsum(cluster_sizes(problem))]
    tags, counts = zip(
        *(_tally(of, len(problem.tags)) for of in np.split(rows.indices, ends[:-1])), strict=True
    )
    clusters = np.repeat(np.arange(len(tags)), list(map(len, tags)))
    return Pairs.of(problem, clusters, np.concatenate(tags)), np.concatenate(counts)


def _tally(entries: np.ndarray, tags: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct entries and how often each occurs. A counter for every tag pays only for many entries."""
    if len(entries) < tags // 8:
        return np.unique(entries, return_counts=True)
    counts = tag_counts(entries, tags)
    return np.flatnonzero(counts), counts[counts > 0]


def lift(problem: DescriptionProblem, pairs: Pairs, within: np.ndarray) -> np.ndarray:
    """A tag's share in a cluster over its share among all items, where `within` members have it."""
    # One division of exact integers, so that a lift of 1.5 is not 1.4999...
    expected = cluster_sizes(problem)[pairs.clusters] * holders(problem)[pairs.tags]
    return within * len(problem.items) / np.maximum(expected, 1)
