"""What was chosen from the data, and on what evidence."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Choice:
    """One setting of `neotag.discover`, with the reason for it."""

    name: str
    value: str
    reason: str

    def __str__(self) -> str:
        return f"{self.name}: {self.value} ({self.reason})"


@dataclass(frozen=True)
class Candidate:
    """A number of clusters, its score, and the score of structureless data of the same shape."""

    k: int
    score: float
    chance: float


@dataclass(frozen=True)
class KEvidence:
    """Why ``k="auto"`` chose `k`. `criterion` names the score: modularity, information or silhouette."""

    k: int
    criterion: str
    candidates: tuple[Candidate, ...]
    reason: str

    def to_frame(self) -> "pd.DataFrame":
        """One row for each candidate."""
        import pandas as pd

        rows = [(each.k, each.score, each.chance, each.k == self.k) for each in self.candidates]
        return pd.DataFrame(rows, columns=["k", self.criterion, "chance", "chosen"])
