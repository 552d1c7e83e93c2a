"""Several descriptions of one problem: the results of `neotag.tradeoff` and `neotag.alternatives`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from neotag.labels import Label, spell
from neotag.results.base import Result
from neotag.results.description import Description

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DescriptionSeries(Result):
    """A sequence of `Description` results, which are also its `points`."""

    points: tuple[Description, ...] = ()

    def __len__(self) -> int:
        return len(self.points)

    def __iter__(self) -> Iterator[Description]:
        return iter(self.points)

    def __getitem__(self, at: int) -> Description:
        return self.points[at]

    def _cluster_names(self) -> list[Label]:
        return next(filter(None, (point._cluster_names() for point in self.points)), [])

    def summary(self) -> "pd.DataFrame":
        return self.to_frame()


class Tradeoff(DescriptionSeries):
    """The most members covered for each budget of tags, smallest budget first.

    Its `status` is "optimal" when every point is proven, and it has no `objective` of its own.
    """

    kind: ClassVar[str] = "tradeoff"

    def to_frame(self) -> "pd.DataFrame":
        """One row a budget. No description within it covers a larger share than `coverage_bound`.

        For rules, `errors` and their lower bound `errors_bound` take the place of the coverage.
        """
        import pandas as pd

        of_rules = self.parameters.get("formulation") == "distinctive"
        goal = ["errors", "errors_bound"] if of_rules else ["coverage", "coverage_bound"]
        rows = []
        for point in self.points:
            members, answered = sum(point.sizes.values()), point.objective is not None
            lost = point.objective, point.bound
            shares = [each if each is None or of_rules else 1 - each / members for each in lost]
            counts = [len(point.scores), sum(map(len, point.forgotten.values()))] if answered else [None] * 2
            rows.append(
                [point.parameters["formulation_options"]["budget"], *counts, *shares, str(point.status)]
            )
        columns = ["budget", "tags", "forgotten", *goal, "status"]
        types = {"tags": "Int64", "forgotten": "Int64"} | dict.fromkeys(goal, float)
        return pd.DataFrame(rows, columns=columns).astype(types)

    def _consistency_faults(self) -> Iterator[str]:
        for at, point in enumerate(self.points):
            if not isinstance(point.parameters.get("formulation_options", {}).get("budget"), int | float):
                yield f"points.{at} does not record its budget"
            if not any(point.sizes.values()):
                yield f"points.{at}.sizes is empty"


class Alternatives(DescriptionSeries):
    """Different descriptions, best first. Its `status`, `objective` and `bound` are those of the first.

    Without any description, the one point says why.
    """

    kind: ClassVar[str] = "alternatives"

    def to_frame(self) -> "pd.DataFrame":
        """One row for each cluster of each description."""
        import pandas as pd

        rows = [
            (rank, point.objective, name, len(point.forgotten[name]), ", ".join(spell(tags)))
            for rank, point in enumerate(self.points, 1)
            for name, tags in point.descriptors.items()
        ]
        return pd.DataFrame(rows, columns=["rank", "objective", "cluster", "forgotten", "tags"])
