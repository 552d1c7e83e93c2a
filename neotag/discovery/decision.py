"""What a comparison of candidate models comes to."""

from collections.abc import Sequence
from typing import NamedTuple

from neotag.notes import Detail
from neotag.problems.objectives import Objective
from neotag.results.choices import KEvidence

_MOST_LISTED = 5  # as many as a reader takes in


class Decision(NamedTuple):
    """The candidate that won.

    Attributes
    ----------
    objective : None for k-means.
    reason : why this objective.
    evidence : why this k, if it was open.
    warnings : what should change how the user reads the clusters.
    uses_tags : whether a graph's tags shape its clusters.
    why_tags : why they do, or do not.
    """

    objective: Objective | None
    reason: str
    evidence: KEvidence | None = None
    warnings: tuple[str, ...] = ()
    uses_tags: bool = False
    why_tags: str = ""


def about_as_good(ks: Sequence[int]) -> tuple[str, ...]:
    """The note that names these rivals of the chosen k, if there are any."""
    if not ks:
        return ()
    *first, last = map(str, sorted(ks))
    if len(ks) > _MOST_LISTED:
        return (f"{len(ks)} other values of k, from {min(ks)} to {max(ks)}, fit about as well.",)
    if first:
        return (Detail(f"k {', '.join(first)} and {last} fit about as well."),)
    return (Detail(f"k {last} fits about as well."),)


def at_end_of_range(k: int) -> str:
    return f"k {k} is the most that was tried, so there may be more clusters. To look for them, give k."
