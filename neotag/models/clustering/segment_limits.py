"""What segments must satisfy, apart from being exactly the items that match their rules."""

from dataclasses import dataclass

import numpy as np

from neotag.models.clustering.model import similarity_excess


@dataclass(frozen=True)
class SegmentLimits:
    """The limits on k segments.

    Attributes
    ----------
    assignments : the least sum of their sizes. Rules can seldom meet a total exactly, so it is a floor.
    min_covered : how many items must be in some segment.
    max_conditions : the most conditions in one rule, or None for any number.
    distinct : whether near-duplicates are forbidden. Exact ones always are.
    """

    k: int
    assignments: int
    min_covered: int
    min_size: int = 1
    max_conditions: int | None = None
    distinct: bool = True

    def allows(self, conditions: int) -> bool:
        """Whether a rule may have so many conditions."""
        return self.max_conditions is None or conditions <= self.max_conditions

    def clash(self, shared: np.ndarray, size: np.ndarray, other_size: np.ndarray) -> np.ndarray:
        """Whether segments of these sizes, with so many items in common, are too alike to be both chosen."""
        if self.distinct:
            return similarity_excess(shared, size, other_size) > 0
        return (shared == size) & (shared == other_size)
