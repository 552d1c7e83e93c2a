"""What a cover of vectors records, so that new items can be given its clusters."""

from dataclasses import dataclass

from neotag.results.columns import Encoding
from neotag.results.saved import Matrix


@dataclass(frozen=True)
class Space:
    """How the items' rows became the points that were clustered.

    Attributes
    ----------
    width : the number of coordinates.
    features : the names of the vectors' columns, if they had any.
    encoding : if the rows were those of a table, how each column was read and scaled.
    scales : if the vectors were standardized, what each coordinate was divided by.
    """

    width: int
    features: tuple[str, ...] | None = None
    encoding: Encoding | None = None
    scales: tuple[float, ...] | None = None

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The names of the columns that shaped the clusters, if they are known."""
        return self.features if self.encoding is None else tuple(self.encoding.encoded)


@dataclass(frozen=True, eq=False)
class Centres:
    """The clusters' means, and how near to one an item must be to join it.

    Attributes
    ----------
    means : a row for each cluster, and a column for each of `coordinates`.
    coordinates : those in which some mean is not zero; None for all.
    outlier_radius : an item that is farther from every mean is in no cluster. None if none was left out.
    overlap_radius : an item is in every cluster whose mean is this near. None if no item was shared.
    agreement : the share of the cover's own items to which this gives exactly their clusters.
    """

    means: Matrix
    coordinates: tuple[int, ...] | None = None
    outlier_radius: float | None = None
    overlap_radius: float | None = None
    agreement: float = 1.0

    def fits(self, space: Space | None, clusters: int) -> bool:
        if space is None:
            return False
        coordinates = range(space.width) if self.coordinates is None else self.coordinates
        is_within = all(0 <= at < space.width for at in coordinates)
        return is_within and self.means.shape == (clusters, len(coordinates))
